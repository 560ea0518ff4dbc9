"""Adam for networks of any precision."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import torch


class MixedPrecisionAdam(torch.optim.Adam):
    """Adam that updates a `float32` master copy of each half-precision parameter.

    In `float16` Adam's moments underflow, and in `bfloat16` most of its steps are rounded away.

    Attributes:
        halves: The half-precision parameters, by their index among all the parameters.
        masters: Their master copies, by the same index.
    """

    def __init__(self, parameters: Iterable[torch.Tensor], **settings: Any) -> None:
        own = list(parameters)
        self.halves = {index: each for index, each in enumerate(own) if each.element_size() < 4}
        self.masters = {index: each.detach().float() for index, each in self.halves.items()}
        trained = [self.masters.get(index, each) for index, each in enumerate(own)]
        can_fuse = all(each.is_floating_point() and each.is_contiguous() for each in trained)
        super().__init__(trained, fused=can_fuse, **settings)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"masters": self.masters}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        for index in self.masters.keys() & state_dict["masters"].keys():
            self.masters[index].copy_(state_dict["masters"][index])

    def zero_grad(self, set_to_none: bool = True) -> None:
        super().zero_grad(set_to_none)
        for half in self.halves.values():
            half.grad = None

    def step(self, closure: Any = None) -> Any:
        for index, half in self.halves.items():
            self.masters[index].grad = None if half.grad is None else half.grad.float()
        loss = super().step(closure)
        for index, half in self.halves.items():
            half.detach().copy_(self.masters[index])
        return loss


def densify_gradients(parameters: list[torch.nn.Parameter]) -> None:
    """Make any sparse gradient dense. An embedding may give one, and Adam refuses it."""
    for each in parameters:
        if each.grad is not None and each.grad.is_sparse:
            each.grad = each.grad.to_dense()


def clip_gradients(parameters: list[torch.nn.Parameter], max_norm: float) -> torch.Tensor:
    """Scale the gradient of `parameters` down to `max_norm`, and return the norm that it had."""
    densify_gradients(parameters)
    return torch.nn.utils.clip_grad_norm_(parameters, max_norm, foreach=True)


@contextlib.contextmanager
def denormals_flushed() -> Iterator[None]:
    """Round denormal numbers to 0. Adam's moments for rare patterns decay into them, and they are slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
