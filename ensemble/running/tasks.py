"""What runs on a worker. It reads its inputs from the store, and writes its results there."""

import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from threadpoolctl import threadpool_limits

import netensemble
from netensemble.ensemble.errors import DamagedStore, RunError, StoreError
from netensemble.ensemble.running.blocks import Evaluator
from netensemble.ensemble.store.group import Store
from netensemble.ensemble.store.inputs import load_experiment
from netensemble.ensemble.store.lease import Lease, fence, is_held
from netensemble.ensemble.store.manifest import Block
from netensemble.ensemble.store.marks import NEVER
from netensemble.ensemble.store.revise import is_superseded
from netensemble.ensemble.store.verify import require_whole
from netensemble.models.errors import InputError
from netensemble.models.streams import STREAM_VERSION

Work = list[tuple[Block, int]]  # each block with the revision under which it was last finished

_PAUSE_SECONDS = 1.0  # after the store has failed

_loading = threading.Lock()
_stopped: set[str] = set()


class Stopped(Exception):
    """The driver asked for no more work."""


class UnfitWorker(RunError):
    """A worker that would give other results, or cannot store them."""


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


def check(job: Job, address: str) -> None:
    """Raise if this worker cannot work on the job."""
    worker = f"The worker {address} on {socket.gethostname()}"
    if software() != job.software:
        raise UnfitWorker(
            f"{worker} has {software()}, and this run has {job.software}. Install the same version."
        )
    try:
        # A copy of the store on the worker's own disk would lack this run's lease.
        sees_store = is_held(Store(job.url), job.lease)
    except (StoreError, InputError) as error:
        raise StoreError(f"{worker} cannot read the store. {error}") from None
    if not sees_store:
        raise UnfitWorker(
            f"{worker} does not see the store at {job.url}, with this run's lease beside it. "
            "Put their folder on a shared disk, or use S3."
        )


@lru_cache(4)
def _load(job: Job) -> tuple[Store, Evaluator]:
    from distributed import get_worker

    check(job, get_worker().address)  # workers may join after the driver's own check
    store = Store(job.url)
    store.fence = fence(store, job.lease, partial(is_superseded, store, job.revision))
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
