"""Writing a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from netensemble.models.errors import InputError


@contextmanager
def new_file(
    target: str | os.PathLike[str], overwrite: bool = False, n_bytes: int = 0
) -> Iterator[Path]:
    """A scratch path that becomes `target` once the block has run without an error.

    `n_bytes` is its size, if that is known, so that a full disk is found before the work.
    """
    path = Path(target).expanduser()

    def check_free() -> None:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        if os.path.lexists(path) and not overwrite:
            raise InputError(
                f"{path} exists already. Choose another name, or replace it with --overwrite "
                "(Python: overwrite=True)."
            )

    check_free()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if n_bytes > (free := shutil.disk_usage(path.parent).free):
            raise InputError(
                f"{path} would take {n_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free. "
                "Write less, or choose another place."
            )
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=path.parent) as folder:
            yield (scratch := Path(folder, path.name))
            check_free()  # another program may have taken the name meanwhile
            scratch.replace(path)
    except OSError as error:
        raise InputError(
            f"{path} could not be written ({error.strerror or error}). "
            "Make room, or choose another place."
        ) from error
