"""Activity: the share of its time that a random walker spends at each node, in the long run.

The walker starts at the source of a random edge, and starts so again wherever it has no way on.
On a strongly connected network neither rule matters, and this is the stationary distribution.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from netensemble.analysis.measures import elimination
from netensemble.analysis.measures.batch import Batch, pearson, ratio, shared
from netensemble.analysis.measures.degrees import out_degree
from netensemble.models.arrays import Array, Floats

_DIRECT_NODES = 400  # up to here, elimination is faster than iteration even if it fills in


@shared
def activity(batch: Batch) -> Floats:
    graphs, degrees = batch.graphs, out_degree(batch)
    if graphs.directed and graphs.n_nodes <= elimination.MAX_NODES:
        return elimination.eliminated(graphs, degrees)
    result = ratio(degrees, degrees.sum(axis=1, keepdims=True))
    if graphs.directed:
        for network in np.flatnonzero(graphs.counts):
            edges = graphs.edges[network, : graphs.counts[network]]
            result[network] = _long_run(edges, degrees[network])
    return result


def correlation_with(degree: Callable[[Batch], Floats]) -> Callable[[Batch], Floats]:
    return lambda batch: pearson(activity(batch), degree(batch))


def _long_run(edges: Array, degrees: Floats) -> Floats:
    from scipy import sparse

    (source, target), n_nodes = edges.T, len(degrees)
    step = sparse.csr_array((1 / degrees[source], (target, source)), shape=(n_nodes, n_nodes))
    _, part = sparse.csgraph.connected_components(step, connection="strong")
    # A trap is a strongly connected part with edges, none of which leaves it.
    trapped = (degrees > 0) & ~np.isin(part, part[source[part[source] != part[target]]])
    on_the_way = _visits(step, ~trapped, degrees)
    if not trapped.any():
        return np.asarray(on_the_way / on_the_way.sum())

    # Within a trap, activity is in proportion to the visits between two visits to one node.
    caught = np.bincount(part, trapped * (degrees + step @ on_the_way))
    busiest_first = np.flatnonzero(trapped)[np.argsort(-(step @ degrees)[trapped], kind="stable")]
    homes = np.zeros(n_nodes)
    homes[busiest_first[np.unique(part[busiest_first], return_index=True)[1]]] = 1
    visits = homes + _visits(step, trapped & (homes == 0), step @ homes)
    return np.asarray(visits * ratio(caught / caught.sum(), np.bincount(part, visits), 0)[part])


def _visits(step: Any, inside: Array, entering: Floats) -> Floats:
    """The expected visits to each node of a set that every walker leaves in the end."""
    from scipy import sparse

    visits, given = np.zeros(len(inside)), entering[inside]
    if not given.any():
        return visits
    system = sparse.eye_array(len(given), format="csr") - step[inside][:, inside]
    solution = _iterate(system.tocoo(), given) if len(given) > _DIRECT_NODES else None
    if solution is None:
        solution = sparse.linalg.spsolve(system.tocsc(), given, permc_spec="MMD_AT_PLUS_A")
    visits[inside] = np.maximum(solution, 0)
    return visits


def _iterate(system: Any, given: Floats) -> Floats | None:
    """The solution to rounding error, unless the walk mixes too slowly for that."""
    from scipy import sparse

    solution = np.ones(len(given))
    with np.errstate(all="ignore"):
        for _ in range(5):
            residual = given - system @ solution
            error = np.abs(residual).sum()
            if error < 2e-15 * np.abs(solution).sum():
                return solution
            change, _ = sparse.linalg.bicgstab(system, residual / error, rtol=1e-8, maxiter=500)
            solution += error * change
    return None
