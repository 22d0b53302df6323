"""The GNM's growth loop: exact rejection sampling in O(n) for each row that an edge touches.

A pair is proposed from cheap upper bounds, and accepted with its true weight over its bound. It
belongs to the row of whichever of its nodes was touched last, so columns are never rewritten.
docs/architecture.md has the whole argument.
"""

import math
from typing import NamedTuple

import numpy as np

from netensemble.models import proposals, simd, topology
from netensemble.models.arrays import Array, Keys
from netensemble.models.jit import inlined, kernel
from netensemble.models.proposals import CLOSED, LANES, Proposals
from netensemble.models.streams import seed_stream, uniform
from netensemble.models.topology import Topology

# The columns of a term: its exponents, its share of an additive sum, and its bounds' error.
ETA, ZETA, GAMMA, LAM, LOG_SHARE, ERROR = range(6)
MAX_REJECTIONS = 5000  # in one step, before the caller takes over


class Law(NamedTuple):
    """What the networks of a batch have in common."""

    n_nodes: int
    formula: int
    clustering: bool
    powerlaw: bool
    offset: float
    pair_logs: Array  # (ETA or ZETA, node, node)
    rough_pair_logs: Array
    pair_order: Array  # (ETA or ZETA, rank): pairs by rising logarithm; for the additive form
    frames: Array  # (step, node or 1, node): the heterochronous logarithms; no steps if none
    envelopes: Array  # (highest or lowest, window, node or 1, node): of the frames in a window
    first_window: Array  # (level,): where the windows of 2**level steps begin in `envelopes`


class Work(NamedTuple):
    fixed: Array  # (term, node, node): the rough logarithm of all but affinity; CLOSED if wired
    stamps: Array  # (term, node): when the node was last touched
    pending: Array  # (place, term or node): rows to write before the next draw
    strongest: Array  # (node,): at least the largest signed K among the pairs that it owns
    ranks: Array  # (ETA or ZETA,): how many pairs at the favoured end of `pair_order` are wired
    scales: Array  # (term,): the logarithm of each term's multiplier
    chances: Array  # (term,)
    stream: Array


def empty_work(n_terms: int, width: int) -> Work:
    return Work(
        simd.aligned((n_terms, width, width), np.float32),
        simd.aligned((n_terms, width), np.int32),
        np.zeros((2 * n_terms * width, 2), np.int64),
        simd.aligned((width,), np.float64),
        np.zeros(2, np.int64),
        np.zeros(n_terms),
        np.zeros(n_terms),
        np.zeros(4, np.uint64),
    )


@inlined
def _fill_fixed(law: Law, terms: Array, net: Topology, work: Work, window: int) -> None:
    """Set `work.fixed`, with the heterochronous factor at its highest in `window`."""
    width, n_rows = len(net.degrees), law.frames.shape[1]
    for term in range(len(terms)):
        eta, zeta, lam = terms[term, ETA], terms[term, ZETA], terms[term, LAM]
        envelope = ((lam < 0) * law.envelopes.shape[1] + window) * n_rows * width
        for node in range(law.n_nodes):
            for column in range(0, width, LANES):
                pair = node * width + column
                logs = simd.load(law.rough_pair_logs, pair, LANES) * eta
                if zeta:
                    logs += simd.load(law.rough_pair_logs, width * width + pair, LANES) * zeta
                if lam and n_rows == 1:
                    others = simd.load(law.envelopes, envelope + column, LANES)
                    logs += np.maximum(others, simd.get(law.envelopes, envelope + node)) * lam
                elif lam:
                    logs += simd.load(law.envelopes, envelope + pair, LANES) * lam
                logs = simd.select(simd.load(net.linked, pair, LANES) > 0, CLOSED, logs)
                simd.store(work.fixed, term * width * width + pair, logs)


@inlined
def _owned(work: Work, row: int, first_row: int, column: int) -> simd.Lanes:
    return simd.load(work.stamps, first_row + column, LANES) < simd.get(work.stamps, row)


