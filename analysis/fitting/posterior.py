"""Approximate Bayesian computation, in rounds that close in on the observed network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from netensemble.analysis.fitting.proposal import Proposal, around, covariance_root, whitened
from netensemble.analysis.fitting.regression import adjusted, is_beyond
from netensemble.models.arrays import Array, Floats

ROUNDS = 6
INTERVAL = 0.9
FEWEST = 30  # networks that stand for a posterior
_TRAINED = 0.6  # the share of networks, those of lowest energy, on which the regression is fitted
_ACCEPTED = 0.125  # the share that stands for the posterior, where the regression is used
_CLOSEST = 0.05  # the same, where the energy alone is
_NEIGHBOURS = 25  # over which the energy is averaged
_TRIAL = 100  # networks that put a regression's estimate to the test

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
    rounds = _Rounds(simulate, observed, n_networks // ROUNDS, random)
    found = rounds.run(first, regress=bool(np.isfinite(observed).all()))
    if found and found.regressed:
        # A network that the model cannot make may hide in a wide cloud, and lead regression astray.
        summaries = simulate(np.tile(found.point, (_TRIAL, 1)))[1]
        if is_beyond(summaries[np.isfinite(summaries).all(axis=1)], observed):
            return rounds.run(first, regress=False)
    return found


class _Rounds:
    def __init__(
        self, simulate: Simulator, observed: Floats, size: int, random: np.random.Generator
    ) -> None:
        self.simulate, self.observed, self.size, self.random = simulate, observed, size, random
        self.proposals: list[tuple[Proposal, int]] = []  # each with its number of draws
        self.grown: list[tuple[Floats, Floats, Floats]] = []  # points, energy, summaries

    def run(self, proposal: Proposal, *, regress: bool) -> Estimate | None:
        for _ in range(ROUNDS):
            points, n_draws = proposal.draw(self.size, self.random)
            self.proposals.append((proposal, n_draws))
            self.grown.append((points, *self.simulate(points)))
            if posterior := self._posterior(regress):
                proposal = around(*posterior[:2], self.random)
        if posterior is None:
            return None
        sample, weights, regressed = posterior
        point = sample[medoid(sample, weights)] if regressed else self._lowest_on_average(sample)
        low, high = _lower_end(sample, weights), -_lower_end(-sample, weights)
        return Estimate(point, np.minimum(low, point), np.maximum(high, point), regressed)

    def _posterior(self, regress: bool) -> tuple[Floats, Floats, bool] | None:
        """Points and their weights, from all rounds so far, and whether regression gave them."""
        points, energy, summaries = map(np.concatenate, zip(*self.grown, strict=True))
        usable = np.flatnonzero(np.isfinite(energy) & np.isfinite(summaries).all(axis=1))
        if len(usable) < 2 * FEWEST:
            return None
        order = usable[np.argsort(energy[usable], kind="stable")]
        n_trained, n_accepted, n_closest = (
            max(round(share * len(order)), FEWEST) for share in (_TRAINED, _ACCEPTED, _CLOSEST)
        )
        if regress and not is_beyond(summaries[order[:n_accepted]], self.observed):
            trained = order[:n_trained]
            sample, weights = adjusted(
                points[trained], summaries[trained], self.observed, n_accepted, self._importance
            )
            return sample, weights, True
        closest = points[order[:n_closest]]
        return closest, self._importance(closest), False

    def _importance(self, points: Floats) -> Floats:
        """Prior over proposal, with all rounds as one mixture, so that none is wasted."""
        weights = 1 / np.sum([n * each.density(points) for each, n in self.proposals], axis=0)
        weights = np.minimum(weights, weights.mean() * np.sqrt(len(points)))  # Ionides 2008
        return np.asarray(weights / weights.sum())

    def _lowest_on_average(self, closest: Floats) -> Floats:
        """The middle of the points whose neighbours have the lowest mean energy: no lucky one."""
        points, energy, _ = map(np.concatenate, zip(*self.grown, strict=True))
        energy = np.where(np.isfinite(energy), energy, np.inf)
        places = whitened(points, covariance_root(closest))
        smoothed = energy[KDTree(places).query(places, _NEIGHBOURS)[1]].mean(axis=1)
        best = points[np.lexsort([energy, smoothed])[:_NEIGHBOURS]]
        return np.asarray(best[medoid(best, np.ones(len(best)))])


def _lower_end(sample: Floats, weights: Floats) -> Floats:
    """Per parameter, the last point inside the tail. The usual quantile is the first one past it,
    and falls short of its coverage, since importance weights are largest in the tails."""
    order = sample.argsort(axis=0)
    n_in_tail = (weights[order].cumsum(axis=0) <= (1 - INTERVAL) / 2).sum(axis=0)
    return np.asarray(np.sort(sample, axis=0)[np.maximum(n_in_tail - 1, 0), range(sample.shape[1])])


def medoid(points: Floats, weights: Floats) -> int:
    """The point nearest to the rest. A mean could fall between two modes, or off a curved ridge."""
    places = whitened(points, covariance_root(points, weights))
    parts = np.array_split(places, 1 + len(places) // 500)
    return int(np.argmin(np.concatenate([cdist(part, places) @ weights for part in parts])))
