"""The losses of the weighted model: each is the sum of X^ω over all n² entries of a matrix X."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netensemble.models.arrays import Array, Floats
from netensemble.models.communicability import WIDTH, exponentials
from netensemble.models.errors import InputError, unknown
from netensemble.models.graphs import Graphs
from netensemble.models.jit import inlined
from netensemble.models.lane_power import power_of_positive
from netensemble.models.model import Values, require
from netensemble.models.simd import (
    count_bits,
    fma,
    largest,
    load,
    select,
    splat,
    store,
    to_bits,
    total,
)

_TIE = 1e-12  # maxima this close, relatively, differ by rounding alone


@dataclass(frozen=True)
class Loss:
    """X is the weights or their communicability, times a fixed cost for each pair."""

    of_communicability: bool
    cost: Callable[[Floats], Floats] | None = None  # from the distances; None is 1 for all pairs
    normalized: bool = False  # divided by the largest X^ω

    def costs(self, distance: Array | None, n_nodes: int) -> Floats:
        if self.cost is None:
            return np.ones((n_nodes, n_nodes))
        if distance is None:
            raise InputError("This `loss` needs distances: give `distance` or `coordinates`.")
        return self.cost(np.asarray(distance, np.float64))


def _length(distance: Floats) -> Floats:
    return distance


_PLAIN = {
    "weight": Loss(of_communicability=False),
    "weighted_distance": Loss(of_communicability=False, cost=_length),
    "communicability": Loss(of_communicability=True),
    "distance_communicability": Loss(of_communicability=True, cost=_length),
}
LOSSES = _PLAIN | {
    f"normalized_{name}": Loss(loss.of_communicability, loss.cost, normalized=True)
    for name, loss in _PLAIN.items()
}


def loss_terms(loss: str | dict[str, float]) -> list[tuple[Loss, float]]:
    """The losses and coefficients that a name, or a table of names, stands for."""
    table = {loss: 1.0} if isinstance(loss, str) else loss
    for name, coefficient in table.items():
        if name not in LOSSES:
            raise unknown("loss", name, LOSSES)
        if not np.isfinite(coefficient):
            raise InputError(f"The coefficient of {name!r} must be finite, not {coefficient}.")
    if not any(table.values()):
        raise InputError("`loss` is empty: give at least one loss a coefficient other than 0.")
    # In a fixed order, so that rounding does not depend on how the table was written.
    return [(LOSSES[name], float(table[name])) for name in LOSSES if table.get(name)]


def communicability(graphs: Graphs) -> Floats:
    """exp(W_ij / √(s_i s_j)) as (network, node, node). NaN where the weights are not finite."""
    if graphs.directed:
        raise InputError("Communicability needs an undirected network: make it symmetric first.")
    weights = np.ones(graphs.edges.shape[:2]) if graphs.weights is None else graphs.weights
    finite = np.isfinite(weights).all(axis=1)
    counts = np.where(finite, graphs.counts, 0)
    matrices = exponentials(graphs.n_nodes, graphs.edges.copy(), counts, weights.copy())
    matrices[~finite] = np.nan
    return matrices


def loss_values(graphs: Graphs, values: Values, distance: Array | None) -> Floats:
    """L of each network, for the `loss` and `omega` (shared, or one for each) in `values`."""
    terms = loss_terms(require(values, "loss", "name the loss to be measured"))
    costs = [loss.costs(distance, graphs.n_nodes) for loss, _ in terms]
    sums = np.zeros(len(graphs))
    for network, omega in enumerate(np.broadcast_to(values.get("omega", 1.0), len(graphs))):
        one = graphs[network : network + 1]
        for (loss, coefficient), cost in zip(terms, costs, strict=True):
            base = communicability(one) if loss.of_communicability else one.matrices(weighted=True)
            with np.errstate(over="ignore", invalid="ignore"):
                x = base * cost
                unit = (x.max() or 1.0) if loss.normalized else 1.0
                sums[network] += coefficient * np.sum((x / unit) ** omega)
    return sums


@inlined
def add_slope(
    base: Floats,
    cost: Floats,
    size: int,
    omega: float,
    coefficient: float,
    normalized: bool,
    out: Floats,
) -> None:
    """Add a loss's derivative in the first `size` entries of `base` to `out`.

    The arrays are read in whole blocks of `WIDTH`, so the cost must be 0 past `size`.
    """
    unit = 1.0
    if normalized:
        tops = splat(0.0, WIDTH)
        for at in range(0, size, WIDTH):
            tops = np.maximum(tops, load(base, at, WIDTH) * load(cost, at, WIDTH))
        unit = largest(tops)
        if unit == 0:
            return
    factor, tied = coefficient * omega / unit, unit * (1 - _TIE)
    sums, n_tied = splat(0.0, WIDTH), 0
    for at in range(0, size, WIDTH):
        costs = load(cost, at, WIDTH)
        x = load(base, at, WIDTH) * costs
        n_tied += count_bits(to_bits(x >= tied))
        x = x * (1 / unit)
        slopes = splat(1.0, WIDTH) if omega == 1 else power_of_positive(x, omega - 1)
        sums = fma(slopes, x, sums)
        store(out, at, fma(slopes * costs, factor, load(out, at, WIDTH)))
    if normalized:
        share = -factor * total(sums) / n_tied
        for at in range(0, size, WIDTH):
            costs = load(cost, at, WIDTH)
            at_top = select(load(base, at, WIDTH) * costs >= tied, costs, 0.0)
            store(out, at, fma(at_top, share, load(out, at, WIDTH)))
