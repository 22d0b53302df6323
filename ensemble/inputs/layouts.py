"""A table as a matrix, an edge list or coordinates."""

import re

import numpy as np

from netensemble.ensemble.inputs.arrays import node_numbers, points
from netensemble.ensemble.inputs.cells import ALL, Parts, Table, cut, not_a_number
from netensemble.ensemble.inputs.items import (
    UNWEIGHTED,
    Coordinates,
    EdgeList,
    Item,
    Labels,
    Matrix,
    Request,
)
from netensemble.ensemble.inputs.labels import are_positions, some
from netensemble.ensemble.inputs.settings import setting
from netensemble.ensemble.inputs.table_matrices import framed_matrix, square_matrix
from netensemble.models.arrays import Array, Ints

_END = r"(node|vertex|roi|region|id|area)[ _.]?"
SOURCE = re.compile(rf"(source|from|src|pre|origin)([ _.]?(node|id))?|{_END}[1ai]|[iu]", re.I)
TARGET = re.compile(rf"(target|to|dst|post|destination)([ _.]?(node|id))?|{_END}[2bj]|[jv]", re.I)
WEIGHT = re.compile("(edge_)?weights?", re.I)
NAME = re.compile(r".*(name|label).*|region|roi|node", re.I)
AXES = [re.compile(rf"(.*[\W_]|mni|pos|coord)?{axis}([\W_].*|mni|coord)?", re.I) for axis in "xyz"]
RAS = [re.compile(axis) for axis in "RAS"]


def from_table(table: Table, request: Request, hint: str | None = None) -> Item:
    """`hint` is the layout that the file's name suggests."""
    layout = request.layout or hint
    if layout in (None, "matrix") and (framed := framed_matrix(table, request)):
        return framed
    parts = cut(table, request)
    if layout in ("coordinates", "brainnet"):
        if request.role not in (None, "coordinates"):
            raise request.error(f"holds coordinates, but {request.role} must be a matrix.")
        return _points(parts, request, brainnet=hint == "brainnet")
    if layout == "edges":
        return _edge_list(parts, request)
    header = _header(parts)
    if layout is None and _columns(header, [SOURCE, TARGET]):
        return _edge_list(parts, request)
    matrix = square_matrix(parts, request)
    could_be_edges = layout is None and not _axes(header) and _looks_like_edges(parts)
    if matrix is not None and not (could_be_edges and _prefers_edges(parts, matrix, request)):
        return matrix
    if could_be_edges:
        return _edge_list(parts, request)
    if layout is None and request.role is None and (_axes(header) or len(parts.numeric) == 3):
        return _points(parts, request)
    _check_margins(parts, parts.numeric, request)
    raise request.error(
        f"has {len(parts.body)} rows and {len(parts.numeric)} columns of numbers, so it is not a "
        "square matrix. Is it cut short? Give a row and a column for each node, or an edge list "
        "under the header source, target, weight."
    )


def _prefers_edges(parts: Parts, matrix: Matrix, request: Request) -> bool:
    """For the few tables that are both. The reading that is meant has no self-loops."""
    ends, values = parts.body.numbers[:, _used(parts)[:2]], matrix.values
    is_plain = not len(parts.textual) and not _header(parts) and not np.isnan(ends).any()
    if not is_plain or (ends[:, 0] == ends[:, 1]).any():
        return False
    has_loops, has_margin = values.diagonal().any(), values.size < parts.body.numbers.size
    if has_loops and has_margin:
        return True
    if not has_margin and (not has_loops or np.array_equal(values, values.T)):
        return False
    raise request.error(
        f"could be a matrix of {len(matrix)} nodes or a list of {len(ends)} edges. "
        f'Add {setting("layout", "matrix")}, or the same with "edges".'
    )


def _are_numbers(ends: Array) -> bool:
    return bool(((ends >= 0) & (ends == np.floor(ends))).all() and ends.max(initial=0) > 1)


