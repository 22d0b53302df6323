"""Working memory for several networks at once, laid out alike, so that an offset picks each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import extending, types
from numba.core import cgutils

from netensemble.models import simd
from netensemble.models.arrays import Ints

_LINE = 64


def repeated(tuples: Sequence[Any], most: int, budget: int) -> tuple[list[Any], Ints]:
    """Zeroed copies of these named tuples of arrays: the first of each, and every copy's offset.

    There are as many as fit in `budget` bytes, from one to `most`.
    """
    # An odd number of cache lines, or the copies would compete for the same few cache sets.
    size = sum(_padded(array.nbytes) for arrays in tuples for array in arrays) | _LINE
    count = max(min(budget // size, most), 1)
    free, first = simd.aligned((count * size,), np.uint8), []
    for arrays in tuples:
        views = []
        for array in arrays:
            views.append(np.ndarray(array.shape, array.dtype, free))
            free = free[_padded(array.nbytes) :]
        first.append(type(arrays)(*views))
    return first, np.arange(count) * size


def _padded(n_bytes: int) -> int:
    return -(-n_bytes // _LINE) * _LINE


@extending.intrinsic  # type: ignore[untyped-decorator]
def moved(_: Any, arrays: Any, offset: Any) -> Any:
    """In a kernel: the copy of a named tuple from `repeated` at one of its offsets."""

    def build(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        members = []
        for kind, value in zip(arrays, cgutils.unpack_tuple(builder, operands[0]), strict=True):
            array = context.make_array(kind)(context, builder, value)
            start = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [operands[1]])
            array.data = builder.bitcast(start, array.data.type)
            members.append(array._getvalue())
        return context.make_tuple(builder, arrays, members)

    return arrays(arrays, types.int64), build
