"""Sets as bytes of 0 and 1. Writing them is most of the work of an observation or a mask."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ludix_core.compiling import inlined

VECTOR_BYTES = 32
_BYTE = ir.IntType(8)


def set_writer(order: Iterable[int]) -> Callable[..., None]:
    """Make `write(out, start, members)`, which writes a byte for each of `order`: 1 if the set holds it.

    Given a tuple of sets, it writes how many of them hold it.
    It takes a few vector instructions for each store, where a loop would take several for each byte.
    """
    listed = [int(member) for member in order]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        is_tuple = isinstance(signature.args[2], types.UniTuple)
        sets = cgutils.unpack_tuple(builder, values[2]) if is_tuple else [values[2]]
        terms = [(digit, _BYTE(1 << place)) for place, digit in enumerate(_binary_sum(builder, sets))]
        _store_sum(context, builder, signature, values, listed, terms)

    @intrinsic
    def write(typing_context: Any, out: Any, start: Any, members: Any) -> Any:
        sets = (
            types.UniTuple(types.int64, len(members)) if isinstance(members, types.BaseTuple) else types.int64
        )
        return (types.void(out, types.int64, sets), generate) if _holds_bytes(out) else None

    return write


def number_writer(order: Iterable[int]) -> Callable[..., None]:
    """Make `write(out, start, members, number)`, which does as `set_writer`'s, with `number` in place of 1.

    Multiplying afterwards would read the bytes back, and so wait for every earlier store to reach the cache.
    """
    listed = [int(member) for member in order]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _store_sum(context, builder, signature, values, listed, [(values[2], values[3])])

    @intrinsic
    def write(typing_context: Any, out: Any, start: Any, members: Any, number: Any) -> Any:
        return (
            (types.void(out, types.int64, types.int64, types.uint8), generate) if _holds_bytes(out) else None
        )

    return write


@intrinsic(prefer_literal=True)
def read_set(typing_context: Any, flags: Any = None, start: Any = None, length: Any = None) -> Any:
    """Return the set of the places, among a constant `length` from `start`, at which `flags` is odd."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, piece = ir.IntType(64), min(length.literal_value, VECTOR_BYTES)
        members = word(0)
        for offset, address in _vectors(context, builder, signature, values, length.literal_value):
            bits = builder.trunc(builder.load(address, align=1), ir.VectorType(ir.IntType(1), piece))
            found = builder.zext(builder.bitcast(bits, ir.IntType(piece)), word)
            members = builder.or_(members, builder.shl(found, word(offset)))
        return members

    fits = _holds_bytes(flags) and isinstance(length, types.IntegerLiteral)
    return (types.int64(flags, types.int64, length), generate) if fits else None


@inlined
def list_legal(mask: np.ndarray, out: np.ndarray) -> int:
    """List the actions that `mask` allows at the start of `out`, without a branch, and count them."""
    legal = 0
    for action in range(len(mask)):
        out[legal] = action
        legal += mask[action]
    return legal


def _holds_bytes(array: Any) -> bool:
    return array.layout == "C" and array.dtype.bitwidth == 8


def _vectors(context: Any, builder: Any, signature: Any, values: Any, length: int) -> list[tuple[int, Any]]:
    """List the offset and address of each vector over `length` bytes. The last overlaps, to stay whole."""
    array, start = context.make_array(signature.args[0])(context, builder, values[0]), values[1]
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(length - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    piece = min(length, VECTOR_BYTES)
    pointer = ir.VectorType(_BYTE, piece).as_pointer()
    return [
        (offset, builder.bitcast(builder.gep(array.data, [builder.add(start, start.type(offset))]), pointer))
        for offset in (*range(0, length - piece, piece), length - piece)
    ]


def _binary_sum(builder: Any, sets: Sequence[Any]) -> list[Any]:
    """Count how many of `sets` hold each member, as a set for each binary digit, from the lowest.

    Six sets become three, and so there is half as much to unpack.
    """
    digits: list[Any] = []
    for added, carry in enumerate(sets, 1):
        for place, digit in enumerate(digits):
            digits[place], carry = builder.xor(digit, carry), builder.and_(digit, carry)
        if len(digits) < added.bit_length():
            digits.append(carry)
    return digits


def _store_sum(
    context: Any, builder: Any, signature: Any, values: Any, listed: list[int], terms: list[tuple[Any, Any]]
) -> None:
    """Store a byte for each of `listed`: the sum of `number` over the terms `(set, number)` that hold it."""
    piece = min(len(listed), VECTOR_BYTES)
    zeros = ir.VectorType(_BYTE, piece)(None)
    for offset, address in _vectors(context, builder, signature, values, len(listed)):
        total = zeros
        for members, number in terms:
            numbers = zeros
            for lane in range(piece):
                numbers = builder.insert_element(numbers, number, ir.IntType(32)(lane))
            is_member = _flags_of(builder, members, listed[offset : offset + piece])
            total = builder.add(total, builder.select(is_member, numbers, zeros))
        builder.store(total, address, align=1)


def _flags_of(builder: Any, members: Any, listed: Sequence[int]) -> Any:
    """Build a vector that says for each of `listed` whether it is among `members`."""

    def constants(item_bits: int, values: Sequence[int]) -> Any:
        return ir.Constant(ir.VectorType(ir.IntType(item_bits), len(values)), list(values))

    octets = builder.bitcast(members, ir.VectorType(_BYTE, 8))
    spread = builder.shuffle_vector(octets, octets, constants(32, [member // 8 for member in listed]))
    isolated = builder.and_(spread, constants(8, [1 << member % 8 for member in listed]))
    return builder.icmp_unsigned("!=", isolated, constants(8, [0] * len(listed)))
