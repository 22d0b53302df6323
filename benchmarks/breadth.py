"""Growth on made-up brains of other sizes and densities than those tuned on."""

from collections.abc import Iterator

import numba
import numpy as np
from harness import Figure, seconds
from scipy.spatial.distance import pdist, squareform

import netensemble as ne
from netensemble.models.rules import RULES

SIZES = [(68, 0.02), (68, 0.3), (214, 0.1), (1000, 0.02), (1000, 0.3)]
POINT = {"eta": -2.5, "gamma": 0.25}
# The rescan of the plain model is their peer too: each can only add to its work.
VARIANTS = {
    "exponential": {"distance_transform": "exponential", "eta": -0.1}
    | {"affinity_transform": "exponential", "gamma": 3},
    "additive": {"form": "additive", "beta": 1},
    "wave": {"lam": 1, "origin": 0, "sigma": 30},
    "weighted": {"loss": "weighted_distance", "alpha": 1e-5},
}


@numba.njit
def plain_growth(cost, gamma, n_edges):
    """The published algorithm for `matching_dice`, compiled: update two rows, scan all pairs."""
    n = len(cost)
    linked, shared, degree = np.zeros((n, n), np.int32), np.zeros((n, n), np.int32), np.zeros(n)
    weights = np.triu(cost, 1) * 1e-6**gamma
    for _ in range(n_edges):
        u, v = divmod(np.searchsorted(np.cumsum(weights), np.random.random() * weights.sum()), n)
        for a, b in (u, v), (v, u):
            shared[a] += linked[b]
            shared[:, a] += linked[b]
        linked[u, v] = linked[v, u] = 1
        degree[u] += 1
        degree[v] += 1
        for a in u, v:
            for b in range(n):
                factor = (2 * shared[a, b] / (degree[a] + degree[b]) + 1e-6) ** gamma
                weights[min(a, b), max(a, b)] = cost[a, b] * factor * (a != b) * (1 - linked[a, b])


def brain(n_nodes):
    return squareform(pdist(np.random.default_rng(n_nodes).normal(0, 30, (n_nodes, 3))))


def measure() -> Iterator[Figure]:
    for n_nodes, density in SIZES:
        distance, n_edges = brain(n_nodes), round(density * n_nodes * (n_nodes - 1) / 2)
        replicates = max(int(4e7 / n_nodes / n_edges), 1)

        def per_edge(rule, distance=distance, n_edges=n_edges, replicates=replicates, **more):
            model = {"distance": distance, "n_edges": n_edges, "replicates": replicates, **POINT}
            model |= more
            return seconds(lambda: ne.generate(rule=rule, **model), 1) / replicates / n_edges

        times = {rule: per_edge(rule) for rule in RULES}
        cost, steps = (distance + np.eye(n_nodes)) ** POINT["eta"], min(n_edges, 200)
        peer = (
            seconds(lambda cost=cost, steps=steps: plain_growth(cost, POINT["gamma"], steps))
            / steps
        )
        name, slowest = f"{n_nodes:,} nodes, {density:.0%}", max(times, key=times.get)
        yield Figure(f"{name}: `matching_dice`, per edge", times["matching_dice"] * 1e9, "ns")
        yield Figure(
            "... against a compiled rescan", peer / times["matching_dice"], "×", at_least=2
        )
        yield Figure(f"... and the slowest rule, `{slowest}`", times[slowest] * 1e9, "ns")
        for title, variant in VARIANTS.items():
            if "loss" not in variant or n_edges < 20_000:  # an update goes over all edges
                each = per_edge("matching_dice", **variant)
                yield Figure(f"... {title} ({each * 1e9:,.0f} ns)", peer / each, "×", at_least=2)
