"""Writes a revision, in an order that leaves the one before it whole if the process is killed."""

import json
import math
from dataclasses import dataclass

import numpy as np

from netensemble.ensemble.axes import label
from netensemble.ensemble.chunks import SUBJECTS_PER_CHUNK
from netensemble.ensemble.errors import DamagedStore
from netensemble.ensemble.experiment import Experiment
from netensemble.ensemble.points import Grid, Points
from netensemble.ensemble.store.extension import appended, check_extension
from netensemble.ensemble.store.group import TABLE_CHUNK, Store
from netensemble.ensemble.store.inputs import has_inputs, save_inputs
from netensemble.ensemble.store.layout import lay_out
from netensemble.ensemble.store.manifest import FORMAT_VERSION, Manifest, Variable
from netensemble.ensemble.store.marks import NEVER, read_marks
from netensemble.ensemble.store.verify import damaged_chunks, table_paths
from netensemble.models.arrays import Array
from netensemble.models.errors import InputError
from netensemble.models.streams import STREAM_VERSION

_CHUNK_ENTRIES = 2**26  # the codecs take no more than 2 GB at once


@dataclass(frozen=True)
class Revision:
    """What a store must become for one stage of a study."""

    stage: tuple[Points, Grid]  # as the study has them
    old: Manifest | None
    manifest: Manifest
    tables: tuple[Points, Grid] | None  # as the store will have them; None if it does already

    @property
    def needs_writing(self) -> bool:
        return self.tables is not None

    @property
    def is_repair(self) -> bool:
        return self.needs_writing and self.manifest == self.old

    def write(self, store: Store, experiment: Experiment) -> None:
        assert self.tables is not None
        if self.is_repair:
            save_inputs(store, self.manifest.inputs_revision, experiment)
            _write_tables(store, self.manifest, *self.tables)
        else:
            _commit(store, self.manifest, experiment, *self.tables)


def revision_for(experiment: Experiment, store: Store, points: Points, grid: Grid) -> Revision:
    """Writes nothing. Refuses a study that does more than add to the store's."""
    stage, old = (points, grid), store.latest()
    if old is None:
        return Revision(stage, None, lay_out(experiment, points, grid), stage)
    check_extension(experiment, store, old)
    is_same = experiment.fingerprint == old.fingerprint
    is_readable = _is_readable(store, old)
    if not is_readable and (tables := _recovered(store, old, is_same, points, grid)):
        return Revision(stage, old, old, tables)
    points, grid = appended(experiment, store, old, points, grid)
    is_current = is_same and len(points) == old.sizes["point"]
    is_current = is_current and is_readable and not is_superseded(store, old.revision)
    if is_current and len(grid.coords.get("sample", [])) <= len(old.coords.get("sample", [])):
        _check_streams(store, old, old)
        return Revision(stage, old, old, None)
    same_inputs = is_readable and has_inputs(store, old, experiment)
    manifest = lay_out(experiment, points, grid, old, same_inputs=same_inputs)
    _check_streams(store, manifest, old)
    return Revision(stage, old, manifest, (points, grid))


