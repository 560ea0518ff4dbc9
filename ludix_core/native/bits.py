"""Sets of up to 63 things, held as the bits of a non-negative `int64`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ludix_core.compiling import inlined

_NTH_IN_BYTE = np.array([sorted(range(8), key=lambda bit: ~byte >> bit & 1) for byte in range(256)], np.uint8)


@intrinsic
def count(typing_context: Any, bits: Any = None) -> Any:
    """Return the size of the set `bits`."""
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@inlined
def has(bits: int, member: int) -> bool:
    """Tell whether `member` is in the set."""
    return (bits >> member) & 1 == 1


@intrinsic
def _trailing_zeros(typing_context: Any, bits: Any = None) -> Any:
    return bits(bits), lambda context, builder, signature, values: builder.cttz(values[0], ir.IntType(1)(0))


@inlined
def lowest(bits: int) -> int:
    """Return the smallest member of a set that is not empty."""
    return _trailing_zeros(bits)


@inlined
def nth(bits: int, rank: int) -> int:
    """Return the member that has `rank` smaller ones, by a binary search without branches."""
    member = 0
    for width in (32, 16, 8):
        below = count((bits >> member) & ((1 << width) - 1))
        further = rank >= below
        member += width * further
        rank -= below * further
    return member + _NTH_IN_BYTE[(bits >> member) & 255, rank & 7]


def members(bits: int) -> list[int]:
    """List the members of the set `bits`, in ascending order. It is for Python, and is not compiled."""
    bits = int(bits)
    return [member for member in range(bits.bit_length()) if bits >> member & 1]
