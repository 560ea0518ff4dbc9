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
        self.local_rank = int(os.environ.get("LOCAL_RANK", 0))
        self.writes = self.rank == 0
        self._groups: dict[str, Any] = {}  # by backend

    @contextlib.contextmanager
    def joined(self) -> Iterator[None]:
        """Join the process group for as long as the context lasts."""
        if self.count == 1:
            yield
            return
        from torch import distributed

        ours = not distributed.is_initialized()
        if ours:
            # Unless it is named, the backend is the accelerator's, which takes no CPU tensors.
            distributed.init_process_group("gloo")
        yield
        self.gather(None)  # so that no rank leaves before the others are done
        for group in [None] if ours else self._groups.values():
            distributed.destroy_process_group(group)

    def _group(self, backend: str) -> Any:
        """Return a process group of this backend, whichever one the user's own group has."""
        from torch import distributed

        if backend not in self._groups:
            self._groups[backend] = distributed.new_group(backend=backend)
        return self._groups[backend]

    def gather(self, value: Value) -> list[Value]:
        """Return every rank's `value`, on every rank."""
        if self.count == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.count
        distributed.all_gather_object(values, value, self._group("gloo"))  # which needs no device to be set
        return values

    def broadcast(self, value: Value) -> Value:
        """Return the `value` of the rank that has the folder, on every rank."""
        return self.gather(value)[0]

    def from_writer(self, find: Callable[[], Value]) -> Value:
        """Call `find` on the rank that has the folder, and return its result or raise its error on all."""
        found: Any = self.agreed(find if self.writes else lambda: None)
        return self.broadcast(found)

    def agreed(self, find: Callable[[], Value]) -> Value:
        """Call `find` on every rank, and return this one's result. If any is refused, all raise its error."""
        try:
            found, refusal = find(), None
        except (ValueError, OSError) as error:
            refusal = error
        for each in filter(None, self.gather(refusal)):
            raise each
        return found

    def device(self, name: str) -> "torch.device":
        """Return this rank's torch device for `name`, or raise `ValueError` if the machine lacks it."""
        import torch

        device = torch.device(name)
        if device.type == "cuda" and device.index is None:
            device = torch.device("cuda", self.local_rank)
        if device.type == "cuda" and self.on_this_machine > 1 and device.index != self.local_rank:
            raise ValueError(
                f"the processes on a machine cannot share {name}: use the device cuda for a GPU each, "
                "and choose the GPUs with CUDA_VISIBLE_DEVICES"
            )
        missing = {
            "cuda": (device.index or 0) >= torch.cuda.device_count(),
            "mps": not torch.backends.mps.is_available(),
        }
        if missing.get(device.type):
            raise ValueError(f"the device {name!r} is not available to torch on this machine")
        if device.type == "mps" and self.count > 1:
            raise ValueError(
                "torch cannot share a run among processes on mps: use the device cpu, or one process"
            )
        return device

    def synchronised(self, network: "torch.nn.Module", **options: Any) -> "torch.nn.Module":
        """Wrap `network` in `DistributedDataParallel` with `options`, which averages its gradients."""
        if self.count == 1:
            return network
        from torch import distributed
        from torch.nn.parallel import DistributedDataParallel

        uses_nccl = next(network.parameters()).is_cuda and distributed.is_nccl_available()
        group = self._group("nccl" if uses_nccl else "gloo")
        return DistributedDataParallel(network, process_group=group, **options)
