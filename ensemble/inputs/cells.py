"""A table of text cells: which are numbers, and where its data start and end."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from netensemble.ensemble.inputs.items import Labels, Request
from netensemble.ensemble.inputs.labels import as_labels
from netensemble.ensemble.inputs.settings import setting
from netensemble.models.arrays import Array, Floats, Ints

NUMBER = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?|inf|Inf|Infinity)")
ALL = slice(None)
TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_MISSING = dict.fromkeys(["", "nan", "-nan", "na", "n/a", "#n/a", "null", "-", "–"], np.nan)
_NAMED_VALUES = _MISSING | {"true": 1.0, "false": 0.0}
_WORD = -1.2345e-300  # stands for a word while cells are converted
_MARKED = re.compile(r"[-+−]?[\d.,'’ \xa0\u202f]*([.,])\d+([eE][-+]?\d+)?")
_GUARD = re.compile(r"^'(?=[=+@-])")  # what keeps a label from being a spreadsheet's formula
ENOUGH_VOTES = 1000
MAX_PADDING = 4


@dataclass(frozen=True)
class Table:
    numbers: Floats  # NaN where a cell is empty or a word
    is_word: Array
    cells: Array | None  # as written; None for a plain number, or if all cells are
    lengths: Ints  # of each row, before it was padded
    lines: Ints  # each row's line in the file

    @classmethod
    def around(
        cls,
        block: Floats,
        head: list[list[str]],
        side: list[list[str]],
        lines: Ints,
        request: Request,
    ) -> Self:
        """A block of plain numbers, with rows of text above it and columns of text to its left."""
        width = len(side) + block.shape[1]
        lengths = np.concatenate([[len(row) for row in head], np.full(len(block), width)])
        if not head and not side:
            return cls(block, np.zeros(block.shape, bool), None, lengths.astype(int), lines)
        _check_padding(lengths, lines, request)
        shape = len(lines), int(lengths.max())
        numbers, cells = np.full(shape, np.nan), np.empty(shape, object)
        numbers[len(head) :, len(side) : width] = block
        cells[: len(head)] = cells[:, width:] = ""
        values = _values({*chain(*head, *side)}, request)
        places: list[Any] = [(at, slice(len(row))) for at, row in enumerate(head)]
        places += [(slice(len(head), None), at) for at in range(len(side))]
        for place, texts in zip(places, head + side, strict=True):
            cells[place], numbers[place] = texts, list(map(values.__getitem__, texts))
        return cls.marked(numbers, cells, lengths.astype(int), lines)

    @classmethod
    def marked(cls, numbers: Floats, cells: Array, lengths: Ints, lines: Ints) -> Self:
        is_word = numbers == _WORD
        numbers[is_word] = np.nan
        return cls(numbers, is_word, cells, lengths, lines)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice) -> Self:
        cells = None if self.cells is None else self.cells[rows]
        parts = self.numbers[rows], self.is_word[rows], cells, self.lengths[rows], self.lines[rows]
        return type(self)(*parts)

    def texts(self, rows: int | slice, columns: int | slice | Ints) -> Labels:
        """One row or one column, as it was written."""
        numbers = self.numbers[rows, columns].tolist()
        cells = [None] * len(numbers) if self.cells is None else self.cells[rows, columns].tolist()
        return as_labels(
            _GUARD.sub("", cell) if isinstance(cell, str) else f"{number:.15g}"
            for cell, number in zip(cells, numbers, strict=True)
        )


@dataclass(frozen=True)
class Parts:
    """A table cut into the rows above its data, the data, and the notes below."""

    head: Table
    body: Table
    foot: Table
    numeric: Ints  # the columns of numbers
    textual: Ints  # the columns of words


def table_of(
    rows: list[list[Any]], lines: Ints, request: Request, comma_is_likely: bool = False
) -> Table:
    """From rows of text, in which a cell may be a float already."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    _check_padding(lengths, lines, request)
    width = int(lengths.max())
    flat = list(chain.from_iterable(row + [""] * (width - len(row)) for row in rows))
    values = _values({cell for cell in set(flat) if type(cell) is str}, request, comma_is_likely)
    numbers = np.fromiter(map(values.get, flat, flat), float, len(flat)).reshape(-1, width)
    cells = np.fromiter(flat, object, len(flat)).reshape(-1, width)
    return Table.marked(numbers, cells, lengths, lines)


