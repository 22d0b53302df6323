"""Activity-based preferential attachment (Antiqueira, Rodrigues and Costa)."""

import math
from collections.abc import Callable

import numpy as np

from netensemble.models.arrays import Array
from netensemble.models.attachment_walk import (
    MAX_STEPS,
    SOLVED,
    Walkers,
    add_arc,
    add_node,
    draw_solved,
    forget_paths,
    new_walkers,
    survey,
    walk,
)
from netensemble.models.errors import InputError
from netensemble.models.jit import jitted, kernel
from netensemble.models.model import Model, Parameter, Values, require_within
from netensemble.models.pairs import put_edge, put_random_pairs
from netensemble.models.simple import require_room, simple_model
from netensemble.models.streams import below, seed_stream, uniform

_START_NODES = 15
_STATIONARY = -1


def attach(
    edges: Array,
    key: np.uint64,
    n_nodes: int,
    mean_degree: float,
    directed: bool,
    start_nodes: int | None = None,
    walk_steps: int = _STATIONARY,
    half_uniform: bool = False,
) -> int:
    """Grow one APA network, or with `half_uniform` one APA′ network."""
    start_nodes = start_nodes or default_start_nodes(n_nodes, mean_degree)
    if directed or walk_steps != _STATIONARY:
        walkers = new_walkers(n_nodes, len(edges) * (1 if directed else 2))
    else:
        walkers = _NO_WALKERS
    options = (start_nodes, directed, walk_steps, half_uniform)
    return _attach(edges, key, walkers, n_nodes, mean_degree, *options)


def default_start_nodes(n_nodes: int, mean_degree: float) -> int:
    return max(_START_NODES if n_nodes > _START_NODES else 3, math.ceil(mean_degree) + 1)


_NO_WALKERS = new_walkers(0, 0)


@jitted
def _wire_start(edges: Array, stream: Array, n_nodes: int, degree: float, directed: bool) -> int:
    """A ring through the nodes in random order, and each other pair by chance."""
    order, successor = np.empty(n_nodes, np.int64), np.empty(n_nodes, np.int64)
    for node in range(n_nodes):
        place = below(stream, node + 1)
        order[node] = order[place]
        order[place] = node
    for place in range(n_nodes):
        successor[order[place - 1]] = order[place]
    ring_degree = 1 if directed else 2
    chance = (degree - ring_degree) / (n_nodes - 1 - ring_degree) if degree > ring_degree else 0.0
    count = 0
    for edge in range(put_random_pairs(edges, stream, n_nodes, chance, directed)):
        source, target = edges[edge, 0], edges[edge, 1]
        if successor[source] != target and (directed or successor[target] != source):
            count = put_edge(edges, count, source, target)
    # An undirected network of mean degree below 2 has too few edges for the whole ring.
    ring_edges = max(1, int(n_nodes * degree / ring_degree + uniform(stream)))
    for place in range(min(n_nodes, ring_edges)):
        count = put_edge(edges, count, order[place], successor[order[place]])
    return count


@kernel
def _attach(
    edges: Array,
    key: np.uint64,
    walkers: Walkers,
    n_nodes: int,
    mean_degree: float,
    start_nodes: int,
    directed: bool,
    walk_steps: int,
    half_uniform: bool,
) -> int:
    stream = np.empty(4, np.uint64)
    seed_stream(stream, key)
    count = _wire_start(edges, stream, start_nodes, mean_degree, directed)
    by_degree = not directed and walk_steps == _STATIONARY  # there, π is proportional to degree
    steps = walk_steps
    next_survey = start_nodes if directed and walk_steps == _STATIONARY else n_nodes
    # Two bits per node, to stay in the cache: it has an edge to, and from, the arriving node.
    chosen = np.zeros(n_nodes // 16 + 1, np.uint32)
    known_nodes = known_edges = 0
    for node in range(start_nodes, n_nodes):
        older_edges = count
        if not by_degree:
            for arrived in range(known_nodes, node):
                add_node(walkers, arrived)
            for edge in range(known_edges, count):
                for end in range(1 if directed else 2):
                    add_arc(walkers, edges[edge, end], edges[edge, 1 - end])
            known_nodes, known_edges = node, count
        if node == next_survey:
            steps, next_survey = survey(edges[:count], node, walkers.activity)
            forget_paths(walkers)

        m = int(mean_degree / 2 + uniform(stream))
        draws = 2 * m if directed else m
        active_draws = (draws + below(stream, 2)) // 2 if half_uniform else draws
        draw = 0
        while draw < draws:
            if draw >= active_draws:
                other = below(stream, node)
            elif by_degree:
                end = below(stream, 2 * older_edges)
                other = edges[end >> 1, end & 1]
            elif steps == SOLVED:
                other = draw_solved(walkers.activity[0], stream, node)
            else:
                other = walk(walkers, stream, node, steps, active_draws - draw)
            outgoing = draw >= m
            bit = 1 << (2 * (other & 15) + outgoing)
            if not chosen[other >> 4] & bit:
                chosen[other >> 4] |= bit
                source, target = (node, other) if outgoing else (other, node)
                count = put_edge(edges, count, source, target)
                draw += 1
        for edge in range(older_edges, count):
            chosen[min(edges[edge, 0], edges[edge, 1]) >> 4] = 0
    return count


def _settle(values: Values) -> Values:
    if values["directed"] and (degree := values["mean_degree"].min()) < 2:
        raise InputError(
            f"`mean_degree` is {degree:g}, but directed activity-based attachment needs at least "
            "2: a node that lacks an edge in or out leaves the activity undefined."
        )
    if "start_nodes" in values:
        require_within(values, "start_nodes", 3, values["n_nodes"])
        require_room(values["start_nodes"], values["mean_degree"].max(), "The start's mean degree")
    return values


def attachment_model(grow_one: Callable[..., int], seconds_per_edge: float) -> Model:
    """A `simple_model` with the parameters and the checks of `attach`."""
    return simple_model(
        grow_one,
        _settle,
        seconds_per_edge=seconds_per_edge,
        directed=Parameter(bool, True),
        start_nodes=Parameter(int),
        walk_steps=Parameter(int, within=(0, MAX_STEPS)),
    )
