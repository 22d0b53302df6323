"""Opens a store as a labelled grid."""

import json
from functools import partial

import numpy as np
import xarray as xr

from netensemble.ensemble.dataset import Frame, Source, labelled
from netensemble.ensemble.inputs import Inputs
from netensemble.ensemble.points import Grid
from netensemble.ensemble.store.group import Store, StoreLike
from netensemble.ensemble.store.inputs import load_inputs
from netensemble.ensemble.store.manifest import ABSENT, FORMAT_VERSION, Manifest, Variable
from netensemble.ensemble.store.marks import read_marks
from netensemble.models.arrays import Array, Ints
from netensemble.models.model import runs


def open(store: StoreLike) -> xr.Dataset:
    """A store as a lazy Dataset over its study's dimensions and `replicate`.

    It may be unfinished, or being written: `state` is 0, and every number NaN, where a network is
    absent. The attributes `done` and `total` count networks at the time of opening.
    """
    return read_result(Store(store), lazy=True)


def open_inputs(store: StoreLike) -> Inputs:
    """The observed networks, distances and labels that a store was run with."""
    opened = Store(store)
    return load_inputs(opened, opened.current())[0]


def read_result(store: Store, *, lazy: bool) -> xr.Dataset:
    manifest = store.current()
    marks = read_marks(store, manifest)
    index = store.read(f"revisions/{manifest.revision}/grid")
    points = slice(manifest.sizes["point"])
    labels = {dim: x for dim, x in manifest.shown.items() if dim != "subject" or manifest.cohort}
    frame = Frame(
        Grid(manifest.coords, index),
        manifest.sizes["replicate"],
        manifest.scalars,
        manifest.shapes,
        store.read("setting", points),
        load_inputs(store, manifest)[0],
        labels,
        manifest.edge_counts if manifest.cohort else None,
    )
    sources = {
        name: _source(store, manifest, variable)
        for name, variable in manifest.variables.items()
        if name != "adjacency"  # quicker to build from the edges than to read
    }
    result = labelled(frame, sources, lazy=lazy)
    if manifest.study["search"]:
        sampled = [
            name for name in manifest.floats if isinstance(manifest.study["model"].get(name), dict)
        ]
        dims = tuple(manifest.coords)
        result = result.assign_coords({k: (dims, store.read(k, points)[index]) for k in sampled})
    return result.assign_attrs(
        study=json.dumps(manifest.study),
        versions=json.dumps(manifest.versions),
        format_version=FORMAT_VERSION,
        stream_version=manifest.stream_version,
        done=int(marks.done.sum()),
        total=manifest.n_networks,
        **({"store": store.url} if lazy else {}),
    )


def _source(store: Store, manifest: Manifest, variable: Variable) -> Source:
    # For each place along a dimension of the result, the place on disk.
    places = {dim: np.arange(manifest.sizes[dim]) for dim in ("replicate", *variable.dims)}
    for dim in manifest.labels.keys() & places:
        on_disk = {name: place for place, name in enumerate(manifest.labels[dim])}
        places[dim] = np.array([on_disk[name] for name in manifest.shown[dim]])
    lone = "subject" in places and not manifest.cohort
    sizes = {dim: len(places[dim]) for dim in variable.dims if not (lone and dim == "subject")}
    attrs = {"description": variable.description} if variable.description else {}
    if variable.dtype == "int32":
        attrs["_FillValue"] = variable.fill
    read = partial(_read, store, variable, manifest.block[0], list(places.values()), lone)
    return Source(read, sizes, variable.dtype, attrs)


def _read(
    store: Store,
    variable: Variable,
    block_points: int,
    places: list[Ints],
    lone_subject: bool,
    points: Ints,
    replicates: slice,
    rest: tuple[slice, ...],
) -> Array:
    keys = (replicates, *[slice(None)] * lone_subject, *rest)
    wanted = [along[key] for along, key in zip(places, keys, strict=True)]
    # Points in neighbouring blocks are read as one stretch.
    stretch = np.cumsum(np.diff(points // block_points, prepend=0) > 1)
    parts = []
    for run in runs(stretch):
        # The state is read first and written last, so a block never shows in part.
        state = _gather(store, "state", [points[run], wanted[0]])
        if variable.array != "state":
            values = _gather(store, variable.array, [points[run], *wanted])
            values[state == ABSENT] = variable.fill
        parts.append(state if variable.array == "state" else values)
    joined = parts[0] if len(parts) == 1 else np.concatenate(parts)
    return joined[:, :, 0] if lone_subject else joined


def _gather(store: Store, array: str, wanted: list[Ints]) -> Array:
    spans = [slice(at.min(), at.max() + 1) if len(at) else slice(0, 0) for at in wanted]
    values = store.read(array, tuple(spans))
    for axis, (at, span) in enumerate(zip(wanted, spans, strict=True)):
        if (np.diff(at) != 1).any():
            values = values.take(at - span.start, axis)
    return values
