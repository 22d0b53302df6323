"""The wiring rules: the affinity K of a pair of nodes.

A rule is a function of the pair's common neighbours and of one property of each node. The same
function runs on NumPy arrays, on scalars and on vector lanes, so it may use only arithmetic,
``abs``, ``np.minimum`` and ``np.maximum``. It must be symmetric and never negative.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError
from netensemble.models.model import UserFunction

Formula = Callable[[Any, Any, Any], Any]


@dataclass(frozen=True)
class Rule:
    formula: Formula
    node_property: Literal["degree", "clustering"] = "degree"


def nothing(shared: Any, a: Any, b: Any) -> Any:
    return shared * 0


def neighbors(shared: Any, a: Any, b: Any) -> Any:
    return shared


def matching(shared: Any, a: Any, b: Any) -> Any:
    return shared / np.maximum(a + b - shared, 1)


def matching_dice(shared: Any, a: Any, b: Any) -> Any:
    return (shared + shared) / np.maximum(a + b, 1)


def mean(shared: Any, a: Any, b: Any) -> Any:
    return (a + b) * 0.5


def difference(shared: Any, a: Any, b: Any) -> Any:
    return abs(a - b)


def maximum(shared: Any, a: Any, b: Any) -> Any:
    return np.maximum(a, b)


def minimum(shared: Any, a: Any, b: Any) -> Any:
    return np.minimum(a, b)


def product(shared: Any, a: Any, b: Any) -> Any:
    return a * b


RULES = {
    "spatial": Rule(nothing),
    "neighbors": Rule(neighbors),
    "matching": Rule(matching),
    "matching_dice": Rule(matching_dice),
    "degree_mean": Rule(mean),
    "degree_difference": Rule(difference),
    "degree_max": Rule(maximum),
    "degree_min": Rule(minimum),
    "degree_product": Rule(product),
    "clustering_mean": Rule(mean, "clustering"),
    "clustering_difference": Rule(difference, "clustering"),
    "clustering_max": Rule(maximum, "clustering"),
    "clustering_min": Rule(minimum, "clustering"),
    "clustering_product": Rule(product, "clustering"),
}


def communicability(links: Floats) -> Floats:
    from scipy.linalg import expm

    return np.asarray(np.maximum(expm(links), 0))  # rounding can leave a tiny negative


# Rules of the whole matrix. Like a user's own, they are evaluated afresh at every step.
MATRIX_RULES = {"communicability": communicability}
RULE_NAMES = [*RULES, *MATRIX_RULES]
FORMULAS = list(dict.fromkeys(rule.formula for rule in RULES.values()))


def affinity_matrix(adjacency: Array, rule: str) -> Floats:
    """K for all pairs, with a zero diagonal."""
    links = adjacency.astype(np.float64)
    if isinstance(rule, UserFunction):
        affinity = _checked(rule, np.array(rule.function(links), np.float64), links.shape)
    elif rule in MATRIX_RULES:
        affinity = MATRIX_RULES[rule](links)
    else:
        shared, nodal = links @ links, links.sum(axis=1)
        if RULES[rule].node_property == "clustering":
            nodal = (shared * links).sum(axis=1) / np.maximum(nodal * (nodal - 1), 1)
        affinity = RULES[rule].formula(shared, nodal[:, None], nodal[None, :])
    np.fill_diagonal(affinity, 0)
    return affinity


def _checked(rule: str, affinity: Floats, shape: tuple[int, ...]) -> Floats:
    if affinity.shape != shape:
        raise InputError(f"The rule {rule} must return shape {shape}, not {affinity.shape}.")
    np.fill_diagonal(affinity, 0)
    if not np.isfinite(affinity).all():
        raise InputError(f"The rule {rule} returned NaN or infinity. Check its isolated nodes.")
    if (abs(affinity - affinity.T) > 1e-9 * abs(affinity)).any():
        raise InputError(f"The rule {rule} must return a symmetric matrix.")
    return affinity
