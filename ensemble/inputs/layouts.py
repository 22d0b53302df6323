"""A table as a matrix, an edge list or coordinates."""

import re

import numpy as np

from netensemble.ensemble.inputs.arrays import node_numbers, points
from netensemble.ensemble.inputs.cells import Parts, Table, cut, not_a_number
from netensemble.ensemble.inputs.items import EdgeList, Item, Labels, Matrix, Points, Request
from netensemble.ensemble.inputs.labels import are_positions, labelled, some
from netensemble.ensemble.inputs.settings import setting
from netensemble.models.arrays import Array, Floats, Ints

ALL = slice(None)
_END = r"(node|vertex|roi|region|id|area)[ _.]?"
SOURCE = re.compile(rf"(source|from|src|pre|origin)([ _.]?(node|id))?|{_END}[1ai]|[iu]|v1", re.I)
TARGET = re.compile(
    rf"(target|to|dst|post|destination)([ _.]?(node|id))?|{_END}[2bj]|[jv]|v2", re.I
)
WEIGHT = re.compile("weights?", re.I)
NAME = re.compile(r".*(name|label).*|region|roi|node", re.I)
AXES = [re.compile(rf"(.*[\W_]|mni|pos|coord)?{axis}([\W_].*|mni|coord)?", re.I) for axis in "xyz"]
RAS = [re.compile(axis) for axis in "RAS"]


def from_table(table: Table, request: Request, hint: str | None = None) -> Item:
    """`hint` is the layout that the file's name suggests."""
    parts = cut(table, request)
    layout = request.layout or hint
    if layout in ("coordinates", "brainnet"):
        if request.role not in (None, "coordinates"):
            raise request.error(f"holds coordinates, but {request.role} must be a matrix.")
        return _points(parts, request, brainnet=hint == "brainnet")
    if layout == "edges":
        return _edge_list(parts, request)
    header = _header(parts)
    if layout is None and _columns(header, [SOURCE, TARGET]) and len(header) < len(parts.body):
        return _edge_list(parts, request)
    matrix = _matrix(parts, request)
    if matrix is not None:
        if layout is None and _could_be_edges(matrix):
            raise request.error(
                f"could be a matrix of {len(matrix)} nodes or a list of {len(matrix)} edges. "
                f'Add {setting("layout", "matrix")}, or the same with "edges".'
            )
        return matrix
    if layout is None and not _axes(header) and _looks_like_edges(parts):
        return _edge_list(parts, request)
    if layout is None and request.role is None and (_axes(header) or len(parts.numeric) == 3):
        return _points(parts, request)
    _check_margins(parts, parts.numeric, request)
    raise request.error(
        f"has {len(parts.body)} rows and {len(parts.numeric)} columns of numbers, so it is not a "
        "square matrix. Is it cut short? Give a row and a column for each node, or an edge list "
        "under the header source, target, weight."
    )


def _matrix(parts: Parts, request: Request) -> Matrix | None:
    body, columns = parts.body, parts.numeric
    if not len(columns):
        return None
    leading = parts.textual[parts.textual < columns[-1]]
    columns = columns[columns > leading.max(initial=-1)]  # DSI Studio has a number before the name
    named_by = leading[-1:] if len(leading) else parts.textual[:1]
    rows = body.texts(ALL, int(named_by[0])) if len(named_by) else None
    values = body.numbers[:, columns[0] : columns[-1] + 1]
    top: Labels | None = None

    # Headers that are numbers themselves.
    height, width = values.shape
    if rows is None and height == width > 2 and _has_numbered_margins(values):
        top, rows = body.texts(0, columns[1:]), body.texts(slice(1, None), int(columns[0]))
        body, values = body[1:], values[1:, 1:]
    elif height == width + 1:
        first = body.texts(0, columns)
        if are_positions(first) or (rows and set(first) == set(rows[1:])):
            top, rows, body, values = first, rows and rows[1:], body[1:], values[1:]
    top = top or _column_labels(parts.head, len(values))
    if rows is None and values.shape[1] == len(values) + 1:
        first = body.texts(ALL, int(columns[0]))
        if are_positions(first) or (top and set(first) == set(top)):
            rows, values = first, values[:, 1:]
    if len(values) != values.shape[1] or len(values) < 2:
        return None
    _check_whole(body, values, int(columns[-1]) + 1, request)
    return labelled(values, rows, top, request.origin)


