"""Brandes' betweenness, with one source in each of 32 vector lanes.

Odd and even levels of the search have a table each, so a level reads one and writes the other.
A table's last row is zero, for the padding of neighbour lists.

Lanes do not pay on long, thin networks, where they reach a node at different levels. And small
networks count paths in float32, which is exact only below 2^24. In both cases the sources then go
one at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from netensemble.analysis.measures.batch import Batch, ratio, shared
from netensemble.analysis.measures.frontier import candidates, order_by_length
from netensemble.analysis.measures.lanes import LANES, fill_row, get_row, set_lanes, set_row
from netensemble.analysis.measures.neighbours import Lists, inward, lists_of, outward, slots
from netensemble.models import simd
from netensemble.models.arrays import Array, Floats
from netensemble.models.jit import inlined, jitted, kernel

_FLOAT32_NODES, _FLOAT32_EXACT = 1024, 2.0**24
_MAX_VISITS = 10  # levels at which the lanes may reach a node, on average, and still be faster


class _Search(NamedTuple):
    """Working memory. The log says, level by level, which lanes reached which nodes."""

    counts: Array  # (2, node, lane): the number of shortest paths from the lane's source
    shares: Floats  # (2, node, lane): 1 / paths, plus the shares of the node's successors
    inverse: Floats  # (node, lane): 1 / paths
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
    rows = simd.aligned((3, n_nodes + 1, LANES), np.float64)
    count_type = np.float32 if n_nodes <= _FLOAT32_NODES else np.float64
    search = _Search(
        counts=simd.aligned((2, n_nodes + 1, LANES), count_type),
        shares=rows[:2],
        inverse=rows[2],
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
        for node in search.order:  # nodes of like degree lie at like distances from the others
            sources[count] = node
            count += out.sizes[node] > 0
        done = _add_in_lanes(sources[:count], out, into, search, result[network])
        if done < count:
            _add_one_by_one(sources[done:count], out, result[network])


@inlined
def _add_in_lanes(sources: Array, out: Lists, into: Lists, search: _Search, result: Floats) -> int:
    """Returns for how many of the sources lanes were of use."""
    visits = 0
    for first in range(0, len(sources), LANES):
        if visits * LANES > _MAX_VISITS * len(result) * first:
            return first
        depth = _count_paths(sources[first : first + LANES], out, into, search)
        visits += search.level_ends[depth]
        if not _invert_counts(search):
            return first
        _share_out(depth, out, search, result)
    return len(sources)


@inlined
def _neighbour_sum(table: Array, lists: Lists, node: Any) -> simd.Lanes:
    total, nodes = simd.splat(table.dtype.type(0), LANES), lists.nodes
    slot, end = simd.get(lists.starts, node), simd.get(lists.starts, node + 1)
    while slot < end:
        a, b = get_row(table, simd.get(nodes, slot)), get_row(table, simd.get(nodes, slot + 1))
        c, d = get_row(table, simd.get(nodes, slot + 2)), get_row(table, simd.get(nodes, slot + 3))
        total += (a + b) + (c + d)
        slot += 4
    return total


@inlined
def _count_paths(sources: Array, out: Lists, into: Lists, search: _Search) -> int:
    """Search outwards, and return the deepest level."""
    counts, unseen, order, ends = search.counts, search.unseen, search.order, search.level_ends
    log_nodes, log_lanes = search.log_nodes, search.log_lanes
    all_lanes = np.uint32((1 << len(sources)) - 1)
    for node in range(len(unseen)):
        unseen[node] = all_lanes
        fill_row(counts[0], node, 0)
        fill_row(counts[1], node, 0)
    for lane in range(len(sources)):
        for slot in slots(out, sources[lane]):
            counts[1, out.nodes[slot], lane] = 1
            unseen[out.nodes[slot]] &= ~(1 << lane)
    logged = np.uint64(0)
    for place in range(len(order)):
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
        before, now = counts[level & 1], counts[~level & 1]
        for place in range(candidates(frontier, out, order, unseen, search.marks, search.found)):
            node = search.found[place]
            # In a lane that has not reached this node, only the frontier's rows are not zero.
            paths = _neighbour_sum(before, into, node)
            reached = simd.to_bits(paths > 0.0) & unseen[node]
            set_lanes(now, node, reached, paths)
            unseen[node] ^= reached
            log_nodes[logged], log_lanes[logged] = node, reached
            logged += np.uint64(reached != 0)
        level += 1
        ends[level] = logged
    return level - 1


@inlined
def _paths(search: _Search, node: int) -> simd.Lanes:
    return get_row(search.counts[0], node) + get_row(search.counts[1], node)


@inlined
def _invert_counts(search: _Search) -> bool:
    """Prepare the way back. Returns whether the counts are precise enough."""
    most = simd.splat(search.counts.dtype.type(0), LANES)
    for node in range(len(search.unseen)):
        paths = _paths(search, node)
        most = np.maximum(paths, most)
        set_row(search.inverse, node, 1.0 / simd.convert(paths, np.float64))
        fill_row(search.shares[0], node, 0)
        fill_row(search.shares[1], node, 0)
    return len(search.unseen) > _FLOAT32_NODES or simd.largest(most) < _FLOAT32_EXACT


@inlined
def _share_out(depth: int, out: Lists, search: _Search, result: Floats) -> None:
    shares, inverse, ends = search.shares, search.inverse, search.level_ends
    for level in range(depth, 0, -1):
        deeper, now = shares[~level & 1], shares[level & 1]
        for entry in range(np.uint64(ends[level - 1]), np.uint64(ends[level])):
            node = search.log_nodes[entry]
            share = get_row(inverse, node)
            if level < depth:
                share += _neighbour_sum(deeper, out, node)
            set_lanes(now, node, search.log_lanes[entry], share)
    for node in range(len(result)):
        # Subtracting before multiplying leaves exactly 0 where no path goes on.
        onward = get_row(shares[0], node) + get_row(shares[1], node) - get_row(inverse, node)
        paths = simd.convert(_paths(search, node), np.float64)
        result[node] += simd.total(simd.select(paths > 0.0, onward * paths, 0.0))


@jitted
def _add_one_by_one(sources: Array, out: Lists, result: Floats) -> None:
    n_nodes, one = len(result), np.uint64(1)
    level = np.full(n_nodes, -1, np.int32)
    paths, shares = np.zeros(n_nodes), np.empty(n_nodes)
    queue, ends = np.empty(n_nodes, np.uint32), np.zeros(n_nodes + 1, np.uint32)
    successors = np.empty(len(out.nodes), np.uint32)  # of queue[i], up to ends[i + 1]
    for source in sources:
        queue[0], level[source], paths[source] = source, 0, 1.0
        head, tail, end = np.uint64(0), one, np.uint64(0)
        while head < tail:
            node = queue[head]
            deeper, through = level[node] + 1, paths[node]
            for slot in slots(out, node):
                onward = out.nodes[slot]
                if level[onward] < 0:
                    level[onward], paths[onward], queue[tail] = deeper, through, onward
                    tail += one
                elif level[onward] == deeper:
                    paths[onward] += through
                else:
                    continue
                successors[end] = onward
                end += one
            head += one
            ends[head] = end
        while head > one:
            head -= one
            node, total = queue[head], 0.0
            for entry in range(ends[head], ends[head + one]):
                total += shares[successors[entry]]
            result[node] += total * paths[node]
            shares[node], level[node] = total + 1 / paths[node], -1
        level[source] = -1
