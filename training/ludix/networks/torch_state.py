"""Torch's ambient state, which Ludix sets while it works and then gives back to the program."""

import contextlib
import os
import threading
from collections.abc import Iterator
from contextvars import ContextVar

import torch

from ludix_core.native.threads import omp_threads

_chosen_threads = ContextVar("torch_threads", default=0)
_locks = {"rng": threading.RLock()}

if hasattr(os, "register_at_fork"):  # the thread that held the lock is not in the child
    os.register_at_fork(after_in_child=lambda: _locks.update(rng=threading.RLock()))


@contextlib.contextmanager
def torch_threads(threads: int | None = None) -> Iterator[None]:
    """Give torch this many `threads`: by default those of the run in progress, or OMP_NUM_THREADS, or one.

    Torch's own default is every core. Its threads spin while they wait for each other, so they crawl
    beside a busy program, and they hang in a forked child.
    """
    before = torch.get_num_threads()
    wanted = threads or _chosen_threads.get() or omp_threads() or 1
    with contextlib.ExitStack() as restore:
        restore.callback(_chosen_threads.reset, _chosen_threads.set(wanted))
        if wanted != before:
            restore.callback(torch.set_num_threads, before)
            torch.set_num_threads(wanted)
        yield


@contextlib.contextmanager
def training_thread(device: torch.device, threads: int) -> Iterator[None]:
    """Set what torch keeps for each thread: gradients on, autocast off, its `threads`, and the GPU."""
    if (default := torch.get_default_device()).type != "cpu":
        raise ValueError(f"torch's default device is {default}: leave it as cpu, and give train a device")
    with (
        torch_threads(threads),
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast("cpu", enabled=False),
        torch.autocast(device.type, enabled=False),
        torch.cuda.device(device) if device.type == "cuda" else contextlib.nullcontext(),
    ):
        yield


@contextlib.contextmanager
def seeded_torch(seed: int, device: torch.device) -> Iterator[None]:
    """Set what all of torch's threads share: its RNGs from `seed`, and `float32` as the default dtype.

    Runs on several threads of one process take turns here, so that none draws another's numbers.
    """
    accelerators = [] if device.type == "cpu" else [device]
    with _locks["rng"], torch.random.fork_rng(accelerators, device_type=device.type):
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would seed every GPU too
        if accelerators:
            torch.get_device_module(device).manual_seed(seed)
        dtype = torch.get_default_dtype()
        torch.set_default_dtype(torch.float32)
        try:
            yield
        finally:
            torch.set_default_dtype(dtype)


def rng_state(device: torch.device) -> torch.Tensor:
    """Return the states of the RNGs of the CPU and of `device`, as one tensor."""
    if device.type == "cpu":
        return torch.get_rng_state()
    return torch.cat([torch.get_rng_state(), torch.get_device_module(device).get_rng_state(device)])
