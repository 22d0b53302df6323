"""The heterochronous wave. It is worked out when needed: a table would hold steps × nodes."""

from typing import Any, NamedTuple

import numpy as np

from netensemble.models import lane_power, simd
from netensemble.models.arrays import Array, Floats
from netensemble.models.factors import LOG2_E, log_factor
from netensemble.models.jit import inlined
from netensemble.models.model import Matrices, Values
from netensemble.models.proposals import LANES


class Wave(NamedTuple):
    """A node's height follows from its gap: how far it is from the front."""

    from_origin: Floats  # (node,)
    peaks: Floats  # (node,): the step at which its gap is smallest
    stops: Floats  # (node,): the step after which its gap stays as it is
    speed: float
    powerlaw: bool
    offset: float


NO_WAVE = Wave(np.zeros(0), np.zeros(0), np.zeros(0), 0.0, False, 0.0)


def wave_of(point: Values, matrices: Matrices, n_steps: int, width: int) -> Wave:
    """For `width` nodes. Those past the last real one are copies of real ones."""
    origin = point["origin"]
    if isinstance(origin, int):
        from_origin = matrices["distance"][origin].astype(np.float64)
        from_origin[origin] = 0
    else:
        from_origin = np.linalg.norm(matrices["coordinates"] - np.array(origin), axis=1)
    from_origin = np.resize(from_origin, width)
    speed = float(from_origin.max() / n_steps)
    peaks = np.minimum(np.rint(from_origin / (speed or 1)), n_steps - 1)
    stops = peaks if point["cumulative"] else np.full(width, np.inf)
    powerlaw = point["heterochrony_transform"] == "powerlaw"
    return Wave(from_origin, peaks, stops, speed, powerlaw, point.get("offset", 0.0))


def _gaps(from_origin: Any, stops: Any, steps: Any, speed: float) -> Any:
    return abs(from_origin - np.minimum(stops, steps) * speed)


_lane_gaps = inlined(_gaps)


def gaps_at(wave: Wave, steps: Any) -> Floats:
    """Each node's, at one step or at a step of its own."""
    return np.asarray(_gaps(wave.from_origin, wave.stops, steps, wave.speed))


def height_logs(wave: Wave, sigma: Any, gaps: Any) -> Floats:
    with np.errstate(over="ignore"):  # a very narrow wave is 0 away from its front
        heights = np.exp(-0.5 * (gaps / sigma) ** 2)
    return log_factor(heights, "powerlaw" if wave.powerlaw else "exponential", wave.offset)


@inlined
def _lane_logs(wave: Wave, sigma: float, gaps: simd.Lanes) -> simd.Lanes:
    """`height_logs` in lanes."""
    widths = gaps / sigma
    heights = lane_power.exp(widths * widths * -0.5)
    return (lane_power.log(heights + wave.offset) if wave.powerlaw else heights) * LOG2_E


@inlined
def pair_log(wave: Wave, sigma: float, step: int, u: int, v: int) -> float:
    """A pair takes the higher of its nodes."""
    of_u = _lane_gaps(wave.from_origin[u], wave.stops[u], float(step), wave.speed)
    of_v = _lane_gaps(wave.from_origin[v], wave.stops[v], float(step), wave.speed)
    return float(simd.lane(_lane_logs(wave, sigma, simd.splat(min(of_u, of_v), 1)), 0))


@inlined
def fill_extremes(
    wave: Wave, sigma: float, first: int, last: int, lowest: bool, out: Array
) -> None:
    """Each node's highest or lowest logarithm in these steps, in single precision."""
    for node in range(0, len(out), LANES):
        places, stops = simd.load(wave.from_origin, node, LANES), simd.load(wave.stops, node, LANES)
        if lowest:
            at_first = _lane_gaps(places, stops, first, wave.speed)
            gaps = np.maximum(at_first, _lane_gaps(places, stops, last, wave.speed))
        else:
            nearest = np.minimum(np.maximum(simd.load(wave.peaks, node, LANES), first), last)
            gaps = _lane_gaps(places, stops, nearest, wave.speed)
        simd.store(out, node, simd.convert(_lane_logs(wave, sigma, gaps), np.float32))
