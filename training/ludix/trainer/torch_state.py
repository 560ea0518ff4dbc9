"""Torch's global state, which a run borrows from its program: the threads, the GPU and the generators."""

import contextlib
from collections.abc import Iterator

import torch

from ludix.trainer.ranks import Ranks


@contextlib.contextmanager
def borrowed_torch(device_name: str, ranks: Ranks) -> Iterator[torch.device]:
    """Give torch one thread, yield this rank's device, and afterwards put all back as it was."""
    with contextlib.ExitStack() as held:
        held.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)  # so that the first weights are the same on any number of cores
        if device_name.startswith("cuda") and torch.cuda.is_initialized():
            held.callback(torch.cuda.set_device, torch.cuda.current_device())
        device = ranks.agreed(lambda: ranks.device(device_name))
        held.callback(torch.set_rng_state, torch.get_rng_state())
        if device.type != "cpu":
            accelerator = torch.get_device_module(device)
            held.callback(accelerator.set_rng_state, accelerator.get_rng_state(device), device)
        yield device


def seed_torch(seed: int, device: torch.device) -> None:
    """Seed the generators of the CPU and of `device`. `torch.manual_seed` would seed every GPU's too."""
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)
