"""Which nodes a search from many sources at once must look at next."""

import numpy as np

from netensemble.analysis.measures.neighbours import Lists, slots
from netensemble.models.arrays import Array
from netensemble.models.jit import inlined


@inlined
def candidates(
    frontier: Array, onward: Lists, unfinished: Array, marks: Array, found: Array
) -> np.int64:
    """Put in `found` at least the unfinished nodes that the frontier leads to, and count them.

    A small frontier has its neighbours listed, so that a long, thin network does not cost a pass
    over all nodes for each level. `marks` is all False, before and after.
    """
    count = np.uint64(0)
    if 8 * len(frontier) > len(onward.sizes):
        for node in range(len(onward.sizes)):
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
