"""Turns SIGTERM into a clean stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from netensemble.ensemble.errors import Unfinished, terminated


class Terminated(BaseException):
    """Like Ctrl-C, it passes libraries that catch every `Exception`."""


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    def terminate(*_: Any) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # another must not cut the clean-up short
        terminated.set()  # for when the exception is lost, as in a compiler's callback
        raise Terminated

    earlier = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except Terminated:
        raise Unfinished("Stopped by SIGTERM.") from None
    finally:
        if not terminated.is_set():
            signal.signal(signal.SIGTERM, earlier)
