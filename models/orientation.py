"""Makes a `Model`, directed or not, of a function that grows one undirected network."""

from collections.abc import Callable
from functools import partial

import numpy as np

from netensemble.models.arrays import Array
from netensemble.models.jit import kernel
from netensemble.models.model import Model, Parameter, Values
from netensemble.models.pairs import put_edge
from netensemble.models.simple import require_room, simple_model
from netensemble.models.streams import below, scramble, seed_stream, uniform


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
    if "reciprocated" in values:
        if not values["directed"]:
            del values["reciprocated"]
        else:
            links = values["mean_degree"].max() * (2 - values["reciprocated"].min())
            require_room(values["n_nodes"], links, "With directions dropped, the mean degree")
    return values


def built_undirected(grow_links: Callable[..., int], **parameters: Parameter) -> Model:
    """The model of `grow_links(edges, key, n_nodes, mean_degree, **parameters)`.

    As `simple_model`, but the function grows only undirected networks. Where a directed one is
    asked for, each link becomes one edge or two opposite ones.
    """
    return simple_model(
        partial(_grow_and_orient, grow_links),
        _settle_orientation,
        seconds_per_edge=1e-7,
        directed=Parameter(bool, keyed=False),
        reciprocated=Parameter(float, within=(0, 1)),
        **parameters,
    )
