"""Turns arrays over (point, replicate) into a labelled, lazy Dataset over the study's grid."""

import math
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import dask.array
import numpy as np
import xarray as xr

from netensemble.ensemble.chunks import CHUNK_BYTES, SUBJECTS_PER_CHUNK, chunk_shape
from netensemble.ensemble.inputs import Inputs
from netensemble.ensemble.points import Grid
from netensemble.ensemble.store.manifest import Shape
from netensemble.models.arrays import Array, Ints
from netensemble.models.graphs import ABSENT, NO_NODE, Graphs

# From distinct, rising points, replicates, and a slice of each further dimension.
Reader = Callable[[Ints, slice, tuple[slice, ...]], Array]


@dataclass(frozen=True)
class Source:
    """A variable over (point, replicate, *sizes)."""

    read: Reader
    sizes: dict[str, int]
    dtype: Any
    attrs: dict[str, Any] = field(default_factory=dict)

    def loaded(self, n_points: int) -> "Source":
        values = self.read(np.arange(n_points), slice(None), (slice(None),) * len(self.sizes))
        return replace(self, read=partial(_read_memory, values))


@dataclass(frozen=True)
class Frame:
    """The labels of a result."""

    grid: Grid
    n_replicates: int
    scalars: dict[str, Any]
    shapes: list[Shape]  # of each setting
    setting: Ints  # of each point
    inputs: Inputs
    labels: dict[str, list[str]] = field(default_factory=dict)
    edge_counts: list[int] | None = None  # for a cohort that shares its networks


def in_memory(values: Array, dims: tuple[str, ...]) -> Source:
    attrs = {"_FillValue": NO_NODE} if dims == ("step", "end") else {}
    sizes = dict(zip(dims, values.shape[2:], strict=True))
    return Source(partial(_read_memory, values), sizes, values.dtype, attrs)


def _read_memory(values: Array, points: Ints, replicates: slice, rest: tuple[slice, ...]) -> Array:
    chosen = values[:, replicates, *rest]
    return chosen if len(points) == len(values) else chosen[points]


def labelled(frame: Frame, sources: dict[str, Source], *, lazy: bool) -> xr.Dataset:
    """Unless `lazy`, all but the matrices is in memory, and no network is absent."""
    dims = (*frame.grid.coords, "replicate")
    matrices = _matrices(frame, sources, np.float32 if lazy else np.uint8)
    variables = {}
    for name, source in (sources | matrices).items():
        if lazy or name in matrices:
            data = _lazy(frame, source)
        else:
            data = _Cells(frame, source)[(slice(None),) * (len(dims) + len(source.sizes))]
        title = f"measured_{name}" if name in dims else name
        variables[title] = ((*dims, *source.sizes), data, source.attrs)

    coords: dict[str, Any] = {k: x for k, x in frame.scalars.items() if k not in variables}
    coords |= frame.grid.coords | frame.labels | {"replicate": np.arange(frame.n_replicates)}
    coords["node_count"] = _by_cell(frame, [shape.n_nodes for shape in frame.shapes])
    coords["is_directed"] = _by_cell(frame, [shape.directed for shape in frame.shapes])
    if frame.edge_counts:
        coords["edge_count"] = ("subject", frame.edge_counts)
    n_nodes, inputs = max(shape.n_nodes for shape in frame.shapes), frame.inputs
    if inputs.distance is not None and inputs.distance.shape == (n_nodes, n_nodes):
        unit = {"unit": inputs.distance_unit} if inputs.distance_unit else {}
        variables["distance"] = (("source", "target"), inputs.distance, unit)
    if inputs.labels and len(inputs.labels) == n_nodes:
        used = {dim for variable in variables.values() for dim in variable[0]}
        coords |= {dim: list(inputs.labels) for dim in used & {"node", "source", "target"}}
    if "edges" in variables:  # what their numbers mean, so that a change of order can be told
        coords["node_index"] = ("source", np.arange(n_nodes))
    return xr.Dataset(variables, coords)


def _by_cell(frame: Frame, by_setting: list[Any]) -> xr.Variable:
    """Over the dimensions along which it varies."""
    if len(set(by_setting)) == 1:
        return xr.Variable((), by_setting[0])
    values = np.array(by_setting)[frame.setting[frame.grid.index]]
    variable = xr.Variable(tuple(frame.grid.coords), values)
    return variable.isel({d: 0 for d in variable.dims if (variable == variable.isel({d: 0})).all()})


