"""Delimited text, as people and spreadsheets save it, split into a table."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from netensemble.ensemble.inputs.cells import Table, table_of
from netensemble.ensemble.inputs.delimiters import find_delimiter, split
from netensemble.ensemble.inputs.items import Item, Matrix, Request
from netensemble.ensemble.inputs.layouts import from_table
from netensemble.ensemble.inputs.limits import MAX_TEXT_BYTES
from netensemble.ensemble.inputs.regular_text import regular_table

SUFFIX_LAYOUTS = {".edgelist": "edges", ".edges": "edges", ".ncol": "edges", ".node": "brainnet"}
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # in this order, unless a byte-order mark says
_NOT_DATA = re.compile(r'[ \t]*"?(#(?![A-Z/0]+[!?]|N/A)|%|//)|[\s,;|"]*$')  # a comment; a blank row
_NETWORKX_ATTRIBUTES = re.compile(
    r"\{(?:[^{}\n]*'weight': (?:np\.\w+\()?([^,(){}]+)|'|(?=\}))[^{}\n]*\}"
)


def as_text(content: bytes) -> str:
    from bs4 import UnicodeDammit

    return UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup or ""


def decoded(path: Path, request: Request) -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise request.error("is past the limit of 1 GiB for text. Save it as .npy or sparse .npz.")
    text = as_text(path.read_bytes())
    if "\0" in text:
        raise request.error(
            "is not text, and its name does not end in .mat, .npy, .npz or .xlsx. "
            "Give it the ending of its format, or save it in one of these."
        )
    return text


def read_text(path: Path, request: Request) -> Iterator[Item]:
    text = decoded(path, request)
    if "{" in text:
        text = _NETWORKX_ATTRIBUTES.sub(r"\1", text)
    table = _table(text.splitlines(), request)
    item = from_table(table, request, SUFFIX_LAYOUTS.get(path.suffix.lower()))
    if isinstance(item, Matrix) and re.match(r"\s*#.*(tck2connectome|mrtrix)", text, re.IGNORECASE):
        item = replace(item.mirrored(), directed=False)
    yield item


def _table(lines: list[str], request: Request) -> Table:
    # Digits and letters sort after "/", so most lines are never matched against the pattern.
    suspects = (at for at, line in enumerate(lines) if line < "0" or line[0] in ";|")
    skipped = {at for at in suspects if _NOT_DATA.match(lines[at])}
    line_numbers = np.delete(np.arange(1, len(lines) + 1), list(skipped))
    if skipped:
        lines = [line for at, line in enumerate(lines) if at not in skipped]
    if not lines:
        raise request.error("holds no data.")
    delimiter = find_delimiter([lines[len(lines) * tenth // 10] for tenth in (3, 5, 6, 7, 9)])
    with suppress(ValueError, IndexError):
        return regular_table(lines, line_numbers, delimiter, request)
    rows, ends = split(lines, delimiter)
    return table_of(rows, line_numbers[ends], request, comma_is_likely=delimiter == ";")