def _recovered(
    store: Store, old: Manifest, is_same: bool, points: Points, grid: Grid
) -> tuple[Points, Grid] | None:
    """A damaged revision's tables, from its own study. None if a new revision must mend them."""
    is_own = is_same and old.coords == grid.coords
    if is_own and old.revision == 0:
        return points, grid
    path = f"revisions/{old.revision}/grid"
    if is_own and not damaged_chunks(store, path):  # it has the place of each point on disk
        rows = np.empty(old.sizes["point"], int)
        rows[index := store.read(path)] = grid.index
        numbering = Points(old.settings, np.zeros(0, np.int32), {})
        return Points.joined([numbering, points[rows]]), Grid(grid.coords, index)
    n_chunks = -(-old.sizes["point"] // TABLE_CHUNK)  # an interrupted revision may have begun more
    for name in "setting", *old.floats:
        if any(chunk < (n_chunks,) for chunk in damaged_chunks(store, name)):
            remedy = "Run the study that it last ran, unchanged, to mend it"
            raise DamagedStore(
                f"The table of points in {store.url} is damaged (`{name}`). "
                f"{'Name a new store' if is_same else remedy}."
            )
    return None


def is_superseded(store: Store, revision: int) -> bool:
    """Whether a later revision was begun, which may have resized some arrays and not others."""
    return str(revision + 1) in store.names("/revisions")


def is_intact(store: Store, manifest: Manifest) -> bool:
    return not is_superseded(store, manifest.revision) and _is_readable(store, manifest)


def _is_readable(store: Store, manifest: Manifest) -> bool:
    return not any(damaged_chunks(store, path) for path in table_paths(store, manifest))


def _check_streams(store: Store, manifest: Manifest, old: Manifest) -> None:
    if old.stream_version == STREAM_VERSION:
        return
    same_networks = manifest.n_networks == old.n_networks and not manifest.outgrew(old)
    all_stored = "edges" in old.variables and (read_marks(store, old).revision != NEVER).all()
    if not (same_networks and all_stored):
        raise InputError(
            f"{store.url} was grown with random streams of version {old.stream_version}, and this "
            f"netensemble has version {STREAM_VERSION}. Its stored networks can be scored, but no "
            "more can be grown. Name a new store, or use the netensemble that wrote this one."
        )


def _commit(
    store: Store, manifest: Manifest, experiment: Experiment, points: Points, grid: Grid
) -> None:
    """Everything is prepared first. The last write, to the root, is what makes it current."""
    path = f"revisions/{manifest.revision}"
    with store.guard("write to"):
        if "zarr.json" not in store.names():
            store.create_root({"netensemble_format": FORMAT_VERSION})
        store.group(path, "w").attrs["manifest"] = manifest.model_dump(mode="json")
    _remove_strays(store, manifest)
    if manifest.inputs_revision == manifest.revision:
        save_inputs(store, manifest.revision, experiment)
    _write_tables(store, manifest, points, grid)
    blocks = dict(zip(("point_block", "replicate_block"), manifest.n_blocks, strict=True))
    store.require(f"{path}/done", blocks, np.uint8, (1, 1), 0)
    for variable in (*manifest.variables.values(), *manifest.retired):
        sizes = {dim: manifest.sizes[dim] for dim in ("point", "replicate", *variable.dims)}
        attributes = {"description": variable.description}
        if variable.fill == -1:
            attributes["_FillValue"] = variable.fill
        chunks = _chunks(manifest, variable)
        store.require(variable.array, sizes, variable.dtype, chunks, variable.fill, attributes)
    with store.guard("write to"):
        store.group(mode="r+").attrs.update(
            revision=manifest.revision,
            study=json.dumps(manifest.study),
            versions=manifest.versions,
            stream_version=manifest.stream_version,
            coordinates=" ".join(_point_columns(manifest, points)),
        )


def _write_tables(store: Store, manifest: Manifest, points: Points, grid: Grid) -> None:
    store.put(f"revisions/{manifest.revision}/grid", tuple(grid.coords), grid.index)
    for name, column in _point_columns(manifest, points).items():
        store.put(name, ("point",), column)
    store.put("replicate", ("replicate",), np.arange(manifest.sizes["replicate"]))
    for dim, labels in manifest.labels.items():
        store.put(dim, (dim,), np.array(labels, object))


def _point_columns(manifest: Manifest, points: Points) -> dict[str, Array]:
    """`setting` and the floats define the points. The rest spell `setting` out for people."""
    columns = {"setting": points.setting, **points.floats}
    for name in dict.fromkeys(name for setting in manifest.settings for name in setting):
        texts = [str(label(setting.get(name, ""))) for setting in manifest.settings]
        if len(set(texts)) > 1:
            columns[name] = np.array(texts, object)[points.setting]
    return columns


def _remove_strays(store: Store, manifest: Manifest) -> None:
    """Arrays that only an interrupted revision knew. No block has written to them."""
    old = store.manifest(manifest.revision - 1) if manifest.revision else None
    known = {"zarr.json", "revisions"}
    if old:
        known |= {variable.array for variable in (*old.variables.values(), *old.retired)}
        known |= {"setting", "replicate", *old.floats, *old.labels}
        known |= {name for setting in old.settings for name in setting}
    for name in set(store.names()) - known:
        if store.holds(name):
            store.remove(f"/{name}")


def _chunks(manifest: Manifest, variable: Variable) -> tuple[int, ...]:
    tail = [max(manifest.sizes[dim], 1) for dim in variable.dims]
    if "subject" in variable.dims:  # room for later ones, yet few to rewrite when one arrives
        per_subject = math.prod(manifest.block) * math.prod(tail[1:])
        n_subjects = SUBJECTS_PER_CHUNK if manifest.cohort else 1
        tail[0] = max(min(n_subjects, 2**21 // per_subject), 1)
    while math.prod(tail) > _CHUNK_ENTRIES:
        tail[tail.index(max(tail))] = -(-max(tail) // 2)
    return (*manifest.block, *tail)
