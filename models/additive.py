"""The additive form in the growth kernel: how much each term counts, and which one is drawn."""

import math

import numpy as np

from netensemble.models import proposals, simd
from netensemble.models.jit import inlined
from netensemble.models.proposals import LANES, Proposals
from netensemble.models.streams import uniform
from netensemble.models.terms import GAMMA, LOG_SHARE, Law, Work, affinity_log, fill_exact, owned
from netensemble.models.topology import Topology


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
        fill_exact(law, net, work, node, range(0, width, LANES))
        best = simd.splat(-np.inf, LANES)
        for column in range(0, width, LANES):
            signed = simd.load(work.affinities, column, LANES) * sign
            is_open = simd.load(net.linked, node * width + column, LANES) == 0
            counts = is_open & owned(work, work.stamps[term, node], term, column)
            best = np.maximum(best, simd.select(counts, signed, -np.inf))
        work.strongest[node] = simd.largest(best)
        if work.strongest[node] == claim:
            return float(claim)


@inlined
def scale_terms(law: Law, net: Topology, work: Work) -> None:
    """Divide each term of an additive sum by its maximum over the open pairs."""
    terms = work.terms
    for term in range(len(terms)):
        highest, gamma = 0.0, terms[term, GAMMA]
        if gamma:
            sign = math.copysign(1.0, gamma)
            affinity = sign * _strongest_affinity(law, net, work, term, sign)
            highest = gamma * affinity_log(law, affinity)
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
def draw_term(work: Work, table: Proposals) -> int:
    n_terms, top, total = len(work.scales), -np.inf, 0.0
    for term in range(n_terms):
        work.chances[term] = simd.lane(proposals.running_mass(table, term), LANES - 1)
        top = max(top, work.scales[term] + table.references[term])
    for term in range(n_terms):
        log_scale = work.scales[term] + table.references[term] - top
        total += work.chances[term] * 2.0**log_scale
        work.chances[term] = total
    return _chosen(work)


@inlined
def _chosen(work: Work) -> int:
    """A term, from the running sum of their chances."""
    target, chosen = uniform(work.stream) * work.chances[-1], 0
    for term in range(len(work.chances) - 1):
        chosen += work.chances[term] <= target
    return chosen


@inlined
def draw_share(work: Work) -> int:
    """A term by its share alone, as when each is divided by its sum."""
    total = 0.0
    for term in range(len(work.terms)):
        total += 2.0 ** work.terms[term, LOG_SHARE]
        work.chances[term] = total
    return _chosen(work)
