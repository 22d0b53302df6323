"""Approximate Bayesian computation, in rounds that close in on the observed network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from netensemble.analysis.fitting.proposal import Proposal, around, covariance_root, whitened
from netensemble.analysis.mahalanobis import distances
from netensemble.models.arrays import Array, Floats

ROUNDS = 6
INTERVAL = 0.9
_TRAINED = 0.6  # the share of networks, those of lowest energy, on which the regression is fitted
_ACCEPTED = 0.125  # the share that stands for the posterior, where the regression is used
_CLOSEST = 0.05  # the same, where the energy alone is
_FEWEST = 30
_NEIGHBOURS = 25  # over which the energy is averaged

# From points (network, parameter) to each one's energy, and its summaries (network, summary).
Simulator = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Estimate:
    point: Floats
    low: Floats
    high: Floats
    regressed: bool  # False where the observed network is beyond the simulated ones

    @property
    def at_edge(self) -> Array:
        """Per parameter: the interval runs into an end of the range."""
        return np.asarray(np.minimum(self.low, 1 - self.high) < 0.1 * (self.high - self.low))

    @property
    def unidentified(self) -> Array:
        return self.high - self.low > 1 / 3


def estimate(
    simulate: Simulator,
    observed: Floats,
    first: Proposal,
    n_networks: int,
    random: np.random.Generator,
) -> Estimate | None:
    """None if too few networks have an energy. `observed` holds the subject's summaries."""
    proposal, proposals, grown = first, [], []
    for _ in range(ROUNDS):
        drawn, n_draws = proposal.draw(n_networks // ROUNDS, random)
        proposals.append((proposal, n_draws))
        grown.append((drawn, *simulate(drawn)))
        points, energy, summaries = map(np.concatenate, zip(*grown, strict=True))
        usable = np.isfinite(energy) & np.isfinite(summaries).all(axis=1)
        if usable.sum() < 2 * _FEWEST:
            continue
        order = np.flatnonzero(usable)[np.argsort(energy[usable], kind="stable")]

        def importance(chosen: Floats) -> Floats:
            """Prior over proposal, with all rounds as one mixture, so that none is wasted."""
            weights = 1 / sum(n * earlier.density(chosen) for earlier, n in proposals)
            return np.minimum(weights, np.mean(weights) * np.sqrt(len(chosen)))  # Ionides 2008

        adjusted = _regressed(points[order], summaries[order], observed, importance)
        closest = points[order[: max(round(_CLOSEST * len(order)), _FEWEST)]]
        sample, weights = adjusted or (closest, importance(closest))
        weights = weights / weights.sum()
        proposal = around(sample, weights, random)
    if usable.sum() < 2 * _FEWEST:
        return None

    if adjusted:
        point = sample[medoid(sample, weights)]
    else:
        worst = energy[usable].max()
        point = _lowest_on_average(points, np.where(usable, energy, worst), closest)
    tails = [(1 - INTERVAL) / 2, (1 + INTERVAL) / 2]
    low, high = np.quantile(sample, tails, axis=0, weights=weights, method="inverted_cdf")
    return Estimate(point, np.minimum(low, point), np.maximum(high, point), adjusted is not None)


def _regressed(
    points: Floats, summaries: Floats, observed: Floats, importance: Callable[[Floats], Floats]
) -> tuple[Floats, Floats] | None:
    """A weighted sample of the posterior, from networks in order of energy.

    Regression turns the summaries into one prediction per parameter (Fearnhead and Prangle 2012).
    The networks predicted most like the subject are accepted, and moved by what they still differ
    (Beaumont, Zhang and Balding 2002). None if the subject is further out than all of these.
    """
    n_accepted = max(round(_ACCEPTED * len(points)), _FEWEST)
    n_trained = round(_TRAINED * len(points))
    points, summaries = points[:n_trained], summaries[:n_trained]
    if not np.isfinite(observed).all():
        return None
    predicted, target = _predictions(points, summaries, observed)
    gaps = whitened(predicted - target, covariance_root(points - predicted))
    squares = (gaps**2).sum(axis=1)
    accepted = np.argsort(squares, kind="stable")[:n_accepted]

    left_out, distance = distances(summaries[accepted], observed)
    if distance > left_out[np.isfinite(left_out)].max(initial=0):
        return None
    points, gaps = points[accepted], gaps[accepted]
    weights = importance(points)
    design = np.column_stack([np.ones(len(gaps)), gaps])
    root = np.sqrt(weights / weights.sum())[:, None]
    slopes = np.linalg.lstsq(design * root, points * root)[0][1:]
    return np.clip(points - gaps @ slopes, points.min(axis=0), points.max(axis=0)), weights


def _predictions(points: Floats, summaries: Floats, observed: Floats) -> tuple[Floats, Floats]:
    """By ridge regression: for each network from the others, and for the subject from them all."""
    centre, spread = summaries.mean(axis=0), summaries.std(axis=0)
    spread = np.where(spread > 1e-9 * np.abs(centre), spread, np.inf)
    x, offsets = (summaries - centre) / spread, points - points.mean(axis=0)
    solved = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T)
    slopes, leverage = solved @ offsets, np.einsum("ns,sn->n", x, solved) + 1 / len(x)
    residuals = (offsets - x @ slopes) / (1 - leverage[:, None])
    return points - residuals, points.mean(axis=0) + (observed - centre) / spread @ slopes


def _lowest_on_average(points: Floats, energy: Floats, closest: Floats) -> Floats:
    """The middle of the points whose neighbours have the lowest mean energy, not the luckiest."""
    places = whitened(points, covariance_root(closest))
    smoothed = energy[KDTree(places).query(places, _NEIGHBOURS)[1]].mean(axis=1)
    best = points[np.argsort(smoothed, kind="stable")[:_NEIGHBOURS]]
    return np.asarray(best[medoid(best, np.ones(len(best)))])


def medoid(points: Floats, weights: Floats) -> int:
    """The point nearest to the rest. A mean could fall between two modes, or off a curved ridge."""
    places = whitened(points, covariance_root(points, weights))
    return int(np.argmin([(cdist([place], places) @ weights).item() for place in places]))
