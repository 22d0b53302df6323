"""How a run can end other than done. Each has the command's exit status."""

import threading
import time

terminated = threading.Event()  # set by the command line on SIGTERM


class RunError(RuntimeError):
    """Work failed. What was finished is in the store."""

    exit_status = 1


class StoreError(RunError):
    """The store could not be read or written."""


class DamagedStore(StoreError):
    """A chunk fails its checksum, or is missing."""


class Unfinished(RunError):
    """The run stopped as asked, with work left."""

    exit_status = 3


class StoreInUse(RunError):
    """Another run holds the store."""

    exit_status = 4


def check_time(deadline: float) -> None:
    """`deadline` is by `time.monotonic`."""
    if terminated.is_set():
        raise Unfinished("Stopped by SIGTERM.")
    if time.monotonic() > deadline:
        raise Unfinished("The time is up.")
