"""The base class of the networks that checkpoints can rebuild, and the parts that ours share."""

import dataclasses
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from ludix_core.layout import Layout
from ludix_core.options import Options, option

ILLEGAL_LOGIT = -1e9  # finite, so that 0 * log 0 stays 0
MIN_ROWS_FOR_A_THREAD = 32  # of compiled code; fewer save less than waking it costs


@dataclasses.dataclass(frozen=True)
class NetworkSettings(Options):
    """All that it takes to build a network again. A kind of network that needs more extends it."""

    width: int = option(64, "The width of the hidden layers.", within=(2, 2048))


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
        knows_the_rules: Whether it takes exact values from its game's rules, and so cannot learn a variant's.
        converts_and_masks: Set it beside `forward` to be spared Ludix's own conversion and masking. The
            network then gets CPU tensors as the games store them, and must not write into them.
        ppo_defaults: The settings of PPO that suit it, by name, where they are not the usual ones.
    """

    kind: str
    game_name: ClassVar[str | None] = None
    settings_type: ClassVar[type[NetworkSettings]] = NetworkSettings
    is_plain_torch: ClassVar[bool] = True
    knows_the_rules: ClassVar[bool] = False
    ppo_defaults: ClassVar[Mapping[str, Any]] = {}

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


def require_shapes(observations: Any, masks: Any, size: int, action_count: int) -> None:
    """Refuse `observations` and `masks` unless their rows have this `size` and `action_count`."""
    if observations.shape != (len(masks), size) or masks.shape[1:] != (action_count,):
        raise ValueError(
            f"expected observations of shape (n, {size}) and masks of shape (n, {action_count}), "
            f"not {tuple(observations.shape)} and {tuple(masks.shape)}"
        )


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
