"""What lies two hops from each node, with directions dropped."""

import numpy as np

from netensemble.analysis.measures.batch import Batch, ratio, shared
from netensemble.analysis.measures.neighbours import Lists, lists_of, outward, slots, undirected
from netensemble.models import simd
from netensemble.models.arrays import Array, Floats
from netensemble.models.jit import inlined, kernel


def hierarchical_clustering(batch: Batch) -> Floats:
    size, within, _ = _second_rings(batch)
    return _mean_ratio(2 * within, size * (size - 1))


def convergence_ratio(batch: Batch) -> Floats:
    size, _, entering = _second_rings(batch)
    return _mean_ratio(entering, size)


def _mean_ratio(above: Floats, below: Floats) -> Floats:
    """The mean over the nodes where the ratio is defined."""
    return ratio(ratio(above, below, 0).sum(axis=1), np.count_nonzero(below, axis=1))


def mean_matching(batch: Batch) -> Floats:
    sums = batch.per_node()
    _add_matching(outward(undirected(batch)), sums)
    return ratio(sums, batch.graphs.n_nodes - 1, 0)


@shared
def _second_rings(batch: Batch) -> Floats:
    """(3, network, node): the nodes of ring 2, the edges within it, and those from ring 1 to it."""
    links = undirected(batch)
    graphs = links.graphs
    counted = np.empty((3, len(graphs), graphs.n_nodes + 64), np.int32)
    _count_rings(graphs.edges.view(np.uint32), graphs.counts, outward(links), counted)
    return counted[:, :, : graphs.n_nodes].astype(np.float64)


@kernel
def _count_rings(edges: Array, counts: Array, all_lists: Lists, result: Array) -> None:
    """64 centres at a time: bit c of `first[v]` says that v is in ring 1 of centre c."""
    n_nodes = all_lists.sizes.shape[1]
    first, second = np.empty(n_nodes, np.uint64), np.empty(n_nodes, np.uint64)
    for network in range(len(counts)):
        lists, ends = lists_of(all_lists, network), edges[network, : counts[network]]
        for start in range(0, n_nodes, 64):
            _mark_rings(lists, start, first, second)
            size = within = entering = simd.splat(np.int32(0), 64)
            for node in range(n_nodes):
                size = _tally(size, second[node])
            for step in range(len(ends)):
                u, v = ends[step, 0], ends[step, 1]
                within = _tally(within, second[u] & second[v])
                entering = _tally(entering, first[u] & second[v] | first[v] & second[u])
            simd.store(result[0, network], start, size)
            simd.store(result[1, network], start, within)
            simd.store(result[2, network], start, entering)


@inlined
def _mark_rings(lists: Lists, start: int, first: Array, second: Array) -> None:
    centres = range(start, min(start + 64, len(first)))
    for node in range(len(first)):
        first[node] = second[node] = 0
    for centre in centres:
        for slot in slots(lists, centre):
            first[lists.nodes[slot]] |= np.uint64(1) << np.uint64(centre - start)
    for node in range(len(first)):
        if first[node]:
            for slot in slots(lists, node):
                second[lists.nodes[slot]] |= first[node]
    for node in range(len(first)):
        second[node] &= ~first[node]
    for centre in centres:
        second[centre] &= ~(np.uint64(1) << np.uint64(centre - start))


@inlined
def _tally(counts: simd.Lanes, bits: int) -> simd.Lanes:
    return simd.select(simd.from_bits(bits, 64), counts + 1, counts)


@kernel
def _add_matching(all_lists: Lists, result: Floats) -> None:
    n_nodes = result.shape[1]
    common, partners = np.zeros(n_nodes, np.uint32), np.empty(n_nodes + 1, np.uint32)
    for network in range(len(result)):
        lists = lists_of(all_lists, network)
        for node in range(n_nodes):
            count, total = np.uint64(0), 0.0
            for slot in slots(lists, node):
                for onward in slots(lists, lists.nodes[slot]):
                    partner = partners[count] = lists.nodes[onward]
                    count += np.uint64(common[partner] == 0)
                    common[partner] += 1
            common[node] = 0
            for partner in partners[:count]:
                either = lists.sizes[node] + lists.sizes[partner] - common[partner]
                total += common[partner] / either
                common[partner] = 0
            result[network, node] = total
