"""Refuses a job that this machine has no room for, before it starts."""

import os
import shutil
from pathlib import Path

import psutil
from dask.utils import format_bytes

from netensemble.ensemble.errors import StoreError
from netensemble.models.errors import InputError


def n_cores() -> int:
    """Those that this process may use, which a batch system or a container may have limited."""
    from dask.system import CPU_COUNT

    return int(CPU_COUNT)


def memory_limit() -> int:
    from distributed.system import MEMORY_LIMIT

    return int(MEMORY_LIMIT)


def require_memory(needed: int, remedy: str) -> None:
    if needed < 2**28:  # not worth importing Dask's cluster to find the limit
        return
    available = min(psutil.virtual_memory().available, memory_limit())
    if needed > available:
        raise InputError(
            f"This needs about {format_bytes(needed)} of memory, and "
            f"{format_bytes(available)} is available. {remedy}"
        )


def require_disk(needed: int, path: str) -> None:
    existing = next(
        folder for folder in (Path(path), *Path(path).parents) if os.path.exists(folder)
    )
    if needed > (free := shutil.disk_usage(existing).free):
        raise StoreError(
            f"{path} needs about {format_bytes(needed)} more, and its disk has "
            f"{format_bytes(free)} free. Free some space, put the store on another disk, or "
            'set networks = "none" under [keep].'
        )
