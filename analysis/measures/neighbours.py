"""Neighbour lists, the form in which kernels walk a network."""

from typing import NamedTuple

import numpy as np

from netensemble.analysis.measures.batch import Batch, shared
from netensemble.models.arrays import Array, Floats
from netensemble.models.graphs import Graphs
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
def outward(batch: Batch) -> Lists:
    """Where each node's edges lead."""
    return listed(batch.graphs)[0]


@shared
def inward(batch: Batch) -> Lists:
    """Where each node's edges come from."""
    return listed(batch.graphs, reverse=True)[0] if batch.graphs.directed else outward(batch)


def undirected(batch: Batch) -> Batch:
    """The same networks with directions dropped."""
    return _merged(batch) if batch.graphs.directed else batch


@shared
def _merged(batch: Batch) -> Batch:
    n_nodes, links = batch.graphs.n_nodes, []
    for edges, count in zip(batch.graphs.edges, batch.graphs.counts, strict=True):
        source, target = edges[:count].T.astype(np.int64)
        pairs = np.sort(np.minimum(source, target) * n_nodes + np.maximum(source, target))
        links.append(np.stack(np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], n_nodes), axis=1))
    return Batch(Graphs.from_lists(n_nodes, links), batch.distance)


def listed(
    graphs: Graphs, per_edge: Floats | None = None, reverse: bool = False
) -> tuple[Lists, Floats]:
    """The lists, and beside their `nodes` each edge's value of `per_edge` (network, step)."""
    count, n_nodes = len(graphs), graphs.n_nodes
    ends = graphs.edges.shape[1] * (1 if graphs.directed else 2)
    capacity = ends + 3 * min(n_nodes, ends)
    lists = Lists(
        np.empty((count, n_nodes + 1), np.uint32),
        np.zeros((count, n_nodes), np.uint32),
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
        for step in range(counts[network]):
            sizes[ends[step, near]] += 1
            sizes[ends[step, far]] += both_ways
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