def _check_padding(lengths: Array, lines: Ints, request: Request) -> None:
    if lengths.max() * len(lengths) > MAX_PADDING * lengths.sum() + 2**20:
        raise request.error(f"is not a table: line {lines[lengths.argmax()]} is far the longest.")


def _values(cells: set[str], request: Request, comma_is_likely: bool = False) -> dict[str, float]:
    """The number in each distinct cell."""
    marked = [cell for cell in cells if "," in cell or (comma_is_likely and "." in cell)]
    decimal = request.data.decimal or _decimal_mark(marked, request)
    point, thousands = (",", ".") if decimal == "comma" else (".", ",")
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}([{thousands}'’ \xa0\u202f]\d{{3}})+([{point}]\d*)?")

    def value(cell: str) -> float:
        if thousands not in cell and "_" not in cell:
            try:
                return float(cell.replace(point, "."))
            except ValueError:
                pass
        cell = cell.strip().replace("−", "-")
        if grouped.fullmatch(cell):
            cell = re.sub(rf"[^-\d{point}]", "", cell)
        if thousands not in cell and NUMBER.fullmatch(cell):
            return float(cell.replace(point, "."))
        return _NAMED_VALUES.get(cell.lower(), _WORD)

    return {cell: value(cell) for cell in cells}


def _decimal_mark(cells: list[str], request: Request) -> str:
    """From any number that can be read in one way only, such as 0,5 or 1,234.5."""
    doubtful, votes = [], []
    for cell in map(str.strip, cells):
        if re.fullmatch(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}", cell):
            doubtful.append(cell)
        elif number := _MARKED.fullmatch(cell):
            is_decimal = cell.count(number[1]) == 1
            votes.append("point" if (number[1] == ".") == is_decimal else "comma")
            if len(votes) == ENOUGH_VOTES:
                break
    if doubtful and not votes:
        raise request.error(
            f"has numbers such as {min(doubtful)}, in which the mark could set off decimals or "
            f'thousands. Name the decimal mark: {setting("decimal", "comma")}, or "point".'
        )
    return max(("point", "comma"), key=votes.count)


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
    alike = is_number.any(axis=1) & (table.lengths == table.lengths[first])
    names = table.is_word[alike, :2].sum(axis=0) > max(1, (last - first) // 20)
    if (names & numeric[:2]).any():
        numeric[:2] &= ~names
        first, last = _data_rows(table, is_number, numeric)
    body = table[first:last]
    if (stray := body.is_word & numeric).any():
        row, column = np.argwhere(stray)[0]
        raise not_a_number(body, row, column, request)
    textual = np.asarray(body.is_word.any(axis=0))
    used = np.flatnonzero(is_number[first:last].any(axis=0) | textual)
    span = np.arange(used[0], used[-1] + 1) if len(used) else used
    return Parts(table[:first], body, table[last:], span[~textual[span]], span[textual[span]])


def _data_rows(table: Table, is_number: Array, numeric: Array) -> tuple[int, int]:
    """The first row of data, and the one after the last."""
    assert table.cells is not None
    has_number = is_number[:, numeric].any(axis=1)
    is_clean = ~table.is_word[:, numeric].any(axis=1)
    if 4 * has_number.sum() >= len(table):
        is_data = np.asarray(has_number & is_clean)
        # So is a full row whose numbers are all missing; a title fills one cell.
        others = np.flatnonzero(
            is_clean & ~has_number & (table.lengths >= np.median(table.lengths))
        )
        is_data[others] = ((table.cells[others] != "") & (table.cells[others] != "-")).sum(
            axis=1
        ) > 1
    else:
        filled = (table.cells != "").sum(axis=1)
        is_data = filled == np.bincount(filled).argmax()
    rows = np.flatnonzero(is_data)
    if len(rows) > 1 and TOTAL.fullmatch(table.texts(rows[-1], ALL)[0]):
        rows = rows[:-1]
    return (int(rows[0]), int(rows[-1]) + 1) if len(rows) else (0, len(table))


def not_a_number(table: Table, row: int, column: int, request: Request) -> Exception:
    cell = table.texts(row, ALL)[column]
    return request.error(
        f"has {cell[:40]!r} on line {table.lines[row]}, column {column + 1}, where a number "
        "belongs. Correct it, or start the line with # to leave it out."
    )
