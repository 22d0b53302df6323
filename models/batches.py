"""Turns the GNM's parameters and matrices into the arrays that the growth kernel reads."""

import numpy as np

from netensemble.models import factors, growth, proposals, simd
from netensemble.models.arrays import Array, Floats, Ints, Keys
from netensemble.models.model import Matrices, Values, one_point, runs, some_networks
from netensemble.models.rules import FORMULAS, RULES
from netensemble.models.streams import uniforms
from netensemble.models.terms import ERROR, ETA, GAMMA, LAM, LOG_SHARE, SIGMA, ZETA, Law, empty_work
from netensemble.models.topology import empty_topology
from netensemble.models.wave import NO_WAVE, gaps_at, height_logs, wave_of
from netensemble.models.wiring import Wiring
from netensemble.models.workspaces import repeated

# Floats that shape a batch's shared arrays. The others may differ from network to network.
_SHARED_FLOATS = ("offset", "similarity_shift")
_USELESS_ERROR = 16.0  # bits by which a bound may be off
_LAST_STAMP = 2**30
_AT_ONCE, _CACHE_BYTES = 4, 2**21  # networks grown in turns, while their memory stays near the core


def grow_edges(values: Values, matrices: Matrices, keys: Keys, start: Ints) -> Array:
    """Edges (network, position, end) in order of growth, after those of `start`."""
    shared = [values.get(name, np.zeros(len(keys))) for name in _SHARED_FLOATS]
    order = np.lexsort(shared)
    batches = [order[run] for run in runs(*(column[order] for column in shared))]
    grown = [_grow_batch(some_networks(values, at), matrices, keys[at], start) for at in batches]
    return grown[0] if len(grown) == 1 else np.concatenate(grown)[np.argsort(order)]


def _grow_batch(values: Values, matrices: Matrices, keys: Keys, start: Ints) -> Array:
    n_start, n_steps = len(start), values["n_edges"] - len(start)
    edges = np.empty((len(keys), values["n_edges"], 2), np.int32)
    edges[:, :n_start] = start
    for stage, (steps, own) in enumerate(factors.stages(matrices, n_steps)):
        span = n_start, n_start + steps.start, n_start + steps.stop
        _draw(values, own, keys + np.uint64(stage), edges, span)
    return edges


def _draw(
    values: Values, matrices: Matrices, keys: Keys, edges: Array, span: tuple[int, int, int]
) -> None:
    n_start, n_given, n_edges = span
    n_steps, reached = edges.shape[1] - n_start, np.full(len(keys), n_given)
    # Under a heterochronous factor, the kernel cannot know a term's sum without it.
    needs_sums = values.get("normalization") == "sum" and "lam" in values
    if values["rule"] in RULES and not needs_sums:
        law = _law(one_point(values, 0), matrices, n_steps)
        batch = growth.Batch(_terms(values, law), keys, edges, span, reached)
        n_terms, width = batch.terms.shape[1], law.pair_logs.shape[-1]
        grow = growth.grow_plain if n_terms == 1 and "lam" not in values else growth.grow_any
        grow(law, batch, *_workspaces(n_terms, width, len(keys)))
    for network in np.flatnonzero(reached < n_edges).tolist():
        wiring = Wiring(one_point(values, network), matrices, n_steps)
        # The inverted key starts a stream that the kernel has not drawn from.
        draws = uniforms(~keys[network], n_edges)
        wiring.finish(edges[network, :n_edges], n_start, reached[network], draws)


def _workspaces(n_terms: int, width: int, n_networks: int) -> tuple[growth.Workspace, growth.Turns]:
    table = proposals.empty_proposals(n_terms, width)
    parts = empty_topology(width), empty_work(n_terms, width), table
    first, offsets = repeated(parts, min(n_networks, _AT_ONCE), _CACHE_BYTES)
    pending = np.empty((len(offsets) * (2 * n_terms * width + 1), 3), np.int64)
    logs = simd.aligned((growth.ROWS_AT_ONCE, width), np.float32)
    turns = growth.Turns(offsets, np.empty_like(offsets), pending, logs, logs[:, 0].copy())
    return tuple(first), turns


