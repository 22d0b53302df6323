"""What the runner needs to know of a kind of model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from netensemble.models.arrays import Array, Keys
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs

# Parameters by name. A float parameter is always a 1-D array: in `grow` it has a value for each
# network, elsewhere it has the values that the study sweeps. Any other is one plain JSON value.
Values = dict[str, Any]

# Input matrices by name: `distance`, `coordinates`, and each parameter of type `Matrix`.
Matrices = Mapping[str, Array]


class Matrix:
    """The type of a parameter that is an input array. It is never swept."""


@dataclass(frozen=True)
class Parameter:
    """`type` is what one value must be: float, int, bool, a Literal, or a list or dict type."""

    type: Any
    default: Any = None
    keyed: bool = True  # False keeps it out of the random key: it cannot affect the wiring
    only_with: tuple[str, Any] | None = None  # a parameter and its value, without which it is idle
    within: tuple[float, float] | None = None  # the ends of its range, which `simple_model` checks


@dataclass(frozen=True)
class Size:
    """What one network takes, known before it is grown."""

    n_nodes: int
    max_edges: int
    seconds: float  # rough, from a formula: it sizes blocks, so it must not depend on the machine
    memory: int = 0  # bytes of working memory, beside the edges
    directed: bool = False
    weighted: bool = False
    nested: bool = False  # fewer edges would give the first edges of this network


@dataclass(frozen=True)
class Model:
    """A kind of model.

    `settle` gets the parameters that were given or have a default. It refuses impossible ones
    with an `InputError`, and returns those that have an effect: a sweep does not repeat the work
    along the others. It may fill in values that follow from others, but no floats. `size` and
    `grow` get what it returned.
    """

    parameters: Mapping[str, Parameter]
    settle: Callable[[Values, Matrices], Values]
    size: Callable[[Values, Matrices], Size]
    grow: Callable[[Values, Matrices, Keys], Graphs]


def some_networks(values: Values, networks: slice | Array) -> Values:
    return {name: x[networks] if isinstance(x, np.ndarray) else x for name, x in values.items()}


def one_point(values: Values, network: int) -> Values:
    """The values of one network, with floats as scalars."""
    return {
        name: float(x[network]) if isinstance(x, np.ndarray) else x for name, x in values.items()
    }


def runs(*columns: Array) -> list[slice]:
    """The stretches over which no column changes."""
    changes = np.flatnonzero(np.any([np.diff(column) != 0 for column in columns], axis=0)) + 1
    return [slice(*ends) for ends in pairwise([0, *changes.tolist(), len(columns[0])])]


def require(values: Mapping[str, Any], name: str, remedy: str) -> Any:
    if name not in values:
        raise InputError(f"`{name}` is missing: {remedy}.")
    return values[name]


def require_within(values: Values, name: str, low: float, high: float = float("inf")) -> None:
    given = values[name]
    for value in (given.min(), given.max()) if hasattr(given, "min") else (given,):
        if not low <= value <= high:
            limits = f"at least {low:g}" if high == float("inf") else f"from {low:g} to {high:g}"
            raise InputError(f"`{name}` must be {limits}, not {value:g}.")


class UserFunction(str):
    """A user's own rule or measure. It stands wherever a built-in name does, as its own name."""

    function: Callable[[Array], Any]

    def __new__(cls, name: str, function: Callable[[Array], Any]) -> "UserFunction":
        named = super().__new__(cls, name)
        named.function = function
        return named

    def __reduce__(self) -> tuple[Any, ...]:
        return UserFunction, (str(self), self.function)