def _has_numbered_margins(values: Floats) -> bool:
    top, side = values[0, 1:], values[1:, 0]
    if not np.isnan(values[0, 0]) or len(set(top)) < len(top) or (top % 1).any():
        return False
    counts_up = top[0] in (0, 1) and (np.diff(top) == 1).all()
    return bool(counts_up or (set(top) == set(side) and not np.isnan(values[1, 1])))


def _column_labels(head: Table, n_nodes: int) -> Labels | None:
    for row in reversed(range(len(head))):
        cells = [cell for cell in head.texts(row, ALL) if cell]
        if n_nodes <= len(cells) <= n_nodes + 2:
            return tuple(cells[-n_nodes:])
    return None


def _check_whole(body: Table, values: Floats, width: int, request: Request) -> None:
    """Refuse short rows, unless they are the steps of a lower triangle."""
    if body.cells is None:
        return
    short = body.lengths < width
    if short.any() and not (np.diff(body.lengths) == 1).all():
        row = short.argmax()
        raise request.error(
            f"has {body.lengths[row]} cells on line {body.lines[row]}, but {width} on others. "
            "Is it cut short? Give every row a value for each node."
        )
    blank, below = np.isnan(values), np.tri(len(values), k=-1, dtype=bool)
    if (blank[below].all() or blank[below.T].all()) and len(np.unique(values.diagonal())) > 1:
        raise request.error(
            "is a triangle that seems to lack its diagonal, so the number of nodes is in doubt. "
            "Add the diagonal, or fill the empty cells with 0."
        )


def _could_be_edges(matrix: Matrix) -> bool:
    values = matrix.values
    if len(matrix) > 3 or matrix.labels or np.array_equal(values, values.T):
        return False
    ends = values[:, :2]
    return bool(values.diagonal().any() and _are_numbers(ends) and (ends[:, 0] != ends[:, 1]).all())


def _are_numbers(ends: Array) -> bool:
    return bool(((ends >= 0) & (ends == np.floor(ends))).all() and ends.max() > 1)


def _used(parts: Parts) -> Ints:
    return np.sort(np.concatenate([parts.numeric, parts.textual]))


def _looks_like_edges(parts: Parts) -> bool:
    used = _used(parts)
    if len(used) < 2 or used[0] in parts.numeric or used[1] in parts.numeric:
        few = len(used) in (2, 3) and len(parts.textual) == 0
        ends = parts.body.numbers[:, used[:2]]
        return few and _are_numbers(ends[~np.isnan(ends).any(axis=1)].reshape(-1, 2))
    return len(used) <= 3


def _header(parts: Parts) -> Labels:
    """The name above each column, or nothing."""
    if not len(parts.numeric) and len(parts.body):  # nothing sets a header apart from names
        first = parts.body.texts(0, ALL)
        if _columns(first, [SOURCE, TARGET]):
            return first
    used = _used(parts)
    for row in reversed(range(len(parts.head))):
        cells = parts.head.texts(row, ALL)
        if (
            len(used)
            and parts.head.lengths[row] == used[-1]
            and used[0] not in parts.head.is_word[:0]
        ):
            cells = ("", *cells)  # R writes no name above the row names
        if len(used) and all(cells[column] for column in used[1:]):
            return cells
    return ()


def _columns(header: Labels, patterns: list[re.Pattern[str]]) -> list[int] | None:
    """The one column that each pattern names, if all have one."""
    found = [[at for at, name in enumerate(header) if each.fullmatch(name)] for each in patterns]
    return [at[0] for at in found] if all(len(at) == 1 for at in found) else None


def _axes(header: Labels) -> list[int] | None:
    plain = [re.compile(axis, re.I) for axis in "xyz"]
    return _columns(header, plain) or _columns(header, AXES) or _columns(header, RAS)


