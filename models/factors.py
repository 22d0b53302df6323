"""The factors of a wiring weight, as base-2 logarithms per unit of their parameter."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from netensemble.models.arrays import Array, Floats
from netensemble.models.model import Matrices, Values

LOG2_E = float(np.log2(np.e))


def log_factor(x: Array, transform: str, offset: float = 0.0) -> Floats:
    """The y for which f(x; p) = 2 ** (p * y)."""
    x = np.asarray(x, np.float64)
    return np.log2(x + offset) if transform == "powerlaw" else x * LOG2_E


def _pair_logs(pairs: Array, transform: str, offset: float) -> Floats:
    """Relative to the largest, which changes no probability. The diagonal plays no part."""
    pairs = np.array(pairs, np.float64)
    np.fill_diagonal(pairs, pairs[0, 1])
    if transform == "powerlaw":
        return log_factor((pairs + offset) / (pairs.max() + offset), transform)
    return log_factor(pairs - pairs.max(), transform)


def stages(matrices: Matrices, n_steps: int) -> Iterator[tuple[range, Matrices]]:
    """Steps, and the matrices in force in them. Growing distances share the steps evenly."""
    growing = matrices.get("growing_distance", matrices["distance"][None])
    ends = [-(-n_steps * stage // len(growing)) for stage in range(len(growing) + 1)]
    for distance, (first, last) in zip(growing, pairwise(ends), strict=True):
        if first < last:
            yield range(first, last), {**matrices, "wiring_distance": distance}


def distance_logs(point: Values, matrices: Matrices) -> Floats:
    return _pair_logs(matrices["wiring_distance"], point["distance_transform"], 0.0)


def similarity_logs(point: Values, matrices: Matrices) -> Floats:
    shifted = matrices["similarity"] + point.get("similarity_shift", 0.0)
    return _pair_logs(shifted, point["similarity_transform"], point.get("offset", 0.0))


def heterochrony_logs(point: Values, frames: Array) -> Floats:
    return log_factor(frames, point["heterochrony_transform"], point.get("offset", 0.0))
