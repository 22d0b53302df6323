"""Reads a study file or a cluster file."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from netensemble.ensemble.inputs.text import as_text
from netensemble.models.errors import InputError

MAX_FILE_BYTES = 2**24


@contextmanager
def toml_file(path: Path, what: str) -> Iterator[dict[str, Any]]:
    """The file's content. An `InputError` raised while it is checked gains the file's name."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"it is over 16 MB, too large for a {what}.")
        text = as_text(path.read_bytes())
        yield tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        hint = " Write paths with / or in 'single quotes'." if "\\" in text else ""
        raise InputError(f"{path} is not valid TOML: {error}.{hint}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
