"""The random networks of Erdős and Rényi, and the small worlds of Watts and Strogatz."""

import numpy as np

from netensemble.models.arrays import Array
from netensemble.models.jit import kernel
from netensemble.models.pairs import put_edge, put_random_pairs
from netensemble.models.streams import below, seed_stream, uniform


def erdos_renyi(
    edges: Array, key: np.uint64, n_nodes: int, mean_degree: float, directed: bool
) -> int:
    return _link_at_random(edges, key, n_nodes, mean_degree / (n_nodes - 1), directed)


@kernel
def _link_at_random(edges: Array, key: np.uint64, n_nodes: int, p: float, directed: bool) -> int:
    stream = np.empty(4, np.uint64)
    seed_stream(stream, key)
    return put_random_pairs(edges, stream, n_nodes, p, directed)


def watts_strogatz(
    edges: Array, key: np.uint64, n_nodes: int, mean_degree: float, rewiring: float
) -> int:
    return _rewire_ring(edges, key, n_nodes, mean_degree, rewiring)


@kernel
def _rewire_ring(edges: Array, key: np.uint64, n_nodes: int, degree: float, rewiring: float) -> int:
    stream = np.empty(4, np.uint64)
    seed_stream(stream, key)
    reach = int(np.ceil(degree / 2))
    on_ring = np.zeros((reach + 1, n_nodes), np.bool_)  # (hops, node): linked that far clockwise
    degrees = np.zeros(n_nodes, np.int32)
    count = 0
    for hops in range(1, reach + 1):
        opposite = 2 * hops == n_nodes  # both ends would list such a link
        kept = (degree / 2 - hops + 1) * (1 + opposite)
        for node in range(hops if opposite else n_nodes):
            if kept >= 1 or uniform(stream) < kept:
                other = node + hops - n_nodes * (node + hops >= n_nodes)
                count = put_edge(edges, count, node, other)
                on_ring[hops, node] = True
                degrees[node] += 1
                degrees[other] += 1
    shortcuts = {-1}
    for edge in range(count):
        node, old = edges[edge, 0], edges[edge, 1]
        if uniform(stream) >= rewiring or degrees[node] == n_nodes - 1:
            continue
        while True:
            new = (node + 1 + below(stream, n_nodes - 1)) % n_nodes
            low, high = min(node, new), max(node, new)
            first, hops = low, high - low
            if 2 * hops > n_nodes:
                first, hops = high, n_nodes - hops
            if not (hops <= reach and on_ring[hops, first]):
                known = len(shortcuts)
                shortcuts.add(low * n_nodes + high)
                if len(shortcuts) > known:
                    break
        on_ring[(old - node) % n_nodes, node] = False
        degrees[old] -= 1
        degrees[new] += 1
        edges[edge, 1] = new
    return count
