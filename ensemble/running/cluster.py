"""Gets a Dask client: the caller's, one for a running scheduler, or an embedded cluster's."""

import logging
import math
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import dask

from netensemble.ensemble.errors import RunError, check_time
from netensemble.ensemble.notes import log
from netensemble.ensemble.resources import n_cores
from netensemble.models.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

WAIT_SECONDS = 60.0  # for a scheduler, for its workers, and for a store's server
LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Where:
    """Where blocks run. With nothing set: on every core of this machine."""

    workers: int | None = None
    client: "Client | None" = None
    scheduler: str | None = None
    cluster: str | os.PathLike[str] | None = None  # a cluster file

    def __post_init__(self) -> None:
        given = [name for name, value in vars(self).items() if value is not None]
        if len(given) > 1:
            raise InputError(f"Give only one of {' and '.join(given)}.")
        if self.workers is not None and not (isinstance(self.workers, int) and self.workers > 0):
            raise InputError(f"`workers` must be a whole number from 1, not {self.workers!r}.")
        if self.cluster is not None:
            from netensemble.ensemble.running.cluster_file import read_cluster_file

            read_cluster_file(self.cluster)

    @property
    def local_workers(self) -> int:
        """0 if the work is done elsewhere."""
        elsewhere = self.client or self.scheduler or self.cluster
        return 0 if elsewhere else self.workers or n_cores()

    @contextmanager
    def connected(self, deadline: float = math.inf) -> Iterator["Client"]:
        """`deadline`, by `time.monotonic`, ends the wait for a scheduler."""
        if self.client is not None:
            yield self.client
        elif self.scheduler is not None:
            with _attached(self.scheduler, deadline) as client:
                yield client
        elif self.cluster is not None:
            from netensemble.ensemble.running.jobqueue import queued_client

            with queued_client(self.cluster) as client:
                yield client
        else:
            with _embedded(self.local_workers) as client:
                yield client


@contextmanager
def _attached(address: str, deadline: float) -> Iterator["Client"]:
    from distributed.utils import silence_logging_cmgr

    log.info(f"Waiting up to {WAIT_SECONDS:.0f} s for the scheduler at {address} and its workers.")
    seconds = min(WAIT_SECONDS, max(deadline - time.monotonic(), 0.1))
    advice = " Set its certificates in DASK_DISTRIBUTED__COMM__TLS__*." * address.startswith("tls")
    # Dask logs tracebacks of what is reported here.
    with silence_logging_cmgr(logging.CRITICAL), ExitStack() as stack:
        try:
            client = stack.enter_context(client_of(address, seconds))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            check_time(deadline)
            if isinstance(error, OSError):
                raise RunError(
                    f"No scheduler answered at {address} ({error}). Check the address, and that "
                    f"it is running.{advice}"
                ) from None
            raise InputError(f"Cannot connect to {address} ({error}).{advice}") from None
        yield client


@contextmanager
def client_of(cluster: Any, seconds: float = WAIT_SECONDS) -> Iterator["Client"]:
    """For a cluster or an address."""
    from distributed import Client

    class OwnClient(Client):
        def __del__(self) -> None:
            """Dask's would hang for minutes as Python ends, if connecting had been cut short."""

    client: Any = OwnClient(cluster, timeout=seconds, set_as_default=False)  # type: ignore[no-untyped-call]
    try:
        yield client
    finally:
        with suppress(OSError):  # its scheduler may have gone
            client.close(timeout=2)


@contextmanager
def _embedded(n_threads: int) -> Iterator["Client"]:
    """Threads, since kernels release the GIL: no second import of the user's script, no sockets."""
    from distributed import Scheduler, SpecCluster, Worker
    from distributed.comm.inproc import global_manager

    class PromptWorker(Worker):
        async def close(self, *arguments: Any, **options: Any) -> Any:
            """It does not wait for a kernel that is still running or compiling."""
            options["executor_wait"] = False
            return await super().close(*arguments, **options)

    # Dask would look up a route to a public address just to name its in-process channels.
    global_manager._ip = global_manager._ip or LOOPBACK
    closed = {"protocol": "inproc://", "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    settings: dict[str, Any] = {
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.scheduler.worker-ttl": None,  # a laptop may sleep
        "distributed.worker.profile.enabled": False,
    }
    with dask.config.set(settings):
        worker = {**closed, "nthreads": n_threads, "memory_limit": 0}
        cluster = SpecCluster(
            scheduler={"cls": Scheduler, "options": closed},
            workers={0: {"cls": PromptWorker, "options": worker}},
            silence_logs=logging.CRITICAL,
        )
        try:
            with client_of(cluster) as client:
                yield client
        finally:
            cluster.close()
