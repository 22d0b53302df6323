"""The cluster file: which batch system, and what each of its jobs asks for."""

import getpass
import inspect
import math
import os
import shutil
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_cache_path
from pydantic import BaseModel, Field

from netensemble.ensemble.running.cluster import LOOPBACK
from netensemble.ensemble.running.durations import seconds_in
from netensemble.ensemble.toml_file import toml_file
from netensemble.ensemble.validation import validated
from netensemble.models.errors import InputError, unknown

# For each system: dask-jobqueue's class, and a command whose lines start with the user's job ids.
_SYSTEMS = {
    "slurm": ("SLURMCluster", "squeue --all --noheader --format=%A --user={user}"),
    "pbs": ("PBSCluster", "qstat -u {user}"),
    "sge": ("SGECluster", "qstat -u {user}"),
    "lsf": ("LSFCluster", "bjobs -u {user}"),
}
_OWN_OPTIONS = {"self", "scheduler", "name", "protocol", "security", "config_name"}


class ClusterFile(BaseModel, frozen=True, extra="allow"):
    """Any other key is an option of dask-jobqueue's."""

    system: Literal["slurm", "pbs", "sge", "lsf"]
    jobs: Annotated[int, Field(ge=1, le=10_000)]
    cores: Annotated[int, Field(ge=1)]
    memory: str
    walltime: str
    host: str | None = None
    interface: str | None = None
    tls: bool = True
    log_directory: Path = Path("logs")
    shared_temp_directory: Path | None = None
    worker_extra_args: list[str] = []
    job_script_prologue: list[str] = []
    job_extra_directives: list[str] = []

    @property
    def cluster_class(self) -> Any:
        try:
            import cryptography  # noqa: F401
            import dask_jobqueue
        except ImportError:
            raise InputError("A cluster file needs the extra `cluster`. Install it.") from None
        return getattr(dask_jobqueue, _SYSTEMS[self.system][0])

    @property
    def queue_command(self) -> list[str]:
        return _SYSTEMS[self.system][1].format(user=getpass.getuser()).split()

    def job_options(self) -> dict[str, Any]:
        seconds = math.ceil(seconds_in(self.walltime, "walltime"))
        minutes = math.ceil(seconds / 60)
        walltime = f"{minutes // 60:02}:{minutes % 60:02}" + ":00" * (self.system != "lsf")
        worker = [
            *("--lifetime", f"{seconds - min(seconds / 10, 300):.0f}s"),
            *("--memory-limit", "0"),  # Dask would pause a worker for good, with nothing to spill
            *("--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"),
        ]
        own = {"system", "jobs", "host", "tls", "shared_temp_directory"}
        given = self.model_dump(mode="json", exclude=own, exclude_defaults=True)
        return {"job_name": "netensemble", **given} | {
            "walltime": walltime,
            "worker_extra_args": worker + self.worker_extra_args,
        }


def read_cluster_file(location: str | os.PathLike[str]) -> ClusterFile:
    path = Path(location).expanduser().resolve()
    with toml_file(path, "cluster file") as content:
        found = validated(ClusterFile, content)
        job_class = found.cluster_class.job_cls
        known = set(ClusterFile.model_fields)
        for base in job_class.__mro__[:2]:
            parameters = inspect.signature(base.__init__).parameters.values()
            known |= {p.name for p in parameters if p.kind != p.VAR_KEYWORD} - _OWN_OPTIONS
        for key in sorted(set(found.model_extra or ()) - known):
            raise unknown("key", key, sorted(known))
        try:
            job_class(**found.job_options() | {"log_directory": None})  # it checks the values
        except (ValueError, TypeError) as error:
            raise InputError(str(error)) from None
        if not shutil.which(job_class.submit_command):
            raise InputError(f"`{job_class.submit_command}` is not here. Run this on the cluster.")
    shared = found.shared_temp_directory or user_cache_path("netensemble")
    folders = {"log_directory": found.log_directory, "shared_temp_directory": shared}
    return found.model_copy(update={k: path.parent / x.expanduser() for k, x in folders.items()})
