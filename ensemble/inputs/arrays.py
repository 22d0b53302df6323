"""A numeric array as a matrix, a stack of matrices or coordinates."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from netensemble.ensemble.inputs.items import (
    Coordinates,
    EdgeList,
    Item,
    Labels,
    Matrix,
    Request,
    size_text,
)
from netensemble.ensemble.inputs.limits import check_nodes
from netensemble.ensemble.inputs.settings import setting
from netensemble.models.arrays import Array


def is_sparse(value: object) -> bool:
    return hasattr(value, "tocsr")


def holds_matrices(shape: tuple[int, ...]) -> bool:
    return len(shape) in (2, 3) and shape[1] > 1 and shape[1] in (shape[0], *shape[2:])


def holds_points(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and 3 in shape and min(shape) > 1


def from_array(
    values: Any, request: Request, labels: Labels | None = None, axis: str | None = None
) -> Iterator[Item]:
    """`axis` is where subjects lie if nothing else tells."""
    values = numeric(values, request)
    flat = values.ndim == 2 and not is_sparse(values)
    unasked = request.role is None and request.layout is None
    if request.layout == "coordinates" or (
        unasked and holds_points(values.shape) and not holds_matrices(values.shape)
    ):
        yield points(values, request, labels)
    elif request.layout == "edges" and flat and values.shape[1] in (2, 3):
        weights = values[:, 2] if values.shape[1] == 3 else np.ones(len(values))
        yield EdgeList(node_numbers(values[:, :2], request), weights.astype(float), request.origin)
    elif values.ndim == 3 and holds_matrices(values.shape) and values.size:
        if _subject_axis(values, request, axis) == "last":
            values = np.moveaxis(values, 2, 0)
        for index, matrix in enumerate(values):
            yield Matrix(matrix, f"{request.origin}[{index}]", labels, subject=str(index))
    else:
        yield Matrix(values, request.origin, labels)


def numeric(values: Any, request: Request) -> Any:
    if is_sparse(values):
        check_nodes(max(values.shape), request.origin)
        if hasattr(values, "check_format"):
            values = values.copy()
            values.check_format()  # indices from a damaged file would be followed out of bounds
        values = values.tocsr(copy=True)
        values.sum_duplicates()
    else:
        try:
            if np.ma.isMaskedArray(values):
                values = np.ma.filled(values.astype(float), np.nan)
            values = np.asarray(values)
            if values.dtype == object and values.ndim:
                values = values.astype(float)
        except (TypeError, ValueError):
            raise request.error("is not an array of numbers with rows of one length.") from None
    if values.dtype.kind not in "biuf":
        raise request.error(f"must hold real numbers, but its type is {values.dtype.name}.")
    return values


def node_numbers(ends: Array, request: Request) -> Array:
    wrong = ~((ends >= 0) & (ends < 2.0**53) & (ends == np.floor(ends)))
    if wrong.any():
        raise request.error(
            f"is read as an edge list, but {ends[wrong][0]:g} is not a node's number. "
            "Give a square matrix, or lines of source, target and perhaps weight."
        )
    return ends.astype(np.int64)


def points(values: Array, request: Request, labels: Labels | None = None) -> Coordinates:
    if values.ndim == 2 and len(values) == 3 and values.shape[1] > 3:
        values = values.T
    if is_sparse(values) or values.ndim != 2 or values.shape[1] > 3 or not values.size:
        raise request.error(
            f"has the shape {size_text(values.shape)}, but coordinates need a row of x, y, z "
            "for each node."
        )
    if not np.isfinite(values).all():
        node = np.argwhere(~np.isfinite(values))[0, 0]
        name = repr(labels[node]) if labels else node
        raise request.error(f"has a missing or infinite coordinate for node {name}. Fill it in.")
    padded = np.zeros((len(values), 3))
    padded[:, : values.shape[1]] = values
    return Coordinates(padded, request.origin, labels)


def _subject_axis(stack: Array, request: Request, default: str | None) -> str:
    if len(set(stack.shape)) > 1:
        return "first" if stack.shape[1] == stack.shape[2] else "last"
    if request.data.subject_axis:
        return request.data.subject_axis
    # As many subjects as nodes: only the right cut gives symmetry, or a constant diagonal.
    for looks_right in (_is_symmetric, _has_constant_diagonal):
        first, last = looks_right(stack), looks_right(np.moveaxis(stack, 2, 0))
        if first != last:
            return "first" if first else "last"
    if default is None:
        raise request.error(
            f"is {size_text(stack.shape)}, so its subjects could lie along the first axis or the "
            f'last. Add {setting("subject_axis", "first")}, or the same with "last".'
        )
    return default


def _is_symmetric(stack: Array) -> bool:
    return all(np.array_equal(matrix, matrix.T) for matrix in stack)


def _has_constant_diagonal(stack: Array) -> bool:
    return len(np.unique(np.diagonal(stack, axis1=1, axis2=2))) == 1
