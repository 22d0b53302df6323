"""Feeds blocks to a Dask client, a bounded number at a time, and deals with those that fail."""

import queue
import time
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from distributed import Client, Future

from netensemble.ensemble import tasks
from netensemble.ensemble.errors import DamagedStore, RunError, StoreError, Unfinished
from netensemble.ensemble.notes import log
from netensemble.ensemble.store.manifest import Block

ATTEMPTS = 3
_THREADS_PER_BLOCK = 200  # beyond this many, a task takes several blocks, to spare the scheduler
_POLL_SECONDS = 0.2
_GRACE_SECONDS = 5.0  # for running blocks to stop
_STORE_PAUSE_SECONDS = 1.0  # before a block whose write failed is tried again


@dataclass
class Dispatcher:
    client: Client
    job: tasks.Job
    on_done: Callable[[Block], None]
    deadline: float  # by time.monotonic
    patience: float  # seconds that the cluster may be without workers

    failures: dict[Block, str] = field(default_factory=dict)
    _running: dict[Future[None], tuple[list[tuple[Block, int]], int]] = field(default_factory=dict)
    _ended: queue.SimpleQueue[Future[None]] = field(default_factory=queue.SimpleQueue)
    _n_threads: int = 0
    _counted: float = -1e9
    _last_staffed: float = field(default_factory=time.monotonic)

    def finish(self, blocks: list[tuple[Block, int]]) -> None:
        """Run the blocks. Those that keep failing end up in `failures`."""
        waiting = deque(blocks)
        try:
            self._check_workers()
            while waiting or self._running:
                self._count_threads()
                size = 1 + self._n_threads // _THREADS_PER_BLOCK
                while waiting and len(self._running) < 2 * self._n_threads + 2:
                    self._submit([waiting.popleft() for _ in range(min(size, len(waiting)))], 1)
                with suppress(queue.Empty):
                    self._collect(self._ended.get(timeout=_POLL_SECONDS))
                if time.monotonic() > self.deadline and (waiting or self._running):
                    raise Unfinished("The time is up.")
        finally:
            self._stop()

    def _on_workers(self, function: Callable[..., Any], argument: Any) -> dict[str, Any]:
        return dict(self.client.run(function, argument, on_error="return"))

    def _check_workers(self) -> None:
        while self.patience < float("inf") and not self._count_threads():
            if time.monotonic() > self.deadline:
                raise Unfinished("The time is up.")
            time.sleep(_POLL_SECONDS)
        for worker, reason in self._ask(self._on_workers, tasks.complaint, self.job).items():
            if isinstance(reason, OSError):  # it has just left
                continue
            if isinstance(reason, BaseException):
                reason = f"cannot load {self.job.software}: {reason!r}. Install the same version"
            if reason:
                raise tasks.UnfitWorker(f"The worker {worker} {reason}.")

    def _ask(self, question: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            if self.client.status != "running":
                raise OSError(self.client.status)
            return question(*arguments, **options)
        except OSError:
            raise RunError(
                "The Dask scheduler has gone. Start it, then run the same command again: "
                "finished work is kept."
            ) from None

    def _count_threads(self) -> int:
        now = time.monotonic()
        if now - self._counted > (2 if self._n_threads else _POLL_SECONDS):
            self._n_threads, self._counted = sum(self._ask(self.client.nthreads).values()), now
        if self._n_threads:
            self._last_staffed = now
        elif now - self._last_staffed > self.patience:
            raise RunError(
                f"The scheduler has had no workers for {self.patience:.0f} s. Start some, then "
                "run the same command again: finished work is kept."
            )
        return self._n_threads

    def _submit(self, blocks: list[tuple[Block, int]], attempt: int) -> None:
        task = partial(tasks.run_blocks, self.job, blocks)
        future = self._ask(self.client.submit, task, key=f"block-{uuid.uuid4().hex}")
        self._running[future] = blocks, attempt
        future.add_done_callback(self._ended.put)

    def _collect(self, future: Future[None]) -> None:
        blocks, attempt = self._running.pop(future)
        if future.status in ("finished", "lost"):  # lost: its worker left after it had finished
            future.release()
            for block, _ in blocks:
                self.on_done(block)
            return
        error = future.exception() if future.status == "error" else RuntimeError("cancelled")
        future.release()
        if isinstance(error, tasks.UnfitWorker):
            raise error
        if attempt < ATTEMPTS:
            if isinstance(error, StoreError):
                time.sleep(_STORE_PAUSE_SECONDS * attempt / max(self._n_threads, 1))
            for alone in blocks:  # so that a bad block takes no other with it
                self._submit([alone], attempt + 1)
        elif isinstance(error, StoreError) and not isinstance(error, DamagedStore):
            raise error  # every other block would fail too
        else:
            self.failures[blocks[0][0]] = f"{type(error).__name__}: {error}"
            if len(self.failures) == 1:
                log.info(f"A block failed {ATTEMPTS} times. The others go on.")

    def _stop(self) -> None:
        """No worker may still be writing when the lease ends."""
        with suppress(Exception):
            self._ask(self._on_workers, tasks.stop, self.job.token)
            limit = time.monotonic() + _GRACE_SECONDS * bool(self._n_threads)
            while not all(future.done() for future in self._running) and time.monotonic() < limit:
                time.sleep(0.02)
            self.client.cancel(list(self._running))
