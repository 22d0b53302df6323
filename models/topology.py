"""A growing network, with what the rules read kept up to date in O(n) an edge."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from netensemble.models import simd
from netensemble.models.arrays import Array
from netensemble.models.jit import inlined, switch
from netensemble.models.proposals import LANES
from netensemble.models.rules import FORMULAS, Formula

# Neighbour lists are read this many at a time, so that the loop's length is easy to predict.
# Unused places name spare rows of `shared`.
STRIDE = 8


class Topology(NamedTuple):
    linked: Array  # (node, node)
    shared: Array  # (node + STRIDE, node): common neighbours
    neighbours: Array  # (node, place)
    degrees: Array
    triangles: Array
    nodal: Array  # the degree or the clustering, as the rule needs
    rough_nodal: Array  # the degree in single precision
    touched: Array  # the nodes whose affinities the last edge changed


def empty_topology(width: int) -> Topology:
    return Topology(
        np.zeros((width, width), np.int16),
        np.zeros((width + STRIDE, width), np.int16),
        np.zeros((width, width), np.int16),
        np.zeros(width, np.int64),
        np.zeros(width, np.int64),
        np.zeros((width,), np.float64),
        np.zeros((width,), np.float32),
        np.zeros(width, np.int64),
    )


@inlined
def clear(net: Topology) -> None:
    width = len(net.degrees)
    zeros = spare = simd.splat(np.int16(0), LANES)
    for place in range(LANES):
        spare = simd.select(simd.from_bits(1 << place, LANES), width + place % STRIDE, spare)
    for position in range(0, width * width, LANES):
        simd.store(net.linked, position, zeros)
        simd.store(net.shared, position, zeros)
        simd.store(net.neighbours, position, spare)
    for node in range(width):
        net.degrees[node] = net.triangles[node] = net.nodal[node] = net.rough_nodal[node] = 0


@inlined
def _share_neighbours(net: Topology, u: int, v: int) -> None:
    """Each now has the other in common with the other's neighbours."""
    width = len(net.degrees)
    for column in range(0, width, LANES):
        for node, through in (u, v), (v, u):
            gained = simd.load(net.linked, through * width + column, LANES)
            position = node * width + column
            simd.store(net.shared, position, simd.load(net.shared, position, LANES) + gained)
    for first in range(0, max(simd.get(net.degrees, u), simd.get(net.degrees, v)), STRIDE):
        for place in range(first, first + STRIDE):
            for node, through in (u, v), (v, u):
                position = simd.get(net.neighbours, through * width + place) * width + node
                simd.put(net.shared, position, simd.get(net.shared, position) + 1)


@inlined
def _append_neighbour(net: Topology, node: int, other: int) -> None:
    width, degree = len(net.degrees), simd.get(net.degrees, node)
    simd.put(net.linked, node * width + other, 1)
    simd.put(net.neighbours, node * width + degree, other)
    simd.put(net.degrees, node, degree + 1)
    simd.put(net.nodal, node, degree + 1)
    simd.put(net.rough_nodal, node, degree + 1)


@inlined
def add_edge(net: Topology, u: int, v: int, clustering: bool) -> int:
    """Wire a pair, and return how many nodes `net.touched` lists."""
    width, n_touched = len(net.degrees), 2
    net.touched[0], net.touched[1] = u, v
    if clustering:
        for column in range(0, width, LANES):
            of_u = simd.load(net.linked, u * width + column, LANES)
            common = simd.to_bits((of_u & simd.load(net.linked, v * width + column, LANES)) > 0)
            while common:
                simd.put(net.touched, n_touched, column + simd.lowest_bit(common))
                n_touched += 1
                common &= common - np.uint64(1)
    _share_neighbours(net, u, v)
    _append_neighbour(net, u, v)
    _append_neighbour(net, v, u)
    if clustering:
        for place in range(n_touched):
            node = net.touched[place]
            net.triangles[node] += n_touched - 2 if place < 2 else 1
            degree = net.degrees[node]
            net.nodal[node] = 2 * net.triangles[node] / max(degree * (degree - 1), 1)
    return n_touched


def _over_a_row(formula: Formula) -> Callable[..., None]:
    compiled = inlined(formula)

    def fill(shared: Array, nodal: Array, node: int, columns: range, out: Array) -> None:
        own = simd.splat(simd.get(nodal, node), LANES)
        for column in columns:
            common = simd.convert(simd.load(shared, node * len(nodal) + column, LANES), nodal.dtype)
            simd.store(out, column, compiled(common, own, simd.load(nodal, column, LANES)))

    return inlined(fill)


# (formula, (shared, nodal, node, columns, out)): a node's K, in the precision of `nodal`.
fill_affinities = switch([_over_a_row(formula) for formula in FORMULAS])
