"""Shortest paths with lengths 1 / W, with one source in each of 32 vector lanes.

No priority queue could serve all lanes. Distances are relaxed until none falls; paths are then
counted at each node in the lanes where all of its predecessors have been counted.
"""

from typing import NamedTuple

import numpy as np

from netensemble.analysis.measures.batch import TIE, Batch, ratio, shared
from netensemble.analysis.measures.lanes import LANES, fill_row, get_row, set_lanes, set_row
from netensemble.analysis.measures.neighbours import Lists, listed, lists_of, outward, slots
from netensemble.analysis.measures.weights import relative_weights, unless_diverged
from netensemble.models import simd
from netensemble.models.arrays import Array, Floats
from netensemble.models.jit import inlined, kernel

# Even an edge too short to show in a sum must lengthen a path, to keep its ends in order.
_GROWTH = 1 + 2.0**-51


class _Search(NamedTuple):
    """Working memory. A uint32 holds a bit for each lane."""

    distance: Floats  # (node, lane)
    paths: Floats  # (node, lane): the number of shortest paths
    onward: Floats  # (node, lane): the sum of the shares of the node's successors
    tight: Array  # per slot of the inward lists: the lanes in which that edge ends a shortest path
    pending: Array  # (node,): the lanes that reach it, and whose paths have yet to be counted
    queue: Array  # a ring of nodes, whose length is a power of two
    queued: Array
    log_nodes: Array
    log_lanes: Array


@shared
def weighted_betweenness(batch: Batch) -> Floats:
    return unless_diverged(batch, _searched(batch, True)[0] / (2 - batch.graphs.directed))


def weighted_path_length(batch: Batch) -> Floats:
    """The mean over reachable pairs, with lengths max W / W."""
    return unless_diverged(batch, ratio(*_searched(batch, False)[1].T))


def _searched(batch: Batch, with_betweenness: bool) -> tuple[Floats, Floats]:
    graphs, n_nodes, weights = batch.graphs, batch.graphs.n_nodes, relative_weights(batch)
    lengths = ratio(1, np.where(weights > 1e-300, weights, 0), np.inf)
    into, lengths = listed(batch, lengths, reverse=True)
    distance, paths, onward = simd.aligned((3, n_nodes, LANES), np.float64)
    log_nodes, log_lanes = np.empty((2, n_nodes * LANES), np.uint32)
    search = _Search(
        distance=distance,
        paths=paths,
        onward=onward,
        tight=np.empty(into.nodes.shape[1], np.uint32),
        pending=np.empty(n_nodes, np.uint32),
        queue=np.empty(1 << n_nodes.bit_length(), np.uint32),
        queued=np.zeros(n_nodes, np.bool_),
        log_nodes=log_nodes,
        log_lanes=log_lanes,
    )
    betweenness, totals = batch.per_node(), np.zeros((len(graphs), 2))
    _search_all(outward(batch), into, lengths, search, with_betweenness, betweenness, totals)
    return betweenness, totals


@kernel
def _search_all(
    all_out: Lists,
    all_in: Lists,
    lengths: Floats,
    search: _Search,
    with_betweenness: bool,
    betweenness: Floats,
    totals: Floats,
) -> None:
    """Add to `betweenness`, or else to `totals`: the sum of the finite distances, and how many."""
    n_nodes = betweenness.shape[1]
    for network in range(len(totals)):
        out, into = lists_of(all_out, network), lists_of(all_in, network)
        for first in range(0, n_nodes, LANES):
            sources = range(first, min(first + LANES, n_nodes))
            _find_distances(sources, out, into, lengths[network], search)
            if with_betweenness:
                _find_tight_edges(into, lengths[network], search)
                logged = _count_paths(sources, out, into, search)
                _share_out(logged, into, search, betweenness[network])
                continue
            for node in range(n_nodes):
                distance = get_row(search.distance, node)
                reached = (distance < np.inf) & (distance > 0.0)
                totals[network, 0] += simd.total(simd.select(reached, distance, 0.0))
                totals[network, 1] += simd.count_bits(simd.to_bits(reached))


