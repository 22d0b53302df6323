"""Draws from a growing network's activity, by sending random walkers through it.

A walker from a uniform start ends at a draw from π, given enough steps. `survey` measures how many
that takes, and says how far the network may grow before it must measure again.

In a large network each step waits for memory, so walkers go side by side, ahead of the arrivals
that will use them. Where a path meets a node that has gained edges since, that step is drawn again.
If it takes a new edge, the walker goes on alone; if an old one, the path stands. So the draws have
exactly the distribution of walking one at a time.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from netensemble.models.arrays import Array
from netensemble.models.jit import inlined, jitted
from netensemble.models.streams import below, random_bits, scramble, uniform

TOLERANCE = 1e-6  # in total variation, between a draw and π
MAX_STEPS = 2000
SOLVED = -1  # in place of a number of steps: draw from the π that `survey` left

_SIDE_BY_SIDE = 272  # not a power of two, so that a path's steps fall in different cache sets
_FIRST_ROOM = 4
_POOL_USED, _NEXT, _WALKED, _NODES_THEN, _N_CHANGED = range(5)


class Walkers(NamedTuple):
    heads: Array  # (node, 2): where its targets start in the pool, and how many there are
    pool: Array
    paths: Array  # (step, walker)
    slots: Array  # (walker,): where in the pool the next step is read
    changed: Array  # a bit per node: it has gained an edge since the paths were walked
    changes: Array  # the nodes whose bit is set
    counters: Array
    activity: Array  # (3, node), for `survey`


def new_walkers(n_nodes: int, n_arcs: int) -> Walkers:
    # NumPy asks for huge pages, and Numba does not. What is never written takes no memory.
    return Walkers(
        np.empty((n_nodes, 2), np.uint32),
        np.empty(_FIRST_ROOM * n_nodes + 4 * n_arcs, np.uint32),
        np.empty((MAX_STEPS + 1, _SIDE_BY_SIDE), np.uint32),
        np.empty(_SIDE_BY_SIDE, np.uint32),
        np.zeros(n_nodes // 32 + 1, np.uint32),
        np.empty(n_nodes, np.uint32),
        np.zeros(5, np.int64),
        np.empty((3, n_nodes)),
    )


@extending.intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching the element at a flat position of a contiguous array, without waiting."""

    def build(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        data = context.make_array(array)(context, builder, operands[0]).data
        element = builder.gep(data, [context.cast(builder, operands[1], index, types.intp)])
        hints = [ir.IntType(32)(hint) for hint in (0, 3, 1)]  # to read, to keep, data
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(h.type for h in hints)])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(element, cgutils.voidptr_t), *hints])

    return types.void(array, index), build


@inlined
def add_node(walkers: Walkers, node: int) -> None:
    start = walkers.counters[_POOL_USED]
    walkers.counters[_POOL_USED] += _FIRST_ROOM
    walkers.heads[node, 0], walkers.heads[node, 1] = start, 0
    walkers.pool[start] = node  # a walker at a node without edges stays there


@inlined
def add_arc(walkers: Walkers, source: int, target: int) -> None:
    heads, pool, counters = walkers.heads, walkers.pool, walkers.counters
    start, degree = np.int64(heads[source, 0]), np.int64(heads[source, 1])
    if degree >= _FIRST_ROOM and degree & (degree - 1) == 0:  # full: move to twice the room
        moved = counters[_POOL_USED]
        counters[_POOL_USED] += 2 * degree
        for place in range(degree):
            pool[moved + place] = pool[start + place]
        heads[source, 0] = start = moved
    pool[start + degree] = target
    heads[source, 1] += 1
    if not _has_changed(walkers, source):
        walkers.changed[source >> 5] |= 1 << (source & 31)
        walkers.changes[counters[_N_CHANGED]] = source
        counters[_N_CHANGED] += 1


@inlined
def _has_changed(walkers: Walkers, node: int) -> Any:
    return walkers.changed[np.uint32(node >> 5)] >> (node & 31) & 1


@inlined
def _slot(heads: Array, node: Any, bits: Any) -> Any:
    """The place in the pool of one of the node's targets, chosen by 64 random bits."""
    degree, half = np.uint64(heads[node, 1]), np.uint64(32)
    carry = (bits & np.uint64(0xFFFFFFFF)) * degree >> half
    return heads[node, 0] + ((bits >> half) * degree + carry >> half)


@inlined
def _step(walkers: Walkers, stream: Array, node: Any) -> Any:
    return walkers.pool[_slot(walkers.heads, node, random_bits(stream))]


