"""Triangles."""

import numpy as np

from netensemble.analysis.measures.batch import Batch, shared
from netensemble.analysis.measures.neighbours import (
    Lists,
    listed,
    lists_of,
    out_counts,
    slots,
    undirected,
)
from netensemble.models import simd
from netensemble.models.arrays import Array, Floats
from netensemble.models.graphs import Graphs
from netensemble.models.jit import kernel

_BITS_PER_EDGE = 256  # in a sparser matrix, a row of bits is slower to read than a list


@shared
def clustering(batch: Batch) -> Floats:
    links = undirected(batch)
    graphs, degree = links.graphs, out_counts(links)
    if graphs.n_nodes**2 > _BITS_PER_EDGE * graphs.edges.shape[1]:
        return triangle_density(links, np.ones(graphs.edges.shape[:2]))
    result = links.per_node()
    _cluster_by_bits(graphs.edges.view(np.uint32), graphs.counts, degree, result)
    return result


def mean_clustering(batch: Batch) -> Floats:
    return np.asarray(clustering(batch).mean(axis=1))


def triangle_density(batch: Batch, per_edge: Floats) -> Floats:
    """The product of `per_edge` round each of a node's triangles, per pair of its neighbours."""
    graphs, sums = batch.graphs, batch.per_node()
    edges, degree = graphs.edges.copy(), out_counts(batch)
    _point_upward(edges.view(np.uint32), graphs.counts, degree)
    _add_triangles(
        *listed(Batch(Graphs(graphs.n_nodes, edges, graphs.counts, True)), per_edge), sums
    )
    return np.asarray(2 * sums / np.maximum(degree * (degree - 1.0), 1))


@kernel
def _point_upward(edges: Array, counts: Array, degree: Array) -> None:
    """Turn each edge to its end of higher degree, so that no list is long, even at a hub."""
    for network in range(len(counts)):
        for step in range(counts[network]):
            u, v = edges[network, step, 0], edges[network, step, 1]
            rank_u, rank_v = degree[network, u] << 32 | u, degree[network, v] << 32 | v
            edges[network, step, 0] = min(rank_u, rank_v) & 0xFFFFFFFF
            edges[network, step, 1] = max(rank_u, rank_v) & 0xFFFFFFFF


@kernel
def _cluster_by_bits(edges: Array, counts: Array, degree: Array, result: Floats) -> None:
    n_nodes = result.shape[1]
    rows = np.empty((n_nodes, (n_nodes + 127) // 128 * 2), np.uint64)
    closed = np.empty(n_nodes, np.int64)
    one, width = np.uint64(1), np.uint64(rows.shape[1])
    for network in range(len(counts)):
        ends = edges[network]
        rows.fill(0)
        closed.fill(0)
        for step in range(counts[network]):
            u, v = np.uint64(ends[step, 0]), np.uint64(ends[step, 1])
            rows[u, v >> np.uint64(6)] |= one << (v & np.uint64(63))
            rows[v, u >> np.uint64(6)] |= one << (u & np.uint64(63))
        for step in range(counts[network]):
            u, v = ends[step, 0], ends[step, 1]
            common, word = 0, np.uint64(0)
            while word < width:
                both = simd.load(rows, u * width + word, 2) & simd.load(rows, v * width + word, 2)
                common += simd.count_bits(simd.lane(both, 0)) + simd.count_bits(simd.lane(both, 1))
                word += np.uint64(2)
            closed[u] += common
            closed[v] += common
        for node in range(n_nodes):
            k = np.float64(degree[network, node])
            result[network, node] = closed[node] / max(k * (k - 1), 1.0)


@kernel
def _add_triangles(upward: Lists, all_values: Floats, result: Floats) -> None:
    from_first = np.zeros(result.shape[1])
    for network in range(len(result)):
        lists = lists_of(upward, network)
        nodes, values, sums = lists.nodes, all_values[network], result[network]
        for first in range(len(sums)):
            for slot in slots(lists, first):
                from_first[nodes[slot]] = values[slot]
            for slot in slots(lists, first):
                second, total = nodes[slot], 0.0
                for onward in slots(lists, second):
                    third = nodes[onward]
                    product = values[slot] * values[onward] * from_first[third]
                    sums[third] += product
                    total += product
                sums[first] += total
                sums[second] += total
            for slot in slots(lists, first):
                from_first[nodes[slot]] = 0.0
