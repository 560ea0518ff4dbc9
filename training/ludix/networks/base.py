"""What the trainer and agents ask of a network."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import nn

ILLEGAL_LOGIT = -1e9  # finite, so that 0 * log 0 stays 0


class BuiltInNetwork(nn.Module):
    """`forward(observations, masks)` gives a logit for each action, and the value for the observer.

    A user's network is any `nn.Module` with that `forward`. It gets `float32` observations and boolean
    masks on its own device, and need not apply the masks. Built-in ones take any dtype on any device.
    """

    kind: str

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device


def perceptron(sizes: Sequence[int]) -> nn.Sequential:
    """Its last layer starts near zero, so that the first policy is nearly uniform."""
    layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
    for layer in layers:
        nn.init.orthogonal_(layer.weight, 0.01 if layer is layers[-1] else 2**0.5)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(
        *(part for layer in layers[:-1] for part in (layer, nn.ReLU(inplace=True))), layers[-1]
    )


def policy_and_value(
    network: nn.Module, observations: np.ndarray, masks: np.ndarray
) -> tuple[torch.Tensor, torch.Tensor]:
    """Log-probabilities with the masks applied, and values."""
    inner = network.module if isinstance(network, nn.parallel.DistributedDataParallel) else network
    seen, legal = torch.from_numpy(observations), torch.from_numpy(masks).view(torch.bool)
    if isinstance(inner, BuiltInNetwork):
        logits, values = network(seen, legal)
        return logits.log_softmax(1), values
    device = next(inner.parameters()).device
    legal = legal.to(device)
    output = network(seen.to(device, torch.float32, copy=True), legal)
    shapes = (
        [tuple(getattr(part, "shape", ())) for part in output] if isinstance(output, tuple | list) else []
    )
    if shapes not in ([masks.shape, (len(masks),)], [masks.shape, (len(masks), 1)]):
        raise ValueError(
            f"a network must return logits of shape {masks.shape} and values of shape ({len(masks)},), "
            f"but {type(inner).__name__} returned {shapes or type(output).__name__}"
        )
    return output[0].masked_fill(~legal, ILLEGAL_LOGIT).log_softmax(1), output[1].reshape(-1)
