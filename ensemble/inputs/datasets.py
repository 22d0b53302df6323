"""Named public data sets, downloaded on first use from a pinned commit and checked by hash."""

import os
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from netensemble.models.errors import InputError, unknown

PREFIX = "dataset:"
HOST = "https://raw.githubusercontent.com"


@cache
def catalogue() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("datasets.toml").read_text("utf-8"))


def _entry(source: str) -> tuple[str, dict[str, Any]]:
    name = source.removeprefix(PREFIX).partition("#")[0]
    if name not in catalogue():
        raise unknown("data set", name, catalogue())
    return name, catalogue()[name]


def credits(*sources: Any) -> tuple[str, ...]:
    """Whom to cite for those of the sources that are named data sets."""
    flat = [s for each in sources for s in (each if isinstance(each, list | tuple) else [each])]
    named = [_entry(s) for s in flat if isinstance(s, str) and s.startswith(PREFIX)]
    return tuple(dict.fromkeys(f"{name}: {entry['credit']}" for name, entry in named))


def fetch(source: str, role: str | None) -> tuple[Path, str | None]:
    """The local copy of the data set's file for this role, and the variable within it."""
    import platformdirs
    import pooch

    name, entry = _entry(source)
    role = role or "observed"
    if role not in entry and "#" not in source:
        held = [key for key in ("observed", "distance", "coordinates", "start") if key in entry]
        raise InputError(f"{source} has no {role}. It serves as: {', '.join(held)}.")
    remote, _, part = entry.get(role, entry["observed"]).partition("#")
    host = os.environ.get("NETENSEMBLE_MIRROR", HOST).rstrip("/")
    url = f"{host}/{entry['repository']}/{entry['commit']}/{remote}"
    root = os.environ.get("NETENSEMBLE_DOWNLOADS") or platformdirs.user_cache_path("netensemble")
    path = Path(root, "datasets", name, Path(remote).name)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{entry['sha256'][remote]}", path.name, path.parent)
    except ValueError:
        raise InputError(
            f"The download of {source} does not have the pinned hash, so it was discarded. "
            "Try again, or on another network."
        ) from None
    except OSError as error:
        raise InputError(
            f"{source} could not be downloaded ({type(error).__name__}). On a machine that is "
            f"online, get {HOST}/{entry['repository']}/{entry['commit']}/{remote} and save it "
            f"as {path}."
        ) from None
    return path, source.partition("#")[2] or part or None
