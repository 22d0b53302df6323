"""A term of the wiring weight as the growth kernel sees it: exactly, and as rows of bounds."""

import math
from typing import NamedTuple

import numpy as np

from netensemble.models import proposals, simd
from netensemble.models.arrays import Array
from netensemble.models.jit import inlined
from netensemble.models.proposals import CLOSED, LANES
from netensemble.models.topology import Topology, fill_affinities
from netensemble.models.wave import Wave, fill_extremes, pair_log

# The columns of a term: its exponents, a wave's width, its share of an additive sum, and its
# bounds' error.
ETA, ZETA, GAMMA, LAM, SIGMA, LOG_SHARE, ERROR = range(7)


class Law(NamedTuple):
    """What the networks of a batch have in common."""

    n_nodes: int
    formula: int
    clustering: bool
    powerlaw: bool
    offset: float
    by_sum: bool  # the additive form divides each term by its sum, not by its maximum
    pair_logs: Array  # (ETA or ZETA, node, node)
    rough_pair_logs: Array
    pair_order: Array  # (ETA or ZETA, rank): pairs by rising logarithm; for the additive form
    n_steps: int
    wave: Wave  # without nodes if there is none
    frames: Array  # (step, node, node): the logarithms of a given H; without steps if there is none
    envelopes: Array  # (highest or lowest, window, node, node): of the frames in a window
    first_window: Array  # (level,): where the windows of 2**level steps begin in `envelopes`
    last_stamp: int  # past this, stamps start again, lest they overflow


_PROGRESS = np.dtype(
    [
        ("busy", np.int64),
        ("network", np.int64),
        ("position", np.int64),  # of the edge being drawn
        ("draws", np.int64),  # made for it so far
        ("term", np.int64),  # with `u` and `v`: the last draw
        ("u", np.int64),
        ("v", np.int64),
        ("timing", np.float64),  # its heterochronous logarithm
        ("clock", np.int64),  # the next stamp
        ("expiry", np.int64),  # the first step for which the bounds do not hold
        ("level", np.int64),  # their window has 2**level steps
        ("misses", np.int64),  # rejections within it
    ],
    align=True,
)


class Work(NamedTuple):
    progress: Array  # one record
    terms: Array  # (term, column)
    fixed: Array  # (term, node, node): the rough logarithm of all but affinity; CLOSED if wired
    stamps: Array  # (term, node): when the node was last touched
    strongest: Array  # (node,): at least the largest signed K among the pairs that it owns
    ranks: Array  # (ETA or ZETA,): how many pairs at the favoured end of `pair_order` are wired
    scales: Array  # (term,): the logarithm of each term's multiplier
    chances: Array  # (term,)
    affinities: Array  # (node,): one node's
    heights: Array  # (node,): a wave's rough logarithms, at their most favourable in the window
    stream: Array


def empty_work(n_terms: int, width: int) -> Work:
    return Work(
        np.zeros(1, _PROGRESS),
        np.zeros((n_terms, ERROR + 1)),
        np.zeros((n_terms, width, width), np.float32),
        np.zeros((n_terms, width), np.int32),
        np.zeros((width,), np.float64),
        np.zeros(2, np.int64),
        np.zeros(n_terms),
        np.zeros(n_terms),
        np.zeros((width,), np.float64),
        np.zeros((width,), np.float32),
        np.zeros(4, np.uint64),
    )


