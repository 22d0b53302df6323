"""Neighbour lists, the form in which kernels walk a network."""

from typing import NamedTuple

import numpy as np

from netensemble.analysis.measures.batch import Batch, shared
from netensemble.models import simd
from netensemble.models.arrays import Array, Floats
from netensemble.models.graphs import NO_NODE, Graphs
from netensemble.models.jit import inlined, jitted, kernel


class Lists(NamedTuple):
    """Node v's neighbours are the `sizes[v]` entries of `nodes` from `starts[v]`.

    The dummy node n pads each list to a multiple of four, which ends at `starts[v + 1]`.
    Every array is uint32 and has the network as its first axis.
    """

    starts: Array
    sizes: Array
    nodes: Array


@jitted
def lists_of(lists: Lists, network: int) -> Lists:
    return Lists(lists.starts[network], lists.sizes[network], lists.nodes[network])


@inlined
def slots(lists: Lists, node: int) -> range:
    """Where a node's neighbours lie in one network's `nodes`, without the padding."""
    return range(lists.starts[node], lists.starts[node] + lists.sizes[node])


@shared
def out_counts(batch: Batch) -> Array:
    """How many edges leave each node."""
    return _counted(batch.graphs, 0)


@shared
def in_counts(batch: Batch) -> Array:
    return _counted(batch.graphs, 1) if batch.graphs.directed else out_counts(batch)


@shared
def outward(batch: Batch) -> Lists:
    """Where each node's edges lead."""
    return listed(batch)[0]


@shared
def inward(batch: Batch) -> Lists:
    """Where each node's edges come from."""
    return listed(batch, reverse=True)[0] if batch.graphs.directed else outward(batch)


def undirected(batch: Batch) -> Batch:
    """The same networks with directions dropped."""
    return _merged(batch) if batch.graphs.directed else batch


@shared
def _merged(batch: Batch) -> Batch:
    graphs = batch.graphs
    edges = np.empty((len(graphs), graphs.edges.shape[1] + 1, 2), np.int32)
    counts = np.empty_like(graphs.counts)
    _merge(outward(batch), inward(batch), edges, counts)
    return Batch(Graphs(graphs.n_nodes, edges, counts).first(counts.max(initial=0)), batch.distance)


@kernel
def _merge(all_out: Lists, all_in: Lists, edges: Array, counts: Array) -> None:
    """List each link once, at its lower end. `edges` has room for one more."""
    linked_to = np.empty(all_out.sizes.shape[1], np.int64)
    for network in range(len(counts)):
        out, into, links = lists_of(all_out, network), lists_of(all_in, network), edges[network]
        linked_to.fill(-1)
        count = 0
        for node in range(len(linked_to)):
            count = _add_links(out, node, linked_to, links, count)
            count = _add_links(into, node, linked_to, links, count)
        counts[network], links[count:] = count, NO_NODE


@inlined
def _add_links(lists: Lists, node: int, linked_to: Array, links: Array, count: int) -> int:
    for slot in slots(lists, node):
        other = lists.nodes[slot]
        simd.put(links, 2 * count, node)
        simd.put(links, 2 * count + 1, other)
        count += (other > node) & (linked_to[other] != node)
        linked_to[other] = node
    return count


def _counted(graphs: Graphs, side: int) -> Array:
    sizes = np.zeros((len(graphs), graphs.n_nodes), np.uint32)
    _count(graphs.edges.view(np.uint32), graphs.counts, side, 1 + graphs.directed, sizes)
    return sizes


@kernel
def _count(edges: Array, counts: Array, side: int, stride: int, sizes: Array) -> None:
    for network in range(len(counts)):
        ends, own = edges[network], sizes[network]
        for place in range(side, 2 * counts[network], stride):
            own[simd.get(ends, place)] += 1


def listed(
    batch: Batch, per_edge: Floats | None = None, reverse: bool = False
) -> tuple[Lists, Floats]:
    """The lists, and beside their `nodes` each edge's value of `per_edge` (network, step)."""
    graphs = batch.graphs
    count, n_nodes = len(graphs), graphs.n_nodes
    ends = graphs.edges.shape[1] * (1 if graphs.directed else 2)
    capacity = ends + 3 * min(n_nodes, ends)
    lists = Lists(
        np.empty((count, n_nodes + 1), np.uint32),
        in_counts(batch) if reverse else out_counts(batch),
        np.empty((count, capacity), np.uint32),
    )
    values = np.zeros((count, 0 if per_edge is None else capacity))
    per_edge = values if per_edge is None else per_edge
    edges = graphs.edges.view(np.uint32)
    _fill(edges, graphs.counts, per_edge, not graphs.directed, int(reverse), lists, values)
    return lists, values


@kernel
def _fill(
    edges: Array,
    counts: Array,
    per_edge: Floats,
    both_ways: bool,
    side: int,
    lists: Lists,
    values: Floats,
) -> None:
    n_nodes = lists.sizes.shape[1]
    free = np.empty(n_nodes, np.uint32)
    near, far, carry = np.uint64(side), np.uint64(1 - side), values.size > 0
    for network in range(len(counts)):
        starts, sizes, nodes = lists_of(lists, network)
        ends = edges[network]
        end = 0
        for node in range(n_nodes):
            starts[node] = free[node] = end
            end += (sizes[node] + 3) & ~3
        starts[n_nodes] = end
        for slot in range(end):
            nodes[slot] = n_nodes
        for step in range(counts[network]):
            u, v = ends[step, near], ends[step, far]
            for _ in range(2 if both_ways else 1):
                slot = free[u]
                nodes[slot], free[u] = v, slot + 1
                if carry:
                    values[network, slot] = per_edge[network, step]
                u, v = v, u
