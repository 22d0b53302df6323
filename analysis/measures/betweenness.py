"""Brandes' betweenness, with one source in each of 32 vector lanes.

A table has a row of lanes per node, and a last row of zeros for the padding of neighbour lists.
Odd and even levels of the search have a table each, so one level reads one and writes the other.
"""

from typing import NamedTuple

import numpy as np

from netensemble.analysis.measures.batch import Batch, ratio, shared
from netensemble.analysis.measures.frontier import candidates, order_by_length
from netensemble.analysis.measures.neighbours import Lists, inward, lists_of, outward, slots
from netensemble.models import simd
from netensemble.models.arrays import Array, Floats
from netensemble.models.jit import inlined, kernel

LANES = 32


class _Search(NamedTuple):
    """Working memory. The log says, level by level, which lanes reached which nodes."""

    tables: Floats  # (2, node + 1, lane): path counts on the way out, shares on the way back
    paths: Floats  # (node, lane): the number of shortest paths from the lane's source
    inverse: Floats  # 1 / paths
    unseen: Array  # (node,): a bit for each lane that has yet to reach the node
    order: Array
    marks: Array
    found: Array
    log_nodes: Array
    log_lanes: Array
    level_ends: Array


@shared
def betweenness(batch: Batch) -> Floats:
    n_nodes, result = batch.graphs.n_nodes, batch.per_node()
    rows = simd.aligned((4, n_nodes + 1, LANES), np.float64)
    search = _Search(
        tables=rows[:2],
        paths=rows[2],
        inverse=rows[3],
        unseen=np.zeros(n_nodes, np.uint32),
        order=np.empty(n_nodes, np.uint32),
        marks=np.zeros(n_nodes, np.bool_),
        found=np.empty(n_nodes + 1, np.uint32),
        log_nodes=np.empty(n_nodes * LANES + 1, np.uint32),
        log_lanes=np.empty(n_nodes * LANES + 1, np.uint32),
        level_ends=np.zeros(n_nodes + 3, np.int64),
    )
    _add_dependencies(outward(batch), inward(batch), search, result)
    return result if batch.graphs.directed else np.multiply(result, 0.5, out=result)


def central_point_dominance(batch: Batch) -> Floats:
    values, n = betweenness(batch), batch.graphs.n_nodes
    gaps = (values.max(axis=1, keepdims=True) - values).sum(axis=1)
    return ratio(gaps * (2 - batch.graphs.directed), (n - 1.0) ** 2 * (n - 2))


@kernel
def _add_dependencies(all_out: Lists, all_in: Lists, search: _Search, result: Floats) -> None:
    sources = np.empty(result.shape[1] + 1, np.uint32)
    for network in range(len(result)):
        out, into = lists_of(all_out, network), lists_of(all_in, network)
        order_by_length(into, search.order)
        count = 0
        for node in range(result.shape[1]):
            sources[count] = node
            count += out.sizes[node] > 0
        for first in range(0, count, LANES):
            depth = _count_paths(sources[first : min(first + LANES, count)], out, into, search)
            _share_out(depth, out, search, result[network])


@inlined
def row(node: int) -> np.uint64:
    return np.uint64(node) * np.uint64(LANES)


@inlined
def _neighbour_sum(table: Floats, lists: Lists, node: int) -> simd.Lanes:
    total, nodes = simd.splat(0.0, LANES), lists.nodes
    slot, end = np.uint64(lists.starts[node]), np.uint64(lists.starts[node + np.uint64(1)])
    while slot < end:
        a = simd.load(table, row(nodes[slot]), LANES)
        b = simd.load(table, row(nodes[slot + np.uint64(1)]), LANES)
        c = simd.load(table, row(nodes[slot + np.uint64(2)]), LANES)
        d = simd.load(table, row(nodes[slot + np.uint64(3)]), LANES)
        total += (a + b) + (c + d)
        slot += np.uint64(4)
    return total


@inlined
def store_where(table: Floats, node: int, lanes: int, values: simd.Lanes) -> None:
    old = simd.load(table, row(node), LANES)
    simd.store(table, row(node), simd.select(simd.from_bits(lanes, LANES), values, old))


@inlined
def _count_paths(sources: Array, out: Lists, into: Lists, search: _Search) -> int:
    """Search outwards, and return the deepest level."""
    tables, unseen, ends = search.tables, search.unseen, search.level_ends
    log_nodes, log_lanes, n_nodes = search.log_nodes, search.log_lanes, len(search.unseen)
    order, all_lanes = search.order, np.uint32((1 << len(sources)) - 1)
    for node in range(n_nodes):
        unseen[node] = all_lanes
    for lane in range(len(sources)):
        for slot in slots(out, sources[lane]):
            node = out.nodes[slot]
            tables[1, node, lane] = 1.0
            unseen[node] &= ~(1 << lane)
    logged = np.uint64(0)
    for place in range(n_nodes):
        node = order[place]
        log_nodes[logged], log_lanes[logged] = node, unseen[node] ^ all_lanes
        logged += np.uint64(unseen[node] != all_lanes)
        unseen[node] *= into.sizes[node] > 0
    for lane in range(len(sources)):
        unseen[sources[lane]] &= ~(1 << lane)

    level = 1
    ends[level] = logged
    while ends[level] > ends[level - 1]:
        frontier = log_nodes[ends[level - 1] : ends[level]]
        before, now = tables[level & 1], tables[~level & 1]
        for place in range(candidates(frontier, out, order, unseen, search.marks, search.found)):
            node = search.found[place]
            # In a lane that has not reached this node, only the frontier's rows are not zero.
            paths = _neighbour_sum(before, into, node)
            reached = simd.to_bits(paths > 0.0) & unseen[node]
            store_where(now, node, reached, paths)
            unseen[node] ^= reached
            log_nodes[logged], log_lanes[logged] = node, reached
            logged += np.uint64(reached != 0)
        level += 1
        ends[level] = logged
    return level - 1


@inlined
def _share_out(depth: int, out: Lists, search: _Search, result: Floats) -> None:
    """Go back level by level. A node's share is 1 / paths plus the shares of its successors."""
    tables, inverse, ends = search.tables, search.inverse, search.level_ends
    for node in range(len(result)):
        paths = _take(tables, node)
        simd.store(search.paths, row(node), paths)
        simd.store(inverse, row(node), 1.0 / paths)
    for level in range(depth, 0, -1):
        deeper, now = tables[~level & 1], tables[level & 1]
        for entry in range(np.uint64(ends[level - 1]), np.uint64(ends[level])):
            node = search.log_nodes[entry]
            share = simd.load(inverse, row(node), LANES)
            if level < depth:
                share += _neighbour_sum(deeper, out, node)
            store_where(now, node, search.log_lanes[entry], share)
    for node in range(len(result)):
        # Subtracting before multiplying leaves exactly 0 where no path goes on.
        onward = _take(tables, node) - simd.load(inverse, row(node), LANES)
        paths = simd.load(search.paths, row(node), LANES)
        result[node] += simd.total(simd.select(paths > 0.0, onward * paths, 0.0))


@inlined
def _take(tables: Floats, node: int) -> simd.Lanes:
    """A node's row over all levels. It is left empty."""
    even, odd = row(node), row(node) + row(tables.shape[1])
    both = simd.load(tables, even, LANES) + simd.load(tables, odd, LANES)
    simd.store(tables, even, simd.splat(0.0, LANES))
    simd.store(tables, odd, simd.splat(0.0, LANES))
    return both
