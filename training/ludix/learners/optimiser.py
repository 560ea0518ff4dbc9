"""Adam for networks of any precision."""

from collections.abc import Iterable
from typing import Any

import torch


class MixedPrecisionAdam(torch.optim.Adam):
    """Adam that updates a `float32` master copy of each half-precision parameter.

    In `float16` Adam's moments underflow, and in `bfloat16` most of its steps are rounded away.
    """

    def __init__(self, parameters: Iterable[torch.Tensor], **settings: Any) -> None:
        self.pairs = [
            (each, each.detach().float() if each.element_size() < 4 else each) for each in parameters
        ]
        self.halves = [(own, master) for own, master in self.pairs if master is not own]
        super().__init__([master for _, master in self.pairs], **settings)

    def zero_grad(self, set_to_none: bool = True) -> None:
        super().zero_grad(set_to_none)
        for own, _ in self.halves:
            own.grad = None

    def step(self, closure: Any = None) -> Any:
        for own, master in self.halves:
            master.grad = None if own.grad is None else own.grad.float()
        loss = super().step(closure)
        for own, master in self.halves:
            own.detach().copy_(master)
        return loss

    def masters(self) -> dict[int, torch.Tensor]:
        """Return the master copies, by the index of their parameter."""
        return {index: master for index, (own, master) in enumerate(self.pairs) if master is not own}
