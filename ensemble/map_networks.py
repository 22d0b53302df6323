"""Applies a function of a batch to each network of a Dataset from `given_networks`."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from netensemble.ensemble.chunks import CHUNK_BYTES, chunk_shape
from netensemble.ensemble.resources import require_memory
from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError
from netensemble.models.graphs import ABSENT, DONE, NO_NODE, Graphs, batch_size

_LISTS = ("edges", "edge_weights")
_FACTS = ("state", "node_count", "is_directed", "edge_count")

# From a batch, and the value of each setting that its networks share, to (network, ...) arrays.
Evaluate = Callable[[Graphs, dict[str, Any]], Mapping[str, Floats]]


@dataclass(frozen=True)
class Output:
    """A variable to compute for each network."""

    sizes: dict[str, int]
    attrs: dict[str, Any] = field(default_factory=dict)

    @property
    def n_bytes(self) -> int:
        return 8 * math.prod(self.sizes.values())


def map_networks(
    networks: xr.Dataset,
    evaluate: Evaluate,
    outputs: dict[str, Output],
    settings: dict[str, xr.DataArray],
    labels: dict[str, list[str]],
) -> xr.Dataset:
    """Evaluate every network, lazily if the Dataset is. Absent ones give NaN.

    `labels` are those of the outputs' own dimensions.
    """
    if not networks["edges"].chunks:
        leading = {*networks["edges"].dims, "subject"} - {"step", "end"}
        count = math.prod(networks.sizes.get(dim, 1) for dim in leading)
        n_bytes = count * sum(output.n_bytes for output in outputs.values())
        require_memory(n_bytes, "Take fewer networks at a time, or `run` them into a store.")
    computed = _evaluated(networks, evaluate, outputs, settings)
    dims = {dim for variable in computed.values() for dim in variable.dims}
    own_dims = {dim for output in outputs.values() for dim in output.sizes}
    # A measure may have the name of a parameter, as `loss` and `mean_degree` do.
    variables = {f"measured_{name}" if name in dims else name: x for name, x in computed.items()}
    coords = {
        name: coord.variable
        for name, coord in networks.coords.items()
        if set(coord.dims) <= dims - own_dims and name not in {*variables, *own_dims}
    }
    return xr.Dataset(variables, coords | {dim: x for dim, x in labels.items() if dim in own_dims})


def _evaluated(
    networks: xr.Dataset,
    evaluate: Evaluate,
    outputs: Mapping[str, Output],
    settings: Mapping[str, xr.DataArray],
) -> dict[str, xr.Variable]:
    columns = {name: value.variable for name, value in settings.items()}
    columns |= {name: networks.variables[name] for name in _FACTS if name in networks.variables}
    lists = [networks.variables[name] for name in _LISTS if name in networks.variables]
    if lists[0].chunks:
        sizes = {dim: size for x in (*lists, *columns.values()) for dim, size in x.sizes.items()}
        room = CHUNK_BYTES // max(sum(output.n_bytes for output in outputs.values()), 1)
        dims = [str(dim) for dim in sizes if dim not in ("step", "end")]
        now = [max(lists[0].chunksizes.get(dim, [sizes[dim]])) for dim in dims]
        chunks = dict(zip(dims, chunk_shape(now, room), strict=True), step=-1, end=-1)
        lists = [_chunked(variable, chunks) for variable in lists]
        columns = {name: _chunked(variable, chunks) for name, variable in columns.items()}
    results = xr.apply_ufunc(
        partial(_evaluate_block, evaluate, outputs, list(columns)),
        *columns.values(),
        *lists,
        input_core_dims=[[]] * len(columns) + [["step", "end"], ["step"]][: len(lists)],
        output_core_dims=[list(output.sizes) for output in outputs.values()],
        dask="parallelized",
        output_dtypes=[float] * len(outputs),
        dask_gufunc_kwargs={
            "output_sizes": {d: n for x in outputs.values() for d, n in x.sizes.items()}
        },
        keep_attrs=False,
    )
    leading = [dim for dim in lists[0].dims if dim not in ("step", "end")]
    variables = {}
    for name, result in zip(outputs, results if len(outputs) > 1 else [results], strict=True):
        variables[name] = result.transpose(*leading, ...)
        variables[name].attrs = outputs[name].attrs
    return variables


def _chunked(variable: xr.Variable, chunks: dict[str, int]) -> xr.Variable:
    own = {dim: size for dim, size in chunks.items() if dim in variable.dims}
    return variable.to_base_variable().chunk(own)


def _evaluate_block(
    evaluate: Evaluate, outputs: Mapping[str, Output], names: Sequence[str], *arrays: Array
) -> Floats | tuple[Floats, ...]:
    """`arrays` are the named columns, the edges and any weights; they broadcast together."""
    edges, *weights = arrays[len(names) :]
    n_lists = math.prod(edges.shape[:-2])
    rows, *spread = np.broadcast_arrays(
        np.arange(n_lists).reshape(edges.shape[:-2]), *arrays[: len(names)]
    )
    columns = {name: column.ravel() for name, column in zip(names, spread, strict=True)}
    edges = edges.reshape(n_lists, *edges.shape[-2:])
    weights = [each.reshape(edges.shape[:2]) for each in weights]
    results = {name: np.full((rows.size, *x.sizes.values()), np.nan) for name, x in outputs.items()}
    for places, shared in _groups(columns, edges.shape[1], outputs):
        chosen = rows.flat[places]
        graphs = _graphs(edges[chosen], weights[0][chosen] if weights else None, shared)
        if "edge_count" in shared:
            grown = graphs.counts >= shared["edge_count"]
            graphs, places = graphs[grown].first(shared["edge_count"]), places[grown]
        for name, values in evaluate(graphs, shared).items() if len(places) else ():
            filled = results[name][:, *(slice(size) for size in values.shape[1:])]
            filled[places] = values
    shaped = tuple(x.reshape((*rows.shape, *x.shape[1:])) for x in results.values())
    return shaped if len(shaped) > 1 else shaped[0]


def _groups(
    columns: dict[str, Array], n_steps: int, outputs: Mapping[str, Output]
) -> Iterator[tuple[Array, dict[str, Any]]]:
    """Batches of the networks that are present and agree in every column."""
    codes = [np.unique(column, return_inverse=True)[1] for column in columns.values()]
    order = np.lexsort(codes)
    changes = np.flatnonzero(np.diff(np.array(codes)[:, order]).any(axis=0)) + 1
    largest = max(output.n_bytes for output in outputs.values())
    room = max(CHUNK_BYTES // (largest + 1), 1)
    for group in np.split(order, changes) if len(order) else ():
        shared = {name: column.item(group[0]) for name, column in columns.items()}
        if shared.get("state") != ABSENT:
            size = min(batch_size(shared["node_count"], n_steps), room)
            for start in range(0, len(group), size):
                yield group[start : start + size], shared


def _graphs(edges: Array, weights: Array | None, shared: dict[str, Any]) -> Graphs:
    """Checked, because kernels trust their indices and a Dataset may have been edited."""
    edges = np.nan_to_num(edges, nan=NO_NODE)
    if weights is not None and shared.get("state") == DONE and np.isnan(weights[:, :1]).all():
        weights = None  # a binary kind among weighted ones
    graphs = Graphs.from_padded(shared["node_count"], edges, shared["is_directed"], weights)
    present = np.arange(edges.shape[1]) < graphs.counts[:, None]
    ends = graphs.edges.view(np.uint32)
    valid = (np.maximum(ends[..., 0], ends[..., 1]) < graphs.n_nodes) & (
        ends[..., 0] != ends[..., 1]
    )
    if (valid != present).any():
        raise InputError(
            f"`edges` must list pairs of different nodes from 0 to {graphs.n_nodes - 1}, and then "
            f"only {NO_NODE}. Give the networks as `generate` or `open` returned them."
        )
    return graphs
