"""A small network's activity, by taking its nodes out of the walk one at a time.

This is Grassmann, Taksar and Heyman's method, which never subtracts. So a node has no way on
exactly when it is the last of a closed part, and every value has full relative precision.
"""

import numpy as np

from netensemble.models import simd
from netensemble.models.arrays import Array, Floats
from netensemble.models.graphs import Graphs
from netensemble.models.jit import inlined, kernel

MAX_NODES = 160  # no chance is below 1 / n!, which a float must hold
_LANES = 8


def eliminated(graphs: Graphs, degrees: Floats) -> Floats:
    """(network, node), for directed networks with these out-degrees. NaN without edges."""
    n_nodes, result = graphs.n_nodes, np.empty_like(degrees)
    steps, entering = simd.aligned((2, n_nodes + 1, -(-n_nodes // _LANES) * _LANES), np.float64)
    _eliminate_all(graphs.edges.view(np.uint32), graphs.counts, degrees, steps, entering, result)
    return result


@kernel
def _eliminate_all(
    edges: Array, counts: Array, degrees: Floats, steps: Floats, entering: Floats, result: Floats
) -> None:
    """`steps` is (from, to), with the walker's start as its last row."""
    n_nodes = result.shape[1]
    parts, sums = np.empty(n_nodes, np.int64), np.empty(n_nodes)
    for network in range(len(counts)):
        degree, visits = degrees[network], result[network]
        if not counts[network]:
            visits.fill(np.nan)
            continue
        steps.fill(0)
        for node in range(n_nodes + 1):
            for other in range(n_nodes if node == n_nodes or not degree[node] else 0):
                steps[node, other] = degree[other] * (1 / counts[network])
        for source, target in edges[network, : counts[network]]:
            steps[source, target] = 1 / degree[source]
        _take_out(steps, entering, parts)
        # Back in the opposite order. Visits count from one to the last node of the same part.
        for node in range(n_nodes):
            visits[node], sums[node] = parts[node] == node, 0
            for other in range(0 if parts[node] == node else node):
                share = visits[other] * entering[node, other]
                visits[node] += share
                parts[node] = parts[other] if share > 0 else parts[node]
            if visits[node]:
                sums[parts[node]] += visits[node]
        for node in range(n_nodes):
            if visits[node]:
                visits[node] *= steps[n_nodes, parts[node]] / sums[parts[node]]


@inlined
def _take_out(steps: Floats, entering: Floats, parts: Array) -> None:
    """From the highest node down. The last node of a closed part stays, and is its own part."""
    n_nodes, width = len(parts), steps.shape[1]
    highest_kept = 0
    for node in range(n_nodes - 1, -1, -1):
        columns, sums = range(0, max(node, highest_kept + 1), _LANES), simd.splat(0.0, _LANES)
        for other in range(node, min(len(columns) * _LANES, n_nodes)):
            steps[node, other] *= other > node and parts[other] == other  # the rest have gone
        for column in columns:
            sums += simd.load(steps, node * width + column, _LANES)
        leaving = simd.total(sums)
        parts[node] = -1 if leaving else node
        if not leaving:
            highest_kept = max(highest_kept, node)
            continue
        per_step = 1 / leaving
        for other in range(node + 1):
            row = other if other < node else n_nodes
            share = entering[node, other] = steps[row, node] * per_step
            if share:
                for column in columns:
                    onward = simd.load(steps, node * width + column, _LANES)
                    own = simd.load(steps, row * width + column, _LANES)
                    simd.store(steps, row * width + column, simd.fma(onward, share, own))
