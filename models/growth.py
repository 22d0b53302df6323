"""The GNM's growth loop: exact rejection sampling in O(n) for each row that an edge touches.

Each stage of a draw waits for the one before, so a few networks take turns at every stage, and the
processor overlaps them. They share nothing. docs/architecture.md has the whole argument.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from netensemble.models import draws, proposals, simd
from netensemble.models.arrays import Array, Keys
from netensemble.models.jit import inlined, kernel
from netensemble.models.proposals import Proposals
from netensemble.models.streams import seed_stream
from netensemble.models.terms import ERROR, LAM, Law, Work, fill_logs, timing_log
from netensemble.models.topology import Topology
from netensemble.models.workspaces import moved

MAX_REJECTIONS = 5000  # in one step, before the caller takes over
ROWS_AT_ONCE = 8


class Batch(NamedTuple):
    terms: Array  # (network, term, column); with an infinite ERROR, the network is left alone
    keys: Keys
    edges: Array  # (network, position, end)
    span: tuple[int, int, int]  # the positions of step 0, of the first edge to draw, and of the end
    reached: Array  # (network,): the end, unless its bounds turned out to be of no use


class Turns(NamedTuple):
    """Workspaces are named by their offsets."""

    busy: Array  # the workspaces that hold a network
    hopeful: Array  # those whose drawn pair may be accepted, or that have drawn too many
    pending: Array  # (place, workspace or term or node): rows to write before the next draw
    logs: Array  # (row, column): of the rows being written
    peaks: Array  # (row,): the largest of its `logs`


Workspace = tuple[Topology, Work, Proposals]


@inlined
def _at(first: Workspace, offset: int) -> Workspace:
    return moved(first[0], offset), moved(first[1], offset), moved(first[2], offset)


@inlined
def _queue(turns: Turns, n_pending: int, offset: int, term: int, node: int) -> int:
    simd.put(turns.pending, 3 * n_pending, offset)
    simd.put(turns.pending, 3 * n_pending + 1, term)
    simd.put(turns.pending, 3 * n_pending + 2, node)
    return n_pending + 1


@inlined
def _take_next(law: Law, batch: Batch, space: Workspace, n_terms: int, network: int) -> int:
    """Begin this network, or the first after it that is not left alone. Returns the next one."""
    while network < len(batch.keys) and not math.isfinite(batch.terms[network, 0, ERROR]):
        network += 1
    if network == len(batch.keys):
        return network
    net, work, table = space
    draws.reset(law, batch.terms[network], net, work, table)
    seed_stream(work.stream, batch.keys[network])
    for u, v in batch.edges[network, : batch.span[1]]:
        draws.wire(law, net, work, n_terms, u + 0, v + 0)  # as int64, like a drawn pair
    now = work.progress[0]
    now.network, now.position, now.busy = network, batch.span[1], True
    return network + 1


@inlined
def _write_rows(law: Law, first: Workspace, turns: Turns, n_pending: int, plain: bool) -> None:
    """In two stages, so that the peaks are known by the time that the bounds branch on them."""
    width = turns.logs.shape[1]
    for start in range(0, n_pending, ROWS_AT_ONCE):
        rows = turns.pending[start : min(start + ROWS_AT_ONCE, n_pending)]
        for place in range(len(rows)):
            net, work, _ = _at(first, rows[place, 0])
            term = 0 if plain else rows[place, 1]
            turns.peaks[place] = fill_logs(law, net, work, term, rows[place, 2], turns.logs[place])
        for place in range(len(rows)):
            _, work, table = _at(first, rows[place, 0])
            term = 0 if plain else rows[place, 1]
            row, error = term * width + rows[place, 2], work.terms[term, ERROR]
            proposals.write_row(table, term, row, turns.logs[place], turns.peaks[place], error)


@inlined
def _draw_pairs(
    law: Law, first: Workspace, turns: Turns, busy: Array, most_draws: int, plain: bool
) -> tuple[int, int]:
    """Draw a pair in each workspace. Returns how many rows are pending, and how many hopeful."""
    for offset in busy:
        _, work, table = _at(first, offset)
        draws.draw_node(law, work, table, plain)
    for offset in busy:
        _, work, table = _at(first, offset)
        draws.draw_partner(work, table, plain)
    n_pending = n_hopeful = 0
    for offset in busy:  # without a branch, since about half of the pairs are stale
        net, work, _ = _at(first, offset)
        now = work.progress[0]
        is_open, rewrite = draws.sift(net, work, plain)
        _queue(turns, n_pending, offset, now.term, now.u)
        simd.put(turns.hopeful, n_hopeful, offset)
        n_pending += rewrite
        n_hopeful += is_open | (now.draws > most_draws)
    return n_pending, n_hopeful


@inlined
def _add_pair(
    law: Law,
    batch: Batch,
    first: Workspace,
    turns: Turns,
    offset: int,
    n_terms: int,
    n_pending: int,
) -> int:
    """Record and wire the drawn pair, and queue the rows that it changes."""
    net, work, _ = _at(first, offset)
    now = work.progress[0]
    u, v, edge = now.u, now.v, 2 * (now.network * batch.edges.shape[1] + now.position)
    simd.put(batch.edges, edge, min(u, v))
    simd.put(batch.edges, edge + 1, max(u, v))
    now.position, now.draws = now.position + 1, 0
    n_touched = draws.wire(law, net, work, n_terms, u, v)
    for term in range(n_terms):
        for place in range(n_touched if draws.has_affinity(work, term) else 0):
            n_pending = _queue(turns, n_pending, offset, term, simd.get(net.touched, place))
    return n_pending


@inlined
def _grow(law: Law, batch: Batch, first: Workspace, turns: Turns, plain: bool) -> None:
    """`plain` is a constant, which spares the most used model the code of the others."""
    n_start, n_given, n_edges = batch.span
    n_terms = 1 if plain else batch.terms.shape[1]
    most_draws = MAX_REJECTIONS + 2 * n_terms * law.n_nodes
    n_busy, n_pending, network, unprepared = len(turns.busy), 0, 0, True
    while n_busy:
        if unprepared or not plain:
            offsets, n_busy, unprepared = turns.busy[:n_busy], 0, False
            for offset in offsets:
                net, work, _ = space = _at(first, offset)
                now = work.progress[0]
                if not now.busy:
                    network = _take_next(law, batch, space, n_terms, network)
                if not now.busy:
                    continue
                turns.busy[n_busy], n_busy = offset, n_busy + 1
                if draws.prepare(law, net, work, now.position - n_start, n_given - n_start, plain):
                    for term in range(n_terms):
                        for node in range(law.n_nodes):
                            n_pending = _queue(turns, n_pending, offset, term, node)

        _write_rows(law, first, turns, n_pending, plain)
        n_pending, n_hopeful = _draw_pairs(
            law, first, turns, turns.busy[:n_busy], most_draws, plain
        )

        for offset in turns.hopeful[: 0 if plain else n_hopeful]:
            work = _at(first, offset)[1]
            now = work.progress[0]
            if work.terms[0, LAM]:
                now.timing = timing_log(law, work, now.position - n_start, now.u, now.v)
        for offset in turns.hopeful[:n_hopeful]:
            net, work, table = _at(first, offset)
            now = work.progress[0]
            if now.draws <= most_draws:
                accepted, rewrite = draws.judge(law, net, work, table, plain)
                if accepted:
                    n_pending = _add_pair(law, batch, first, turns, offset, n_terms, n_pending)
                elif rewrite:
                    n_pending = _queue(turns, n_pending, offset, now.term, now.u)
            if now.position == n_edges or now.draws > most_draws:
                batch.reached[now.network], now.busy = now.position, False
            unprepared |= not now.busy or now.clock > law.last_stamp


def _kernel(plain: bool) -> Callable[[Law, Batch, Workspace, Turns], None]:
    def grow_batch(law: Law, batch: Batch, first: Workspace, turns: Turns) -> None:
        _grow(law, batch, first, turns, plain)

    grow_batch.__name__ = "grow_plain" if plain else "grow_any"  # which names its cache
    return kernel(grow_batch)


grow_plain = _kernel(plain=True)  # for one term, and no heterochronous factor
grow_any = _kernel(plain=False)
