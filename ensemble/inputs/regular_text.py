"""The quick path for text that is a block of plain numbers. A ValueError means that it is not."""

import re

import numpy as np

from netensemble.ensemble.inputs.cells import NUMBER, Table
from netensemble.ensemble.inputs.delimiters import split
from netensemble.ensemble.inputs.items import Request
from netensemble.models.arrays import Floats, Ints

HEAD_LINES = 12  # how far down a header is looked for


def regular_table(
    lines: list[str], line_numbers: Ints, delimiter: str | None, request: Request
) -> Table:
    """The numbers, below any header and beside any labels."""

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
    numbers = _numbers(_with_points(body, delimiter, request), delimiter)
    head, _ = split(lines[:n_head], delimiter)
    if len(numbers) != len(body) or len(head) != n_head:
        raise ValueError("a line is blank or goes on in the next")
    return Table.around(numbers, head, labels, line_numbers, request)


def _with_points(body: list[str], delimiter: str | None, request: Request) -> list[str]:
    """With decimal points for commas. A mark that could set off thousands leaves the quick path."""
    has_commas = delimiter != "," and any("," in line for line in body)
    if not has_commas and delimiter != ";" and request.data.decimal != "comma":
        return body
    mark, other, name = (",", ".", "comma") if has_commas else (".", ",", "point")
    is_decimal = re.compile(rf"[{mark}](\d\d?(?!\d)|\d{{4}})|(?<!\d)0[{mark}]").search
    is_settled = any(is_decimal(line) for line in body if mark in line)
    if request.data.decimal not in (None, name) or (has_commas and any(other in x for x in body)):
        raise ValueError("the marks are mixed")
    if not is_settled and any(mark in line for line in body):
        raise ValueError("the mark is in doubt")
    return [line.replace(",", ".") for line in body] if has_commas else body


def _numbers(body: list[str], delimiter: str | None) -> Floats:
    width, between = len(body[0]), delimiter or body[0][1:2]
    if between.strip() == (delimiter or "").strip() and all(len(line) == width for line in body):
        # Single digits, as in a binary network, need no parsing.
        codes = np.frombuffer(between.join([*body, ""]).encode(), np.uint8)
        if width % 2 and between and len(codes) == len(body) * (width + 1):
            digits = codes[::2] - np.uint8(ord("0"))
            if digits.max() <= 9 and (codes[1::2] == ord(between)).all():
                return digits.reshape(len(body), -1).astype(np.float64)
    return np.loadtxt(body, delimiter=delimiter, comments=None, ndmin=2)


def _unquoted(cell: str) -> str:
    if '"' not in cell:
        return cell
    if not re.fullmatch(r'\s*"[^"]*"', cell):
        raise ValueError("a quoted label holds the separator")
    return cell.strip()[1:-1]
