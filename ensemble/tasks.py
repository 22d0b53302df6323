"""What runs on a worker. It reads its inputs from the store, and writes its results there."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from threadpoolctl import threadpool_limits

import netensemble
from netensemble.ensemble.errors import RunError
from netensemble.ensemble.evaluation import Evaluator
from netensemble.ensemble.store.group import Store
from netensemble.ensemble.store.inputs import load_experiment
from netensemble.ensemble.store.manifest import Block
from netensemble.models.errors import InputError
from netensemble.models.streams import STREAM_VERSION

_loading = threading.Lock()
_stopped: set[str] = set()


class Stopped(Exception):
    """The driver asked for no more work."""


class UnfitWorker(RunError):
    """A worker that would give other results, or cannot store them."""


def software() -> str:
    return f"netensemble {netensemble.__version__} (streams {STREAM_VERSION})"


@dataclass(frozen=True, eq=False)
class Job:
    token: str  # of this run
    url: str
    revision: int
    fingerprint: str
    software: str
    functions: dict[str, Callable[..., Any]]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Job) and self.token == other.token

    def __hash__(self) -> int:
        return hash(self.token)


def complaint(job: Job) -> str | None:
    """Why this process cannot work on the job."""
    if software() != job.software:
        return f"has {software()}, and this run has {job.software}. Install the same version"
    try:
        manifest = Store(job.url).latest()
    except (RunError, InputError) as error:
        return f"cannot read the store. {str(error).rstrip('.')}"
    if manifest is None or manifest.fingerprint != job.fingerprint:
        return f"does not see the store at {job.url}. Put it on a shared disk, or on S3"
    return None


@lru_cache(2)
def _load(job: Job) -> tuple[Store, Evaluator]:
    if reason := complaint(job):  # workers may join after the driver's own check
        raise UnfitWorker(reason)
    store = Store(job.url)
    manifest = store.manifest(job.revision)
    evaluator = Evaluator(load_experiment(store, manifest, job.functions), manifest)
    threadpool_limits(1)
    return store, evaluator


def run_blocks(job: Job, blocks: list[tuple[Block, int]]) -> None:
    """Finish each block, given with the revision under which it was last finished."""

    def checkpoint() -> None:
        if job.token in _stopped:
            raise Stopped

    checkpoint()
    with _loading:
        store, evaluator = _load(job)
    for block, last_revision in blocks:
        evaluator.finish_block(store, block, last_revision, checkpoint)


def stop(token: str) -> None:
    """End a run's tasks at their next checkpoint, and let go of its inputs."""
    _stopped.add(token)
    _load.cache_clear()
