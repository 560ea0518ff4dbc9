"""Memory: running out of it, and reusing it. A container's limit kills without a word, so ask first."""

import contextlib
import math
import os
from pathlib import Path

import numpy as np

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(what: str, needed: int) -> None:
    """Raise `MemoryError` if `what`, which takes `needed` bytes or more, cannot fit on this machine."""
    if needed > (limit := memory_limit()):
        raise MemoryError(f"{what} needs over {needed / 1e9:.1f} GB, and there is {limit / 1e9:.1f} GB")


def memory_limit() -> float:
    """Return the bytes that the machine or its container has, or infinity where the system does not say."""
    limits = [math.inf]
    with contextlib.suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in _CONTAINER_LIMITS:
        with contextlib.suppress(ValueError, OSError):
            limits.append(int(Path(name).read_text()))
    return min(limit for limit in limits if limit > 0)


def is_out_of_memory(error: BaseException) -> bool:
    """Tell whether `error` is a failed allocation. Torch's is a `RuntimeError`, on any device."""
    signs = ("DefaultCPUAllocator", "out of memory", "bad_alloc")
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and any(sign in str(error) for sign in signs)
    )


def reuse_freed_blocks() -> None:
    """Have glibc keep freed tensors' memory for the next ones, rather than fault it in again each time.

    It keeps blocks up to the largest that it has seen freed, with 32 MiB as the limit: see `mallopt(3)`.
    """
    np.empty(31 << 20, np.uint8)
