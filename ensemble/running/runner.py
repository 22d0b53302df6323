"""Runs a study into a store: the same steps for a first run, a resumed one and a larger one."""

import math
import os
import re
import tempfile
import time
import uuid
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from netensemble.ensemble.errors import RunError, StoreError, StoreInUse, Unfinished, check_time
from netensemble.ensemble.experiment import Experiment, prepare
from netensemble.ensemble.notes import announcing, log
from netensemble.ensemble.points import Grid, Points, warn_of_divergence
from netensemble.ensemble.resources import require_disk, require_memory
from netensemble.ensemble.running import tasks
from netensemble.ensemble.running.cluster import WAIT_SECONDS, Where
from netensemble.ensemble.running.durations import seconds_in
from netensemble.ensemble.running.progress import Progress
from netensemble.ensemble.search import first_stage, later_stages
from netensemble.ensemble.store import status
from netensemble.ensemble.store.costs import disk_bytes, worker_bytes
from netensemble.ensemble.store.extension import continuing
from netensemble.ensemble.store.group import Store, StoreLike
from netensemble.ensemble.store.lease import SETUP, SIDECAR, WHOLE, Lease, holders, leased
from netensemble.ensemble.store.manifest import Block, Manifest
from netensemble.ensemble.store.marks import Marks, read_marks
from netensemble.ensemble.store.result import read_result
from netensemble.ensemble.store.revise import Revision, is_intact, revision_for
from netensemble.ensemble.study import StudyLike
from netensemble.models.arrays import Ints
from netensemble.models.errors import InputError
from netensemble.models.graphs import DIVERGED

if TYPE_CHECKING:
    from distributed import Client


