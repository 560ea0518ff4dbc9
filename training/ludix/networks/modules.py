"""Any torch module, however it is wrapped or built: what it is, and copies of it and of its weights."""

import contextlib
import copy
import hashlib
import itertools
from collections.abc import Iterator
from typing import Any, TypeVar

import torch
from torch import nn


def unwrapped(network: nn.Module) -> nn.Module:
    """Return the module inside `torch.compile`, `DataParallel` and `DistributedDataParallel`."""
    if isinstance(network, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(network.module)
    compiled = getattr(network, "_orig_mod", None)
    return network if compiled is None else unwrapped(compiled)


def declared(network: nn.Module, name: str) -> Any:
    """Return the method or flag `name` of `network`, or None if it lacks one that holds for it.

    A subclass that overrides `forward` or `score_actions` computes something new. So it does not inherit
    its parents' other ways of computing the old thing, such as a compiled actor.
    """
    module = unwrapped(network)
    for owner in (module, *type(module).__mro__):
        if name in vars(owner):
            return getattr(module, name)
        if "forward" in vars(owner) or "score_actions" in vars(owner):
            break
    return None


@contextlib.contextmanager
def evaluation_mode(network: nn.Module) -> Iterator[None]:
    """Put `network` in evaluation mode, and afterwards give each of its parts its own mode back."""
    modes = {part: part.training for part in network.modules()}
    try:
        with contextlib.suppress(NotImplementedError):  # what `torch.export` gives has only one mode
            network.eval()
        yield
    finally:
        with contextlib.suppress(NotImplementedError):
            network.train(modes[network])
        for part, was_training in modes.items():
            part.training = was_training


def to_device(data: Any, device: torch.device, dtype: torch.dtype | None = None) -> torch.Tensor:
    """Return an array or a tensor as a tensor on `device`, without waiting for a GPU's queue to empty."""
    return torch.as_tensor(data).to(device, dtype, non_blocking=device.type == "cuda")


def class_name(network: nn.Module) -> str:
    """Return the name of the class that `network` was made from, even if torch has scripted or traced it."""
    inner = unwrapped(network)
    if isinstance(inner, torch.jit.ScriptModule):
        return str(inner.original_name)
    return type(inner).__name__ if isinstance(inner, torch.fx.GraphModule) else type(inner).__qualname__


def input_form(network: nn.Module) -> tuple[torch.device, torch.dtype]:
    """Return the device of `network`, and the precision of all its weights, or else `float32`."""
    first = next(itertools.chain(network.parameters(), network.buffers()), torch.empty(0))
    precisions = {each.dtype for each in network.parameters() if each.is_floating_point()}
    return first.device, precisions.pop() if len(precisions) == 1 else torch.float32


Copied = TypeVar("Copied")


def copy_of(network: Copied) -> Copied:
    """Return a deep copy of `network`, even if it keeps tensors that it computed, as `weight_norm` does."""
    parts = network.modules() if isinstance(network, nn.Module) else ()
    kept = (value for part in parts for value in vars(part).values() if isinstance(value, torch.Tensor))
    return copy.deepcopy(network, {id(each): each.detach().clone() for each in kept if not each.is_leaf})


def weights_of(network: nn.Module) -> dict[str, Any]:
    """Return a copy of the `state_dict` of `network`, on the CPU."""
    return {
        name: value.to("cpu", copy=True) if isinstance(value, torch.Tensor) else copy.deepcopy(value)
        for name, value in network.state_dict().items()
    }


def digest_of(network: nn.Module) -> str:
    """Return a SHA-256 hash of the weights of `network`, in hexadecimal."""
    digest = hashlib.sha256()
    for value in network.state_dict().values():
        if isinstance(value, torch.Tensor) and not value.is_quantized:
            digest.update(value.cpu().to_dense().contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
