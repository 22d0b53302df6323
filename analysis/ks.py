"""Kolmogorov-Smirnov distances to one fixed sample, without sorting the other."""

from typing import NamedTuple

import numpy as np

from netensemble.analysis.measures.batch import TIE, plain
from netensemble.models.arrays import Array, Floats
from netensemble.models.jit import inlined, kernel


class Reference(NamedTuple):
    """A sample as groups of tied values, which cut the line into bins.

    Bin 2j holds what lies between group j - 1 and group j, and bin 2j + 1 what ties with group j.
    """

    lows: Floats  # where each group begins, then NaN, which no value reaches
    highs: Floats  # highs[j + 1] is where group j ends; highs[0] is NaN
    up_to: Array  # per bin: how many of the sample lie in it or below
    guide: Array  # per cell of an even grid: how many groups begin in earlier cells
    origin: float
    scale: float
    stride: int  # the first stride of a binary search that covers the fullest cell


def reference(sample: Floats) -> Reference:
    """Prepare a sample that is not empty and has no NaN."""
    values = np.sort(sample)
    lows, highs = np.sort([values * (1 - TIE), values * (1 + TIE)], axis=0)
    breaks = np.flatnonzero(lows[1:] > highs[:-1]) + 1
    ends = np.append(breaks, len(values))
    lows, highs = lows[np.append(0, breaks)], highs[ends - 1]

    finite = np.append(lows[np.isfinite(lows)], [] if np.isfinite(lows).any() else 0.0)
    origin, n_cells = float(finite[0]), 8 * len(lows)
    scale = n_cells / max(float(finite[-1]) - origin, 1e-200)
    with np.errstate(over="ignore", invalid="ignore"):
        cells = np.fmin(np.fmax((lows - origin) * scale, 0), n_cells)
    filled = np.bincount(cells.astype(np.int64), minlength=n_cells + 1)
    stride = 1 << (int(filled.max()).bit_length() - 1)
    return Reference(
        lows=np.append(lows, np.full(2 * stride, np.nan)),
        highs=np.append(np.nan, highs),
        up_to=np.append(0, np.repeat(ends, 2)).astype(np.int64),
        guide=(np.cumsum(filled) - filled).astype(np.uint32),
        origin=origin,
        scale=scale,
        stride=stride,
    )


def ks_distances(samples: Floats, counts: Array, to: Reference) -> Floats:
    """For the first `counts` values of each row; NaN where there are none, or one is NaN."""
    result = np.empty(len(samples))
    _distances(plain(samples), plain(counts, np.int64), to, result)
    return result


@kernel
def _distances(samples: Floats, counts: Array, to: Reference, result: Floats) -> None:
    places = np.empty(samples.shape[1], np.uint32)
    filled = np.zeros(len(to.up_to), np.uint32)
    for row in range(len(samples)):
        sample = samples[row, : counts[row]]
        defined = _fill_bins(sample, to, places, filled)
        # Whole numbers until the last division, so equal distances are equal floats.
        size, theirs, below, gap = len(sample), to.up_to[-1], 0, 0
        for place in range(len(filled)):
            below += filled[place]
            filled[place] = 0
            gap = max(gap, abs(below * theirs - to.up_to[place] * size))
        result[row] = gap / (size * theirs) if defined else np.nan


@inlined
def _fill_bins(sample: Floats, to: Reference, places: Array, filled: Array) -> bool:
    """Each pass goes over all values and has no branch, so the searches overlap."""
    defined, last_cell = len(sample) > 0, float(len(to.guide) - 1)
    for i in range(len(sample)):
        defined &= sample[i] == sample[i]
        cell = (sample[i] - to.origin) * to.scale
        places[i] = np.int32(min(cell, last_cell) if cell > 0 else 0.0)
    for i in range(len(sample)):
        places[i] = to.guide[places[i]]
    stride = np.uint64(to.stride)
    while stride:
        ahead = to.lows[stride - np.uint64(1) :]
        for i in range(len(sample)):
            places[i] += stride * np.uint64(ahead[places[i]] <= sample[i])
        stride >>= np.uint64(1)
    for i in range(len(sample)):
        begun = np.uint64(places[i])
        filled[begun + begun - np.uint64(sample[i] <= to.highs[begun])] += 1
    return defined
