"""Fixed-width vectors for kernels, written straight to LLVM's portable vector types.

Numba's automatic vectoriser gives up on short rows, and sums in an order that depends on the
processor. These compile to AVX-512, AVX2 or NEON alike and give the same bits on each.

Lanes take Python's arithmetic, bitwise and comparison operators, ``abs``, ``np.minimum`` and
``np.maximum``. A scalar operand is cast to the type of the lanes. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.datamodel.models import PrimitiveModel

from netensemble.models.jit import inlined

Lanes = Any


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@extending.register_model(LanesType)
class _LanesModel(PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    made: Callable[..., Any] = extending.intrinsic(prefer_literal=True)(typer)
    return made


def _indices(values: Any) -> Any:
    values = list(values)
    return ir.Constant(ir.VectorType(ir.IntType(32), len(values)), values)


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    scalar = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _indices([0] * wanted.count))


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    """Call one of LLVM's overloaded intrinsics on vectors."""
    vector = operands[0].type
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


def _address(context: Any, builder: Any, signature: Any, operands: Any, lanes: LanesType) -> Any:
    data = context.make_array(signature.args[0])(context, builder, operands[0]).data
    index = context.cast(builder, operands[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), context.get_value_type(lanes).as_pointer())


@_intrinsic
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """`count` (a constant) elements of a contiguous array, from its flat position `index`."""
    if not isinstance(count, types.IntegerLiteral) or array.layout != "C":
        return None
    lanes = LanesType(array.dtype, count.literal_value)

    def build(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        address = _address(context, builder, signature, operands, lanes)
        return builder.load(address, align=1, typ=context.get_value_type(lanes))

    return lanes(array, index, count), build


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes to a contiguous array, from its flat position `index`."""
    if array.dtype != lanes.dtype or array.layout != "C":
        return None

    def build(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _address(context, builder, signature, operands, lanes), align=1)

    return types.void(array, index, lanes), build


@inlined
def get(array: Any, index: int) -> Any:
    """The element at a flat position, without the test for a negative index."""
    return lane(load(array, index, 1), 0)


@inlined
def put(array: Any, index: int, value: Any) -> None:
    store(array, index, splat(array.dtype.type(value), 1))


@_intrinsic
def splat(_: Any, value: Any, count: Any) -> Any:
    """`count` (a constant) copies of a scalar."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = LanesType(types.unliteral(value), count.literal_value)
    return lanes(value, count), lambda c, b, s, operands: _spread(c, b, operands[0], value, lanes)


@_intrinsic
def convert(_: Any, lanes: Any, dtype: Any) -> Any:
    """The same numbers as another type, such as ``np.float32``. Floats are cut towards zero."""
    old, new = lanes.dtype, dtype.dtype
    wider = new.bitwidth > old.bitwidth
    if isinstance(old, types.Float):
        step = ("fpext" if wider else "fptrunc") if isinstance(new, types.Float) else "fptosi"
    elif isinstance(new, types.Float):
        step = "sitofp" if old.signed else "uitofp"
    else:
        step = ("sext" if old.signed else "zext") if wider else "trunc"
    result = LanesType(new, lanes.count)
    return result(lanes, dtype), _cast(step, result)


@_intrinsic
def reinterpret(_: Any, lanes: Any, dtype: Any) -> Any:
    """The same bits as another type of the same width."""
    result = LanesType(dtype.dtype, lanes.count)
    return result(lanes, dtype), _cast("bitcast", result)


def _cast(step: str, result: LanesType) -> Callable[..., Any]:
    return lambda c, b, s, operands: getattr(b, step)(operands[0], c.get_value_type(result))


@_intrinsic
def select(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` where the mask is set, else `other`. One of the two may be a scalar."""
    lanes = chosen if isinstance(chosen, LanesType) else other

    def build(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.select(operands[0], *_spread_all(context, builder, signature, operands)[1:])

    return lanes(mask, chosen, other), build


@_intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c with one rounding. `b` and `c` may be scalars."""

    def build(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        spread = _spread_all(context, builder, signature, operands)
        return _call(builder, "fma", spread[0].type, *spread)

    return a(a, b, c), build


def _spread_all(context: Any, builder: Any, signature: Any, operands: Any) -> list[Any]:
    lanes = next(kind for kind in reversed(signature.args) if isinstance(kind, LanesType))
    pairs = zip(operands, signature.args, strict=True)
    return [_spread(context, builder, value, kind, lanes) for value, kind in pairs]


@_intrinsic
def to_bits(_: Any, mask: Any) -> Any:
    """A mask as a uint64, with lane 0 in the lowest bit."""

    def build(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.zext(builder.bitcast(operands[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.uint64(mask), build


@_intrinsic
def from_bits(_: Any, bits: Any, count: Any) -> Any:
    """The lowest `count` (a constant) bits of an integer as a mask."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    mask = LanesType(types.boolean, count.literal_value)

    def build(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        narrow = builder.trunc(operands[0], ir.IntType(mask.count))
        return builder.bitcast(narrow, context.get_value_type(mask))

    return mask(bits, count), build


@_intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """How many bits of a 64-bit integer are set."""
    return types.int64(bits), lambda c, builder, s, operands: builder.ctpop(operands[0])


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of a 64-bit integer, or 64."""
    return types.int64(bits), lambda c, b, s, operands: b.cttz(operands[0], cgutils.false_bit)


@_intrinsic
def lane(_: Any, lanes: Any, index: Any) -> Any:
    """The value in one lane."""
    return lanes.dtype(lanes, index), lambda c, builder, s, both: builder.extract_element(*both)


@_intrinsic
def running_sum(_: Any, lanes: Any) -> Any:
    """Each lane plus all before it."""

    def build(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        value, count = operands[0], lanes.count
        zeros = ir.Constant(value.type, None)
        for power in range(count.bit_length() - 1):
            moved = _indices(range(count - 2**power, 2 * count - 2**power))
            earlier = builder.shuffle_vector(zeros, value, moved)
            value = _apply(builder, operator.add, lanes.dtype, value, earlier)
        return value

    return lanes(lanes), build


@_intrinsic
def shifted(_: Any, lanes: Any) -> Any:
    """Each lane's value in the next lane, and 0 in the first."""

    def build(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        moved = _indices(range(lanes.count - 1, 2 * lanes.count - 1))
        return builder.shuffle_vector(ir.Constant(operands[0].type, None), operands[0], moved)

    return lanes(lanes), build


def _reduction(combine: Callable[..., Any]) -> Callable[..., Any]:
    def reduce_lanes(_: Any, lanes: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
            value = operands[0]
            while half := value.type.count // 2:
                low = builder.shuffle_vector(value, value, _indices(range(half)))
                high = builder.shuffle_vector(value, value, _indices(range(half, 2 * half)))
                value = _apply(builder, combine, lanes.dtype, low, high)
            return builder.extract_element(value, ir.IntType(32)(0))

        return lanes.dtype(lanes), build

    return _intrinsic(reduce_lanes)


total = _reduction(operator.add)
largest = _reduction(np.maximum)

_INSTRUCTIONS: dict[Callable[..., Any], tuple[str, str]] = {  # on floats, on integers
    operator.add: ("fadd", "add"),
    operator.iadd: ("fadd", "add"),
    operator.sub: ("fsub", "sub"),
    operator.mul: ("fmul", "mul"),
    operator.truediv: ("fdiv", ""),
    operator.and_: ("", "and_"),
    operator.or_: ("", "or_"),
    operator.lshift: ("", "shl"),
    operator.rshift: ("", "lshr"),
}
_COMPARISONS: dict[Callable[..., Any], str] = {
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
    operator.eq: "==",
    operator.ne: "!=",
}
_EXTREMES: dict[Callable[..., Any], Callable[..., Any]] = {
    np.maximum: operator.gt,
    np.minimum: operator.lt,
}


def _apply(builder: Any, operation: Callable[..., Any], dtype: Any, a: Any, b: Any) -> Any:
    is_float = isinstance(dtype, types.Float)
    if operation in _EXTREMES:
        return builder.select(_apply(builder, _EXTREMES[operation], dtype, a, b), a, b)
    if operation in _COMPARISONS:
        if is_float:
            return builder.fcmp_ordered(_COMPARISONS[operation], a, b)
        compare = builder.icmp_signed if dtype.signed else builder.icmp_unsigned
        return compare(_COMPARISONS[operation], a, b)
    if operation is operator.rshift and dtype.signed:
        return builder.ashr(a, b)
    return getattr(builder, _INSTRUCTIONS[operation][0 if is_float else 1])(a, b)


def _register(operation: Callable[..., Any]) -> None:
    operands = (LanesType, types.Number)

    @extending.type_callable(operation)  # type: ignore[untyped-decorator]
    def result_type(_: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            kinds = {kind for kind in (a, b) if isinstance(kind, LanesType)}
            if len(kinds) != 1 or not (isinstance(a, operands) and isinstance(b, operands)):
                return None
            lanes = kinds.pop()
            return LanesType(types.boolean, lanes.count) if operation in _COMPARISONS else lanes

        return typer

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        dtype = next(kind.dtype for kind in signature.args if isinstance(kind, LanesType))
        return _apply(builder, operation, dtype, *_spread_all(context, builder, signature, values))

    for pair in (LanesType, LanesType), operands, operands[::-1]:
        extending.lower_builtin(operation, *pair)(build)


for _operation in (*_INSTRUCTIONS, *_COMPARISONS, *_EXTREMES):
    _register(_operation)

extending.type_callable(abs)(lambda _: lambda a: a if isinstance(a, LanesType) else None)
extending.lower_builtin(abs, LanesType)(lambda c, b, s, x: _call(b, "fabs", x[0].type, x[0]))


def aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + size].view(dtype).reshape(shape)