def run(
    study: StudyLike,
    store: StoreLike | None = None,
    *,
    workers: int | None = None,
    client: "Client | None" = None,
    scheduler: str | None = None,
    cluster: str | os.PathLike[str] | None = None,
    part: str | None = None,
    max_time: float | str | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Grow, measure and score a study's networks on Dask, and return the opened store.

    Only what `store` lacks is done. With no `store`, the result is returned in memory.

    The work goes to `workers` threads of this process (default: one per core), or to a Dask
    `client`, the `scheduler` at an address, or the batch system that a `cluster` file describes.
    `part`, such as "2/8", does one share of the blocks. After `max_time` (seconds, or text such as
    "2h") the run stops and raises `Unfinished`.
    """
    options = Options(Where(workers, client, scheduler, cluster), part, max_time, progress)
    with announcing(progress):
        experiment = prepare(study)
        if store is not None:
            execute(experiment, Store(store), options)
            return read_result(Store(store), lazy=True)
        if not (options.where.local_workers or client) or part:
            raise InputError("Name a `store` that every worker or part can reach.")
        with tempfile.TemporaryDirectory() as folder:
            temporary = Store(f"{folder}/result.zarr")
            execute(experiment, temporary, options)
            return read_result(temporary, lazy=False)


@dataclass(frozen=True)
class Options:
    where: Where = field(default_factory=Where)
    part: str | None = None
    max_time: float | str | None = None
    progress: bool = True
    started: float = field(default_factory=time.monotonic)

    @cached_property
    def share(self) -> tuple[int, int]:
        """The part's number, from 1, and how many there are."""
        found = re.fullmatch(r"(\d+)/(\d+)", str(self.part or "1/1"))
        if not (found and 1 <= int(found[1]) <= int(found[2])):
            raise InputError(
                f"`part` must be I/N with I from 1 to N, such as 2/8, not {self.part}."
            )
        return int(found[1]), int(found[2])

    @cached_property
    def deadline(self) -> float:
        """When to stop, so as to have stopped by `max_time`."""
        if self.max_time is None:
            return math.inf
        seconds = seconds_in(self.max_time, "max_time")
        return self.started + seconds - min(2 + seconds / 20, seconds / 3, 30)


def execute(experiment: Experiment, store: Store, options: Options) -> None:
    """Bring `store` up to `experiment`."""
    if options.part and experiment.study.search:
        raise InputError("Each round of a [search] needs the one before it, so it has no parts.")
    options.share, options.deadline  # noqa: B018 - refuse bad values before any work
    if old := store.latest():
        experiment = continuing(experiment, store, old)
    log.info(experiment.inputs.describe())
    running = _Run(experiment, store, options)
    if running.is_finished():
        log.info(f"Nothing is left to do in {store.url}.")
        running.tidy_after_others()
        return
    running.finish()
    if any(size.weighted for size in experiment.sizes) and not options.part:
        manifest = store.current()
        state = store.variable(manifest, "state")
        warn_of_divergence(store.points(manifest), (state == DIVERGED).any(axis=1))


class _Run:
    def __init__(self, experiment: Experiment, store: Store, options: Options) -> None:
        self.experiment, self.store, self.options = experiment, store, options
        self.scope = "/".join(map(str, options.share)) if options.part else WHOLE
        self.fingerprint = experiment.fingerprint
        self.stack = ExitStack()

    def is_finished(self) -> bool:
        old = self.store.latest()
        if old is None or old.fingerprint != self.fingerprint or not old.has_all_stages:
            return False
        return not len(self._own(read_marks(self.store, old))) and is_intact(self.store, old)

    def finish(self) -> None:
        store = self.store
        first = self._revision(*first_stage(self.experiment))  # refuses before anything is written
        with leased(store, self.scope, self.fingerprint, self.options.deadline) as lease:
            status.forget_failures(store, self.scope)
            try:
                with self.stack:
                    self._finish_stage(first, lease)
                    for points, grid in later_stages(self.experiment, store):
                        self._finish_stage(self._revision(points, grid), lease)
            except (Unfinished, StoreInUse):
                raise
            except Exception as error:
                status.record_failure(store, self.scope, str(error) or type(error).__name__)
                raise
            self._tidy()

    def _tidy(self) -> None:
        """Under a lease. Once every block is done, no other part has anything to write."""
        if not len(read_marks(self.store, self.store.current()).pending()):
            self.store.remove_partial_files()
            status.forget_failures(self.store, WHOLE)

    def tidy_after_others(self) -> None:
        """A run may have been killed after its last block."""
        store = self.store
        with suppress(StoreInUse, StoreError):  # the store may be read-only by now
            if store.names(SIDECAR) and not self.options.part and not holders(store):
                with leased(store, WHOLE, self.fingerprint, self.options.deadline):
                    self._tidy()

    def _own(self, marks: Marks) -> Ints:
        """The pending blocks of this part."""
        number, n_parts = self.options.share
        pending = marks.pending()
        flat = pending[:, 0] * marks.total.shape[1] + pending[:, 1]
        return np.asarray(pending[flat % n_parts == number - 1])

    def _revision(self, points: Points, grid: Grid) -> Revision:
        revision = revision_for(self.experiment, self.store, points, grid)
        manifest, old = revision.manifest, revision.old
        n_workers = min(self.options.where.local_workers, math.prod(manifest.n_blocks))
        remedy = "Use fewer workers or smaller networks, or keep less under [keep]."
        require_memory(n_workers * worker_bytes(self.experiment, manifest), remedy)
        if self.store.is_local:
            stored = old.n_networks * disk_bytes(old) if old else 0
            require_disk(round(manifest.n_networks * disk_bytes(manifest) - stored), self.store.url)
        return revision

    def _committed(self, revision: Revision) -> Manifest:
        """Parts that start together all get here, and one of them writes the revision."""
        store, deadline = self.store, self.options.deadline
        while True:
            if store.latest() != revision.old:
                revision = self._revision(*revision.stage)
            if not revision.needs_writing:
                return revision.manifest
            with suppress(StoreInUse), leased(store, SETUP, self.fingerprint, deadline):
                if store.latest() != revision.old:
                    continue
                if revision.old:  # another part may have mended it
                    revision = self._revision(*revision.stage)
                if revision.is_repair:
                    revision.write(store, self.experiment)
                    revision = self._revision(*revision.stage)
                if revision.needs_writing:
                    revision.write(store, self.experiment)
                return revision.manifest
            check_time(deadline)

    @cached_property
    def _client(self) -> "Client":
        self.stack.enter_context(threadpool_limits(1))
        return self.stack.enter_context(self.options.where.connected(self.options.deadline))

    def _finish_stage(self, revision: Revision, lease: Lease) -> None:
        from netensemble.ensemble.running.dispatch import Dispatcher

        store, options = self.store, self.options
        manifest = self._committed(revision)
        marks = read_marks(store, manifest)
        if not len(blocks := self._own(marks)):
            return
        check_time(options.deadline)
        left, where = marks.total - marks.done, tuple(blocks.T)
        n_done = 0 if options.part else int(marks.done.sum())
        functions = self.experiment.study.functions
        job = tasks.Job(
            uuid.uuid4().hex, store.url, manifest.revision, lease, tasks.software(), functions
        )
        client = self._client
        progress = Progress(n_done, n_done + int(left[where].sum()), options.progress)
        dispatcher = Dispatcher(
            client,
            job,
            lambda block: progress.advance(int(left[block])),
            options.deadline,
            WAIT_SECONDS if options.where.scheduler else math.inf,
        )
        try:
            dispatcher.finish(blocks, marks.revision[where])
        finally:
            progress.close()
        if dispatcher.failures:
            raise RunError(_failed(store, manifest, dispatcher.failures))


def _failed(store: Store, manifest: Manifest, failures: dict[Block, str]) -> str:
    lines = [
        f"  {status.describe_block(store, manifest, block)}: {reason}"
        for block, reason in sorted(failures.items())[:10]
    ]
    count = f"{len(failures):,} blocks" if len(failures) > 1 else "1 block"
    return "\n".join([f"{count} kept failing. The rest is done, and kept.", *lines])
