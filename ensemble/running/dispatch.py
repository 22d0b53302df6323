"""Feeds blocks to a Dask client, a bounded number at a time, and deals with those that fail."""

from __future__ import annotations  # older Dask cannot subscript Future

import math
import pickle
import queue
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import cloudpickle
import numpy as np
from distributed import Client, Future, KilledWorker

from netensemble.ensemble.errors import DamagedStore, RunError, StoreError, StoreInUse, check_time
from netensemble.ensemble.notes import log
from netensemble.ensemble.running import tasks
from netensemble.ensemble.running.cluster import WAIT_SECONDS
from netensemble.ensemble.store.manifest import Block
from netensemble.models.arrays import Ints

ATTEMPTS = 3
_POLL_SECONDS = 0.2
_ROSTER_SECONDS = 2.0  # between counts of the workers
_GRACE_SECONDS = 1.0  # for running blocks to stop
_LOCAL_OUTAGE_SECONDS = 2.0  # a disk does not come back as a server does
_AGAIN = "then run the same command again: finished work is kept."


def blocks_per_task(n_threads: int, n_blocks: int) -> int:
    """Several on a large cluster, to spare the scheduler, but not so many that workers idle."""
    return 1 + min(n_threads // 100, n_blocks // (4 * n_threads + 1))


@dataclass
class Dispatcher:
    """Only a block's own errors count against it. The store's and the workers' do not."""

    client: Client
    job: tasks.Job
    on_done: Callable[[Block], None]
    deadline: float = math.inf  # by time.monotonic
    patience: float = math.inf  # seconds that the cluster may be without workers

    failures: dict[Block, str] = field(default_factory=dict)
    _attempts: Counter[Block] = field(default_factory=Counter)
    _again: deque[tuple[Block, int]] = field(default_factory=deque)
    _suspects: dict[Block, int] = field(default_factory=dict)  # their workers kept dying
    _alone: Block | None = None  # the suspect that is running
    _running: dict[Future[None], tasks.Work] = field(default_factory=dict)
    _ended: queue.SimpleQueue[Future[None]] = field(default_factory=queue.SimpleQueue)
    _outage_start: float | None = None
    _checked: set[str] = field(default_factory=set)
    _roster: dict[str, int] = field(default_factory=dict)  # each worker's threads
    _n_threads: int = 0
    _counted: float = -math.inf
    _last_staffed: float = field(default_factory=time.monotonic)

    def finish(self, blocks: Ints, revisions: Ints) -> None:
        """Run blocks that were last finished under `revisions`. Some may end up in `failures`."""
        waiting = np.column_stack([blocks, revisions])
        try:
            self._count_workers()
            while self.patience < math.inf and not self._roster:
                time.sleep(_POLL_SECONDS)
                self._count_workers()
            self._check_workers()
            while len(waiting) or self._again or self._suspects or self._running:
                self._count_workers()
                waiting = self._top_up(waiting)
                with suppress(queue.Empty):
                    self._collect(self._ended.get(timeout=_POLL_SECONDS))
        finally:
            self._stop()

    def _top_up(self, waiting: Ints) -> Ints:
        while (len(waiting) or self._again) and len(self._running) < 2 * self._n_threads + 2:
            size = blocks_per_task(self._n_threads, len(waiting))
            work = [((row, column), last) for row, column, last in waiting[:size].tolist()]
            self._submit(work or [self._again.popleft()])
            waiting = waiting[size:]
        if self._suspects and not self._running:
            # Dask blames every task on a worker that dies, so only a block on its own is guilty.
            self._alone, last = self._suspects.popitem()
            self._submit([(self._alone, last)])
        return waiting

    def _submit(self, work: tasks.Work) -> None:
        load = _loader(partial(tasks.run_blocks, self.job, work))
        future = self._ask(self.client.submit, lambda: load()(), key=f"block-{uuid.uuid4().hex}")
        self._running[future] = work
        future.add_done_callback(self._ended.put)

    def _collect(self, future: Future[None]) -> None:
        work, status = self._running.pop(future), future.status
        error = self._ask(future.exception) if status == "error" else None
        future.release()
        if status in ("finished", "lost"):  # lost: its worker left after it had finished
            self._outage_start = None
            for block, _ in work:
                self.on_done(block)
        elif error is None:  # cancelled, as by a scheduler that started again
            self._again.extend(work)
        elif isinstance(error, StoreInUse | tasks.UnfitWorker):
            raise error
        elif isinstance(error, KilledWorker):
            if work[0][0] == self._alone:
                self._give_up(work[0][0], "its workers kept dying. They may need more memory")
            else:
                self._suspects.update(work)
        elif isinstance(error, StoreError) and not isinstance(error, DamagedStore):
            self._wait_out(error)
            self._again.extend(work)
        else:
            self._count_workers(at_once=True)
            self._check_workers()  # a newcomer may have been unable even to load the task
            for block, last in work:
                self._attempts[block] += len(work) == 1
                if self._attempts[block] < ATTEMPTS:
                    self._again.append((block, last))
                else:
                    self._give_up(block, f"{type(error).__name__}: {error}")

    def _give_up(self, block: Block, reason: str) -> None:
        if not self.failures:
            log.info(f"A block keeps failing ({reason:.200}). The others go on.")
        self.failures[block] = reason

    def _wait_out(self, error: StoreError) -> None:
        """Raise the error once no block at all has been stored for a while."""
        limit = WAIT_SECONDS if "://" in self.job.url else _LOCAL_OUTAGE_SECONDS
        if self._outage_start is None:
            self._outage_start = time.monotonic()
            log.info(f"The store has failed. Trying again for {limit:.0f} s.")
        elif time.monotonic() - self._outage_start > limit:
            raise error

    def _ask(self, question: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if self.client.status == "running":
            # A client that is closed meanwhile raises whatever it was in the middle of.
            try:
                return question(*arguments, **options)
            except Exception as error:
                if not isinstance(error, OSError) and self.client.status == "running":
                    raise
        check_time(self.deadline)
        raise RunError(f"The Dask scheduler has gone, or does not answer. Start it, {_AGAIN}")

    def _time_left(self, at_most: float) -> float:
        return min(at_most, max(self.deadline - time.monotonic(), _POLL_SECONDS))

    def _count_workers(self, *, at_once: bool = False) -> None:
        check_time(self.deadline)
        now = time.monotonic()
        if at_once or now - self._counted > _ROSTER_SECONDS * bool(self._roster):
            self._roster = self._ask(self.client.nthreads, callback_timeout=self._time_left(600))
            self._n_threads, self._counted = sum(self._roster.values()), now
        if self._roster:
            self._last_staffed = now
        elif now - self._last_staffed > self.patience:
            raise RunError(
                f"The scheduler has had no workers for {self.patience:.0f} s. Start some, {_AGAIN}"
            )

    def _on(self, workers: Collection[str], task: Callable[[str], Any], seconds: float) -> Any:
        """What `task` returns or raises on each worker, given the worker's address."""
        load = _loader(task)

        def call(dask_worker: Any) -> Any:
            return load()(dask_worker.address)

        options = {"workers": list(workers), "on_error": "return", "callback_timeout": seconds}
        return self._ask(self.client.run, call, **options) if workers else {}

    def _check_workers(self) -> None:
        """Those that are new since the last check."""
        new = self._roster.keys() - self._checked
        self._checked |= new
        errors = self._on(new, partial(tasks.check, self.job), self._time_left(600))
        for worker, error in errors.items():
            if isinstance(error, RunError):
                raise error
            if error and not isinstance(error, OSError):  # OSError: it has just left
                raise tasks.UnfitWorker(
                    f"The worker {worker} cannot load {self.job.software}: {error!r}. "
                    "Install the same version."
                )

    def _stop(self) -> None:
        """A task that this misses is stopped by the end of the lease."""
        limit, token = time.monotonic() + _GRACE_SECONDS, self.job.token
        with suppress(RunError):
            self._on(self._roster, lambda _: tasks.stop(token), _GRACE_SECONDS)
            while not all(future.done() for future in self._running) and time.monotonic() < limit:
                time.sleep(0.02)
        for future in self._running:
            future.release()


def _loader(task: Callable[..., Any]) -> Callable[[], Any]:
    """The scheduler then needs no netensemble, and a worker that lacks it reports so and lives."""
    return partial(pickle.loads, cloudpickle.dumps(task))
