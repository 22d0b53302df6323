"""Which nodes a search from many sources at once must look at next."""

import numpy as np

from netensemble.analysis.measures.neighbours import Lists, slots
from netensemble.models.arrays import Array
from netensemble.models.jit import inlined, jitted

_LENGTHS = 16  # of padded lists, in fours, that are told apart


@jitted
def order_by_length(lists: Lists, order: Array) -> None:
    """Sort nodes by their padded lists, so that the processor can predict where each loop ends."""
    free = np.zeros(_LENGTHS + 2, np.uint32)
    for size in lists.sizes:
        free[min((size + 3) // 4, _LENGTHS) + 1] += 1
    for length in range(_LENGTHS):
        free[length + 1] += free[length]
    for node, size in enumerate(lists.sizes):
        length = min((size + 3) // 4, _LENGTHS)
        order[free[length]] = node
        free[length] += 1


@inlined
def candidates(
    frontier: Array, onward: Lists, order: Array, unfinished: Array, marks: Array, found: Array
) -> np.int64:
    """Put in `found` at least the unfinished nodes that the frontier leads to, and count them.

    A small frontier has its neighbours listed, so that a long, thin network does not cost a pass
    over all nodes (in `order`) for each level. `marks` is all False, before and after.
    """
    count = np.uint64(0)
    if 8 * len(frontier) > len(onward.sizes):
        for place in range(len(onward.sizes)):
            node = order[place]
            found[count] = node
            count += np.uint64(unfinished[node] != 0)
        return np.int64(count)
    for place in range(len(frontier)):
        for slot in slots(onward, frontier[place]):
            node = onward.nodes[slot]
            found[count] = node
            count += np.uint64((unfinished[node] != 0) & ~marks[node])
            marks[node] = unfinished[node] != 0
    for place in range(np.int64(count)):
        marks[found[place]] = False
    return np.int64(count)
