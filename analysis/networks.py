"""Between labelled Datasets of networks and the batches that measures work on.

Such a Dataset has `edges` (..., step, end), perhaps `edge_weights` (..., step) and `state`, and the
coordinates `node_count` and `is_directed`. With a coordinate `edge_count`, each network is only
that many of the first edges.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError
from netensemble.models.graphs import ABSENT, BATCH_EDGES, DONE, NO_NODE, Graphs

_CHUNK_BYTES = 2**25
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


def as_dataset(graphs: Graphs, like: xr.DataArray) -> xr.Dataset:
    """The networks laid out over the dimensions of `like`, with its coordinates."""
    n_steps = graphs.edges.shape[1]
    edges = graphs.edges.reshape(*like.shape, n_steps, 2)
    variables = {"edges": ((*like.dims, "step", "end"), edges)}
    if graphs.weights is not None:
        weights = graphs.weights.reshape(*like.shape, n_steps)
        variables["edge_weights"] = ((*like.dims, "step"), weights)  # type: ignore[assignment]
    facts = {"node_count": graphs.n_nodes, "is_directed": graphs.directed}
    return xr.Dataset(variables, {**facts, **like.coords})


def require_nodes_as_grown(networks: xr.Dataset) -> None:
    """`edges` holds positions, which no selection along `source` or `target` changes."""
    if "node_index" not in networks.coords or "node_count" not in networks.coords:
        return
    places, n_nodes = networks["node_index"].values, int(networks["node_count"].max())
    in_order = places.ndim == 1 and np.array_equal(places[:n_nodes], np.arange(n_nodes))
    if not (in_order and np.array_equal(networks["source"], networks.get("target", places))):
        raise InputError(
            "Nodes were cut from this result or reordered, and `edges` does not follow that. "
            "Give the result with its nodes as they were, or the `.values` of its `adjacency`."
        )


def from_matrices(matrices: xr.DataArray) -> xr.Dataset:
    """From a result's `adjacency` or `weights`, in which an absent network is NaN."""
    if not {"source", "target"} <= set(matrices.dims):
        raise InputError(f"`{matrices.name}` holds no matrices. Give the whole result instead.")
    matrices = matrices.transpose(..., "source", "target")
    like, size = matrices.isel(source=0, target=0, drop=True), matrices.sizes["source"]
    counts, flags = (
        like[name].broadcast_like(like).values for name in ("node_count", "is_directed")
    )
    if matrices.sizes["target"] != size or counts.max() > size:
        raise InputError("Some nodes were cut from these matrices. Give their `.values` instead.")
    flat, step = matrices.data.reshape(-1, size, size), max(_CHUNK_BYTES // size**2 // 8, 1)
    members = (m for at in range(0, len(flat), step) for m in np.asarray(flat[at : at + step]))
    edges, weights, state = [], [], np.full(like.size, DONE)
    for at, padded in enumerate(members):
        matrix, directed = padded[: counts.flat[at], : counts.flat[at]], flags.flat[at]
        if not np.isfinite(matrix).all():
            matrix, state[at] = np.zeros_like(matrix), ABSENT
        if matrix.min() < 0 or not (directed or np.array_equal(matrix, matrix.T)):
            raise InputError("These matrices are no longer as grown. Give their `.values` instead.")
        edges.append(Graphs.from_matrices(matrix[None], directed).edges[0])
        weights.append(matrix[tuple(edges[-1].T)])
    weighted = any((each != 1).any() for each in weights)
    networks = as_dataset(
        Graphs.from_lists(size, edges, False, weights if weighted else None), like
    )
    return networks.assign(state=(like.dims, state.reshape(like.shape)))


def map_networks(
    networks: xr.Dataset,
    evaluate: Evaluate,
    outputs: Mapping[str, Output],
    settings: Mapping[str, xr.DataArray],
) -> dict[str, xr.Variable]:
    """Evaluate every network, lazily if the Dataset is. Absent ones give NaN."""
    columns = {name: value.variable for name, value in settings.items()}
    columns |= {name: networks.variables[name] for name in _FACTS if name in networks.variables}
    lists = [networks.variables[name] for name in _LISTS if name in networks.variables]
    if lists[0].chunks:
        sizes = {dim: size for x in (*lists, *columns.values()) for dim, size in x.sizes.items()}
        room = _CHUNK_BYTES // max(sum(output.n_bytes for output in outputs.values()), 1)
        chunks = {"step": -1, "end": -1}
        for dim in reversed([dim for dim in sizes if dim not in chunks]):
            now = max(lists[0].chunksizes.get(dim, [sizes[dim]]))
            chunks[str(dim)] = max(min(now, room), 1)
            room //= chunks[str(dim)]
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
    for group in np.split(order, changes) if len(order) else ():
        shared = {name: column.item(group[0]) for name, column in columns.items()}
        if shared.get("state") != ABSENT:
            size = min(
                BATCH_EDGES // (n_steps + shared["node_count"]), _CHUNK_BYTES // (largest + 1)
            )
            for start in range(0, len(group), max(size, 1)):
                yield group[start : start + max(size, 1)], shared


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
