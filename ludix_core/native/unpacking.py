"""Writing sets out as bytes of 0 and 1, which is most of the work of an observation or a mask."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# One vector store. It is about twice as dear where it straddles a multiple of this in memory.
STORE_BYTES = 32


def set_writer(*orders: Iterable[int]) -> Callable[..., None]:
    """Make `write(out, start, sets)`, which writes a byte for each listed member of each set, end to end.

    `sets` is a tuple of sets and of a state's arrays of sets: in all, one set for each of `orders`.
    It takes a few vector instructions for each store, where a loop would take several for each byte.
    """
    flags = [(index, int(member)) for index, order in enumerate(orders) for member in order]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array, start, given = values
        out = context.make_array(signature.args[0])(context, builder, array)
        if context.enable_boundscheck:
            for index in (start, builder.add(start, start.type(len(flags) - 1))):
                cgutils.do_boundscheck(context, builder, index, out.nitems)
        sets = _flattened(context, builder, signature.args[2], given)
        assert len(sets) == len(orders), f"expected {len(orders)} sets, not {len(sets)}"
        for first in range(0, len(flags), STORE_BYTES):
            first = max(0, min(first, len(flags) - STORE_BYTES))  # the last store overlaps, to stay whole
            written = _bytes_of(builder, sets, flags[first : first + STORE_BYTES])
            address = builder.gep(out.data, [builder.add(start, start.type(first))])
            builder.store(written, builder.bitcast(address, written.type.as_pointer()), align=1)

    @intrinsic
    def write(typing_context: Any, out: Any, start: Any, sets: Any) -> Any:
        if out.layout != "C" or out.dtype.bitwidth != 8:
            return None
        return types.void(out, types.int64, sets), generate

    return write


def _flattened(context: Any, builder: Any, kinds: Any, given: Any) -> list[Callable[[], Any]]:
    """List a way to get each set. Those in memory are read where they are used, which spares registers."""
    sets: list[Callable[[], Any]] = []
    for kind, value in zip(kinds, cgutils.unpack_tuple(builder, given), strict=True):
        if isinstance(kind, types.NestedArray):
            data = context.make_array(kind)(context, builder, value).data
            addresses = [builder.gep(data, [cgutils.intp_t(index)]) for index in range(kind.nitems)]
            sets += [functools.partial(builder.load, address) for address in addresses]
        else:
            sets.append(functools.partial(context.cast, builder, value, kind, types.int64))
    return sets


def _bytes_of(builder: Any, sets: list[Callable[[], Any]], flags: list[tuple[int, int]]) -> Any:
    """Build a vector with a byte for each `(set's index, member)`."""

    def constants(item_bits: int, values: Sequence[int]) -> Any:
        return ir.Constant(ir.VectorType(ir.IntType(item_bits), len(values)), list(values))

    needed = sorted({index for index, _ in flags})
    words = constants(64, [0] * len(needed))
    for lane, index in enumerate(needed):
        words = builder.insert_element(words, sets[index](), cgutils.int32_t(lane))
    octets = builder.bitcast(words, ir.VectorType(ir.IntType(8), 8 * len(needed)))
    sources = [8 * needed.index(index) + member // 8 for index, member in flags]
    spread = builder.shuffle_vector(octets, octets, constants(32, sources))
    isolated = builder.and_(spread, constants(8, [1 << member % 8 for _, member in flags]))
    return builder.zext(builder.icmp_unsigned("!=", isolated, constants(8, [0] * len(flags))), spread.type)
