"""Sets of up to 63 things, held as the bits of a non-negative `int64`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from ludix_core.compiling import inlined

_NTH_IN_BYTE = np.array([sorted(range(8), key=lambda bit: ~byte >> bit & 1) for byte in range(256)], np.uint8)


@intrinsic
def count(typing_context: Any, bits: Any = None) -> Any:
    """The size of a set."""
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@inlined
def has(bits: int, member: int) -> bool:
    return (bits >> member) & 1 == 1


@inlined
def lowest(bits: int) -> int:
    return trailing_zeros(bits)


@inlined
def nth(bits: int, rank: int) -> int:
    """The member with `rank` smaller ones, by a binary search without branches."""
    member = 0
    for width in (32, 16, 8):
        below = count((bits >> member) & ((1 << width) - 1))
        further = rank >= below
        member += width * further
        rank -= below * further
    return member + _NTH_IN_BYTE[(bits >> member) & 255, rank & 7]


def bit_writer(order: Sequence[int]) -> Callable[..., None]:
    """Make `write(out, start, bits)`, which sets the byte `out[start + i]` to bit `order[i]` of `bits`.

    It takes a few vector instructions, where a loop would take several for each byte.
    """

    def vector(item_bits: int, values: Sequence[int]) -> Any:
        return ir.Constant(ir.VectorType(ir.IntType(item_bits), len(values)), list(values))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array, start, bits = values
        out = context.make_array(signature.args[0])(context, builder, array)
        if context.enable_boundscheck:
            for index in (start, builder.add(start, start.type(len(order) - 1))):
                cgutils.do_boundscheck(context, builder, index, out.nitems)
        octets = builder.bitcast(bits, ir.VectorType(ir.IntType(8), 8))
        spread = builder.shuffle_vector(octets, octets, vector(32, [bit // 8 for bit in order]))
        isolated = builder.and_(spread, vector(8, [1 << bit % 8 for bit in order]))
        flags = builder.zext(builder.icmp_unsigned("!=", isolated, vector(8, [0] * len(order))), spread.type)
        builder.store(
            flags, builder.bitcast(builder.gep(out.data, [start]), spread.type.as_pointer()), align=1
        )

    @intrinsic
    def write(typing_context: Any, out: Any, start: Any, bits: Any) -> Any:
        if out.layout != "C" or out.dtype.bitwidth != 8:
            return None
        return types.void(out, types.int64, types.int64), generate

    return write