@inlined
def _walk_ahead(walkers: Walkers, stream: Array, n_nodes: int, steps: int, count: int) -> None:
    heads, pool, paths, slots, changed, changes, counters, _ = walkers
    for walker in range(count):
        paths[0, walker] = below(stream, n_nodes)
    counter, stride = random_bits(stream), np.uint64(0x9E3779B97F4A7C15)
    for step in range(steps):
        for walker in range(count):
            counter += stride  # SplitMix64: unlike the stream, it keeps no state in memory
            slots[walker] = _slot(heads, paths[step, walker], scramble(counter))
            _prefetch(pool, slots[walker])
        for walker in range(count):
            paths[step + 1, walker] = pool[slots[walker]]
            _prefetch(heads, 2 * paths[step + 1, walker])
    for walker in range(count):  # where `add_arc` will write
        _prefetch(pool, heads[paths[steps, walker], 0] + heads[paths[steps, walker], 1] - 1)
    for change in range(counters[_N_CHANGED]):
        changed[changes[change] >> 5] = 0
    counters[_NEXT], counters[_WALKED] = 0, count
    counters[_NODES_THEN], counters[_N_CHANGED] = n_nodes, 0


@inlined
def forget_paths(walkers: Walkers) -> None:
    walkers.counters[_WALKED] = 0


@inlined
def walk(walkers: Walkers, stream: Array, n_nodes: int, steps: int, wanted: int) -> int:
    """Where a walker from a uniform start is after `steps`. This arrival has `wanted` to draw."""
    counters, paths = walkers.counters, walkers.paths
    if counters[_NEXT] >= counters[_WALKED]:
        # In a small network, paths walked far ahead would mostly be left again.
        count = min(_SIDE_BY_SIDE, max(wanted, n_nodes // 128))
        _walk_ahead(walkers, stream, n_nodes, steps, count)
    walker = counters[_NEXT]
    counters[_NEXT] += 1
    if n_nodes == counters[_NODES_THEN]:
        return int(paths[steps, walker])
    step, node = 0, np.uint32(below(stream, n_nodes))
    while node < counters[_NODES_THEN]:  # an old choice, so the path's own will do
        while step < steps and not _has_changed(walkers, paths[step, walker]):
            step += 1
        if step == steps:
            return int(paths[steps, walker])
        step, node = step + 1, _step(walkers, stream, paths[step, walker])
    for _ in range(step, steps):
        node = _step(walkers, stream, node)
    return int(node)


@inlined
def draw_solved(activity: Array, stream: Array, n_nodes: int) -> int:
    left = uniform(stream)
    for node in range(n_nodes - 1):
        left -= activity[node]
        if left < 0:
            return node
    return n_nodes - 1


@jitted
def survey(edges: Array, n_nodes: int, work: Array) -> tuple[int, int]:
    """For a strongly connected network: a walk's steps, and the size up to which they hold.

    Leaves π in `work[0]`; `work` has three rows.
    """
    activity, shares, inverse_degree = work[0, :n_nodes], work[1, :n_nodes], work[2, :n_nodes]
    for node in range(n_nodes):
        activity[node], inverse_degree[node] = 1 / n_nodes, 0
    for edge in range(len(edges)):
        inverse_degree[edges[edge, 0]] += 1
    for node in range(n_nodes):
        inverse_degree[node] = 1 / inverse_degree[node]
    steps, change = 0, 1.0
    # If the change shrinks geometrically, all that is still to come is about steps / 16 times it.
    while change * max(steps, 16) > (TOLERANCE / 1000 if _slow(steps, n_nodes) else TOLERANCE):
        steps += 1
        # Walkers that go round in step never settle, unless some of them rest.
        resting = 0.5 * (steps > MAX_STEPS // 2)
        for node in range(n_nodes):
            shares[node] = activity[node] * inverse_degree[node]
            activity[node] *= resting
        for edge in range(len(edges)):
            source, target = np.uint32(edges[edge, 0]), np.uint32(edges[edge, 1])
            activity[target] += shares[source] * (1 - resting)
        change = 0.0
        for node in range(n_nodes):
            change += abs(activity[node] - shares[node] / inverse_degree[node]) / 2
    if _slow(steps, n_nodes):
        return SOLVED, n_nodes + 1
    steps = max(steps, 8)  # a complete start settles at once, but what grows from it does not
    # The larger a network is for its mixing time, the less its growth can slow that down.
    if n_nodes < 2 * steps**2:
        return 2 * steps, n_nodes + 1 + n_nodes // 4
    if n_nodes < 50 * steps**2:
        return steps + steps // 4, 2 * n_nodes
    return steps, 8 * n_nodes


@inlined
def _slow(steps: int, n_nodes: int) -> bool:
    """Whether a few arrivals could change the mixing time by more than a walk's margin."""
    return max(steps, 16) ** 2 > 8 * n_nodes or 2 * steps > MAX_STEPS
