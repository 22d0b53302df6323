"""Finding the wanted array, and its labels, in a file of named variables."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from netensemble.ensemble.inputs.arrays import from_array, holds_matrices, holds_points, numeric
from netensemble.ensemble.inputs.items import Item, Labels, Matrix, Request, size_text
from netensemble.ensemble.inputs.labels import as_labels


@dataclass(frozen=True)
class Variable:
    shape: tuple[int, ...]
    numeric: bool
    load: Callable[[], Any]  # an array, a sparse matrix, or a list of matrices or of strings


def from_variables(variables: dict[str, Variable], request: Request) -> Iterator[Item]:
    name = _choose(variables, request)
    variable = variables[name]
    request = replace(request, origin=request.origin + ("" if request.part else f"#{name}"))
    values = variable.load()
    if isinstance(values, list):
        labels = _labels(variables, variable.shape[1])
        for index, member in enumerate(values):
            matrix = Matrix(numeric(member, request), f"{request.origin}[{index}]")
            fitting = labels if len(matrix) == variable.shape[1] else None
            yield replace(matrix, labels=fitting, subject=str(index))
    else:
        shape = variable.shape
        n_nodes = shape[1] if len(shape) == 3 else max(shape, default=0)
        yield from from_array(values, request, _labels(variables, n_nodes))


def _choose(variables: dict[str, Variable], request: Request) -> str:
    numbers = {name: variable.shape for name, variable in variables.items() if variable.numeric}
    if request.part in numbers:
        return request.part
    matrices = [name for name, shape in numbers.items() if holds_matrices(shape)]
    points = [name for name, shape in numbers.items() if holds_points(shape)]
    if request.layout == "coordinates":
        wanted, candidates = "table of coordinates", points
    elif request.layout == "edges":
        wanted = "edge list"
        candidates = [name for name, shape in numbers.items() if shape[1:] in ((2,), (3,))]
    else:
        wanted, candidates = "square matrix", matrices or (points if request.role is None else [])
    if not candidates:
        found = [f"{name} ({size_text(each.shape)})" for name, each in variables.items()]
        raise request.error(f"has no {wanted}. It holds: {', '.join(found[:12]) or 'nothing'}.")
    inside = [
        name for name in candidates if not request.part or name.startswith(f"{request.part}.")
    ]
    if len(inside) == 1:
        return inside[0]
    raise request.choose(wanted, inside or candidates)


def _labels(variables: dict[str, Variable], n_nodes: int) -> Labels | None:
    """The only list of one string per node, or else the only one that is named like labels."""
    found = {}
    for name, variable in variables.items():
        if variable.numeric or n_nodes not in variable.shape or re.search("(?i)subj|rule", name):
            continue
        values = variable.load()
        texts = values.ravel().tolist() if isinstance(values, np.ndarray) else values
        if isinstance(texts, list) and len(texts) == n_nodes:
            texts = [t.decode(errors="replace") if isinstance(t, bytes) else t for t in texts]
            # A column of a few repeated words is a lobe or a hemisphere, not the nodes' names.
            if all(isinstance(text, str) for text in texts) and 2 * len(set(texts)) >= n_nodes:
                found[name] = as_labels(texts)
    named = {found[name] for name in found if re.search("(?i)label|name", name)}
    choices = named or set(found.values())
    return choices.pop() if len(choices) == 1 else None
