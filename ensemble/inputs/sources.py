"""From a source (a path, folder, pattern, list or object) to the matrices or points in it."""

import glob
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from numbers import Number
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from netensemble.ensemble.inputs import datasets
from netensemble.ensemble.inputs.edge_lists import as_matrices
from netensemble.ensemble.inputs.files import FORMATS, from_file
from netensemble.ensemble.inputs.items import Coordinates, EdgeList, Item, Matrix, Request
from netensemble.ensemble.inputs.labels import Nodes, distinct
from netensemble.ensemble.inputs.objects import from_object
from netensemble.ensemble.inputs.settings import describe_source
from netensemble.ensemble.inputs.subjects import (
    WILDCARD,
    as_subject,
    matched_name,
    member_names,
    natural,
)
from netensemble.models.errors import InputError


def contents(
    source: Any, base: Path, request: Request, nodes: Nodes | None, directed: bool | None
) -> Iterator[Matrix | Coordinates]:
    """Read subject by subject. `nodes` and `directed` settle what an edge list leaves open."""
    items = _items(source, base, request)
    for item in items:
        if isinstance(item, EdgeList):
            rest = list(items)
            lists = [each for each in rest if isinstance(each, EdgeList)]
            if len(lists) < len(rest):
                raise InputError(
                    f"{item.origin} is an edge list, but other subjects are not. "
                    "Save the whole cohort in one form."
                )
            yield from as_matrices([item, *lists], request.data, nodes, directed)
        else:
            nodes = nodes or Nodes.of(item)
            yield item


def matrices(
    source: Any, base: Path, request: Request, nodes: Nodes | None, directed: bool | None
) -> Iterator[Matrix]:
    for item in contents(source, base, request, nodes, directed):
        if isinstance(item, Coordinates):
            raise InputError(f"{item.origin} holds coordinates, but a matrix is needed.")
        yield item


def _items(source: Any, base: Path, request: Request) -> Iterator[Item]:
    if isinstance(source, str | os.PathLike):
        return _from_path(os.fspath(source), base, request)
    origin = request.origin or f"`{request.role or 'source'}`"
    if isinstance(source, Mapping):
        members = {str(name): member for name, member in source.items()}
    elif isinstance(source, list | tuple) and not _is_nested_numbers(source):
        members = dict(zip(member_names(source), source, strict=True))
    elif isinstance(source, Iterator):  # such as Path.glob's, whose order is arbitrary
        listed = list(source)
        paths = all(isinstance(member, os.PathLike) for member in listed)
        return _items(sorted(listed, key=natural) if paths else listed, base, request)
    else:
        return from_object(source, replace(request, origin=origin))
    if not members:
        raise InputError(f"{origin} is empty. Give at least one network.")
    return (
        as_subject(item, name)
        for name, member in members.items()
        for item in _items(member, base, replace(request, origin=f"{origin}[{name}]"))
    )


def _is_nested_numbers(source: Sequence[Any]) -> bool:
    """Whether a list is the rows of one matrix, rather than the members of a cohort."""
    row = source[0] if source else None
    if isinstance(row, list | tuple):
        row = row[0] if row else 0
        return row is None or isinstance(row, Number | np.bool_)
    return isinstance(row, Number) or (isinstance(row, np.ndarray) and row.ndim == 1)


def _from_path(written: str, base: Path, request: Request) -> Iterator[Item]:
    request = replace(request, origin=describe_source(written))
    if written.startswith(datasets.PREFIX):
        path, part = datasets.fetch(written, request.role)
        yield from from_file(path, replace(request, part=part))
        return
    if "://" in written:
        yield from _from_url(written, request)
        return
    path, pattern, part = _locate(written, base)
    request = replace(request, part=part)
    if os.path.isdir(path):
        found = [each for each in path.iterdir() if _is_data_file(each)]
        found.sort(key=natural)
        names = member_names(found)
    elif os.path.exists(path):
        yield from from_file(path, request)
        return
    elif WILDCARD.search(pattern):
        matches = (base / each for each in glob.iglob(pattern, root_dir=base, recursive=True))
        found = sorted((m for m in matches if m.is_file() and m.name[:2] != "~$"), key=natural)
        names = distinct(tuple(matched_name(each, base, pattern) for each in found))
    else:
        siblings = os.listdir(path.parent) if os.access(path.parent / ".", os.R_OK) else []
        hint = "".join(f" Did you mean {n!r}?" for n in get_close_matches(path.name, siblings, 1))
        raise request.error(f"was not found: there is no file {os.path.abspath(path)}.{hint}")
    if not found:
        raise request.error(f"has no files to read (looking from {os.path.abspath(base)}).")
    for name, member in zip(names, found, strict=True):
        shown = member.relative_to(base) if member.is_relative_to(base) else member
        origin = f"{shown}#{part}" if part else str(shown)
        for item in from_file(member, replace(request, origin=origin)):
            yield as_subject(item, name)


def _locate(written: str, base: Path) -> tuple[Path, str, str | None]:
    """The path, the same as a pattern, and what follows "#". A file's own name may have a "#"."""
    if not written.strip():
        raise InputError("A path is empty. Give the name of a file.")
    pattern, part = os.path.expanduser(written), None
    if not os.path.exists(base / pattern):
        pattern = pattern.replace("\\", "/")  # as a study from Windows has it
        if "#" in os.path.basename(pattern) and not os.path.exists(base / pattern):
            pattern, _, part = pattern.rpartition("#")
    return base / pattern, pattern, part or None


def _from_url(written: str, request: Request) -> Iterator[Item]:
    import fsspec

    url, _, part = written.partition("#")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input" + PurePosixPath(url.partition("?")[0]).suffix)
        try:
            system, remote = fsspec.url_to_fs(url)
            system.get_file(remote, str(path))
        except ImportError as error:
            raise request.error(f"needs another package: {error}") from None
        except Exception as error:  # its text may hold the credentials
            cause = type(error).__name__
            raise request.error(f"could not be fetched ({cause}). Check the address.") from None
        yield from from_file(path, replace(request, part=part or None))


def _is_data_file(path: Path) -> bool:
    aside = path.name.lower().startswith((".", "~$", "readme", "participants."))
    return path.suffix.lower() in FORMATS and not aside and path.is_file()
