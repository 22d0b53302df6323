"""Tables with a row for each node, and in it a vector lane for each of 32 sources."""

from typing import Any

import numpy as np

from netensemble.models import simd
from netensemble.models.arrays import Array
from netensemble.models.jit import inlined

LANES = 32


@inlined
def get_row(table: Array, node: Any) -> simd.Lanes:
    return simd.load(table, np.uint64(node) * np.uint64(LANES), LANES)


@inlined
def set_row(table: Array, node: Any, values: simd.Lanes) -> None:
    simd.store(table, np.uint64(node) * np.uint64(LANES), values)


@inlined
def fill_row(table: Array, node: Any, value: float) -> None:
    set_row(table, node, simd.splat(table.dtype.type(value), LANES))


@inlined
def set_lanes(table: Array, node: Any, lanes: Any, values: simd.Lanes) -> None:
    """Set only the lanes whose bit is set in `lanes`."""
    set_row(table, node, simd.select(simd.from_bits(lanes, LANES), values, get_row(table, node)))