@inlined
def _write_row(
    law: Law, terms: Array, net: Topology, work: Work, table: Proposals, term: int, node: int
) -> None:
    """Bound the open pairs that a node owns."""
    width, gamma = len(net.degrees), terms[term, GAMMA]
    row = term * width + node
    peak = simd.splat(CLOSED, LANES)
    for column in range(0, width, LANES):
        logs = simd.load(work.fixed, row * width + column, LANES)
        if gamma:
            if law.clustering:  # their differences cancel, so they need double precision
                exact = topology.affinity_lanes(net, law.formula, net.nodal, node, column)
                affinity = simd.convert(exact, np.float32)
            else:
                affinity = topology.affinity_lanes(net, law.formula, net.rough_nodal, node, column)
            if law.powerlaw:
                affinity = proposals.rough_log2(affinity + law.offset)
            logs = simd.fma(affinity, gamma, logs)
        logs = simd.select(_owned(work, row, term * width, column), logs, CLOSED)
        simd.store(table.logs, column, logs)
        peak = np.maximum(peak, logs)
    proposals.write_row(table, term, row, simd.largest(peak), terms[term, ERROR])


@inlined
def _affinity_log(law: Law, affinity: float) -> float:
    return math.log2(affinity + law.offset) if law.powerlaw else affinity


@inlined
def _log_weight(
    law: Law, terms: Array, net: Topology, term: int, step: int, u: int, v: int
) -> float:
    logs = terms[term, ETA] * law.pair_logs[ETA, u, v]
    if terms[term, ZETA]:
        logs += terms[term, ZETA] * law.pair_logs[ZETA, u, v]
    if terms[term, GAMMA]:
        affinity = topology.affinity_of(net, law.formula, u, v)
        logs += terms[term, GAMMA] * _affinity_log(law, affinity)
    if terms[term, LAM] and law.frames.shape[1] == 1:
        logs += terms[term, LAM] * max(law.frames[step, 0, u], law.frames[step, 0, v])
    elif terms[term, LAM]:
        logs += terms[term, LAM] * law.frames[step, u, v]
    return float(logs)


@inlined
def _strongest_affinity(law: Law, net: Topology, work: Work, term: int, sign: float) -> float:
    """The largest of sign * K over the open pairs. A node's entry is checked before it counts."""
    width = len(net.degrees)
    while True:
        best = simd.load(work.strongest, 0, LANES)
        for column in range(LANES, width, LANES):
            best = np.maximum(best, simd.load(work.strongest, column, LANES))
        claim, node = simd.largest(best), 0
        for column in range(0, width, LANES):
            equal = simd.to_bits(simd.load(work.strongest, column, LANES) == claim)
            node = column + simd.lowest_bit(equal) if equal else node
        best = simd.splat(-np.inf, LANES)
        for column in range(0, width, LANES):
            signed = topology.affinity_lanes(net, law.formula, net.nodal, node, column) * sign
            is_open = simd.load(net.linked, node * width + column, LANES) == 0
            counts = is_open & _owned(work, term * width + node, term * width, column)
            best = np.maximum(best, simd.select(counts, signed, -np.inf))
        work.strongest[node] = simd.largest(best)
        if work.strongest[node] == claim:
            return float(claim)


@inlined
def _scale_terms(law: Law, terms: Array, net: Topology, work: Work) -> None:
    """Divide each term of an additive sum by its maximum over the open pairs."""
    for term in range(len(terms)):
        highest, gamma = 0.0, terms[term, GAMMA]
        if gamma:
            sign = math.copysign(1.0, gamma)
            affinity = sign * _strongest_affinity(law, net, work, term, sign)
            highest = gamma * _affinity_log(law, affinity)
        for factor in range(len(law.pair_logs)):
            while terms[term, factor]:
                rank = work.ranks[factor]
                pair = law.pair_order[factor, rank if terms[term, factor] < 0 else -1 - rank]
                if not simd.get(net.linked, pair):
                    exact = simd.get(law.pair_logs, factor * net.linked.size + pair)
                    highest = terms[term, factor] * exact
                    break
                work.ranks[factor] += 1
        work.scales[term] = terms[term, LOG_SHARE] - highest


@inlined
def _draw_term(work: Work, table: Proposals) -> int:
    n_terms, top, total = len(work.scales), -np.inf, 0.0
    for term in range(n_terms):
        work.chances[term] = simd.lane(proposals.running_mass(table, term), LANES - 1)
        top = max(top, work.scales[term] + table.references[term])
    for term in range(n_terms):
        log_scale = work.scales[term] + table.references[term] - top
        total += work.chances[term] * 2.0**log_scale
        work.chances[term] = total
    target, chosen = uniform(work.stream) * total, 0
    for term in range(n_terms - 1):
        chosen += work.chances[term] <= target
    return chosen


@inlined
def _queue(work: Work, n_pending: int, term: int, node: int) -> int:
    simd.put(work.pending, 2 * n_pending, term)
    simd.put(work.pending, 2 * n_pending + 1, node)
    return n_pending + 1