@inlined
def _queue_neighbours(node: int, out: Lists, search: _Search, tail: int) -> int:
    queue, queued = search.queue, search.queued
    for slot in slots(out, node):
        neighbour = out.nodes[slot]
        simd.put(queue, tail & (len(queue) - 1), neighbour)
        tail += not queued[neighbour]
        queued[neighbour] = True
    return tail


@inlined
def _next_node(search: _Search, head: int) -> int:
    node: int = simd.get(search.queue, head & (len(search.queue) - 1))
    search.queued[node] = False
    return node


@inlined
def _find_distances(
    sources: range, out: Lists, into: Lists, lengths: Floats, search: _Search
) -> None:
    distance, head, tail = search.distance, 0, 0
    for node in range(len(distance)):
        fill_row(distance, node, np.inf)
    for source in sources:
        distance[source, source % LANES] = 0.0
        tail = _queue_neighbours(source, out, search, tail)
    while head < tail:
        node, head = _next_node(search, head), head + 1
        best = before = get_row(distance, node)
        for slot in slots(into, node):
            there = get_row(distance, into.nodes[slot])
            best = np.minimum(simd.fma(there, _GROWTH, lengths[slot]), best)
        if simd.to_bits(best < before):
            set_row(distance, node, best)
            tail = _queue_neighbours(node, out, search, tail)


@inlined
def _find_tight_edges(into: Lists, lengths: Floats, search: _Search) -> None:
    for node in range(len(search.pending)):
        here = get_row(search.distance, node)
        reached, limit = simd.to_bits((here < np.inf) & (here > 0.0)), here * (1 + TIE)
        search.pending[node] = reached
        for slot in slots(into, node):
            there = get_row(search.distance, into.nodes[slot])
            on_the_way = (there + lengths[slot] <= limit) & (there < here)
            search.tight[slot] = simd.to_bits(on_the_way) & reached


@inlined
def _count_paths(sources: range, out: Lists, into: Lists, search: _Search) -> int:
    """Log each node's lanes as they are counted, and return the length of the log."""
    paths, pending, tight = search.paths, search.pending, search.tight
    head = tail = logged = 0
    for source in sources:
        paths[source, source % LANES] = 1.0
        tail = _queue_neighbours(source, out, search, tail)
    while head < tail:
        node, head = _next_node(search, head), head + 1
        ready = np.uint64(pending[node])
        if ready:
            for slot in slots(into, node):
                ready &= ~np.uint64(tight[slot] & pending[into.nodes[slot]])
        if ready:
            total = simd.splat(0.0, LANES)
            for slot in slots(into, node):
                more = total + get_row(paths, into.nodes[slot])
                total = simd.select(simd.from_bits(tight[slot], LANES), more, total)
            set_lanes(paths, node, ready, total)
            pending[node] ^= ready
            search.log_nodes[logged], search.log_lanes[logged] = node, ready
            logged += 1
            tail = _queue_neighbours(node, out, search, tail)
    return logged


@inlined
def _share_out(logged: int, into: Lists, search: _Search, result: Floats) -> None:
    """Back through the log: a node's share is 1 / paths plus the shares of its successors."""
    onward = search.onward
    for node in range(len(result)):
        fill_row(onward, node, 0)
    for entry in range(logged - 1, -1, -1):
        node, lanes = search.log_nodes[entry], search.log_lanes[entry]
        paths, after = get_row(search.paths, node), get_row(onward, node)
        result[node] += simd.total(simd.select(simd.from_bits(lanes, LANES), paths * after, 0.0))
        share = 1.0 / paths + after
        for slot in slots(into, node):
            before = into.nodes[slot]
            more = get_row(onward, before) + share
            set_lanes(onward, before, search.tight[slot] & lanes, more)
