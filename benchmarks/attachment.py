"""Activity-based attachment against power iteration, its scaling, and its rivals against igraph."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import igraph
import numba
import numpy as np
from harness import Figure, seconds

from netensemble.models.kinds import KINDS
from netensemble.models.streams import network_keys

M = 3


@numba.njit
def by_power_iteration(n_nodes: int, m: int) -> np.ndarray:
    """APA the direct way, compiled: after each arrival, iterate from the last π to within 1e-6."""
    start = 2 * m + 1
    edges = np.empty((2 * m * n_nodes, 2), np.uint32)
    degree, activity, count = np.zeros(n_nodes), np.zeros(n_nodes), 0
    for source in range(start):
        for target in range(start):
            if source != target:
                edges[count, 0], edges[count, 1] = source, target
                count += 1
    degree[:start], activity[:start] = 2 * m, 1 / start
    for node in range(start, n_nodes):
        change = 1.0
        while change > 1e-6:
            shares, following = activity[:node] / degree[:node], np.zeros(node)
            for edge in range(count):
                following[edges[edge, 1]] += shares[edges[edge, 0]]
            change = np.abs(following - activity[:node]).sum() / 2
            activity[:node] = following
        cumulative = np.cumsum(activity[:node])
        for end in range(2):
            first = count
            while count < first + m:
                other = np.searchsorted(cumulative, np.random.random() * cumulative[-1])
                if other not in edges[first:count, end]:
                    edges[count, end], edges[count, 1 - end] = other, node
                    degree[edges[count, 0]] += 1
                    count += 1
    return edges[:count]


def each(kind: str, n_nodes: int, count: int = 1) -> float:
    """Seconds for one network, in a batch of `count`."""
    model = KINDS[kind]
    values = {name: p.default for name, p in model.parameters.items() if p.default is not None}
    values |= {"n_nodes": n_nodes, "mean_degree": 2.0 * M}
    values = {name: np.full(count, x) if isinstance(x, float) else x for name, x in values.items()}
    keys = network_keys(0, "", {}, np.arange(count))
    return seconds(partial(model.grow, model.settle(values, {}), {}, keys), repeats=5) / count


PEERS: dict[str, Callable[[int], object]] = {
    "erdos_renyi": lambda n: igraph.Graph.Erdos_Renyi(n, p=2 * M / (n - 1)),
    "watts_strogatz": lambda n: igraph.Graph.Watts_Strogatz(1, n, M, 0.1),
    "barabasi_albert": lambda n: igraph.Graph.Barabasi(n, M),
}


def measure() -> Iterator[Figure]:
    ours = each("apa", 2500, 20)
    yield Figure("APA, 2,500 nodes", 1e3 * ours, "ms")
    direct = seconds(partial(by_power_iteration, 2500, M))
    yield Figure("APA, 2,500 nodes, against power iteration", direct / ours, "times", at_least=20)
    times = {n: each("apa", n, max(1, 100_000 // n)) for n in (100, 1000, 10**4, 10**5, 10**6)}
    for small, large in pairwise(times):
        name = f"APA, time for {large:,} nodes over that for {small:,}"
        yield Figure(name, times[large] / times[small], "times", at_most=15)
    yield Figure("APA, 1,000,000 nodes", times[10**6], "s")

    igraph.set_random_number_generator(None)  # its own, which is faster than Python's
    for n_nodes, count in ((100, 500), (100_000, 1)):
        for kind, peer in PEERS.items():
            theirs = seconds(lambda: [peer(n_nodes) for _ in range(count)]) / count  # noqa: B023
            name = f"{kind}, {n_nodes:,} nodes, against igraph"
            yield Figure(name, theirs / each(kind, n_nodes, count), "times", at_least=2)
    yield Figure(
        "geographical, 1,000,000 nodes (igraph has none)", each("geographical", 10**6), "s"
    )
