"""Measures that follow from the degrees and from single edges."""

import numpy as np

from netensemble.analysis.measures.batch import Batch, ratio, shared
from netensemble.analysis.measures.neighbours import in_counts, out_counts, undirected
from netensemble.models.arrays import Array, Floats
from netensemble.models.jit import inlined, kernel


def in_degree(batch: Batch) -> Floats:
    return in_counts(batch).astype(np.float64)


def out_degree(batch: Batch) -> Floats:
    return out_counts(batch).astype(np.float64)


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
    """Pearson's r between the ends of edges. An undirected edge counts in both directions."""
    graphs, result = batch.graphs, np.empty(len(degrees))
    ends = graphs.edges.view(np.uint32), graphs.counts
    _correlate_ends(*ends, out_counts(batch), in_counts(batch), degrees, result)
    return result * (2 - graphs.directed)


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
    edges: Array, counts: Array, leaving: Array, entering: Array, degrees: Floats, result: Floats
) -> None:
    """Only the cross term needs a pass over the edges."""
    x, y = np.empty(degrees.shape[1]), np.empty(degrees.shape[1])
    for network in range(len(counts)):
        xx = _centre(degrees[network], leaving[network], x)
        yy = _centre(degrees[network], entering[network], y)
        ends, xy = edges[network], 0.0
        for step in range(counts[network]):
            xy += x[ends[step, 0]] * y[ends[step, 1]]
        result[network] = xy / np.sqrt(xx * yy)


@inlined
def _centre(values: Floats, repeats: Array, out: Floats) -> float:
    """Subtract the mean of the repeated values, and return their sum of squares."""
    count = total = squares = 0.0
    for node in range(len(values)):
        count, total = count + repeats[node], total + repeats[node] * values[node]
    for node in range(len(values)):
        out[node] = values[node] - total / count
        squares += repeats[node] * out[node] ** 2
    return squares
