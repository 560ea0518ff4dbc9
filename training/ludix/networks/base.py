"""What the trainer and agents ask of a network."""

import dataclasses
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from ludix_core.layout import Layout
from ludix_core.options import Options, option

ILLEGAL_LOGIT = -1e9  # finite, so that 0 * log 0 stays 0
WIDEST = 2048


@dataclasses.dataclass(frozen=True)
class NetworkSettings(Options):
    """All that it takes to build a network again. A kind of network that needs more extends it."""

    width: int = option(64, "The width of the hidden layers.", within=(2, WIDEST))


class BuiltInNetwork(nn.Module):
    """A network that a checkpoint can rebuild, once its class is passed to `register_network`.

    `forward(observations, masks)` takes any dtype on any device. It returns a logit for each action, with
    `ILLEGAL_LOGIT` for the illegal ones, and the value for the observer. A subclass is built as
    `Network(game, **settings)`, and keeps each setting in an attribute of the same name.

    Args:
        width: The width of the hidden layers.

    Attributes:
        kind: The name under which checkpoints store it. A kind never changes its meaning.
        game_name: The one game that it can play, or None if it can play any.
        settings_type: The `NetworkSettings` class that declares and checks its settings.
        is_plain_torch: Whether `forward` uses nothing but torch, which exporting it needs.
    """

    kind: str
    game_name: ClassVar[str | None] = None
    settings_type: ClassVar[type[NetworkSettings]] = NetworkSettings
    is_plain_torch: ClassVar[bool] = True

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def stored_settings(self) -> dict[str, Any]:
        """Return the settings that its checkpoints hold."""
        return {name: getattr(self, name) for name in self.settings_type.names()}

    @property
    def device(self) -> torch.device:
        """The device that holds its weights."""
        return next(self.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        """The precision of its weights."""
        return next(self.parameters()).dtype


def as_stored(observations: torch.Tensor, layout: Layout) -> np.ndarray:
    """Return `observations` as a batch stores them for compiled code, unless that would change them."""
    given = observations.detach().cpu()
    stored = given.to(getattr(torch, layout.dtype.name)).contiguous().numpy()
    if given.dtype != torch.uint8:
        values = given.float().numpy()
        if not ((values == stored) & (stored >= 0) & (stored <= layout.highest)).all():
            raise ValueError(
                "this network reads the game from its observations, so it needs them as they were "
                "given: remove any wrapper that scales or normalises them, such as NormalizeObservation"
            )
    return stored


def perceptron(sizes: Sequence[int]) -> nn.Sequential:
    """Build a ReLU perceptron. Its last layer starts near zero, so the first policy is nearly uniform."""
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
    """Run any `network` on NumPy `observations` and `masks`, and return masked log-probabilities and values.

    A network of your own is any module whose `forward(observations, masks)` returns logits and values. It
    gets boolean masks, which it need not apply, and observations on its own device. They are `float32`,
    unless all its weights have another precision.
    """
    inner = network.module if isinstance(network, nn.parallel.DistributedDataParallel) else network
    seen, legal = torch.from_numpy(observations), torch.from_numpy(masks).view(torch.bool)
    if isinstance(inner, BuiltInNetwork):
        logits, values = network(seen, legal)
        return logits.float().log_softmax(1), values.float()
    device = next(inner.parameters()).device
    precisions = {each.dtype for each in inner.parameters() if each.is_floating_point()}
    legal = legal.to(device)
    output = network(
        seen.to(device, precisions.pop() if len(precisions) == 1 else torch.float32, copy=True), legal
    )
    shapes = (
        [tuple(getattr(part, "shape", ())) for part in output] if isinstance(output, tuple | list) else []
    )
    if shapes not in ([masks.shape, (len(masks),)], [masks.shape, (len(masks), 1)]):
        raise ValueError(
            f"a network must return logits of shape {masks.shape} and values of shape ({len(masks)},), "
            f"but {type(inner).__name__} returned {shapes or type(output).__name__}"
        )
    return output[0].float().masked_fill(~legal, ILLEGAL_LOGIT).log_softmax(1), output[1].float().reshape(-1)