def _padded(array: Array, dtype: type) -> Array:
    """With its last two axes filled up to whole vectors."""
    width = -(-array.shape[-1] // proposals.LANES) * proposals.LANES
    padded: Array = simd.aligned((*array.shape[:-2], width, width), dtype)
    with np.errstate(over="ignore"):  # such a batch never reaches the kernel: see _terms
        padded[tuple(map(slice, array.shape))] = array
    return padded


def _law(point: Values, matrices: Matrices, n_steps: int) -> Law:
    logs = [factors.distance_logs(point, matrices)]
    if "zeta" in point:
        logs.append(factors.similarity_logs(point, matrices))
    pair_logs = _padded(np.stack(logs), np.float64)
    n_nodes, width = len(logs[0]), pair_logs.shape[-1]

    pair_order = np.zeros((0, 0), np.int32)
    if point["form"] == "additive":
        i, j = np.triu_indices(n_nodes, 1)
        pair_order = np.stack([(i * width + j)[np.argsort(m[i, j])] for m in logs]).astype(np.int32)

    wave, frames = NO_WAVE, np.zeros((0, width, width))
    if "origin" in point:
        wave = wave_of(point, matrices, n_steps, width)
    elif "lam" in point:
        frames = _padded(factors.heterochrony_logs(point, matrices["heterochrony"]), np.float64)
    windows = _window_starts(n_steps if "origin" in point else len(frames))

    rule = RULES[point["rule"]]
    return Law(
        n_nodes,
        FORMULAS.index(rule.formula),
        rule.node_property == "clustering",
        point.get("affinity_transform") == "powerlaw",
        point.get("offset", 0.0),
        point.get("normalization") == "sum",
        pair_logs,
        _padded(pair_logs, np.float32),
        pair_order,
        n_steps,
        wave,
        frames,
        _envelopes(frames),
        windows[:-1],
        _LAST_STAMP,
    )


def _window_starts(n_steps: int) -> Ints:
    """Where the aligned windows of 1, 2, 4... steps begin in one list of them all, and its end."""
    sizes = [n_steps]
    while sizes[-1] > 1:
        sizes.append((sizes[-1] + 1) // 2)
    return np.cumsum([0, *sizes])


def _envelopes(frames: Floats) -> Array:
    """The highest and lowest frames of each window."""
    starts = _window_starts(len(frames))
    envelopes: Array = simd.aligned((2, starts[-1], *frames.shape[1:]), np.float32)
    for envelope, extreme in zip(envelopes, (np.maximum, np.minimum), strict=True):
        with np.errstate(over="ignore"):
            envelope[: len(frames)] = frames
        for finer, start, stop in zip(starts, starts[1:], starts[2:], strict=False):
            envelope[start:stop] = envelope[finer:start:2]
            second = envelope[finer + 1 : start : 2]
            paired = envelope[start : start + len(second)]
            extreme(paired, second, out=paired)
    return envelopes


def _terms(values: Values, law: Law) -> Floats:
    """(network, term, column). A product of factors is one term."""
    columns = {"eta": ETA, "gamma": GAMMA, "zeta": ZETA}
    present = [name for name in columns if name in values]
    additive = values["form"] == "additive"
    terms = np.zeros((len(values["eta"]), len(present) if additive else 1, ERROR + 1))
    with np.errstate(over="ignore", divide="ignore"):
        for term, name in enumerate(present):
            terms[:, term * additive, columns[name]] = values[name]
            if additive and name != "eta":
                terms[:, term, LOG_SHARE] = np.log2(values["beta" if name == "gamma" else "delta"])
        terms[:, :, LOG_SHARE] -= terms[:, :, LOG_SHARE].max(axis=1, keepdims=True)
        for name, column in ("lam", LAM), ("sigma", SIGMA):
            terms[:, :, column] = np.reshape(values.get(name, 0.0), (-1, 1))
        if not law.powerlaw:
            terms[:, :, GAMMA] *= factors.LOG2_E

        logs = {**dict(enumerate(law.pair_logs)), LAM: law.frames}
        sizes = {column: max(x.max(initial=0), -x.min(initial=0)) for column, x in logs.items()}
        fits_single = max(sizes.values()) < 1e30
        if "origin" in values:
            gaps = [gaps_at(law.wave, steps) for steps in (0, law.wave.peaks, law.n_steps - 1)]
            extremes = height_logs(law.wave, terms[:, 0, SIGMA, None], [np.min(gaps), np.max(gaps)])
            sizes[LAM] = abs(extremes).max(axis=1, keepdims=True)
        magnitude = 256 + sum(abs(terms[:, :, column]) * size for column, size in sizes.items())
        per_gamma = proposals.LOG2_ERROR if law.powerlaw else proposals.ROUNDING
        terms[:, :, ERROR] = proposals.ROUNDING * magnitude + per_gamma * abs(terms[:, :, GAMMA])
    usable = (abs(terms[:, :, : LAM + 1]) < 1e30).all(axis=2) & (terms[..., ERROR] < _USELESS_ERROR)
    terms[~(fits_single & usable.all(axis=1)), 0, ERROR] = np.inf
    return terms
