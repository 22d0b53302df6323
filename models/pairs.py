"""Independent edges in time proportional to their number: jump over the pairs that fail."""

from netensemble.models import lane_power, simd
from netensemble.models.arrays import Array
from netensemble.models.jit import inlined
from netensemble.models.streams import uniform

_NEVER = 2.0**60


@inlined
def _log(x: float) -> float:
    """Not the C library's, whose last bit differs between machines."""
    return float(simd.lane(lane_power.log(simd.splat(x, 1)), 0))


@inlined
def exponential(stream: Array) -> float:
    return -_log(1 - uniform(stream))


@inlined
def spacing(probability: float) -> float:
    """-1 / log(1 - probability): the scale of the gaps between successes."""
    if probability < 0.25:
        ratio = simd.splat(probability / (2 - probability), 1)
        return float(1 / simd.lane(lane_power.log_of_ratio(ratio), 0))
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
