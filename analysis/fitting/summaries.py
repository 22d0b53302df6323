"""Signed summaries of a distribution: a KS distance says how far off it is, these say which way."""

import numpy as np

from netensemble.models.arrays import Array, Floats

N_SLICES = 5


def slice_means(values: Floats, counts: Array, n_slices: int = N_SLICES) -> Floats:
    """(network, slice): the mean of each equal share of a row's first `counts` values, by size.

    Unlike quantiles, these move smoothly even for whole numbers such as degrees.
    """
    present = np.arange(values.shape[1]) < counts[:, None]
    ordered = np.where(present, np.sort(np.where(present, values, np.nan), axis=1), 0)
    ordered = np.pad(ordered, ((0, 0), (0, 1)))
    ends = counts[:, None] * np.arange(n_slices + 1) / n_slices
    whole = ends.astype(np.int64)
    with np.errstate(invalid="ignore", divide="ignore"):  # no values, or infinite ones: NaN
        at_end = np.take_along_axis(ordered, whole, axis=1)
        totals = np.take_along_axis(ordered.cumsum(axis=1), whole, axis=1)
        totals -= (1 + whole - ends) * at_end
        return np.asarray(np.diff(totals, axis=1) * n_slices / counts[:, None])


def summaries(values: Floats, counts: Array) -> Floats:
    """Slice means of the square roots, which tame the long tails of betweenness and length."""
    return slice_means(np.copysign(np.sqrt(np.abs(values)), values), counts)
