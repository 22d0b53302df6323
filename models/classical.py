"""The four rivals of activity-based attachment."""

from collections.abc import Callable
from functools import partial

import numpy as np

from netensemble.models.arrays import Array
from netensemble.models.attachment import attach
from netensemble.models.geographical import geographical
from netensemble.models.jit import kernel
from netensemble.models.model import Model, Parameter, Values, require_within
from netensemble.models.pairs import put_edge, put_random_pairs
from netensemble.models.simple import require_room, simple_model
from netensemble.models.streams import below, scramble, seed_stream, uniform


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


@kernel
def _orient(edges: Array, links: Array, key: np.uint64, reciprocated: float) -> int:
    stream = np.empty(4, np.uint64)
    seed_stream(stream, scramble(key))
    both_ways = reciprocated / (2 - reciprocated)  # the share of links, which count twice as edges
    count = 0
    for link in range(len(links)):
        end = below(stream, 2)
        count = put_edge(edges, count, links[link, end], links[link, 1 - end])
        if uniform(stream) < both_ways:
            count = put_edge(edges, count, links[link, 1 - end], links[link, end])
    return count


def _grow_and_orient(
    grow_links: Callable[..., int],
    edges: Array,
    key: np.uint64,
    n_nodes: int,
    mean_degree: float,
    directed: bool,
    reciprocated: float = 1.0,
    **parameters: float,
) -> int:
    links_per_node = min(mean_degree * (2 - reciprocated), n_nodes - 1.0)
    count = grow_links(edges, key, n_nodes, links_per_node, **parameters)
    if not directed:
        return count
    links = edges[:count].copy()
    return _orient(edges, links, key, reciprocated)


def _settle_orientation(values: Values) -> Values:
    values = {"directed": "reciprocated" in values} | values
    if "rewiring" in values:
        require_within(values, "rewiring", 0, 1)
    if "reciprocated" in values:
        require_within(values, "reciprocated", 0, 1)
        if not values["directed"]:
            del values["reciprocated"]
        else:
            links = values["mean_degree"].max() * (2 - values["reciprocated"].min())
            require_room(values["n_nodes"], links, "With directions dropped, the mean degree")
    return values


def _built_undirected(grow_links: Callable[..., int], **parameters: Parameter) -> Model:
    """A model whose links become one edge or two opposite ones, where it is to be directed."""
    return simple_model(
        partial(_grow_and_orient, grow_links),
        _settle_orientation,
        seconds_per_edge=1e-7,
        directed=Parameter(bool, keyed=False),
        reciprocated=Parameter(float),
        **parameters,
    )


ERDOS_RENYI = simple_model(erdos_renyi, directed=Parameter(bool, False))
WATTS_STROGATZ = _built_undirected(watts_strogatz, rewiring=Parameter(float, 0.1))
BARABASI_ALBERT = _built_undirected(partial(attach, directed=False))
GEOGRAPHICAL = _built_undirected(geographical)
