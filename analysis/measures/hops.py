"""Shortest paths counted in edges, by a breadth-first search with a bit for each of 512 targets.

Bits do not pay on long, thin networks, where few targets are equally far from a node. There the
sources go one at a time.
"""

from typing import NamedTuple

import numpy as np

from netensemble.analysis.measures.batch import Batch, ratio, shared
from netensemble.analysis.measures.frontier import candidates, order_by_length
from netensemble.analysis.measures.neighbours import (
    Lists,
    inward,
    lists_of,
    outward,
    slots,
    undirected,
)
from netensemble.models import simd
from netensemble.models.arrays import Array, Floats
from netensemble.models.jit import inlined, kernel

WORDS = 8
REACHED, HOPS, INVERSE_HOPS = range(3)
_VISIT_COST = 3  # of a visit with bits, in visits for one source


class _Search(NamedTuple):
    """Working memory."""

    tables: Array  # (2, node + 1, word): the targets reached so far, for even and for odd levels
    missing: Array  # (node,): how many targets it has yet to reach
    order: Array
    marks: Array
    found: Array
    frontier: Array


def _new_search(n_nodes: int) -> _Search:
    missing, found, frontier = np.empty((3, n_nodes + 1), np.uint32)
    order = np.arange(n_nodes, dtype=np.uint32)
    tables = simd.aligned((2, n_nodes + 1, WORDS), np.uint64)
    return _Search(tables, missing, order, np.zeros(n_nodes, np.bool_), found, frontier)


def _searched(batch: Batch, matrices: Floats) -> Floats:
    sums = np.zeros((len(batch.graphs), 3, batch.graphs.n_nodes))
    _search_all(outward(batch), inward(batch), _new_search(sums.shape[2]), sums, matrices)
    return sums


@shared
def _sums(batch: Batch) -> Floats:
    """(network, 3, node): sums of 1, hops and 1 / hops over the nodes that each node reaches."""
    return _searched(batch, np.empty((len(batch.graphs), 0, 0)))


def shortest_paths(batch: Batch) -> Floats:
    n_nodes = batch.graphs.n_nodes
    matrices = np.full((len(batch.graphs), n_nodes, n_nodes), np.inf)
    matrices[:, range(n_nodes), range(n_nodes)] = 0
    _searched(batch, matrices)
    return matrices


def path_length(batch: Batch) -> Floats:
    totals = _sums(batch).sum(axis=2)
    return ratio(totals[:, HOPS], totals[:, REACHED])


def reachable(batch: Batch) -> Floats:
    n_nodes = batch.graphs.n_nodes
    return ratio(_sums(batch)[:, REACHED].sum(axis=1), n_nodes * (n_nodes - 1))


def closeness(batch: Batch) -> Floats:
    return ratio(_sums(batch)[:, INVERSE_HOPS], batch.graphs.n_nodes - 1, 0)


def global_efficiency(batch: Batch) -> Floats:
    return np.asarray(closeness(batch).mean(axis=1))


def mean_betweenness(batch: Batch) -> Floats:
    """Each pair hands out one unit of betweenness for each node on its way."""
    totals, graphs = _sums(batch).sum(axis=2), batch.graphs
    return ratio(totals[:, HOPS] - totals[:, REACHED], graphs.n_nodes * (2 - graphs.directed))


def local_efficiency(batch: Batch) -> Floats:
    lists, result = outward(undirected(batch)), batch.per_node()
    _search_neighbourhoods(lists, _new_search(int(lists.sizes.max(initial=0))), result)
    return result


@kernel
def _search_all(out: Lists, into: Lists, search: _Search, sums: Floats, matrices: Floats) -> None:
    n_nodes = sums.shape[2]
    queue, ends = np.empty(n_nodes + 1, np.uint32), np.empty(n_nodes + 1, np.uint32)
    for network in range(len(sums)):
        forward, backward = lists_of(out, network), lists_of(into, network)
        order_by_length(forward, search.order)
        if not _is_thin(forward, search, queue, ends):
            _search(forward, backward, search, sums[network], matrices[network])
            continue
        for source in range(n_nodes):
            depth = _levels_from(source, forward, search.marks, queue, ends)
            _add_levels(source, queue, ends[: depth + 1], sums[network], matrices[network])


@inlined
def _is_thin(out: Lists, search: _Search, queue: Array, ends: Array) -> bool:
    """Judged by how many levels hold some of a search's targets, seen from one busy node."""
    n_nodes = len(out.sizes)
    n_targets = min(64 * WORDS, n_nodes)
    if out.starts[n_nodes] > 8 * n_nodes:  # too dense to be worth a look
        return False
    visits = 0.0
    for level in range(_levels_from(search.order[-1] + 0, out, search.marks, queue, ends)):
        visits += min((ends[level + 1] - ends[level]) * n_targets / n_nodes, 1.0)
    return _VISIT_COST * visits > n_targets


@inlined
def _levels_from(source: int, out: Lists, marks: Array, queue: Array, ends: Array) -> int:
    """Level k is `queue[ends[k - 1]:ends[k]]`. Returns the deepest, and leaves `marks` False."""
    queue[0], marks[source], ends[0] = source, True, 1
    head, tail, level, one = np.uint64(0), np.uint64(1), 0, np.uint64(1)
    while head < tail:
        end = tail
        while head < end:
            for slot in slots(out, queue[head]):
                node = out.nodes[slot]
                if not marks[node]:
                    marks[node], queue[tail] = True, node
                    tail += one
            head += one
        level += 1
        simd.put(ends, level, tail)
    for place in range(tail):
        marks[queue[place]] = False
    return level - 1