@inlined
def fill_fixed(law: Law, net: Topology, work: Work, window: int, plain: bool) -> None:
    """Set `work.fixed`, with the heterochronous factor at its highest in a window of steps."""
    terms, width, level = work.terms, len(net.degrees), work.progress[0].level
    lam, is_wave = 0.0 if plain else terms[0, LAM], len(law.wave.peaks) > 0
    envelope = ((lam < 0) * law.envelopes.shape[1] + law.first_window[level] + window) * width**2
    if lam and is_wave:
        last = min((window + 1) << level, law.n_steps) - 1
        fill_extremes(law.wave, terms[0, SIGMA], window << level, last, lam < 0, work.heights)
    for term in range(len(terms)):
        eta, zeta = terms[term, ETA], terms[term, ZETA]
        for node in range(law.n_nodes):
            for column in range(0, width, LANES):
                pair = node * width + column
                logs = simd.load(law.rough_pair_logs, pair, LANES) * eta
                if zeta:
                    logs += simd.load(law.rough_pair_logs, width * width + pair, LANES) * zeta
                if lam and is_wave:
                    others = simd.load(work.heights, column, LANES)
                    logs += np.maximum(others, simd.get(work.heights, node)) * lam
                elif lam:
                    logs += simd.load(law.envelopes, envelope + pair, LANES) * lam
                logs = simd.select(simd.load(net.linked, pair, LANES) > 0, CLOSED, logs)
                simd.store(work.fixed, term * width * width + pair, logs)


@inlined
def owned(work: Work, stamp: int, term: int, column: int) -> simd.Lanes:
    """Which pairs, from `column` on, belong to the node with this stamp."""
    return simd.load(work.stamps, term * work.stamps.shape[1] + column, LANES) < stamp


@inlined
def fill_exact(law: Law, net: Topology, work: Work, node: int, columns: range) -> None:
    """Set `work.affinities` in the vectors that start at `columns`."""
    fill_affinities(law.formula, (net.shared, net.nodal, node, columns, work.affinities))


@inlined
def fill_logs(law: Law, net: Topology, work: Work, term: int, node: int, logs: Array) -> float:
    """The rough logarithms of the open pairs that a node owns. Returns the largest."""
    width, gamma = len(net.degrees), work.terms[term, GAMMA]
    row = term * width + node
    columns = range(0, width, LANES)
    if law.clustering:  # their differences cancel, so they need double precision
        fill_exact(law, net, work, node, columns)
        for column in columns:
            exact = simd.load(work.affinities, column, LANES)
            simd.store(logs, column, simd.convert(exact, np.float32))
    else:
        fill_affinities(law.formula, (net.shared, net.rough_nodal, node, columns, logs))
    peak, powerlaw = simd.splat(CLOSED, LANES), simd.from_bits(-np.int64(law.powerlaw), LANES)
    stamp = simd.get(work.stamps, row)
    for column in columns:
        affinity = simd.load(logs, column, LANES)
        affinity = simd.select(powerlaw, proposals.rough_log2(affinity + law.offset), affinity)
        weights = simd.fma(affinity, gamma, simd.load(work.fixed, row * width + column, LANES))
        weights = simd.select(owned(work, stamp, term, column), weights, CLOSED)
        simd.store(logs, column, weights)
        peak = np.maximum(peak, weights)
    return simd.largest(peak)  # type: ignore[no-any-return]


@inlined
def affinity_log(law: Law, affinity: float) -> float:
    return math.log2(affinity + law.offset) if law.powerlaw else affinity


@inlined
def timing_log(law: Law, work: Work, step: int, u: int, v: int) -> float:
    if len(law.wave.peaks):
        return pair_log(law.wave, work.terms[0, SIGMA], step, u, v)
    return float(law.frames[step, min(u, v), max(u, v)])  # one triangle takes half the cache


@inlined
def log_weight(law: Law, net: Topology, work: Work, term: int, u: int, v: int) -> float:
    terms = work.terms
    logs = terms[term, ETA] * law.pair_logs[ETA, u, v]
    if terms[term, ZETA]:
        logs += terms[term, ZETA] * law.pair_logs[ZETA, u, v]
    if terms[term, GAMMA]:
        fill_exact(law, net, work, u, range(v & -LANES, v + 1, LANES))
        affinity = work.affinities[v]
        logs += terms[term, GAMMA] * affinity_log(law, affinity)
    if terms[term, LAM]:
        logs += terms[term, LAM] * work.progress[0].timing
    return float(logs)
