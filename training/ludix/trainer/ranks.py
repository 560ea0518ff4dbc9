"""The processes of a run under `torchrun`. Without it there is one, and nothing here does anything."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import torch

Value = TypeVar("Value")


class Ranks:
    """This process's place among those of a run, read from `torchrun`'s environment variables."""

    def __init__(self) -> None:
        self.count = int(os.environ.get("WORLD_SIZE", 1)) if "RANK" in os.environ else 1
        self.rank = int(os.environ["RANK"]) if self.count > 1 else 0
        self.on_this_machine = int(os.environ.get("LOCAL_WORLD_SIZE", 1)) if self.count > 1 else 1
        self.writes = self.rank == 0

    @contextlib.contextmanager
    def joined(self) -> Iterator[None]:
        """Join the process group for as long as the context lasts."""
        if self.count == 1:
            yield
            return
        from torch import distributed

        ours = not distributed.is_initialized()
        if ours:
            distributed.init_process_group()  # Gloo for the CPU, and NCCL for CUDA
        yield
        if ours:
            distributed.barrier()
            distributed.destroy_process_group()

    def gather(self, value: Value) -> list[Value]:
        """Return every rank's `value`, on every rank."""
        if self.count == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.count
        distributed.all_gather_object(values, value)
        return values

    def from_writer(self, find: Callable[[], Value]) -> Value:
        """Call `find` on the rank that has the folder, and return its result or raise its error on all."""
        found: Any = None
        try:
            found = find() if self.writes else None
        except (ValueError, OSError) as error:
            found = error
        found = self.gather(found)[0]
        if isinstance(found, Exception):
            raise found
        return found

    def device(self, name: str) -> "torch.device":
        """Return this rank's torch device for `name`, or raise `ValueError` if the machine lacks it."""
        import torch

        device = torch.device(name)
        if device.type == "cuda" and device.index is None:
            device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        missing = {
            "cuda": (device.index or 0) >= torch.cuda.device_count(),
            "mps": not torch.backends.mps.is_available(),
        }
        if missing.get(device.type):
            raise ValueError(f"the device {name!r} is not available to torch on this machine")
        if device.type == "cuda":
            torch.cuda.set_device(device)
        return device

    def synchronised(self, network: "torch.nn.Module") -> "torch.nn.Module":
        """Wrap `network` so that its gradients are averaged over the ranks."""
        from torch.nn.parallel import DistributedDataParallel

        return DistributedDataParallel(network) if self.count > 1 else network
