"""Vectors of 32 floats for compiled code, which stay in the processor's registers.

Numba vectorises a loop over a short row only after tests for overlap that cost as much as the loop. These
vectors support `+`, `-` and `*`, and rows are read and written a whole vector at a time.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, [0.0] * LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, kind: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, table)
    rows, columns = cgutils.unpack_tuple(builder, array.shape)
    if context.enable_boundscheck:
        for index, size in (
            (row, rows),
            (column, columns),
            (builder.add(column, row.type(LANES - 1)), columns),
        ):
            cgutils.do_boundscheck(context, builder, index, size)
    first = builder.gep(array.data, [builder.add(builder.mul(row, columns), column)])
    return builder.bitcast(first, _VECTOR.as_pointer())


def _is_table(kind: Any) -> bool:
    return isinstance(kind, types.Array) and (kind.ndim, kind.layout, kind.dtype) == (2, "C", types.float32)


@intrinsic
def load(typing_context: Any, table: Any = None, row: Any = None, column: Any = None) -> Any:
    """Read `table[row, column : column + LANES]`, from a contiguous `float32` array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, table, *values), align=4)

    return (_lanes(table, types.intp, types.intp), generate) if _is_table(table) else None


@intrinsic
def store(
    typing_context: Any, table: Any = None, row: Any = None, column: Any = None, vector: Any = None
) -> Any:
    """Write `vector` to `table[row, column : column + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, table, *values[:3]), align=4)

    return (types.void(table, types.intp, types.intp, _lanes), generate) if _is_table(table) else None


@intrinsic
def broadcast(typing_context: Any, number: Any = None) -> Any:
    """Make the vector that has `number` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_ZEROS, values[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None))

    return _lanes(types.float32), generate


@intrinsic
def where_positive(typing_context: Any, tested: Any = None, kept: Any = None) -> Any:
    """Zero the lanes of `kept` in which `tested` is not positive. Given one vector twice, it is ReLU."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", values[0], _ZEROS), values[1], _ZEROS)

    return _lanes(_lanes, _lanes), generate


@intrinsic
def total(typing_context: Any, vector: Any = None) -> Any:
    """Add up the lanes of `vector`, always in the same order."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        partial = values[0]
        while (half := partial.type.count // 2) >= 1:
            indices = ir.VectorType(cgutils.int32_t, half)
            halves = (ir.Constant(indices, list(range(start, start + half))) for start in (0, half))
            partial = builder.fadd(*(builder.shuffle_vector(partial, partial, each) for each in halves))
        return builder.extract_element(partial, cgutils.int32_t(0))

    return types.float32(_lanes), generate


def _define_operator(symbol: Any, instruction: str) -> None:
    @type_callable(symbol)
    def find_type(context: Any) -> Any:
        return lambda left, right: _lanes if left == right == _lanes else None

    @lower_builtin(symbol, _LanesType, _LanesType)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])  # so that `a * b + c` may fuse


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
