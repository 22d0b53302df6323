"""A table of text cells: which are numbers, and where its data start and end."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from netensemble.ensemble.inputs.items import Labels, Request
from netensemble.ensemble.inputs.labels import as_labels
from netensemble.ensemble.inputs.settings import setting
from netensemble.models.arrays import Array, Floats, Ints

NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|inf|Inf|Infinity)")
_MISSING = dict.fromkeys(["", "nan", "-nan", "na", "n/a", "#n/a", "null", "-", "–"], np.nan)
_NAMED_VALUES = _MISSING | {"true": 1.0, "false": 0.0}
_WORD = -1.2345e-300  # stands for a word while cells are converted
MAX_PADDING = 4


@dataclass(frozen=True)
class Table:
    numbers: Floats  # NaN where a cell is empty or a word
    is_word: Array
    cells: Array | None  # the text of each cell; None if all are numbers
    lengths: Ints  # of each row, before it was padded
    lines: Ints  # each row's line in the file

    @classmethod
    def of_numbers(cls, numbers: Floats, lines: Ints) -> Self:
        lengths = np.full(len(numbers), numbers.shape[1])
        return cls(numbers, np.zeros(numbers.shape, bool), None, lengths, lines)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice) -> Self:
        cells = None if self.cells is None else self.cells[rows]
        parts = self.numbers[rows], self.is_word[rows], cells, self.lengths[rows], self.lines[rows]
        return type(self)(*parts)

    def texts(self, rows: int | slice, columns: int | slice | Ints) -> Labels:
        """One row or one column, as it was written."""
        if self.cells is None:
            values = self.numbers[rows, columns]
            return tuple("" if np.isnan(value) else f"{value:.15g}" for value in values)
        return as_labels(self.cells[rows, columns])


@dataclass(frozen=True)
class Parts:
    """A table cut into the rows above its data, the data, and the notes below."""

    head: Table
    body: Table
    foot: Table
    numeric: Ints  # the columns of numbers
    textual: Ints  # the columns of words


def table_of(
    rows: list[list[str]], lines: Ints, request: Request, comma_is_likely: bool = False
) -> Table:
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    width = int(lengths.max())
    if width * len(rows) > MAX_PADDING * lengths.sum() + 2**20:
        raise request.error(f"is not a table: line {lines[lengths.argmax()]} is far the longest.")
    flat = list(chain.from_iterable(row + [""] * (width - len(row)) for row in rows))
    values = _values(set(flat), request, comma_is_likely)
    numbers = np.fromiter(map(values.__getitem__, flat), float, len(flat)).reshape(-1, width)
    is_word = numbers == _WORD
    numbers[is_word] = np.nan
    return Table(numbers, is_word, np.array(flat, object).reshape(-1, width), lengths, lines)


def _values(cells: set[str], request: Request, comma_is_likely: bool) -> dict[str, float]:
    """The number in each distinct cell."""
    marked = [cell for cell in cells if "," in cell or (comma_is_likely and "." in cell)]
    decimal = request.data.decimal or _decimal_mark(marked, request)
    point, thousands = (",", ".") if decimal == "comma" else (".", ",")
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}([{thousands}'’ \xa0\u202f]\d{{3}})+([{point}]\d*)?")

    def value(cell: str) -> float:
        if thousands not in cell and "_" not in cell:
            with suppress(ValueError):
                return float(cell.replace(point, "."))
        cell = cell.strip().replace("−", "-")
        if grouped.fullmatch(cell):
            cell = re.sub(rf"[^-\d{point}]", "", cell)
        if thousands not in cell and NUMBER.fullmatch(cell):
            return float(cell.replace(point, "."))
        return _NAMED_VALUES.get(cell.lower(), _WORD)

    return {cell: value(cell) for cell in cells}


def _decimal_mark(cells: list[str], request: Request) -> str:
    """From any number that can be read in one way only, such as 0,5 or 1,234.5."""
    votes, doubtful = {"point": 0, "comma": 0}, []
    for cell in map(str.strip, cells):
        if re.fullmatch(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}", cell):
            doubtful.append(cell)
        elif number := re.fullmatch(r"[-+−]?[\d.,'’ \xa0\u202f]*([.,])\d+([eE][-+]?\d+)?", cell):
            is_point = (number[1] == ".") == (cell.count(number[1]) == 1)
            votes["point" if is_point else "comma"] += 1
    if doubtful and not any(votes.values()):
        raise request.error(
            f"has numbers such as {min(doubtful)}, in which the mark could set off decimals or "
            f'thousands. Name the decimal mark: {setting("decimal", "comma")}, or "point".'
        )
    return max(votes, key=votes.__getitem__)


def cut(table: Table, request: Request) -> Parts:
    """Data rows have no word in a column of numbers. Titles, headers and notes lie around them."""
    if table.cells is None:
        columns = np.arange(table.numbers.shape[1])
        return Parts(table[:0], table, table[:0], columns, columns[:0])
    is_number = ~np.isnan(table.numbers)
    n_numbers = is_number.sum(axis=0)
    numeric = (n_numbers > 0) & (2 * n_numbers >= table.is_word.sum(axis=0))
    first, last = _data_rows(table, is_number, numeric)
    # Names may be numbers in part, as Brodmann's areas are.
    names = table.is_word[first:last, :2].sum(axis=0) > max(1, (last - first) // 20)
    if (names & numeric[:2]).any():
        numeric[:2] &= ~names
        first, last = _data_rows(table, is_number, numeric)
    body = table[first:last]
    if (stray := body.is_word & numeric).any():
        raise not_a_number(body, *np.argwhere(stray)[0], request)
    textual = body.is_word.any(axis=0)
    used = np.flatnonzero(is_number[first:last].any(axis=0) | textual)
    span = np.arange(used[0], used[-1] + 1) if len(used) else used
    return Parts(table[:first], body, table[last:], span[~textual[span]], span[textual[span]])


def _data_rows(table: Table, is_number: Array, numeric: Array) -> tuple[int, int]:
    if 2 * is_number[:, numeric].any(axis=1).sum() >= len(table) / 2 and numeric.any():
        is_data = is_number[:, numeric].any(axis=1) & ~table.is_word[:, numeric].any(axis=1)
    else:
        filled = (is_number | table.is_word).sum(axis=1)
        is_data = filled == np.bincount(filled).argmax()
    rows = np.flatnonzero(is_data)
    return (int(rows[0]), int(rows[-1]) + 1) if len(rows) else (0, len(table))


def not_a_number(table: Table, row: int, column: int, request: Request) -> Exception:
    cell = table.texts(row, slice(None))[column]
    return request.error(
        f"has {cell[:40]!r} on line {table.lines[row]}, column {column + 1}, where a number "
        "belongs. Correct it, or start the line with # to leave it out."
    )
