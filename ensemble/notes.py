"""The package's notes to its user, which go through `logging` to standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

log = logging.getLogger("netensemble")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(record.getMessage(), file=sys.stderr)  # above the bar, if there is one


@contextmanager
def announcing(enabled: bool = True) -> Iterator[None]:
    """Show the package's notes, unless they are shown already."""
    if not enabled or any(isinstance(handler, _Notes) for handler in log.handlers):
        yield
        return
    handler, level, propagate = _Notes(), log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
