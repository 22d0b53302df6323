"""Opens a store as a labelled grid."""

import json
from functools import partial

import numpy as np
import xarray as xr

from netensemble.ensemble.dataset import Frame, Source, labelled
from netensemble.ensemble.experiment import Experiment, from_record
from netensemble.ensemble.inputs import Inputs
from netensemble.ensemble.points import Grid
from netensemble.ensemble.store.group import Store, StoreLike, chunk_key
from netensemble.ensemble.store.inputs import load_inputs
from netensemble.ensemble.store.manifest import FORMAT_VERSION, Manifest, Variable
from netensemble.ensemble.store.marks import read_marks
from netensemble.ensemble.user_functions import Functions, by_name
from netensemble.models.arrays import Array, Ints
from netensemble.models.errors import InputError
from netensemble.models.graphs import ABSENT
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


def experiment_of(result: xr.Dataset, functions: Functions = None) -> Experiment:
    """What a result was run with, so that more networks can be grown like its own."""
    if "study" not in result.attrs:
        raise InputError("This is not the result of a study. Pass what ne.run or ne.open returned.")
    if "store" in result.attrs:
        store = Store(result.attrs["store"])
        stored = load_inputs(store, store.manifest(result.attrs["revision"]))
    elif "inputs" in result["state"].encoding:
        stored = result["state"].encoding["inputs"]
    else:
        raise InputError("This result has lost its inputs. Pass what ne.run or ne.open returned.")
    record = json.loads(result.attrs["study"])
    experiment = from_record(record, *stored, by_name(functions))
    experiment.require_functions(record["functions"])
    return experiment


def read_result(store: Store, *, lazy: bool) -> xr.Dataset:
    manifest = store.current()
    marks = read_marks(store, manifest)
    index = store.read(f"revisions/{manifest.revision}/grid")
    points, stored = slice(manifest.sizes["point"]), load_inputs(store, manifest)
    labels = {dim: x for dim, x in manifest.shown.items() if dim != "subject" or manifest.cohort}
    frame = Frame(
        Grid(manifest.coords, index),
        manifest.sizes["replicate"],
        manifest.scalars,
        manifest.shapes,
        store.read("setting", points),
        stored[0],
        labels,
        manifest.edge_counts if manifest.cohort else None,
    )
    sources = {
        name: _source(store, manifest, variable)
        for name, variable in manifest.variables.items()
        if name != "adjacency"  # quicker to build from the edges than to read
    }
    if not lazy:
        sources = {name: source.loaded(len(frame.setting)) for name, source in sources.items()}
    result = labelled(frame, sources, lazy=lazy)
    if not lazy:  # there will be no store to ask
        result["state"].encoding["inputs"] = stored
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
        revision=manifest.revision,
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
        if (state == ABSENT).any():
            store.require_in_place()
        if variable.array != "state":
            values = _gather(store, variable.array, [points[run], *wanted])
            values[state == ABSENT] = variable.fill
            if variable.array == "edges" and len(wanted[1]) and wanted[1][0] == 0:
                empty = (state != ABSENT) & (values[:, :, 0] == variable.fill).all(axis=-1)
                _require_chunks(store, points[run], wanted[0], empty)
        parts.append(state if variable.array == "state" else values)
    joined = parts[0] if len(parts) == 1 else np.concatenate(parts)
    return joined[:, :, 0] if lone_subject else joined


def _require_chunks(store: Store, points: Ints, replicates: Ints, empty: Array) -> None:
    """A network with no edges may be one whose chunk is lost."""
    rows, columns = np.nonzero(empty)
    blocks = np.column_stack([points[rows], replicates[columns]]) // store.array("edges").chunks[:2]
    for row, column in np.unique(blocks, axis=0):
        if not store.has(chunk_key("edges", (row, column, 0, 0))):
            raise store.damage("edges")


def _gather(store: Store, array: str, wanted: list[Ints]) -> Array:
    spans = [slice(at.min(), at.max() + 1) if len(at) else slice(0, 0) for at in wanted]
    values = store.read(array, tuple(spans))
    for axis, (at, span) in enumerate(zip(wanted, spans, strict=True)):
        if (np.diff(at) != 1).any():
            values = values.take(at - span.start, axis)
    return values
