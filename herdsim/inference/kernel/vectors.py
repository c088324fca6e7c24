"""The vector operations that the filter is made of. A vector is a tuple of LANES numbers.

The filter's rows are so short that a compiler's own loops spend most of their time on set-up and
remainders. Padded rows and explicit vectors need neither.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

LANES = 4
Vector = tuple[float, ...]
_TUPLE, _NATIVE = types.UniTuple(types.float64, LANES), ir.VectorType(ir.DoubleType(), LANES)
_CELL = types.float64[:, ::1], types.intp, types.intp
Typed = tuple[Any, Callable[..., Any]]


def _native(builder: Any, numbers: list[Any]) -> Any:
    vector = _NATIVE(ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


def _tuple(builder: Any, vector: Any) -> Any:
    lanes = map(ir.IntType(32), range(LANES))
    return cgutils.pack_array(builder, [builder.extract_element(vector, lane) for lane in lanes])


def _address(context: Any, builder: Any, matrix: Any, *cell: Any) -> Any:
    array = context.make_array(_CELL[0])(context, builder, matrix)
    pointer = cgutils.get_item_pointer(context, builder, _CELL[0], array, cell)
    return builder.bitcast(pointer, _NATIVE.as_pointer())


def _load(_: Any, matrix: Any, row: Any, column: Any) -> Typed:
    """The vector that starts at matrix[row, column]."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _tuple(builder, builder.load(_address(context, builder, *values), align=8))

    return _TUPLE(*_CELL), generate


def _store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Typed:
    """Write a vector from matrix[row, column] on."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        vector = _native(builder, cgutils.unpack_tuple(builder, values[3]))
        builder.store(vector, _address(context, builder, *values[:3]), align=8)

    return types.void(*_CELL, _TUPLE), generate


def _blend(_: Any, a: Any, x: Any, b: Any, y: Any) -> Typed:
    """The vector a * x + b * y."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        a, b = (_native(builder, [each] * LANES) for each in values[::2])
        x, y = (_native(builder, cgutils.unpack_tuple(builder, each)) for each in values[1::2])
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_NATIVE, [_NATIVE] * 3), f"llvm.fmuladd.v{LANES}f64"
        )
        return _tuple(builder, builder.call(fused, [a, x, builder.fmul(b, y)]))

    return _TUPLE(types.float64, _TUPLE, types.float64, _TUPLE), generate


load: Callable[..., Vector] = intrinsic(_load)
store: Callable[..., None] = intrinsic(_store)
blend: Callable[..., Vector] = intrinsic(_blend)