@inlined
def _reset(law: Law, net: Topology, work: Work, table: Proposals) -> None:
    topology.clear(net)
    for node in range(len(net.degrees)):
        real = node < law.n_nodes
        work.strongest[node] = np.inf if real else -np.inf
        for term in range(len(work.scales)):
            work.stamps[term, node] = node if real else 2**31 - 1  # nobody owns the padding
            table.references[term] = 0
    work.ranks[ETA] = work.ranks[ZETA] = 0


@inlined
def _grow(
    law: Law, terms: Array, net: Topology, work: Work, table: Proposals, edges: Array, n_start: int
) -> int:
    n_nodes, width, n_terms = law.n_nodes, len(net.degrees), len(terms)
    timed = terms[0, LAM] != 0
    # The bounds hold until step `expiry`. Their window shrinks or grows with how well they do.
    level, expiry, misses = min(5, len(law.first_window) - 1), 0, 0
    clock, n_pending = n_nodes, 0

    for position in range(len(edges)):
        step = position - n_start
        u, v = edges[position, 0] + 0, edges[position, 1] + 0  # as int64, like a drawn pair
        if step >= 0 and n_terms > 1:
            _scale_terms(law, terms, net, work)
        rejections = 0
        while step >= 0:
            too_loose = timed and misses > n_nodes and level > 0
            if step >= expiry or too_loose:
                if too_loose:
                    level -= 1
                elif 4 * misses < n_nodes and step > 0:
                    level = min(level + 1, len(law.first_window) - 1)
                _fill_fixed(law, terms, net, work, law.first_window[level] + (step >> level))
                expiry = ((step >> level) + 1) << level if timed else len(edges)
                misses = n_pending = 0
                for term in range(n_terms):
                    for node in range(n_nodes):
                        n_pending = _queue(work, n_pending, term, node)
            for place in range(n_pending):
                term, node = (
                    simd.get(work.pending, 2 * place),
                    simd.get(work.pending, 2 * place + 1),
                )
                _write_row(law, terms, net, work, table, term, node)
            n_pending = 0

            rejections += 1
            if rejections > MAX_REJECTIONS + 2 * n_terms * n_nodes:
                return position
            term = _draw_term(work, table) if n_terms > 1 else 0
            u = proposals.draw_row(table, term, proposals.running_mass(table, term), work.stream)
            row = term * width + u
            if simd.get(table.masses, row) == 0:
                continue
            v = proposals.draw_column(table, row, work.stream)
            stale = simd.get(work.stamps, term * width + v) >= simd.get(work.stamps, row)
            if stale | (simd.get(net.linked, u * width + v) > 0):
                n_pending = _queue(work, 0, term, u)
                continue
            bound = simd.get(table.bounds, row * width + v)
            height = uniform(work.stream) * bound
            if not timed and height < proposals.sure_share(table, row, bound, terms[term, ERROR]):
                break
            if height < 2.0 ** (
                _log_weight(law, terms, net, term, step, u, v) - table.exponents[row]
            ):
                break
            misses += 1
            if bound < 16:  # mostly rounding: the row's large entries have gone
                n_pending = _queue(work, 0, term, u)

        edges[position, 0], edges[position, 1] = min(u, v), max(u, v)
        n_touched = topology.add_edge(net, u, v, law.clustering)
        n_pending = 0
        for term in range(n_terms):
            simd.put(work.fixed, (term * width + u) * width + v, CLOSED)
            simd.put(work.fixed, (term * width + v) * width + u, CLOSED)
            for place in range(n_touched if terms[term, GAMMA] else 0):
                node = simd.get(net.touched, place)
                simd.put(work.stamps, term * width + node, clock + place)
                simd.put(work.strongest, node, np.inf)
                n_pending = _queue(work, n_pending, term, node)
        clock += n_touched
        if clock > 2**30:
            return position + 1
    return len(edges)


@kernel
def grow_batch(
    law: Law,
    terms: Array,
    keys: Keys,
    net: Topology,
    work: Work,
    table: Proposals,
    edges: Array,
    n_start: int,
    n_wired: Array,
) -> None:
    """Fill `edges` (network, position, end) after the start edges, for `terms` (network, term, :).

    `n_wired` says how far each network got: not to its end only if its bounds were of no use.
    """
    for network in range(len(keys)):
        if math.isfinite(terms[network, 0, ERROR]):
            seed_stream(work.stream, keys[network])
            _reset(law, net, work, table)
            n_wired[network] = _grow(law, terms[network], net, work, table, edges[network], n_start)