def _used(parts: Parts) -> Ints:
    return np.sort(np.concatenate([parts.numeric, parts.textual]))


def _looks_like_edges(parts: Parts) -> bool:
    used = _used(parts)
    if len(used) not in (2, 3) or len(parts.body) < 2:
        return False
    if len(parts.textual) and parts.textual[0] in used[:2]:
        return len(parts.textual) > 1 or len(
            set(parts.body.texts(ALL, int(parts.textual[0])))
        ) < len(parts.body)
    ends = parts.body.numbers[:, used[:2]]
    return _are_numbers(ends[~np.isnan(ends)])


def _header(parts: Parts) -> Labels:
    """The name above each column, or nothing."""
    if not len(parts.numeric) and len(parts.body):  # nothing sets a header apart from names
        first = parts.body.texts(0, ALL)
        if _columns(first, [SOURCE, TARGET]):
            return first
    used = _used(parts)
    choices = []
    for row in reversed(range(len(parts.head) if len(used) > 1 else 0)):
        cells = parts.head.texts(row, ALL)
        if parts.head.lengths[row] == used[-1] and cells[0]:
            cells = ("", *cells)  # R writes no name above the row names
        if all(cells[column] for column in used[1:]):
            choices.append(cells)
    return max(choices, key=lambda cells: len(set(cells)), default=())  # names, not their units


def _columns(header: Labels, patterns: list[re.Pattern[str]]) -> list[int] | None:
    """The one column that each pattern names, if all have one."""
    found = [[at for at, name in enumerate(header) if each.fullmatch(name)] for each in patterns]
    return [at[0] for at in found] if all(len(at) == 1 for at in found) else None


def _axes(header: Labels) -> list[int] | None:
    plain = [re.compile(axis, re.I) for axis in "xyz"]
    return _columns(header, plain) or _columns(header, AXES) or _columns(header, RAS)


def _check_margins(parts: Parts, columns: Ints, request: Request) -> None:
    """A first or last row with a slip in it must not pass for a header or a note."""
    # Above a single column of numbers, a word is its header.
    for margin in (parts.head[-1:], parts.foot[:1]) if len(columns) > 1 else (parts.foot[:1],):
        if len(margin) and margin.lengths[0] == parts.body.lengths[0]:
            is_word, is_number = margin.is_word[0, columns], ~np.isnan(margin.numbers[0, columns])
            if is_word.sum() == 1 and (is_word | is_number).all():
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
        _check_first_edge(parts, set(nodes.flat), ends, request)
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
    directed = "directed" in kinds if kinds in ({"directed"}, {"undirected"}) else None
    return EdgeList(nodes, weights, request.origin, directed)


def _check_first_edge(parts: Parts, names: set[str], ends: list[int], request: Request) -> None:
    """An edge whose weight is a word must not pass for a header."""
    for row in range(len(parts.head)):
        words = [column for column in parts.numeric if parts.head.is_word[row, column]]
        if words and names & set(parts.head.texts(row, np.array(ends))):
            raise not_a_number(parts.head, row, words[0], request)


def _weight_column(parts: Parts, header: Labels, ends: list[int], request: Request) -> list[int]:
    others = [int(column) for column in parts.numeric if column not in ends]
    if not header:
        if len(others) > 1:
            raise request.error("has several columns of weights. Add a header that names `weight`.")
        return others
    names = {header[at]: at for at in others if header[at].lower() not in ("", "id")}
    if request.part == UNWEIGHTED:
        return []
    if request.part in names:
        return [names[request.part]]
    if not request.part and (weight := [at for n, at in names.items() if WEIGHT.fullmatch(n)]):
        return weight[:1]
    if request.part or len(names) > 1:
        raise request.choose("column of weights", [*names, UNWEIGHTED])
    return list(names.values())


def _points(parts: Parts, request: Request, brainnet: bool = False) -> Coordinates:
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
