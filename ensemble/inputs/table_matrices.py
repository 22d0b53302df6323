"""Finding a square matrix, and its labels, in a table."""

import numpy as np

from netensemble.ensemble.inputs.cells import ALL, TOTAL, Parts, Table, not_a_number
from netensemble.ensemble.inputs.items import Labels, Matrix, Request
from netensemble.ensemble.inputs.labels import are_positions, labelled
from netensemble.models.arrays import Floats, Ints

MARGIN_ROWS, MARGIN_COLUMNS = 12, 3


def framed_matrix(table: Table, request: Request) -> Matrix | None:
    """The matrix that has the same names along its top and its side, whatever lies around it."""
    if table.cells is None:
        return None
    corners = table.cells[: MARGIN_ROWS + 1, : MARGIN_COLUMNS + 1]
    for row, column in np.argwhere(corners[:-1, 1:] == corners[1:, :-1]) + 1:
        if not corners[row, column - 1]:
            continue
        top = table.texts(row - 1, slice(column, None))
        top = top[: (*top, "").index("")]
        top = top[:-1] if top and TOTAL.fullmatch(top[-1]) else top
        body, end = table[row : row + len(top)], column + len(top)
        is_named = table.is_word[row - 1, column:end].any()
        if len(top) < 2 or not is_named or body.texts(ALL, column - 1) != top:
            continue
        below = table[row + len(top) : row + len(top) + 1]
        goes_on = not np.isnan(below.numbers[:, column:end]).all()
        if goes_on and not TOTAL.fullmatch(below.texts(ALL, column - 1)[0]):
            continue
        if not body.is_word[:, column:end].any():
            _check_rows(body, end, request)
            return Matrix(body.numbers[:, column:end], request.origin, top)
    return None


def square_matrix(parts: Parts, request: Request) -> Matrix | None:
    """The table's numbers, if they are square once any numbered margins are taken off."""
    body, columns = parts.body, parts.numeric
    if not len(columns):
        return None
    leading = parts.textual[parts.textual < columns[-1]]
    columns = columns[columns > leading.max(initial=-1)]  # DSI Studio has a number before the name
    rows = body.texts(ALL, int(leading[-1])) if len(leading) else None
    values = body.numbers[:, columns[0] : columns[-1] + 1]
    top: Labels | None = None

    height, width = values.shape
    if rows is None and height == width > 2 and _has_numbered_margins(body, values, columns):
        top, rows = body.texts(0, columns[1:]), body.texts(slice(1, None), int(columns[0]))
        body, values, columns = body[1:], values[1:, 1:], columns[1:]
    elif height == width + 1:
        first = body.texts(0, columns)
        if are_positions(first) or (_are_codes(values[0]) and (not rows[0] if rows else width > 3)):
            top, rows, body, values = first, rows and rows[1:], body[1:], values[1:]
    elif rows is None and width == height + 1 and _are_codes(values[:, 0]):
        first = body.texts(ALL, int(columns[0]))
        if are_positions(first) or first == _column_labels(parts.head, columns[1:]):
            rows, values, columns = first, values[:, 1:], columns[1:]
    if len(values) != values.shape[1] or len(values) < 2:
        return None
    top = top or _column_labels(parts.head, columns)
    if rows is None and top:  # names in the last column, if they are those of the header
        last = [body.texts(ALL, int(column)) for column in parts.textual]
        rows = next((names for names in last if set(names) == set(top)), None)
    if rows and len(parts.head) and (slip := _slip_in_corner(parts, columns)) is not None:
        raise not_a_number(parts.head[-1:], 0, slip, request)
    _check_rows(body, int(columns[-1]) + 1, request)
    _check_diagonal(values, request)
    return labelled(values, rows, top, request.origin)


def _are_codes(numbers: Floats) -> bool:
    """Whether numbers could be those of an atlas's regions: whole and ascending."""
    return bool((numbers % 1 == 0).all() and (np.diff(numbers) > 0).all())


def _has_numbered_margins(body: Table, values: Floats, columns: Ints) -> bool:
    top, side = values[0, 1:], values[1:, 0]
    if body.cells is None or body.cells[0, columns[0]] != "" or not _are_codes(top):
        return False
    has_diagonal = not np.isnan(values[1, 1])  # or else the corner is just its first blank
    return are_positions(body.texts(0, columns[1:])) or (has_diagonal and set(top) == set(side))


def _slip_in_corner(parts: Parts, columns: Ints) -> int | None:
    """A first row of values with a word in it must not pass for a header of numbers."""
    above = parts.head.numbers[-1, columns]
    if np.isnan(above).any() or _are_codes(above):
        return None
    return next(map(int, np.flatnonzero(parts.head.is_word[-1])), None)


def _column_labels(head: Table, columns: Ints) -> Labels | None:
    """Of the rows above the numbers, the one with the most distinct names."""
    choices = []
    for row in reversed(range(len(head))):
        above, cells = head.texts(row, columns), [cell for cell in head.texts(row, ALL) if cell]
        if len(cells) == len(columns):  # wherever they stand: R writes no corner
            choices.append(tuple(cells))
        elif all(above) and len(cells) <= len(columns) + MARGIN_COLUMNS:
            choices.append(above)
    return max(choices, key=lambda labels: len(set(labels)), default=None)


def _check_rows(body: Table, width: int, request: Request) -> None:
    """Refuse short rows, unless they are the steps of a lower triangle."""
    short = body.lengths < width
    if short.any() and not (np.diff(body.lengths) == 1).all():
        row = short.argmax()
        raise request.error(
            f"has {body.lengths[row]} cells on line {body.lines[row]}, but {width} on others. "
            "Is it cut short? Give every row a value for each node."
        )


def _check_diagonal(values: Floats, request: Request) -> None:
    if not (np.isnan(values[0, 1:]).all() or np.isnan(values[1:, 0]).all()):
        return
    blank, below = np.isnan(values), np.tri(len(values), k=-1, dtype=bool)
    if (blank[below].all() or blank[below.T].all()) and len(np.unique(values.diagonal())) > 1:
        raise request.error(
            "is a triangle that seems to lack its diagonal, so the number of nodes is in doubt. "
            "Add the diagonal, or fill the empty cells with 0."
        )
