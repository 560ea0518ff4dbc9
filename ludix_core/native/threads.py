"""Threads for compiled loops, which release the GIL.

Numba's `parallel=True` kills forked workers, and fails when two threads call it; a plain pool does neither.
"""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import Any

import numpy as np

MOST_THREADS = 256
_SECONDS_BETWEEN_WAKINGS = 0.1  # on Windows, Ctrl-C does not end a wait

# How many threads a network's compiled code may use when it is called from this one. Training sets it.
thread_budget = ContextVar("thread_budget", default=1)


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="ludix")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of the parent's threads


def usable_cores() -> int:
    """Count the cores that this process may keep busy, within its affinity and its container's quota."""
    import loky

    return int(loky.cpu_count())


def omp_threads() -> int | None:
    """Return the number of threads that OMP_NUM_THREADS asks for, or None if it names none."""
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(outermost) or None if outermost.isdecimal() else None


def default_threads() -> int:
    """Return the threads to use when the user gave no number: every usable core, up to OMP_NUM_THREADS."""
    return min(usable_cores(), omp_threads() or MOST_THREADS)


def in_slices(work: Callable[[slice], object], length: int, threads: int) -> None:
    """Call `work` on up to `threads` slices that cover `range(length)`, all at once."""
    threads = min(threads, length)
    if threads <= 1:
        work(slice(0, length))
        return
    slices = _slices(length, threads)
    others = [_pool().submit(work, rows) for rows in slices[1:]]
    try:
        work(slices[0])
    finally:
        wait(others)
    for other in others:
        other.result()


def share_rows(
    work: Callable[..., object], arrays: Sequence[Any], threads: int, least: int, *rest: Any
) -> None:
    """Call `work(*arrays, *rest)` with the rows of `arrays` split among threads, `least` or more each."""
    if threads == 1:  # the usual case, in which slicing would be a noticeable share of a step
        work(*arrays, *rest)
        return
    length = len(arrays[0])
    in_slices(
        lambda rows: work(*(each[rows] for each in arrays), *rest), length, min(threads, length // least)
    )


def share_long_rows(work: Callable[..., object], arrays: Sequence[Any], threads: int) -> None:
    """Call `work(cancelled, *arrays)` with the rows split among threads, while this one waits for Ctrl-C.

    Python hears no signal inside compiled code. So `work` must return once `cancelled[0]` turns true.
    """
    length, cancelled = len(arrays[0]), np.zeros(1, bool)
    slices = _slices(length, max(1, min(threads, length)))
    jobs = [_pool().submit(work, cancelled, *(each[rows] for each in arrays)) for rows in slices]
    try:
        while wait(jobs, _SECONDS_BETWEEN_WAKINGS).not_done:
            pass
    finally:
        cancelled[0] = True
        wait(jobs)
    for job in jobs:
        job.result()


def _slices(length: int, parts: int) -> list[slice]:
    return [slice(length * part // parts, length * (part + 1) // parts) for part in range(parts)]
