"""Buffers laid out for the processor's cache, and writing past the cache into those too large for it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64
_LARGEST_CACHED = 16 * 2**20


def aligned_rows(rows: int, length: int, dtype: Any) -> np.ndarray:
    """Allocate like `np.empty((rows, length), dtype)`, but starting on a cache line."""
    size = rows * length * np.dtype(dtype).itemsize
    memory = np.empty(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(rows, length)


def is_worth_streaming(rows: np.ndarray) -> bool:
    """Tell whether `stream` may write each of `rows`, and is then faster than ordinary stores."""
    return rows.nbytes > _LARGEST_CACHED and (rows.ctypes.data | rows.strides[0]) % CACHE_LINE == 0


def staging_row(rows: np.ndarray) -> np.ndarray:
    """Allocate the row from which one thread streams into `rows`. It is empty if streaming would not pay."""
    return aligned_rows(1, rows.shape[1], rows.dtype)[0] if is_worth_streaming(rows) else rows[0, :0]


@intrinsic
def stream(typing_context: Any, source: Any = None, out: Any = None) -> Any:
    """Copy `source` to `out`, which must be whole cache lines, without first reading it into the cache.

    Other threads see the result only after `finish_streaming`.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [context.make_array(out)(context, builder, value) for value in values]
        line = ir.VectorType(ir.IntType(64), CACHE_LINE // 8)
        reading, writing = (builder.bitcast(array.data, line.as_pointer()) for array in arrays)
        lines = builder.udiv(arrays[1].nitems, cgutils.intp_t(8 * CACHE_LINE // out.dtype.bitwidth))
        with cgutils.for_range(builder, lines) as loop:
            content = builder.load(builder.gep(reading, [loop.index]), align=1)
            store = builder.store(content, builder.gep(writing, [loop.index]), align=CACHE_LINE)
            store.set_metadata("nontemporal", builder.module.add_metadata([cgutils.int32_t(1)]))

    return (types.void(source, out), generate) if source == out and out.layout == "C" else None


@intrinsic
def finish_streaming(typing_context: Any) -> Any:
    """Make all that this thread has streamed visible to the others."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.fence("seq_cst")

    return types.void(), generate