@inlined
def _add_levels(source: int, queue: Array, ends: Array, sums: Floats, matrix: Floats) -> None:
    hops, inverse = 0, 0.0
    for level in range(1, len(ends)):
        size = int(ends[level] - ends[level - 1])
        hops, inverse = hops + size * level, inverse + size / level
        for place in range(ends[level - 1], ends[level] if len(matrix) else 0):
            matrix[source, queue[place]] = level
    sums[REACHED, source], sums[HOPS, source] = ends[-1] - 1, hops
    sums[INVERSE_HOPS, source] = inverse


@kernel
def _search_neighbourhoods(all_lists: Lists, search: _Search, result: Floats) -> None:
    n_nodes, most = result.shape[1], len(search.marks)
    starts, sizes = np.zeros(most + 1, np.uint32), np.empty(most, np.uint32)
    nodes = np.empty(all_lists.nodes.shape[1] + 4, np.uint32)
    place = np.full(n_nodes, -1, np.int32)  # of each node within the neighbourhood
    sums, no_matrix = np.zeros((3, most)), np.empty((0, 0))
    for network in range(len(result)):
        lists = lists_of(all_lists, network)
        for centre in range(n_nodes):
            size = np.int64(lists.sizes[centre])
            if size > 1 and _list_neighbourhood(lists, centre, place, Lists(starts, sizes, nodes)):
                among = Lists(starts, sizes[:size], nodes)
                sums[INVERSE_HOPS, :size] = 0
                _search(among, among, search, sums, no_matrix)
                result[network, centre] = sums[INVERSE_HOPS, :size].sum() / (size * (size - 1))


@inlined
def _list_neighbourhood(lists: Lists, centre: int, place: Array, among: Lists) -> bool:
    """List the edges among a node's neighbours, and say whether there are any."""
    members = lists.nodes[lists.starts[centre] : lists.starts[centre] + lists.sizes[centre]]
    for member in range(len(members)):
        place[members[member]] = member
    end = np.uint64(0)
    for member in range(len(members)):
        for slot in slots(lists, members[member]):
            among.nodes[end] = place[lists.nodes[slot]]
            end += np.uint64(place[lists.nodes[slot]] >= 0)
        among.sizes[member] = end - among.starts[member]
        simd.store(among.nodes, end, simd.splat(np.uint32(len(members)), 4))
        end = (end + np.uint64(3)) & ~np.uint64(3)
        among.starts[member + 1] = end
    for member in range(len(members)):
        place[members[member]] = -1
    return bool(end > 0)


@inlined
def _search(out: Lists, into: Lists, search: _Search, sums: Floats, matrix: Floats) -> None:
    """Add to `sums`, and fill in `matrix` unless it is empty."""
    tables, missing, frontier, found = search.tables, search.missing, search.frontier, search.found
    n_nodes = len(out.sizes)
    for first in range(0, n_nodes, 64 * WORDS):
        width = n_targets = min(64 * WORDS, n_nodes - first)
        for node in range(n_nodes + 1):
            simd.store(tables[0], node * WORDS, simd.splat(np.uint64(0), WORDS))
            simd.store(tables[1], node * WORDS, simd.splat(np.uint64(0), WORDS))
            missing[node] = n_targets
        for bit in range(n_targets):
            tables[0, first + bit, bit >> 6] = np.uint64(1) << np.uint64(bit & 63)
            missing[first + bit] -= 1
            frontier[bit] = first + bit
        level = 0
        while width:
            before, now = tables[level & 1], tables[~level & 1]
            count = candidates(frontier[:width], into, search.order, missing, search.marks, found)
            level, width = level + 1, 0
            inverse = 1.0 / level
            for place in range(count):
                node = found[place]
                row = np.uint64(node) * np.uint64(WORDS)
                known = simd.load(before, row, WORDS) | simd.load(now, row, WORDS)
                reached = known | _neighbour_union(before, out, node)
                simd.store(now, row, reached)
                gained = 0
                for word in range(WORDS):
                    gained += simd.count_bits(simd.lane(reached - known, word))
                missing[node] -= gained
                sums[REACHED, node] += gained
                sums[HOPS, node] += gained * level
                sums[INVERSE_HOPS, node] += gained * inverse
                simd.put(frontier, width, node)
                width += gained > 0
                if len(matrix):
                    _write_level(matrix[node, first:], reached - known, level)


@inlined
def _neighbour_union(table: Array, lists: Lists, node: int) -> simd.Lanes:
    union = simd.splat(np.uint64(0), WORDS)
    for slot in range(lists.starts[node], lists.starts[node + np.uint64(1)], np.uint32(4)):
        for ahead in range(4):
            union = union | simd.load(table, simd.get(lists.nodes, slot + ahead) * WORDS, WORDS)
    return union


@inlined
def _write_level(row: Floats, targets: simd.Lanes, level: int) -> None:
    for word in range(WORDS):
        bits = simd.lane(targets, word)
        while bits:
            row[64 * word + simd.lowest_bit(bits)] = level
            bits &= bits - np.uint64(1)
