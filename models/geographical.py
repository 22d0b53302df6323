"""Nodes uniform in the unit square, each pair linked with probability exp(-λ · distance)."""

import math
from functools import cache, lru_cache

import numpy as np

from netensemble.models.arrays import Array, Floats
from netensemble.models.jit import jitted, kernel
from netensemble.models.pairs import exponential, failures, put_edge, spacing
from netensemble.models.streams import seed_stream, uniform

_E_TO_MINUS_2 = 0.1353352832366127


def geographical(edges: Array, key: np.uint64, n_nodes: int, mean_degree: float) -> int:
    return _link_by_distance(edges, key, n_nodes, decay_for(mean_degree / (n_nodes - 1)))


@lru_cache(maxsize=1024)
def decay_for(density: float) -> float:
    """The λ at which two uniform points are linked with probability `density`."""
    decay = 0.0
    while density < 1:  # Newton's method, from below, on a convex function
        distances, weights = _distances(min(1.0, 60 / max(decay, 1)))
        linked = weights * np.exp(-decay * distances)
        step = math.log(linked.sum() / density) * linked.sum() / (linked @ distances)
        decay += step
        if not step > 1e-13 * decay:
            break
    # The last digits depend on the machine's exponential.
    return float(f"{round(max(decay, 0), 9):.7g}")


def _distances(reach: float) -> tuple[Floats, Floats]:
    """Points and weights that integrate over the distance of two points, up to a `reach` < 1."""
    points, weights = _quadrature()
    near = reach * points
    near_weights = reach * weights * 2 * near * (np.pi - 4 * near + near**2)
    if reach < 1:
        return near, near_weights
    # Past 1 the density is smooth in sqrt(distance² - 1), which also runs from 0 to 1.
    far_weights = weights * 2 * points * (4 * (points - np.arctan(points)) + np.pi - 3 - points**2)
    return np.append(near, np.hypot(1, points)), np.append(near_weights, far_weights)


@cache
def _quadrature() -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss(48)
    return (points + 1) / 2, weights / 2


@jitted
def _sort_by_cell(places: Array, side: int) -> tuple[Array, Array, Array]:
    """Each cell's first position, the nodes and their places. An empty border surrounds them."""
    n_nodes = len(places)
    cells = np.empty(n_nodes, np.int32)
    starts = np.zeros((side + 2) * (side + 1) + 1, np.int32)
    for node in range(n_nodes):
        cells[node] = int(places[node, 1] * side) * (side + 2) + int(places[node, 0] * side) + 1
        starts[cells[node]] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    nodes, sorted_places = np.empty(n_nodes, np.int32), np.empty((n_nodes, 2))
    for node in range(n_nodes):
        starts[cells[node]] -= 1
        at = starts[cells[node]]
        nodes[at] = node
        sorted_places[at, 0], sorted_places[at, 1] = places[node, 0], places[node, 1]
    return starts, nodes, sorted_places


@kernel
def _link_by_distance(edges: Array, key: np.uint64, n_nodes: int, decay: float) -> int:
    """Exact, in linear time. Pairs are taken in bands of λ · distance: 0 to 2, 2 to 4, 4 to 8...

    A band's pairs lie in neighbouring cells of a grid as coarse as its outer edge. Those pairs are
    proposed with the probability at its inner edge, and accepted with the rest of their own.
    """
    stream = np.empty(4, np.uint64)
    seed_stream(stream, key)
    places = np.empty((n_nodes, 2))
    for node in range(n_nodes):
        places[node, 0], places[node, 1] = uniform(stream), uniform(stream)
    count, inner, outer, proposed = 0, 0.0, 2.0, 1.0
    while inner <= decay * math.sqrt(2):
        if proposed * n_nodes < 4:  # so few are proposed that one band can take all the rest
            outer = math.inf
        side = max(1, int(min(decay / outer, math.sqrt(n_nodes))))
        starts, nodes, at = _sort_by_cell(places, side)
        scale = spacing(proposed)
        skip = failures(stream, scale)
        for cell in range((side + 2) * side):
            above = cell + side + 2
            for one in range(starts[cell], starts[cell + 1]):
                beside = starts[cell + 2] - one - 1
                candidates = beside + starts[above + 2] - starts[above - 1]
                while skip < candidates:
                    other = one + 1 + skip if skip < beside else starts[above - 1] + skip - beside
                    across, up = at[one, 0] - at[other, 0], at[one, 1] - at[other, 1]
                    cost = decay * math.sqrt(across * across + up * up)
                    if inner <= cost < outer and exponential(stream) >= cost - inner:
                        count = put_edge(edges, count, nodes[one], nodes[other])
                    skip += 1 + (failures(stream, scale) if scale else 0)
                skip -= candidates
        proposed = proposed * proposed if inner else _E_TO_MINUS_2
        inner, outer = outer, 2 * outer
    return count