def _check_margins(parts: Parts, columns: Ints, request: Request) -> None:
    """A first or last row with a slip in it must not pass for a header or a note."""
    for margin in (parts.head[-1:], parts.foot[:1]):
        if len(margin) and len(columns):
            is_word = margin.is_word[0, columns]
            n_numbers = (~np.isnan(margin.numbers[0, columns])).sum()
            fits = margin.lengths[0] == parts.body.lengths[0]
            if fits and is_word.sum() == 1 and n_numbers == len(columns) - 1:
                if n_numbers or margin is not None and margin.lines[0] > parts.body.lines[0]:
                    raise not_a_number(margin, 0, int(columns[is_word.argmax()]), request)


def _edge_list(parts: Parts, request: Request) -> EdgeList:
    body, header, used = parts.body, _header(parts), _used(parts)
    if header and not len(parts.numeric) and header == body.texts(0, ALL):
        body = body[1:]
    ends = _columns(header, [SOURCE, TARGET]) or [int(column) for column in used[:2]]
    if len(ends) < 2 or not len(body):
        raise request.error("is not an edge list: each line needs a source and a target.")
    _check_margins(parts, parts.numeric, request)
    weight = _weight_column(parts, header, ends, request)
    needed = ends + weight
    blank = np.isnan(body.numbers[:, needed]) & ~body.is_word[:, needed]
    blank[:, 2:] &= body.lengths[:, None] <= max(needed)
    if body.cells is not None:
        blank[:, :2] &= body.cells[:, ends] == ""  # a node may be called NA
    if blank.any():
        raise request.error(
            f"lacks a source, target or weight on line {body.lines[blank.any(axis=1).argmax()]}. "
            "Is it cut short? Complete the line or remove it."
        )
    if body.is_word[:, ends].any():
        nodes = np.array([body.texts(ALL, column) for column in ends], object).T
        if not header and not weight and len(nodes) > 3 and not {*nodes[0]} & {*nodes[1:].flat}:
            raise request.error(
                f"starts with {some(nodes[0])}, which could be a header or an edge. "
                "Start it with the header source, target."
            )
    else:
        nodes = node_numbers(body.numbers[:, ends], request)
    weights = body.numbers[:, weight[0]] if weight else np.ones(len(body))
    stated = _columns(header, [re.compile("type", re.I)])  # Gephi's column
    kinds = {kind.lower() for kind in body.texts(ALL, stated[0])} if stated else set()
    directed = {("directed",): True, ("undirected",): False}.get(tuple(kinds))
    return EdgeList(nodes, weights, request.origin, directed)


def _weight_column(parts: Parts, header: Labels, ends: list[int], request: Request) -> list[int]:
    others = [int(column) for column in parts.numeric if column not in ends]
    if not header:
        if len(others) > 1:
            raise request.error("has several columns of weights. Add a header that names `weight`.")
        return others
    names = {header[at]: at for at in others if header[at].lower() not in ("", "id")}
    if request.part in names:
        return [names[request.part]]
    if weight := [at for name, at in names.items() if WEIGHT.fullmatch(name)]:
        return weight[:1]
    if len(names) > 1:
        raise request.choose("column of weights", list(names))
    return list(names.values())


def _points(parts: Parts, request: Request, brainnet: bool = False) -> Points:
    body, header = parts.body, _header(parts)
    columns = _axes(header) or [int(column) for column in parts.numeric]
    if brainnet:
        columns = columns[:3]
    elif len(columns) == 4 and are_positions(body.texts(ALL, columns[0])):
        columns = columns[1:]
    elif flat := not _axes(header) and _columns(header, AXES[:2]):
        columns = flat
    if len(columns) not in (2, 3):
        raise request.error(
            f"has {len(columns)} columns of numbers, but coordinates need three. "
            "Add a header that names them x, y and z."
        )
    _check_margins(parts, np.array(columns), request)
    names = {int(column): body.texts(ALL, int(column)) for column in parts.textual}
    names = {at: texts for at, texts in names.items() if 2 * len(set(texts)) >= len(texts)}

    def merit(at: int) -> tuple[bool, int]:
        return bool(header and NAME.fullmatch(header[at])), len(set(names[at]))

    labels = names[max(names, key=merit)] if names else None
    return points(body.numbers[:, columns], request, labels)
