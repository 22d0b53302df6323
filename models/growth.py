"""The GNM's growth loop: exact rejection sampling in O(n) for each row that an edge touches.

A pair is proposed from cheap upper bounds, and accepted with its true weight over its bound. It
belongs to the row of whichever of its nodes was touched last, so columns are never rewritten.
docs/architecture.md has the whole argument.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from netensemble.models import proposals, simd, topology
from netensemble.models.additive import draw_share, draw_term, scale_terms
from netensemble.models.arrays import Array, Keys
from netensemble.models.jit import inlined, kernel
from netensemble.models.proposals import CLOSED, Proposals
from netensemble.models.streams import seed_stream, uniform
from netensemble.models.terms import (
    ERROR,
    ETA,
    GAMMA,
    LAM,
    ZETA,
    Law,
    Work,
    fill_fixed,
    log_weight,
    write_row,
)
from netensemble.models.topology import Topology

MAX_REJECTIONS = 5000  # in one step, before the caller takes over
_PATIENCE = 3  # draws in a step before stale pairs are cleared: another draw costs less than that


@inlined
def _queue(work: Work, n_pending: int, term: int, node: int) -> int:
    simd.put(work.pending, 2 * n_pending, term)
    simd.put(work.pending, 2 * n_pending + 1, node)
    return n_pending + 1


@inlined
def _reset(law: Law, net: Topology, work: Work, table: Proposals) -> None:
    topology.clear(net)
    width = len(net.degrees)
    for node in range(width):
        real = node < law.n_nodes
        work.strongest[node] = np.inf if real else -np.inf
        for term in range(len(work.scales)):
            work.stamps[term, node] = node if real else 2**31 - 1  # nobody owns the padding
            table.references[term] = table.exponents[term * width + node] = 0
    work.ranks[ETA] = work.ranks[ZETA] = 0


@inlined
def _wire(
    law: Law, terms: Array, n_terms: int, net: Topology, work: Work, u: int, v: int, clock: int
) -> int:
    """Add an edge, and queue the rows that it changes. Returns how many."""
    width, n_pending = len(net.degrees), 0
    n_touched = topology.add_edge(net, u, v, law.clustering)
    for term in range(n_terms):
        simd.put(work.fixed, (term * width + u) * width + v, CLOSED)
        simd.put(work.fixed, (term * width + v) * width + u, CLOSED)
        for place in range(n_touched if terms[term, GAMMA] else 0):
            node = simd.get(net.touched, place)
            simd.put(work.stamps, term * width + node, clock + place)
            simd.put(work.strongest, node, np.inf)
            n_pending = _queue(work, n_pending, term, node)
    return n_pending


@inlined
def _grow(
    law: Law,
    terms: Array,
    net: Topology,
    work: Work,
    table: Proposals,
    edges: Array,
    span: tuple[int, int, int],
    plain: bool,
) -> int:
    """`plain` is a constant, which spares the most used model the code of the others."""
    n_start, n_given, n_edges = span
    n_nodes, width, stream = law.n_nodes, len(net.degrees), work.stream
    n_terms, timed = (1, False) if plain else (len(terms), terms[0, LAM] != 0)
    # The bounds hold until step `expiry`. Their window shrinks or grows with how well they do.
    level, expiry, misses = min(5, len(law.first_window) - 1), 0, 0
    clock, n_pending, term = n_nodes, 0, 0

    for position in range(n_edges):
        step, n_draws = position - n_start, 0
        u, v = edges[position, 0] + 0, edges[position, 1] + 0  # as int64, like a drawn pair
        if position >= n_given and n_terms > 1:
            if law.by_sum:
                term = draw_share(terms, work)
            else:
                scale_terms(law, terms, net, work)
        while position >= n_given:
            too_loose = timed and misses > n_nodes and level > 0
            if step >= expiry or too_loose:
                if too_loose:
                    level -= 1
                elif 4 * misses < n_nodes and position > n_given:
                    level = min(level + 1, len(law.first_window) - 1)
                fill_fixed(law, terms, net, work, law.first_window[level] + (step >> level))
                expiry = ((step >> level) + 1) << level if timed else n_edges
                misses = n_pending = 0
                for each in range(n_terms):
                    for node in range(n_nodes):
                        n_pending = _queue(work, n_pending, each, node)
            for place in range(0, 2 * n_pending, 2):
                each, node = simd.get(work.pending, place), simd.get(work.pending, place + 1)
                write_row(law, terms, net, work, table, each, node)
            n_pending = 0

            n_draws += 1
            if n_draws > MAX_REJECTIONS + 2 * n_terms * n_nodes:
                return position
            if n_terms > 1 and not law.by_sum:
                term = draw_term(work, table)
            u = proposals.draw_row(table, term, proposals.running_mass(table, term), stream)
            row = term * width + u
            if simd.get(table.masses, row) == 0:
                continue
            v = proposals.draw_column(table, row, stream)
            stale = simd.get(work.stamps, term * width + v) >= simd.get(work.stamps, row)
            wired = simd.get(net.linked, u * width + v) > 0
            if stale | wired:
                if wired | (n_draws > _PATIENCE):
                    n_pending = _queue(work, 0, term, u)
                continue
            bound = simd.get(table.bounds, row * width + v)
            height = uniform(stream) * bound
            if not timed and height < proposals.sure_share(table, row, bound, terms[term, ERROR]):
                break
            exact = log_weight(law, terms, net, work, term, step, u, v) - table.exponents[row]
            if height < 2.0**exact:
                break
            misses += 1
            if bound < 16:  # mostly rounding: the row's large entries have gone
                n_pending = _queue(work, 0, term, u)

        edges[position, 0], edges[position, 1] = min(u, v), max(u, v)
        n_pending = _wire(law, terms, n_terms, net, work, u, v, clock)
        clock += n_pending
        if clock > 2**30 and position >= n_given:  # the stamps would overflow
            return position + 1
    return n_edges


class Batch(NamedTuple):
    terms: Array  # (network, term, column); with an infinite ERROR, the network is left alone
    keys: Keys
    edges: Array  # (network, position, end)
    span: tuple[int, int, int]  # the positions of step 0, of the first edge to draw, and of the end
    reached: Array  # (network,): the end, unless its bounds turned out to be of no use


def _kernel(plain: bool) -> Callable[[Law, Batch, Topology, Work, Proposals], None]:
    def grow_batch(law: Law, batch: Batch, net: Topology, work: Work, table: Proposals) -> None:
        for network in range(len(batch.keys)):
            terms, edges = batch.terms[network], batch.edges[network]
            if math.isfinite(terms[0, ERROR]):
                seed_stream(work.stream, batch.keys[network])
                _reset(law, net, work, table)
                reached = _grow(law, terms, net, work, table, edges, batch.span, plain)
                batch.reached[network] = reached

    grow_batch.__name__ = "grow_plain" if plain else "grow_any"  # which names its cache
    return kernel(grow_batch)


grow_plain = _kernel(plain=True)  # for one term, and no heterochronous factor
grow_any = _kernel(plain=False)
