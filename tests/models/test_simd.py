import numpy as np

from netensemble.models import simd
from netensemble.models.jit import kernel


@kernel
def exercise(x, y, out):
    a, b = simd.load(x, 0, 16), simd.load(y, 0, 16)
    simd.store(out, 0, 2 * a - b / 3)
    simd.store(out, 16, np.maximum(abs(a), 0.5) + np.minimum(a, b))
    simd.store(out, 32, simd.select(simd.from_bits(simd.to_bits(a < b), 16), a, 7))
    simd.store(out, 48, simd.running_sum(a))
    simd.store(out, 64, simd.convert(simd.convert(a * 10, np.int32) << 1, np.float64))
    simd.store(out, 80, simd.fma(a, b, 1) + simd.splat(2.0, 16))
    bits = simd.to_bits(a > 0)
    counted = simd.count_bits(bits), simd.lowest_bit(bits)
    return simd.total(a), simd.largest(a), simd.lane(a, 3), counted


def test_lanes_agree_with_numpy():
    x, y = np.random.default_rng(0).normal(size=(2, 16))
    out = simd.aligned((6, 16), np.float64)
    total, largest, fourth, (positive, first_positive) = exercise(x, y, out)
    expected = [
        2 * x - y / 3,
        np.maximum(abs(x), 0.5) + np.minimum(x, y),
        np.where(x < y, x, 7),
        np.cumsum(x),
        2 * np.trunc(x * 10),
        x * y + 3,
    ]
    np.testing.assert_allclose(out, expected, atol=1e-14)
    np.testing.assert_allclose([total, largest, fourth], [x.sum(), x.max(), x[3]])
    assert (positive, first_positive) == ((x > 0).sum(), np.argmax(x > 0))
    assert out.ctypes.data % 64 == 0
