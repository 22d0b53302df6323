"""What runs on a worker. It reads its inputs from the store, and writes its results there."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from threadpoolctl import threadpool_limits

import netensemble
from netensemble.ensemble.errors import DamagedStore, RunError, StoreError, StoreInUse
from netensemble.ensemble.evaluation import Evaluator
from netensemble.ensemble.store.group import Store
from netensemble.ensemble.store.inputs import load_experiment
from netensemble.ensemble.store.lease import Lease, is_held
from netensemble.ensemble.store.manifest import Block
from netensemble.ensemble.store.marks import NEVER
from netensemble.ensemble.store.revise import is_superseded
from netensemble.ensemble.store.verify import require_whole
from netensemble.models.errors import InputError
from netensemble.models.streams import STREAM_VERSION

Work = list[tuple[Block, int]]  # each block with the revision under which it was last finished

_TRUST_SECONDS = 0.2  # for which one look at the lease allows writes
_PAUSE_SECONDS = 1.0  # after the store has failed

_loading = threading.Lock()
_stopped: set[str] = set()


class Stopped(Exception):
    """The driver asked for no more work."""


def software() -> str:
    return f"netensemble {netensemble.__version__} (streams {STREAM_VERSION})"


@dataclass(frozen=True)
class Job:
    token: str
    url: str
    revision: int
    lease: Lease
    software: str
    functions: dict[str, Callable[..., Any]] = field(compare=False)


class _FencedStore(Store):
    """Stops a task that has outlived its run, before it can undo the work of a later one."""

    def __init__(self, job: Job) -> None:
        super().__init__(job.url)
        self.job, self.trusted_until = job, 0.0

    def write(self, path: str, region: Any, values: Any) -> None:
        if (now := time.time()) > self.trusted_until:  # this clock goes on while a laptop sleeps
            if not is_held(self, self.job.lease) or is_superseded(self, self.job.revision):
                raise StoreInUse(
                    f"This run has lost its lease on {self.url}, and another may have taken "
                    "over. `netensemble status` shows how far the store is."
                )
            self.trusted_until = now + _TRUST_SECONDS
        super().write(path, region, values)


def complaint(job: Job) -> str | None:
    """Why this process cannot work on the job."""
    if software() != job.software:
        return f"has {software()}, and this run has {job.software}. Install the same version"
    try:
        # A copy of the store on the worker's own disk would lack this run's lease.
        if is_held(Store(job.url), job.lease):
            return None
    except (RunError, InputError) as error:
        return f"cannot read the store. {str(error).rstrip('.')}"
    return f"does not see the store at {job.url}. Put its folder on a shared disk, or use S3"


@lru_cache(4)
def _load(job: Job) -> tuple[Store, Evaluator]:
    if reason := complaint(job):  # workers may join after the driver's own check
        raise RunError(f"The worker {reason}.")
    store = _FencedStore(job)
    manifest = store.manifest(job.revision)
    evaluator = Evaluator(load_experiment(store, manifest, job.functions), manifest)
    threadpool_limits(1)
    return store, evaluator


def run_blocks(job: Job, work: Work) -> None:
    def checkpoint() -> None:
        if job.token in _stopped:
            raise Stopped

    checkpoint()
    try:
        with _loading:
            store, evaluator = _load(job)
        for block, last_revision in work:
            if last_revision != NEVER:
                require_whole(store, store.manifest(last_revision), block)
            evaluator.finish_block(store, block, last_revision, checkpoint)
    except StoreError as error:
        if not isinstance(error, DamagedStore):
            time.sleep(_PAUSE_SECONDS)
        raise


def stop(token: str) -> None:
    """End a run's tasks at their next checkpoint, and let go of its inputs."""
    _stopped.add(token)
    _load.cache_clear()
