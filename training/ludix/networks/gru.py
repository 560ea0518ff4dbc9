"""`gru`, a small recurrent network for any game."""

import dataclasses
from typing import Any, ClassVar

import torch
from torch import nn

from ludix.games import base_game
from ludix.networks.base import ILLEGAL_LOGIT, BuiltInNetwork, NetworkSettings, perceptron
from ludix.networks.modules import to_device
from ludix.networks.registry import register_network
from ludix.networks.symbolix import WIDTH, action_features
from ludix_core import Game
from ludix_core.options import option


@dataclasses.dataclass(frozen=True)
class GRUSettings(NetworkSettings):
    """The settings of `gru`."""

    remembers: bool = option(True, "With False its memory is always zero, which makes it a control.")


@register_network
class GRUNetwork(BuiltInNetwork):
    """A GRU reads each of one seat's observations, and a head turns its output into logits and values."""

    kind, settings_type, is_plain_torch = "gru", GRUSettings, False
    converts_and_masks = True
    ppo_defaults: ClassVar = {"parallel_games": 256, "horizon": 16}

    def __init__(self, game: Game, width: int, remembers: bool = True) -> None:
        super().__init__(width)
        self.remembers, self.memory_size = remembers, width if remembers else 0
        self.encoder = nn.Sequential(nn.Linear(game.layout.size, width), nn.LayerNorm(width), nn.ReLU())
        self.cell = nn.GRUCell(width, width)
        self.head = (_LinesHead if base_game(game).name == "symbolix" else _FlatHead)(game, width)

    def forward(
        self, observations: torch.Tensor, masks: torch.Tensor, memory: torch.Tensor | None = None
    ) -> tuple[Any, ...]:
        """Return the masked logits, the values, and the next `memory`."""
        encoded = self.encoder(to_device(observations, self.device, self.dtype))
        memory = self.cell(encoded, memory)
        logits, values = self.head(torch.cat([encoded, memory], 1), observations, masks)
        return logits, values, {"memory": memory}


class _FlatHead(nn.Module):
    def __init__(self, game: Game, width: int) -> None:
        super().__init__()
        self.layers = perceptron([2 * width, width, game.action_count + 1])

    def forward(self, context: torch.Tensor, _: torch.Tensor, masks: torch.Tensor) -> tuple[Any, ...]:
        output = self.layers(context).float()
        return output[:, :-1].where(to_device(masks, output.device, torch.bool), ILLEGAL_LOGIT), output[:, -1]


class _LinesHead(nn.Module):
    """A perceptron on each legal action's features, as in `symbolix_lines`, which also reads the context."""

    def __init__(self, game: Game, width: int) -> None:
        super().__init__()
        self.layers = perceptron([WIDTH, width, width // 2, 2])
        self.context = perceptron([2 * width, width])

    def forward(
        self, context: torch.Tensor, observations: torch.Tensor, masks: torch.Tensor
    ) -> tuple[Any, ...]:
        features = action_features(observations, masks)
        rows, entries, row_of_entry = (to_device(part, context.device) for part in features)
        # One row for each legal action: [legal actions, width].
        hidden = self.layers[0](rows.to(context.dtype)).index_select(0, row_of_entry)
        hidden = hidden + self.context(context).index_select(0, entries // masks.shape[1])
        logits, values = self.layers[1:](hidden).float().unbind(1)
        logits = logits.new_full((masks.numel(),), ILLEGAL_LOGIT).scatter(0, entries, logits)
        values = values.new_zeros(masks.numel()).scatter(0, entries, values)
        return logits.view(masks.shape), values.view(*masks.shape, 1)
