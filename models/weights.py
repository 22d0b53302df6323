"""The weighted model: gradient steps on a loss, replayed along each network's order of growth."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from netensemble.models.arrays import Array, Floats
from netensemble.models.communicability import (
    WIDTH,
    Series,
    add_gradient,
    exponentiate,
    new_blocks,
    new_series,
    normalize,
    smallest_positive,
    to_blocks,
)
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs
from netensemble.models.jit import inlined, jitted, kernel
from netensemble.models.losses import Loss, add_slope, loss_terms
from netensemble.models.model import Matrices, Matrix, Parameter, Values, require, require_within
from netensemble.models.simd import aligned, fma, load, splat, store, total

WEIGHT_PARAMETERS = {
    "loss": Parameter(str | dict[str, float], keyed=False),
    "alpha": Parameter(float, keyed=False),
    "omega": Parameter(float, 1.0, keyed=False),
    "maximize": Parameter(bool, keyed=False),
    "weight_bounds": Parameter(list[float | None], keyed=False),
    "weight_updates": Parameter(int, keyed=False),
    "start_weights": Parameter(Matrix, keyed=False),
}
# JSON has no infinity, so an upper bound of infinity is recorded as None.
_DEFAULTS: Values = {"maximize": False, "weight_bounds": [0.0, None], "weight_updates": 1}


def settle_weights(values: Values, matrices: Matrices) -> Values:
    """Check the weighted model's parameters, and return those in effect."""
    given = {name: values[name] for name in WEIGHT_PARAMETERS if name in values}
    if "loss" not in given:
        if np.all(given.get("omega", 1.0) == 1.0):
            given.pop("omega", None)
        for name in WEIGHT_PARAMETERS:
            if name in given or name in matrices:
                raise InputError(f"`{name}` belongs to the weighted model: give a `loss` too.")
        return {}
    settled = _DEFAULTS | given
    loss_terms(settled["loss"])
    if np.min(require(settled, "alpha", "give the size of a weight update, such as 0.001")) < 0:
        raise InputError("`alpha` must be at least 0. To climb the loss, set `maximize`.")
    if np.min(settled["omega"]) <= 0:
        raise InputError(f"`omega` must be above 0, not {np.min(settled['omega']):g}.")
    require_within(settled, "weight_updates", 1)
    if "start_weights" in matrices:
        _check_start_weights(matrices)
    return settled | {"weight_bounds": _settle_bounds(settled["weight_bounds"])}


def _settle_bounds(bounds: list[float | None]) -> list[float | None]:
    if len(bounds) == 2 and bounds[0] is not None:
        low, high = float(bounds[0]), np.inf if bounds[1] is None else float(bounds[1])
        if 0 <= low < high:
            return [low, None if high == np.inf else high]
    raise InputError(
        f"`weight_bounds` must be [low, high] with 0 ≤ low < high, not {bounds}. "
        "For no upper bound, write inf."
    )


def _check_start_weights(matrices: Matrices) -> None:
    if "start" not in matrices:
        raise InputError("`start_weights` are the weights of a start network: give `start` too.")
    weights, start = matrices["start_weights"], matrices["start"]
    if weights.shape != start.shape:
        raise InputError(
            f"`start_weights` has shape {weights.shape}, but `start` has {start.shape}: "
            "give both for the same nodes."
        )
    used = np.where(start != 0, weights, 0.0)
    if not (np.isfinite(used) & (used >= 0)).all():
        raise InputError("`start_weights` must be finite and at least 0 on each edge of `start`.")
    if not np.allclose(used, used.T, rtol=1e-6, atol=0):
        raise InputError("`start_weights` is not symmetric: average it with its transpose.")


def weight_seconds(values: Values, n_nodes: int, n_edges: int) -> float:
    """Roughly what one network's weights take."""
    per_update = 20 + 0.5 * n_edges
    if any(loss.of_communicability for loss, _ in loss_terms(values["loss"])):
        per_update += 1.5 * n_nodes * (n_edges + 2 * n_nodes)
    return float(1e-9 * per_update * n_edges * values["weight_updates"])


def weight_memory(values: Values, n_nodes: int) -> int:
    """Roughly the bytes of working memory that the weights take."""
    terms = loss_terms(values["loss"])
    dense = any(loss.of_communicability for loss, _ in terms)
    return 8 * n_nodes * (n_nodes * (len(terms) + 4 * dense) + 200 * WIDTH * dense)


class _Terms(NamedTuple):
    """The losses on one base, which is the weights (a value per edge) or the communicability."""

    coefficients: Floats  # (term,)
    normalized: Array  # (term,)
    costs: Floats  # (term, entry)
    base: Floats  # (entry,)
    slope: Floats  # (entry,): ∂L/∂base


def _new_terms(terms: list[tuple[Loss, float]], size: int) -> _Terms:
    return _Terms(
        np.array([coefficient for _, coefficient in terms], np.float64),
        np.array([loss.normalized for loss, _ in terms], bool),
        *(aligned(shape, np.float64) for shape in [(len(terms), size), (size,), (size,)]),
    )


