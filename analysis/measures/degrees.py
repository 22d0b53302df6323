"""Measures that follow from the degrees and from single edges."""

import numpy as np

from netensemble.analysis.measures.batch import Batch, ratio, shared
from netensemble.analysis.measures.neighbours import inward, outward, undirected
from netensemble.models.arrays import Array, Floats
from netensemble.models.jit import kernel


def in_degree(batch: Batch) -> Floats:
    return inward(batch).sizes.astype(np.float64)


def out_degree(batch: Batch) -> Floats:
    return outward(batch).sizes.astype(np.float64)


@shared
def degree(batch: Batch) -> Floats:
    return in_degree(batch) + out_degree(batch) if batch.graphs.directed else out_degree(batch)


def mean_degree(batch: Batch) -> Floats:
    """The mean in-degree, which is the mean out-degree, as the models' parameter of this name."""
    return ratio(batch.graphs.counts * (2 - batch.graphs.directed), batch.graphs.n_nodes)


def density(batch: Batch) -> Floats:
    graphs = batch.graphs
    return ratio(graphs.counts * (2 - graphs.directed), graphs.n_nodes * (graphs.n_nodes - 1))


def reciprocity(batch: Batch) -> Floats:
    counts, links = batch.graphs.counts, undirected(batch).graphs.counts
    with_reverse = 2 * (counts - links) if batch.graphs.directed else counts
    return ratio(ratio(with_reverse, counts) - density(batch), 1 - density(batch))


def min_reciprocity(batch: Batch) -> Floats:
    return ratio(-density(batch), 1 - density(batch))


def in_assortativity(batch: Batch) -> Floats:
    return _assortativity(batch, in_degree(batch))


def out_assortativity(batch: Batch) -> Floats:
    return _assortativity(batch, out_degree(batch))


def _assortativity(batch: Batch, degrees: Floats) -> Floats:
    graphs, result = batch.graphs, np.empty(len(degrees))
    _correlate_ends(graphs.edges.view(np.uint32), graphs.counts, graphs.directed, degrees, result)
    return result


@shared
def edge_length(batch: Batch) -> Floats:
    assert batch.distance is not None
    result = np.empty(batch.graphs.edges.shape[:2])
    _look_up(batch.graphs.edges.view(np.uint32), batch.graphs.counts, batch.distance, result)
    return result


def mean_edge_length(batch: Batch) -> Floats:
    return ratio(sum_at_ends(batch, edge_length(batch)), degree(batch), 0)


def sum_at_ends(batch: Batch, per_edge: Floats) -> Floats:
    """For each node, the sum of `per_edge` (network, step) over its edges."""
    result = batch.per_node()
    _add_to_ends(batch.graphs.edges.view(np.uint32), batch.graphs.counts, per_edge, result)
    return result


@kernel
def _look_up(edges: Array, counts: Array, matrix: Floats, result: Floats) -> None:
    for network in range(len(counts)):
        for step in range(counts[network]):
            result[network, step] = matrix[edges[network, step, 0], edges[network, step, 1]]
        result[network, counts[network] :] = np.nan


@kernel
def _add_to_ends(edges: Array, counts: Array, per_edge: Floats, result: Floats) -> None:
    for network in range(len(counts)):
        for step in range(counts[network]):
            result[network, edges[network, step, 0]] += per_edge[network, step]
            result[network, edges[network, step, 1]] += per_edge[network, step]


@kernel
def _correlate_ends(
    edges: Array, counts: Array, directed: bool, degrees: Floats, result: Floats
) -> None:
    """Pearson's r between the ends of edges. An undirected edge counts in both directions."""
    for network in range(len(counts)):
        ends, degree, count = edges[network], degrees[network], counts[network]
        sum_x = sum_y = xx = yy = xy = 0.0
        for step in range(count):
            sum_x += degree[ends[step, 0]]
            sum_y += degree[ends[step, 1]]
        if not directed:
            sum_x = sum_y = (sum_x + sum_y) / 2
        mean_x, mean_y = sum_x / count, sum_y / count
        for step in range(count):
            x, y = degree[ends[step, 0]] - mean_x, degree[ends[step, 1]] - mean_y
            xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
        result[network] = xy / (np.sqrt(xx * yy) if directed else (xx + yy) / 2)
