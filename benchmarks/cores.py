"""Pinning a benchmark to some of the machine's cores."""

import contextlib
import os
from collections.abc import Iterator


@contextlib.contextmanager
def on_cores(how_many: int) -> Iterator[None]:
    """Threads started inside, such as JAX's, stay on those cores. Only Linux can pin."""
    if not hasattr(os, "sched_setaffinity"):
        print("This system cannot pin to cores, so a contender may use more than it should.")
        yield
        return
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(usual)[:how_many])
    try:
        yield
    finally:
        os.sched_setaffinity(0, usual)
