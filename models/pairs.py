"""Independent edges in time proportional to their number: jump over the pairs that fail."""

import numpy as np

from netensemble.models.arrays import Array
from netensemble.models.jit import inlined
from netensemble.models.streams import uniform

_NEVER = 2.0**60
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD


@inlined
def _log_of_ratio(z: float) -> float:
    """log((1 + z) / (1 - z)), for |z| up to 0.18."""
    s = z * z
    s2 = s * s
    low = 1 + s * (1 / 3) + s2 * (1 / 5 + s * (1 / 7))
    middle = 1 / 9 + s * (1 / 11) + s2 * (1 / 13 + s * (1 / 15))
    high = 1 / 17 + s * (1 / 19) + s2 * (1 / 21)
    return 2 * z * (low + s2 * s2 * (middle + s2 * s2 * high))


@inlined
def _log(x: float) -> float:
    """By arithmetic alone, since the last bit of a library's logarithm differs between machines."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    near_one = float(np.int64(bits - (exponent << 52)).view(np.float64))
    return float(exponent) * 0.6931471805599453 + _log_of_ratio((near_one - 1) / (near_one + 1))


@inlined
def exponential(stream: Array) -> float:
    return -_log(1 - uniform(stream))


@inlined
def spacing(probability: float) -> float:
    """-1 / log(1 - probability): the scale of the gaps between successes."""
    if probability < 0.25:
        return 1 / _log_of_ratio(probability / (2 - probability))
    return -1 / _log(1 - probability) if probability < 1 else 0.0


@inlined
def failures(stream: Array, scale: float) -> int:
    """How many trials fail before the next success, for a `scale` from `spacing`."""
    gap = exponential(stream) * scale
    return int(gap if gap < _NEVER else _NEVER)


@inlined
def put_edge(edges: Array, count: int, source: int, target: int) -> int:
    """Write an edge after the first `count`, and return the new count."""
    if count >= len(edges):
        raise OverflowError("A network has more edges than its model's bound.")
    edges[count, 0], edges[count, 1] = source, target
    return count + 1


@inlined
def put_random_pairs(
    edges: Array, stream: Array, n_nodes: int, probability: float, directed: bool
) -> int:
    """Write each pair with the given probability (Batagelj and Brandes 2005)."""
    scale = spacing(probability)
    count, column = 0, failures(stream, scale)
    for row in range(n_nodes):
        width = n_nodes - 1 if directed else row
        while column < width:
            count = put_edge(edges, count, row, column + (column >= row))
            column += 1 + failures(stream, scale)
        column -= width
    return count
