"""Betweenness at many edge counts of one growth, by updating it edge by edge.

A new edge changes the shortest paths of few pairs. Each takes back its old shares and gives new
ones. Shares are summed as integers, so what is taken back cancels exactly. The values agree with
Brandes' far within a tie of KS, but not to the last bit.
"""

from typing import NamedTuple

import numpy as np

from netensemble.models import simd
from netensemble.models.arrays import Array, Floats, Ints
from netensemble.models.graphs import Graphs
from netensemble.models.jit import inlined, kernel

_LANES = 16
_MAX_NODES = 512  # beyond this, 62 bits leave the shares too coarse
_APART = 10_000  # hops between nodes that no path joins


class _Paths(NamedTuple):
    hops: Array  # (node, node)
    counts: Floats  # (node, node): of shortest paths; 0 on the diagonal, so ends get no share
    shares: Array  # (node,)
    changed: Array  # (pair, end)


def is_quicker(graphs: Graphs, edge_counts: Ints) -> bool:
    """Than measuring each of these rising counts afresh."""
    n, first, last = graphs.n_nodes, int(edge_counts[0]), int(edge_counts[-1])
    applies = not graphs.directed and n <= _MAX_NODES and bool((graphs.counts >= last).all())
    # In fresh measurements: what reaching the first count costs, and each edge after it.
    per_node = max(first / n, 1)
    return applies and 3.5 * per_node + 0.5 * (last - first) / per_node < len(edge_counts) - 1


def growing_betweenness(graphs: Graphs, edge_counts: Ints) -> Floats:
    """(count, network, node)."""
    n_nodes = graphs.n_nodes
    width, unit = -(-n_nodes // _LANES) * _LANES, 2.0 ** (62 - 2 * n_nodes.bit_length())
    paths = _Paths(
        simd.aligned((n_nodes, width), np.int16),
        simd.aligned((n_nodes, width), np.float64),
        simd.aligned((width,), np.int64),
        np.empty((n_nodes**2 // 4 + 1, 2), np.int64),
    )
    result = np.empty((len(edge_counts), len(graphs), n_nodes))
    _follow(graphs.edges, np.array(edge_counts, np.int64), unit, paths, result)
    return result


@kernel
def _follow(edges: Array, edge_counts: Ints, unit: float, paths: _Paths, result: Floats) -> None:
    n_nodes = result.shape[2]
    for network in range(len(edges)):
        paths.hops.fill(_APART)
        paths.counts.fill(0)
        paths.shares.fill(0)
        for node in range(n_nodes):
            paths.hops[node, node] = 0
        step = 0
        for place in range(len(edge_counts)):
            while step < edge_counts[place]:
                u, v = edges[network, step, 0], edges[network, step, 1]
                _add_edge(paths, u, v, unit if place else 0.0)
                step += 1
            for source in range(0 if place else n_nodes):
                for target in range(source):
                    _share(paths, source, target, unit)
            for node in range(n_nodes):
                result[place, network, node] = paths.shares[node] / unit


@inlined
def _add_edge(paths: _Paths, u: int, v: int, unit: float) -> None:
    """With no `unit`, only the paths are kept up to date."""
    hops, counts, changed = paths.hops, paths.counts, paths.changed
    width, n_changed = hops.shape[1], 0
    for first in range(0, width, _LANES):
        from_u, from_v = (
            simd.load(hops, u * width + first, _LANES),
            simd.load(hops, v * width + first, _LANES),
        )
        nearer_u = simd.to_bits(from_u < from_v)
        while nearer_u:
            source = first + simd.lowest_bit(nearer_u)
            nearer_u &= nearer_u - np.uint64(1)
            to_v = simd.get(hops, u * width + source) + 1
            for column in range(0, width, _LANES):
                through = simd.load(hops, v * width + column, _LANES) + to_v
                gains = simd.to_bits(through <= simd.load(hops, source * width + column, _LANES))
                while gains:
                    simd.put(changed, 2 * n_changed, source)
                    simd.put(changed, 2 * n_changed + 1, column + simd.lowest_bit(gains))
                    n_changed += 1
                    gains &= gains - np.uint64(1)
    for pair in range(n_changed if unit else 0):
        _share(paths, changed[pair, 0], changed[pair, 1], -unit)
    for pair in range(n_changed):
        source, target = np.uint64(changed[pair, 0]), np.uint64(changed[pair, 1])
        through = hops[u, source] + 1 + hops[v, target]
        count = max(counts[u, source], 1.0) * max(counts[v, target], 1.0)
        count += counts[source, target] * (through == hops[source, target])
        hops[source, target] = hops[target, source] = through
        counts[source, target] = counts[target, source] = count
    for pair in range(n_changed if unit else 0):
        _share(paths, changed[pair, 0], changed[pair, 1], unit)


@inlined
def _share(paths: _Paths, source: int, target: int, unit: float) -> None:
    """Give each node its share of a pair's shortest paths, times `unit`."""
    width = len(paths.shares)
    one, other = source * width, target * width
    hops, each = (
        simd.get(paths.hops, one + target),
        unit / max(simd.get(paths.counts, one + target), 1.0),
    )
    for column in range(0, width, _LANES):
        via = simd.load(paths.hops, one + column, _LANES) + simd.load(
            paths.hops, other + column, _LANES
        )
        count = simd.load(paths.counts, one + column, _LANES) * simd.load(
            paths.counts, other + column, _LANES
        )
        share = simd.convert(simd.select(via == hops, count * each, 0.0), np.int64)
        simd.store(paths.shares, column, simd.load(paths.shares, column, _LANES) + share)
