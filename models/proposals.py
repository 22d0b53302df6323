"""A table of upper bounds on weights, from which an entry is drawn in O(n).

Each row holds integers and a power of two of its own, so its sums are exact whatever the range of
the weights. Rows come in groups, one for each term of the model; `width` rows make a group.
"""

from typing import Any, NamedTuple

import numpy as np

from netensemble.models import simd
from netensemble.models.arrays import Array
from netensemble.models.jit import inlined
from netensemble.models.streams import uniform

LANES = 16
BITS = 18  # a row's largest bound is at most 2**BITS
MAX_NODES = 8000  # so that a row's sum fits in 31 bits
CLOSED = np.float32(-1e30)  # the logarithm of no weight
ROUNDING = 2.0**-20  # covers single precision's errors, relative to the logarithms involved
LOG2_ERROR = 1e-3  # of rough_log2


class Proposals(NamedTuple):
    bounds: Array  # (row, column)
    running: Array  # (row, lane): the running sum over lanes of each lane's bounds
    exponents: Array  # (row,): a weight is at most bound * 2**exponent
    masses: Array  # (row,): the row's sum, over 2**reference
    references: Array  # (group,)


def empty_proposals(n_groups: int, width: int) -> Proposals:
    n_rows = n_groups * width
    return Proposals(
        np.zeros((n_rows, width), np.int32),
        np.zeros((n_rows, LANES), np.int32),
        np.zeros(n_rows, np.int64),
        np.zeros((n_rows,), np.float64),
        np.zeros(n_groups, np.int64),
    )


@inlined
def rough_log2(x: simd.Lanes) -> simd.Lanes:
    """A float's bits are a piecewise linear logarithm; a cubic straightens each piece."""
    bits = simd.reinterpret(x, np.int32)
    linear = simd.fma(simd.convert(bits, np.float32), 2.0**-23, -127)
    mantissa = simd.reinterpret((bits & 0x7FFFFF) | 0x3F800000, np.float32)
    bow = (mantissa - 1) * (2 - mantissa)
    return simd.fma(bow, simd.fma(mantissa, -0.15922, 0.58209), linear)


@inlined
def _set_mass(table: Proposals, group: int, row: int, row_sum: int) -> None:
    shift = min(max(simd.get(table.exponents, row) - table.references[group], -1000), 900)
    scale = np.int64((shift + 1023) << 52).view(np.float64)
    simd.put(table.masses, row, row_sum * scale)


@inlined
def _slack(exponent: int, error: float) -> float:
    return error + ROUNDING * (abs(exponent) + 2 * BITS)


@inlined
def write_row(
    table: Proposals, group: int, row: int, logs: Array, peak: float, error: float
) -> None:
    """Bound weights by their base-2 logarithms, which reach `peak` and are off by `error`."""
    width = len(logs)
    exponent = simd.get(table.exponents, row)
    slack = _slack(exponent, error)
    # The row's exponent usually still fits, and then the processor need not wait for the peak.
    if not exponent + (BITS - 5) < peak + slack < exponent + BITS:
        if peak < CLOSED / 2:
            simd.put(table.masses, row, 0.0)
            simd.put(table.running, row * LANES + LANES - 1, 0)
            return
        exponent = int(np.floor(peak + _slack(int(peak), error))) + (3 - BITS)
        slack = _slack(exponent, error)
        simd.put(table.exponents, row, exponent)
    bias = (127 + slack - exponent) * 2.0**23
    sums = simd.splat(np.int32(0), LANES)
    for column in range(0, width, LANES):
        # Read as a float's bits, this is 2**x along its chords, which lie above it.
        bits = np.maximum(simd.fma(simd.load(logs, column, LANES), 2.0**23, bias), 0)
        above = simd.reinterpret(simd.convert(bits, np.int32), np.float32)
        bounds = simd.convert(above, np.int32) + 1
        simd.store(table.bounds, row * width + column, bounds)
        sums += bounds
    running = simd.running_sum(sums)
    simd.store(table.running, row * LANES, running)
    _set_mass(table, group, row, simd.lane(running, LANES - 1))


@inlined
def sure_share(table: Proposals, row: int, bound: int, error: float) -> float:
    """A lower bound on the weight behind `bound`, in the same unit."""
    slack = _slack(simd.get(table.exponents, row), error)
    return float((bound - 1) * (1 - 1.4 * slack) * 0.94)  # the chords are at most 6.2% too high


@inlined
def running_mass(table: Proposals, group: int) -> simd.Lanes:
    """The running sum over lanes of a group's masses. The last lane has the total."""
    width = table.bounds.shape[1]
    while True:
        sums = simd.load(table.masses, group * width, LANES)
        for row in range(group * width + LANES, (group + 1) * width, LANES):
            sums += simd.load(table.masses, row, LANES)
        running = simd.running_sum(sums)
        if 2.0**-300 < simd.lane(running, LANES - 1) < 2.0**300:
            return running
        _rescale(table, group)


@inlined
def _rescale(table: Proposals, group: int) -> None:
    rows = range(group * table.bounds.shape[1], (group + 1) * table.bounds.shape[1])
    highest = -(2**62)
    for row in rows:
        if table.running[row, LANES - 1]:
            highest = max(highest, table.exponents[row])
    table.references[group] = highest
    for row in rows:
        _set_mass(table, group, row, table.running[row, LANES - 1])


@inlined
def _find(weights: Array, first: int, width: int, running: simd.Lanes, target: Any) -> int:
    """The position at which the sum passes `target`, going lane by lane, without a branch."""
    lane = min(simd.count_bits(simd.to_bits(running <= target)), LANES - 1)
    so_far = simd.lane(simd.shifted(running), lane)
    passed = 0
    for column in range(0, width - LANES, LANES):
        so_far += simd.get(weights, first + lane + column)
        passed += so_far <= target
    return int(lane + passed * LANES)


@inlined
def draw_row(table: Proposals, group: int, running: simd.Lanes, stream: Array) -> int:
    """A row of the group, counted from its first. Rounding can give an empty one."""
    width = table.bounds.shape[1]
    target = uniform(stream) * simd.lane(running, LANES - 1)
    return _find(table.masses, group * width, width, running, target)


@inlined
def draw_column(table: Proposals, row: int, stream: Array) -> int:
    width = table.bounds.shape[1]
    target = int(uniform(stream) * simd.get(table.running, row * LANES + LANES - 1))
    running = simd.load(table.running, row * LANES, LANES)
    return _find(table.bounds, row * width, width, running, target)
