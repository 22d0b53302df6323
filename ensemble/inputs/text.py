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

SUFFIX_LAYOUTS = {".edgelist": "edges", ".edges": "edges", ".ncol": "edges", ".node": "brainnet"}
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_DATA = re.compile(r'\s*"?(#(?!N/A)|%|//)|[\s,;|"]*$')  # a comment or a blank row
_NETWORKX_ATTRIBUTES = re.compile(r"\{(?:.*'weight': (?:np\.\w+\()?([^,})]+))?.*\}")


def decoded(path: Path, request: Request) -> str:
    from charset_normalizer import from_bytes

    if path.stat().st_size > MAX_TEXT_BYTES:
        raise request.error("is past the limit of 1 GiB for text. Save it as .npy or sparse .npz.")
    text = str(from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=2).best() or "\0")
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
    if isinstance(item, Matrix) and re.match(r"#.*(tck2connectome|mrtrix)", text, re.IGNORECASE):
        item = replace(item.mirrored(), directed=False)
    yield item


def _table(lines: list[str], request: Request) -> Table:
    skipped = {
        at for at, line in enumerate(lines) if not line[:1].isdigit() and _NOT_DATA.match(line)
    }
    line_numbers = np.delete(np.arange(1, len(lines) + 1), list(skipped))
    if skipped:
        lines = [line for at, line in enumerate(lines) if at not in skipped]
    if not lines:
        raise request.error("holds no data.")
    delimiter = _delimiter([lines[len(lines) * tenth // 10] for tenth in (3, 5, 6, 7, 9)])
    if delimiter != ";" and request.data.decimal != "comma":
        with suppress(ValueError):  # most files are numbers and nothing else
            numbers = np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
            return Table.of_numbers(numbers, line_numbers)
    if not any('"' in line for line in lines):
        rows = [line.split(delimiter) for line in lines]
    elif delimiter is None:
        spaced = (line.replace("\t", " ").strip() for line in lines)
        rows = [next(csv.reader([line], delimiter=" ", skipinitialspace=True)) for line in spaced]
    else:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows, ends = [], []
        for row in reader:  # a quoted label may span lines
            rows.append(row)
            ends.append(reader.line_num - 1)
        line_numbers = line_numbers[ends]
    return table_of(rows, line_numbers, request, comma_is_likely=delimiter == ";")


def _delimiter(sample: list[str]) -> str | None:
    """The separator of most of these lines; None for runs of white space."""
    sample = [re.sub(r'"[^"]*"', "_", line[:2000]) for line in sample]
    for delimiter in ";\t|,":
        lines = [line for line in sample if delimiter in line.rstrip()]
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
    words = [word for word in line.split() if "," in word]
    return len(line.split()) > 1 and all(re.fullmatch(r"[-+]?\d+,\d[\deE+-]*", w) for w in words)