def add_weights(graphs: Graphs, n_start: int, values: Values, matrices: Matrices) -> Graphs:
    """The networks with their final weights. The first `n_start` edges are the start network's."""
    n_nodes, n_steps = graphs.n_nodes, graphs.edges.shape[1]
    terms, distance = loss_terms(values["loss"]), matrices.get("distance")
    sparse = [term for term in terms if not term[0].of_communicability]
    dense = [term for term in terms if term[0].of_communicability]

    on_edges = _new_terms(sparse, n_steps + -n_steps % WIDTH)
    edge_costs = np.array([loss.costs(distance, n_nodes) for loss, _ in sparse])
    n_dense = n_nodes if dense else 0
    on_pairs = _new_terms(dense, new_blocks(n_dense).size)
    for costs, (loss, _) in zip(on_pairs.costs, dense, strict=True):
        costs[:] = to_blocks(loss.costs(distance, n_nodes)).ravel()

    weights = (np.arange(n_steps) < graphs.counts[:, None]).astype(np.float64)
    if "start_weights" in matrices:
        first, second = np.sort(graphs.edges[:, :n_start]).transpose(2, 0, 1)
        weights[:, :n_start] = matrices["start_weights"][first, second]
    low, high = values["weight_bounds"]
    steps = np.broadcast_to(values["alpha"], len(graphs)) * (1.0 if values["maximize"] else -1.0)
    _replay(
        np.require(graphs.edges, np.int32, ["C", "W"]),
        graphs.counts.copy(),
        int(n_start),
        int(values["weight_updates"]),
        steps,
        np.full(len(graphs), values["omega"], np.float64),
        (float(low), np.inf if high is None else float(high)),
        edge_costs.reshape(len(sparse), n_nodes, n_nodes).copy(),
        on_edges,
        on_pairs,
        new_series(n_dense, n_steps),
        weights,
    )
    return replace(graphs, weights=weights)


@kernel
def _replay(
    edges: Array,
    counts: Array,
    n_start: int,
    n_updates: int,
    steps: Floats,
    omegas: Floats,
    bounds: tuple[float, float],
    edge_costs: Floats,
    on_edges: _Terms,
    on_pairs: _Terms,
    series: Series,
    weights: Floats,
) -> None:
    current = on_edges.base
    for network in range(len(counts)):
        omega, finite = omegas[network], True
        current[:] = 0.0
        on_edges.costs[:] = 0.0
        for edge in range(counts[network]):
            wired = edges[network, : edge + 1]
            current[edge] = weights[network, edge]
            for term in range(len(edge_costs)):
                on_edges.costs[term, edge] = edge_costs[term, wired[edge, 0], wired[edge, 1]]
            for _ in range(n_updates if edge >= n_start and finite else 0):
                _set_slope(on_edges, len(wired), omega)
                if len(on_pairs.costs):
                    _add_pair_gradient(on_pairs, series, wired, current, omega, on_edges.slope)
                finite = _step(current, on_edges.slope, len(wired), steps[network], bounds)
                if not finite:
                    break
        for edge in range(counts[network]):
            weights[network, edge] = current[edge] if finite else np.nan


@jitted
def _set_slope(terms: _Terms, size: int, omega: float) -> None:
    for at in range(0, size, WIDTH):
        store(terms.slope, at, splat(0.0, WIDTH))
    for term in range(len(terms.costs)):
        coefficient, normalized = terms.coefficients[term], terms.normalized[term]
        add_slope(terms.base, terms.costs[term], size, omega, coefficient, normalized, terms.slope)


@jitted
def _add_pair_gradient(
    terms: _Terms, series: Series, edges: Array, weights: Floats, omega: float, out: Floats
) -> None:
    shape = (-1, len(series.scales), WIDTH)
    normalize(series, edges, weights, len(edges))
    # At ω = 1 the slope of a plain loss is its cost, whatever C is.
    if omega != 1 or terms.normalized.any():
        # X^(ω − 1) is steep near 0, and an edge of weight 0 can join nodes that are far apart.
        tiny_entries_matter = omega != 1 and omega < 2
        exponentiate(series, 0.0 if tiny_entries_matter else 1.0, terms.base.reshape(shape))
    _set_slope(terms, len(terms.base), omega)
    spread = smallest_positive(terms.base) ** (omega - 1) if omega < 1 else 1.0
    add_gradient(series, edges, weights, terms.slope.reshape(shape), spread, out)


@inlined
def _step(
    weights: Floats, gradient: Floats, size: int, step: float, bounds: tuple[float, float]
) -> bool:
    """Move and clip the weights, and say whether they are still finite."""
    zeros = splat(0.0, WIDTH)
    for at in range(0, size, WIDTH):
        moved = fma(load(gradient, at, WIDTH), step, load(weights, at, WIDTH))
        clipped = np.minimum(bounds[1], np.maximum(bounds[0], moved))  # in this order NaN stays
        store(weights, at, clipped)
        zeros = fma(clipped, 0.0, zeros)
    return bool(total(zeros) == 0)
