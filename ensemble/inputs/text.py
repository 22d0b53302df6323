"""Delimited text, as people and spreadsheets save it, split into a table."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from netensemble.ensemble.inputs.cells import NUMBER, Table, table_of
from netensemble.ensemble.inputs.items import Item, Matrix, Request
from netensemble.ensemble.inputs.layouts import from_table
from netensemble.ensemble.inputs.limits import MAX_TEXT_BYTES
from netensemble.models.arrays import Ints

SUFFIX_LAYOUTS = {".edgelist": "edges", ".edges": "edges", ".ncol": "edges", ".node": "brainnet"}
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # in this order, unless a byte-order mark says
HEAD_LINES = 12  # how far down a header is looked for on the quick path
_NOT_DATA = re.compile(r'[ \t]*"?(#(?![A-Z/0]+[!?]|N/A)|%|//)|[\s,;|"]*$')  # a comment; a blank row
_NETWORKX_ATTRIBUTES = re.compile(r"\{(?:\}|(?:.*'weight': (?:np\.\w+\()?([^,})]+)|').*\})")


def decoded(path: Path, request: Request) -> str:
    from bs4 import UnicodeDammit

    if path.stat().st_size > MAX_TEXT_BYTES:
        raise request.error("is past the limit of 1 GiB for text. Save it as .npy or sparse .npz.")
    text = UnicodeDammit(path.read_bytes(), user_encodings=ENCODINGS).unicode_markup or ""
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
    delimiter = _delimiter([lines[len(lines) * tenth // 10] for tenth in (3, 5, 6, 7, 9)])
    if delimiter != ";" and request.data.decimal != "comma":
        with suppress(ValueError, IndexError):
            return _regular_table(lines, line_numbers, delimiter, request)
    rows, ends = _split(lines, delimiter)
    return table_of(rows, line_numbers[ends], request, comma_is_likely=delimiter == ";")


def _regular_table(
    lines: list[str], line_numbers: Ints, delimiter: str | None, request: Request
) -> Table:
    """The quick path: a block of plain numbers, below any header and beside any labels."""

    def is_number(cell: str) -> bool:
        return NUMBER.fullmatch(cell.strip()) is not None

    typical = lines[len(lines) // 2].split(delimiter)
    n_labels = max(
        (at + 1 for at, cell in enumerate(typical[:2]) if not is_number(cell)), default=0
    )

    if not is_number(typical[-1]):
        raise ValueError("the last column is not one of numbers")

    def is_regular(line: str) -> bool:
        cells = line.split(delimiter)
        return len(cells) == len(typical) and is_number(cells[n_labels]) and is_number(cells[-1])

    n_head = next((at for at, line in enumerate(lines[:HEAD_LINES]) if is_regular(line)), 0)
    body, labels = lines[n_head:], []
    if n_labels:
        pieces = [line.split(delimiter, n_labels) for line in body]
        body = [row[n_labels] for row in pieces]
        labels = [[_unquoted(row[at]) for row in pieces] for at in range(n_labels)]
    numbers = np.loadtxt(body, delimiter=delimiter, comments=None, ndmin=2)
    head, _ = _split(lines[:n_head], delimiter)
    if len(numbers) != len(body) or len(head) != n_head:
        raise ValueError("a line is blank or goes on in the next")
    return Table.around(numbers, head, labels, line_numbers, request)


def _unquoted(cell: str) -> str:
    if '"' not in cell:
        return cell
    if not re.fullmatch(r'\s*"[^"]*"', cell):
        raise ValueError("a quoted label holds the separator")
    return cell.strip()[1:-1]


def _split(lines: list[str], delimiter: str | None) -> tuple[list[list[str]], slice | list[int]]:
    """The cells of each row, and the line on which each row ends."""
    if not any('"' in line for line in lines):
        return [line.split(delimiter) for line in lines], slice(None)
    if delimiter is None:
        lines = [line.replace("\t", " ").strip() for line in lines]
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter or " ", skipinitialspace=True)
    rows = [(row, reader.line_num - 1) for row in reader]
    return [row for row, _ in rows], [end for _, end in rows]


def _delimiter(sample: list[str]) -> str | None:
    """The separator of most of these lines; None for runs of white space."""
    sample = [re.sub(r'"[^"]*"', "_", line[:400]) for line in sample]
    for delimiter in ";\t|,":
        lines = [line for line in sample if delimiter in line.rstrip(" \t" * (" " in line))]
        if 2 * len(lines) > len(sample):
            # "0,5 0,25" has decimal commas, and "1 2\t3" mixes tabs with spaces.
            spaced = delimiter in ",\t" and all(_is_spaced(line, delimiter) for line in lines)
            return None if spaced else delimiter
    return None


def _is_spaced(line: str, delimiter: str) -> bool:
    if " " not in line:
        return False
    if delimiter == "\t":
        cells = [cell.split() for cell in line.split("\t")]
        return any(len(cell) > 1 and all(map(NUMBER.fullmatch, cell)) for cell in cells)
    words = [word for word in line.rstrip(",").split() if "," in word]
    is_decimal = re.compile(r"[-+]?\d+,\d[\deE+-]*").fullmatch
    return len(line.split()) > 1 and bool(words) and all(map(is_decimal, words))
