"""Runs workers as the jobs of a batch system, through dask-jobqueue."""

import logging
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from distributed import Client, SchedulerPlugin, Security

from netensemble.ensemble.errors import RunError
from netensemble.ensemble.notes import log
from netensemble.ensemble.running.cluster import LOOPBACK, client_of
from netensemble.ensemble.running.cluster_file import ClusterFile, read_cluster_file

_POLL_SECONDS = 1.0, 30.0  # between looks at the queue: at first, and in the long run
_SPARE_JOBS = 2  # that may end with nothing done, after all the first ones have


@contextmanager
def _security(settings: ClusterFile) -> Iterator[Security]:
    """A new key for each run, in a folder that the jobs can read and no other user can."""
    assert settings.shared_temp_directory is not None
    settings.shared_temp_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="tls-", dir=settings.shared_temp_directory) as folder:
        made, key, cert = Security.temporary(), Path(folder, "key.pem"), Path(folder, "cert.pem")
        for path, content in (key, made.tls_worker_key), (cert, made.tls_worker_cert):
            path.touch(0o600)
            path.write_text(content)
        roles = "client", "scheduler", "worker"
        files = {f"tls_{role}_{x.stem}": str(x) for role in roles for x in (key, cert)}
        yield Security(require_encryption=True, tls_ca_file=str(cert), **files)


class _Keeper(SchedulerPlugin):
    """Keeps the jobs submitted.

    Dask's `adapt` does not notice a job that ends before its worker has connected, and would
    wait for it for ever. This asks the batch system.
    """

    def __init__(self, settings: ClusterFile, cluster: Any) -> None:
        self.settings, self.cluster = settings, cluster
        self.jobs: dict[Any, int] = {}  # each with `n_finished` at its submission
        self.n_finished = self.n_fruitless = 0
        self.error: Exception | None = None
        self.closing = threading.Event()

    def transition(self, key: Any, start: Any, finish: Any, *_: Any, **__: Any) -> None:
        if finish in ("memory", "erred"):
            self.n_finished, self.n_fruitless = self.n_finished + 1, 0

    def keep(self, client: Client) -> None:
        """If it has to give up, it closes the client, which ends the wait for any task."""
        start = time.monotonic()
        try:
            pause = 0.0
            while not self.closing.wait(pause):
                self._forget_ended()
                self._top_up()
                pause = min(_POLL_SECONDS[0] + (time.monotonic() - start) / 20, _POLL_SECONDS[1])
        except Exception as error:
            self.error = error
            client.close()
        finally:
            for job in self.jobs:
                self.cluster.sync(job.close)

    def _top_up(self) -> None:
        spec = self.cluster.new_spec
        while len(self.jobs) < self.settings.jobs and not self.closing.is_set():
            name = f"job-{uuid.uuid4().hex[:8]}"
            job = spec["cls"](self.cluster.scheduler_address, name=name, **spec["options"])
            try:
                self.cluster.sync(job.start)
            except RuntimeError as error:
                if self.jobs or self.n_finished:  # a limit on jobs, or a busy controller
                    self.n_fruitless += not self.jobs
                    return
                reason = str(error).rpartition("stderr:")[2].strip()
                raise RunError(f"The batch system refused a job: {reason}") from None
            self.jobs[job] = self.n_finished

    def _forget_ended(self) -> None:
        if self.jobs and (queued := self._queued()) is not None:
            workers = list(self.cluster.scheduler.workers.values())
            connected = {"-".join(str(worker.name).split("-")[:2]) for worker in workers}
            for job in list(self.jobs):
                if job.job_id not in queued and job.name not in connected:
                    self.n_fruitless += self.jobs.pop(job) == self.n_finished
        if self.n_fruitless >= self.settings.jobs + _SPARE_JOBS:
            raise RunError(
                f"{self.n_fruitless} jobs in a row ended with nothing done. Their logs are in "
                f"{self.settings.log_directory}. They must reach {self.cluster.scheduler_address} "
                "(set `host` or `interface`), see `shared_temp_directory`, and have enough "
                "`memory` and `walltime` for a block."
            )

    def _queued(self) -> set[str] | None:
        """None if the batch system does not answer now."""
        command = self.settings.queue_command
        with suppress(subprocess.SubprocessError):
            listed = subprocess.run(command, capture_output=True, text=True, check=True, timeout=20)
            return set(re.findall(r"^\s*(\d+)", listed.stdout, re.MULTILINE))
        return None


@contextmanager
def queued_client(cluster_file: str | os.PathLike[str]) -> Iterator[Client]:
    """A scheduler in this process, whose workers are jobs. Those that end are replaced."""
    settings = read_cluster_file(cluster_file)
    scheduler: dict[str, Any] = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    if settings.host or not settings.interface:
        scheduler["host"] = settings.host or socket.gethostname()
    with ExitStack() as stack:
        security = stack.enter_context(_security(settings)) if settings.tls else None
        try:
            cluster = settings.cluster_class(
                **settings.job_options() | {"log_directory": str(settings.log_directory)},
                security=security,
                scheduler_options=scheduler,
                silence_logs=logging.CRITICAL,
            )
        except RuntimeError as error:
            raise RunError(f"{error}. Check `host` or `interface` in {cluster_file}.") from None
        stack.callback(cluster.close)
        client = stack.enter_context(client_of(cluster))
        keeper = _Keeper(settings, cluster)
        cluster.scheduler.add_plugin(keeper)
        log.info(f"Submitting {settings.jobs:,} jobs. Their logs go to {settings.log_directory}.")
        thread = threading.Thread(target=keeper.keep, args=[client], daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(keeper.closing.set)
        try:
            yield client
        except BaseException:  # a cancelled task is no `Exception`
            if keeper.error:
                raise keeper.error from None
            raise
