"""log, exp and x^p in lanes: far faster than the C library's, and the same on each processor."""

import math

import numpy as np

from netensemble.models.jit import inlined
from netensemble.models.simd import Lanes, fma, reinterpret, select

_LN2 = math.log(2)
_SMALLEST_NORMAL = float(np.finfo(np.float64).tiny)
_SQRT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the lowest bits
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_ATANH = tuple(2 / k for k in range(19, 0, -2))
_EXP = tuple(1 / math.factorial(k) for k in range(12, -1, -1))


@inlined
def _horner(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    value = fma(x, coefficients[0], coefficients[1])
    for k in range(2, len(coefficients)):
        value = fma(value, x, coefficients[k])
    return value


@inlined
def log_of_ratio(z: Lanes) -> Lanes:
    """log((1 + z) / (1 - z)), for |z| up to 0.18."""
    return z * _horner(z * z, _ATANH)


@inlined
def log(x: Lanes) -> Lanes:
    """For x that is positive and not subnormal."""
    bits = reinterpret(x, np.int64)
    twos = (bits - _SQRT_HALF_BITS) >> 52
    rest = reinterpret(bits - (twos << 52), np.float64)
    whole = reinterpret(twos + _ROUNDER_BITS, np.float64) - _ROUNDER
    return fma(whole, _LN2, log_of_ratio((rest - 1.0) / (rest + 1.0)))


@inlined
def exp(x: Lanes) -> Lanes:
    x = np.minimum(np.maximum(x, -1023 * _LN2), 1024 * _LN2)  # these give 0 and infinity
    rounded = fma(x, 1 / _LN2, _ROUNDER)
    scale = reinterpret((reinterpret(rounded, np.int64) + 1023) << 52, np.float64)
    return _horner(fma(rounded - _ROUNDER, -_LN2, x), _EXP) * scale


@inlined
def power_of_positive(x: Lanes, p: float) -> Lanes:
    """x^p, and 0 where x is 0 or subnormal. It overflows half a bit early, at 2^1023.5."""
    return select(x >= _SMALLEST_NORMAL, exp(log(x) * p), 0.0)
