"""A batch of networks that remembers what has been computed from it."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from netensemble.models.arrays import Array, Floats
from netensemble.models.graphs import Graphs
from netensemble.models.model import Values

Result = TypeVar("Result")

TIE = 1e-9  # values this close, relative to their size, count as equal


class Batch:
    """What a measure is computed from."""

    def __init__(
        self, graphs: Graphs, distance: Array | None = None, values: Values | None = None
    ) -> None:
        # One layout and type for every array, or each kernel would be compiled again.
        self.graphs = replace(
            graphs, edges=plain(graphs.edges, np.int32), counts=plain(graphs.counts, np.int64)
        )
        self.distance = None if distance is None else plain(distance)
        assert distance is None or distance.shape[-1] >= graphs.n_nodes  # kernels trust it
        self.values = values
        self.known: dict[Callable[..., Any], Any] = {}

    def per_node(self, dtype: Any = np.float64) -> Array:
        """Zeros of shape (network, node)."""
        return np.zeros((len(self.graphs), self.graphs.n_nodes), dtype)


def shared(function: Callable[[Batch], Result]) -> Callable[[Batch], Result]:
    """Compute this once per batch, however many measures ask for it."""

    @wraps(function)
    def remembered(batch: Batch) -> Result:
        if remembered not in batch.known:
            batch.known[remembered] = function(batch)
        return cast(Result, batch.known[remembered])

    return remembered


def plain(array: Array, dtype: Any = np.float64) -> Array:
    return np.require(array, dtype, ["C", "W"])


def ratio(above: Any, below: Any, otherwise: float = np.nan) -> Floats:
    """`above / below`, or `otherwise` where that would divide by zero."""
    result = np.full(np.broadcast(above, below).shape, otherwise, np.float64)
    np.divide(above, below, out=result, where=np.not_equal(below, 0))
    return result


def pearson(x: Floats, y: Floats) -> Floats:
    """The correlation along the last axis; NaN where either is constant, but for rounding."""
    return np.asarray(np.clip((_unit_deviations(x) * _unit_deviations(y)).sum(axis=-1), -1, 1))


def _unit_deviations(x: Floats) -> Floats:
    x = np.where(np.isfinite(x), x, np.nan)
    varies = np.ptp(x, axis=-1, keepdims=True) > TIE * np.abs(x).max(axis=-1, keepdims=True)
    deviations = x - x.mean(axis=-1, keepdims=True)
    return ratio(deviations, varies * np.sqrt((deviations**2).sum(axis=-1, keepdims=True)))
