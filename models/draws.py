"""The stages by which one network gains an edge. `growth` runs them, and writes the rows.

A pair is proposed from cheap upper bounds, and accepted with its true weight over its bound. It
belongs to the row of whichever of its nodes was touched last, so columns are never rewritten.
`plain` is a constant: one term, and no heterochronous factor.
"""

import numpy as np

from netensemble.models import proposals, simd, topology
from netensemble.models.additive import draw_share, draw_term, scale_terms
from netensemble.models.arrays import Array
from netensemble.models.jit import inlined
from netensemble.models.proposals import CLOSED, Proposals
from netensemble.models.streams import uniform
from netensemble.models.terms import ERROR, GAMMA, LAM, Law, Work, fill_fixed, log_weight
from netensemble.models.topology import Topology

_PATIENCE = 3  # draws in a step before stale pairs are cleared: another draw costs less than that
_NEVER = 2**62


@inlined
def reset(law: Law, terms: Array, net: Topology, work: Work, table: Proposals) -> None:
    topology.clear(net)
    for place in range(terms.size):
        simd.put(work.terms, place, simd.get(terms, place))
    table.references.fill(0)
    table.exponents.fill(0)
    work.ranks.fill(0)
    now = work.progress[0]
    now.draws, now.term, now.misses, now.level = 0, 0, 0, min(5, len(law.first_window) - 1)
    _restamp(law, work)


@inlined
def _restamp(law: Law, work: Work) -> None:
    """Give each pair to its node of higher number. No row holds after that."""
    for node in range(len(work.strongest)):
        real = node < law.n_nodes
        work.strongest[node] = np.inf if real else -np.inf
        for term in range(len(work.terms)):
            work.stamps[term, node] = node if real else 2**31 - 1  # nobody owns the padding
    work.progress[0].clock, work.progress[0].expiry = law.n_nodes, 0


@inlined
def prepare(law: Law, net: Topology, work: Work, step: int, first_step: int, plain: bool) -> bool:
    """Get ready for a draw, and say whether every row must be written."""
    now = work.progress[0]
    if now.clock > law.last_stamp:
        _restamp(law, work)
    if not plain and len(work.terms) > 1 and now.draws == 0:
        if law.by_sum:
            now.term = draw_share(work)
        else:
            scale_terms(law, net, work)
    # The window of steps that the bounds hold for shrinks or grows with how well they do.
    timed = not plain and work.terms[0, LAM] != 0
    if timed and now.misses > law.n_nodes and now.level > 0:
        now.level -= 1
    elif step < now.expiry:
        return False
    elif 4 * now.misses < law.n_nodes and step > first_step:
        now.level = min(now.level + 1, len(law.first_window) - 1)
    window = step >> now.level
    fill_fixed(law, net, work, window, plain)
    now.expiry, now.misses = (window + 1) << now.level if timed else _NEVER, 0
    return True


@inlined
def draw_node(law: Law, work: Work, table: Proposals, plain: bool) -> None:
    now = work.progress[0]
    if not plain and len(work.terms) > 1 and not law.by_sum:
        now.term = draw_term(work, table)
    term = 0 if plain else now.term
    now.u = proposals.draw_row(table, term, proposals.running_mass(table, term), work.stream)
    now.draws += 1


@inlined
def draw_partner(work: Work, table: Proposals, plain: bool) -> None:
    now = work.progress[0]
    row = now.u if plain else now.term * table.bounds.shape[1] + now.u
    is_empty = simd.get(table.masses, row) == 0  # by rounding; a node paired with itself is stale
    now.v = now.u if is_empty else proposals.draw_column(table, row, work.stream)


@inlined
def sift(net: Topology, work: Work, plain: bool) -> tuple[bool, bool]:
    """Whether the drawn pair is open and its row's own, and whether to write that row again."""
    now, width = work.progress[0], len(net.degrees)
    first = 0 if plain else now.term * width
    stale = simd.get(work.stamps, first + now.v) >= simd.get(work.stamps, first + now.u)
    wired = simd.get(net.linked, now.u * width + now.v) > 0
    return not stale | wired, wired | stale & (now.draws > _PATIENCE)


@inlined
def judge(law: Law, net: Topology, work: Work, table: Proposals, plain: bool) -> tuple[bool, bool]:
    """Whether the drawn pair is accepted, and if not, whether to write its row again."""
    now, width = work.progress[0], len(net.degrees)
    term, timed = (0, False) if plain else (now.term, work.terms[0, LAM] != 0)
    row = term * width + now.u
    bound = simd.get(table.bounds, row * width + now.v)
    height = uniform(work.stream) * bound
    if not timed and height < proposals.sure_share(table, row, bound, work.terms[term, ERROR]):
        return True, False
    if height < 2.0 ** (log_weight(law, net, work, term, now.u, now.v) - table.exponents[row]):
        return True, False
    now.misses += 1
    return False, bound < 16  # mostly rounding: the row's large entries have gone


@inlined
def has_affinity(work: Work, term: int) -> bool:
    return bool(work.terms[term, GAMMA] != 0)


@inlined
def wire(law: Law, net: Topology, work: Work, n_terms: int, u: int, v: int) -> int:
    """Add an edge, and return how many nodes `net.touched` lists."""
    now, width = work.progress[0], len(net.degrees)
    n_touched = topology.add_edge(net, u, v, law.clustering)
    for term in range(n_terms):
        simd.put(work.fixed, (term * width + u) * width + v, CLOSED)
        simd.put(work.fixed, (term * width + v) * width + u, CLOSED)
        for place in range(n_touched if has_affinity(work, term) else 0):
            node = simd.get(net.touched, place)
            simd.put(work.stamps, term * width + node, now.clock)
            simd.put(work.strongest, node, np.inf)
            now.clock += 1
    return n_touched
