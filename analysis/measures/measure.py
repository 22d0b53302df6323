"""What is known of a measure, and how a user's function becomes one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from netensemble.analysis.measures.batch import Batch
from netensemble.models.arrays import Array, Floats
from netensemble.models.errors import InputError
from netensemble.models.graphs import Graphs

NETWORK, NODE, EDGE, PAIR = (), ("node",), ("step",), ("source", "target")


@dataclass(frozen=True)
class Cost:
    """Rough seconds for one network of n nodes and m edges, and the largest n that is allowed."""

    seconds: Callable[[int, int], float]
    max_nodes: int


LOCAL = Cost(lambda n, m: 1e-8 * (n + m), 10_000_000)
WALK = Cost(lambda n, m: 5e-4 + 2e-7 * (n + m), 1_000_000)
NEARBY = Cost(lambda n, m: 5e-9 * (n + m + 4 * m * m / n), 100_000)
HOPS = Cost(lambda n, m: 5e-11 * (n + 256) * (n + m), 200_000)
PATHS = Cost(lambda n, m: 6e-10 * n * (n + m), 100_000)
CONTROLS = Cost(HOPS.seconds, 20_000)  # the controls are measured once for each size
WEIGHTED_PATHS = Cost(lambda n, m: 3e-9 * n * (n + m), 20_000)
WEIGHTED_CONTROLS = Cost(lambda n, m: 50 * WEIGHTED_PATHS.seconds(n, m), 5_000)
DENSE = Cost(lambda n, m: 1e-8 * n * n + 2e-10 * n**3, 5_000)
OWN = Cost(lambda n, m: 1e-4 + DENSE.seconds(n, m), DENSE.max_nodes)


@dataclass(frozen=True)
class Measure:
    """`compute` gives an array (network, *dims)."""

    compute: Callable[[Batch], Floats]
    dims: tuple[str, ...]
    cost: Cost
    description: str
    needs_distance: bool = False
    uses_weights: bool = False
    undirected_only: bool = False


def custom_measure(function: Callable[[Array], Any], n_nodes: int = 12) -> Measure:
    """A measure from a function of one float adjacency matrix, whose entries are 0 or 1.

    It may return a number, a value per node, or a value per pair. One call tells which, on
    `n_nodes` nodes, since the function may hold arrays with a value for each.
    """
    n_dims = _apply(function, None, Batch(Graphs.probe(n_nodes))).ndim - 1
    description = (function.__doc__ or "A user's own measure").strip().partition("\n")[0]
    dims = (NETWORK, NODE, PAIR)[n_dims]
    return Measure(partial(_apply, function, n_dims), dims, OWN, description)


def _apply(function: Callable[[Array], Any], n_dims: int | None, batch: Batch) -> Floats:
    graphs, results = batch.graphs, []
    shapes = [(graphs.n_nodes,) * n for n in range(3) if n_dims in (n, None)]
    for network in range(len(graphs)):
        value = np.asarray(function(graphs[network : network + 1].matrices(dtype=np.float64)[0]))
        if value.shape not in shapes or value.dtype.kind not in "biuf":
            raise InputError(
                f"The measure {getattr(function, '__name__', function)!r} returned {value.dtype} "
                f"of shape {value.shape} for {graphs.n_nodes} nodes. It must always return one "
                "number, always an array with a number per node, or always one per pair."
            )
        results.append(value)
    return np.array(results, np.float64)
