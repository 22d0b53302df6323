"""Lengths of time, as people and batch systems write them."""

import math
import re
from contextlib import suppress

from dask.utils import parse_timedelta

from netensemble.models.errors import InputError


def seconds_in(duration: float | str, name: str) -> float:
    """A number of seconds, text such as "2h", or [days-]hours:minutes:seconds."""
    with suppress(ValueError, KeyError, IndexError, TypeError):
        if clock := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", str(duration)):
            days, hours, minutes, seconds = (float(part) for part in clock.groups("0"))
            seconds += 60 * (minutes + 60 * (hours + 24 * days))
        else:
            seconds = float(parse_timedelta(duration))
        if 0 < seconds < math.inf:
            return seconds
    raise InputError(f"`{name}` must be a duration such as 90s, 2h or 1:30:00, not {duration}.")
