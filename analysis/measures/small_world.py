"""Small-worldness: clustering over path length, relative to that of random networks."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from netensemble.analysis.measures.batch import Batch, ratio
from netensemble.analysis.measures.clustering import mean_clustering
from netensemble.analysis.measures.hops import path_length
from netensemble.analysis.measures.weighted_paths import weighted_path_length
from netensemble.analysis.measures.weights import relative_weights, weighted_clustering
from netensemble.models.arrays import Array, Floats
from netensemble.models.graphs import Graphs

N_CONTROLS = 100


def small_worldness(batch: Batch) -> Floats:
    graphs = batch.graphs
    controls = [_binary_control(graphs.n_nodes, int(m), graphs.directed) for m in graphs.counts]
    return ratio(ratio(*_binary(batch)), np.array(controls))


def weighted_small_worldness(batch: Batch) -> Floats:
    graphs, controls = batch.graphs, np.full(len(batch.graphs), np.nan)
    for network in np.flatnonzero(~graphs.diverged):
        # Sorted, so that the order in which the edges are listed does not matter.
        weights = np.sort(relative_weights(batch)[network, : graphs.counts[network]])
        controls[network] = _control(_weighted, graphs.n_nodes, len(weights), False, weights)
    return ratio(ratio(*_weighted(batch)), controls)


def _binary(batch: Batch) -> Floats:
    return np.stack([mean_clustering(batch), path_length(batch)])


def _weighted(batch: Batch) -> Floats:
    return np.stack([weighted_clustering(batch).mean(axis=1), weighted_path_length(batch)])


@lru_cache(maxsize=4096)
def _binary_control(n_nodes: int, n_edges: int, directed: bool) -> float:
    return _control(_binary, n_nodes, n_edges, directed, None)


def _control(
    both: Callable[[Batch], Floats], n: int, n_edges: int, directed: bool, weights: Floats | None
) -> float:
    """Mean clustering over mean path length."""
    values = [both(Batch(graphs)) for graphs in control_networks(n, n_edges, directed, weights)]
    return float(ratio(*np.concatenate(values, axis=1).mean(axis=1)))


def control_networks(
    n_nodes: int, n_edges: int, directed: bool, weights: Floats | None = None
) -> Iterator[Graphs]:
    """Always the same uniformly random networks, in batches of a bounded size."""
    size = max(1, 2**20 // max(n_edges, 1))
    for start in range(0, N_CONTROLS, size):
        seeds = range(start, min(start + size, N_CONTROLS))
        edges = [_random_edges(n_nodes, n_edges, directed, seed) for seed in seeds]
        weight_lists = None if weights is None else [weights] * len(edges)
        yield Graphs.from_lists(n_nodes, edges, directed, weight_lists)


def _random_edges(n_nodes: int, n_edges: int, directed: bool, seed: int) -> Array:
    """The first distinct pairs in a stream. Unlike its samplers, NumPy's raw bits never change."""
    draws = n_edges * 5 // 4 + 16
    while True:
        ends = (np.random.PCG64(seed).random_raw((draws, 2)) % n_nodes).astype(np.int64)
        ends = ends[ends[:, 0] != ends[:, 1]]
        if not directed:
            ends.sort(axis=1)
        _, first = np.unique(ends[:, 0] * n_nodes + ends[:, 1], return_index=True)
        if len(first) >= n_edges:
            return np.asarray(ends[np.sort(first)[:n_edges]])
        draws *= 2