class _Cells:
    """A source as an array over the grid, from which Dask takes slices."""

    def __init__(self, frame: Frame, source: Source) -> None:
        self.index, self.read = frame.grid.index, source.read
        self.shape = (*self.index.shape, frame.n_replicates, *source.sizes.values())
        self.dtype, self.ndim = np.dtype(source.dtype), len(self.shape)

    def __getitem__(self, key: tuple[slice, ...]) -> Array:
        cells = np.asarray(self.index[key[: self.index.ndim]])
        replicates, *rest = key[self.index.ndim :]
        points, places = np.unique(cells.ravel(), return_inverse=True)
        values = self.read(points, replicates, tuple(rest))
        if not np.array_equal(points, cells.ravel()):
            values = values[places]
        return values.reshape(*cells.shape, *values.shape[1:])


def _take(cells: _Cells, key: tuple[slice, ...]) -> Array:
    return cells[key]


def _lazy(frame: Frame, source: Source) -> Any:
    cells = _Cells(frame, source)
    tail = dict(source.sizes)
    if "subject" in tail:
        tail["subject"] = 1 if "source" in tail else min(tail["subject"], SUBJECTS_PER_CHUNK)
    room = CHUNK_BYTES // max(math.prod(tail.values()) * cells.dtype.itemsize, 1)
    return dask.array.from_array(
        cells,
        chunks=(*chunk_shape(cells.shape[: cells.index.ndim + 1], room), *tail.values()),
        name=f"netensemble-{uuid.uuid4().hex}",
        getitem=_take,
        fancy=False,
        meta=np.empty((0,) * cells.ndim, cells.dtype),
    )


def _matrices(frame: Frame, sources: dict[str, Source], dtype: Any) -> dict[str, Source]:
    if "edges" not in sources:
        return {}
    n_nodes = max(shape.n_nodes for shape in frame.shapes)
    sizes = {"subject": len(frame.edge_counts)} if frame.edge_counts else {}
    sizes |= {"source": n_nodes, "target": n_nodes}
    if any(shape.n_nodes < n_nodes for shape in frame.shapes):
        dtype = np.float32  # nodes that a network lacks are NaN
    dtypes = {"adjacency": dtype} | ({"weights": np.float64} if "edge_weights" in sources else {})
    return {
        name: Source(partial(_read_matrices, frame, sources, name == "weights", kind), sizes, kind)
        for name, kind in dtypes.items()
    }


def _read_matrices(
    frame: Frame,
    sources: dict[str, Source],
    weighted: bool,
    dtype: Any,
    points: Ints,
    replicates: slice,
    rest: tuple[slice, ...],
) -> Array:
    """NaN for a network that is absent, or not yet grown as far as a subject needs."""
    everything = slice(None)
    present = sources["state"].read(points, replicates, ()) != ABSENT
    edges = sources["edges"].read(points, replicates, (everything, everything))
    weights = sources["edge_weights"].read(points, replicates, (everything,)) if weighted else None
    counts = frame.edge_counts[rest[0]] if frame.edge_counts else [None]
    n_nodes = max(shape.n_nodes for shape in frame.shapes)
    fill = np.nan if np.dtype(dtype).kind == "f" else 0
    dense = np.full((*present.shape, len(counts), n_nodes, n_nodes), fill, dtype)
    settings = frame.setting[points]
    for setting in np.unique(settings):
        shape, chosen = frame.shapes[setting], present & (settings == setting)[:, None]
        own_weights = None if weights is None else weights[chosen]
        graphs = Graphs.from_padded(shape.n_nodes, edges[chosen], shape.directed, own_weights)
        for place, count in enumerate(counts):
            long_enough = graphs.counts >= (count or 0)
            first = graphs[long_enough] if count is None else graphs[long_enough].first(count)
            rows, columns = (axis[long_enough] for axis in np.nonzero(chosen))
            dense[rows, columns, place, : shape.n_nodes, : shape.n_nodes] = first.matrices(weighted)
    return (dense if frame.edge_counts else dense[:, :, 0])[..., rest[-2], rest[-1]]
