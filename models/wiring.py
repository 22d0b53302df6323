"""Wiring probabilities straight from their definition, in O(n²) a step.

This serves `wiring_probabilities`, users' own rules, and parameters so large that the growth
kernel's single-precision bounds tell it nothing.
"""

from typing import Any

import numpy as np

from netensemble.models import factors
from netensemble.models.arrays import Array, Floats, Ints
from netensemble.models.errors import InputError
from netensemble.models.model import Matrices, Values
from netensemble.models.rules import affinity_matrix
from netensemble.models.wave import gaps_at, height_logs, wave_of


def _powers(logs: Floats, unit: float) -> Floats:
    with np.errstate(over="ignore"):  # to minus infinity, and so to no weight
        return np.exp2(logs * unit)


class Wiring:
    """The GNM at one point, whose float parameters are scalars."""

    def __init__(self, point: Values, matrices: Matrices, n_steps: int) -> None:
        self.point, self.matrices, self.n_steps = point, matrices, n_steps
        self.fixed = {"eta": factors.distance_logs(point, matrices)}
        self.upper = ~np.tri(len(self.fixed["eta"]), dtype=bool)
        if "zeta" in point:
            self.fixed["zeta"] = factors.similarity_logs(point, matrices)

    def probabilities(self, adjacency: Array, step: int) -> tuple[Ints, Floats]:
        """The open pairs, as flat positions, and their chances at `step` (from 0)."""
        point = self.point
        pairs = np.flatnonzero(self.upper & (adjacency == 0))
        logs = {name: matrix.take(pairs) for name, matrix in self.fixed.items()}
        if "gamma" in point:
            logs["gamma"] = self._affinity_logs(
                affinity_matrix(adjacency, point["rule"]).take(pairs)
            )
        if "origin" in point:
            wave = wave_of(point, self.matrices, self.n_steps, len(adjacency))
            heights = height_logs(wave, point["sigma"], gaps_at(wave, step))
            logs["lam"] = np.maximum.outer(heights, heights).take(pairs)
        elif "lam" in point:
            frame = self.matrices["heterochrony"][step]
            logs["lam"] = factors.heterochrony_logs(point, frame.take(pairs))

        # In units of the largest exponent, and relative to each factor's maximum: none overflows.
        unit = max(1.0, *(abs(point[name]) for name in logs))
        logs = {name: point[name] / unit * values for name, values in logs.items()}
        logs = {name: values - values.max() for name, values in logs.items()}
        timing = logs.pop("lam", 0.0)
        if point["form"] == "additive":
            shares = {"eta": 1.0, "gamma": point.get("beta", 0), "zeta": point.get("delta", 0)}
            if point["normalization"] == "sum":
                shares = {name: shares[name] / _powers(logs[name], unit).sum() for name in logs}
            terms: list[tuple[float, Any]] = [
                (shares[name], logs[name] + timing) for name in logs if shares[name]
            ]
        else:
            terms = [(1.0, sum(logs.values()) + timing)]
        top = max(term.max() for _, term in terms)
        largest_share = max(share for share, _ in terms)
        weights = sum(share / largest_share * _powers(term - top, unit) for share, term in terms)
        return pairs, np.asarray(weights / np.sum(weights))

    def _affinity_logs(self, affinity: Floats) -> Floats:
        transform = self.point["affinity_transform"]
        if transform == "powerlaw" and affinity.min() < 0:
            raise InputError(
                f"The rule {self.point['rule']} returned negative values, which have no power. "
                'Shift them, or set affinity_transform = "exponential".'
            )
        return factors.log_factor(affinity, transform, self.point.get("offset", 0.0))

    def finish(self, edges: Array, n_start: int, n_wired: int, uniforms: Floats) -> None:
        """Fill `edges` from position `n_wired` on, with one of `uniforms` for each position."""
        adjacency = np.zeros(self.fixed["eta"].shape, np.uint8)
        i, j = edges[:n_wired].T
        adjacency[i, j] = adjacency[j, i] = 1
        for position in range(n_wired, len(edges)):
            pairs, chances = self.probabilities(adjacency, position - n_start)
            below = np.cumsum(chances)
            pair = pairs[np.searchsorted(below, uniforms[position] * below[-1], side="right")]
            edges[position] = i, j = divmod(pair, len(adjacency))
            adjacency[i, j] = adjacency[j, i] = 1
