"""A plain convolutional network for Symbolix, short enough to copy."""

import torch
from torch import nn

from ludix.networks.base import ILLEGAL_LOGIT, BuiltInNetwork, perceptron
from ludix.networks.registry import register_network
from ludix_core import Game
from symbolix_env.geometry import GRID, PLANE_NAMES, planes

BY_ROLE, BY_CELL = PLANE_NAMES.index("red"), PLANE_NAMES.index("rest_0")
ACTIONS_OF_A_CELL = 7  # its tile goes in one of six directions, or it is revealed or picked
LAYERS = 3


@register_network
class ConvolutionalNetwork(BuiltInNetwork):
    """Convolutions over the planes give each cell's logits, and their mean gives the others and the value."""

    kind, game_name = "cnn", "symbolix"
    squares: torch.Tensor

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(width)
        channels, other_actions = width // 2, game.action_count - ACTIONS_OF_A_CELL * len(GRID)
        self.embedding = nn.Conv2d(BY_ROLE, channels, 1)
        self.layers = nn.ModuleList(nn.Conv2d(channels, channels, 3, padding=1) for _ in range(LAYERS))
        self.cell_head = nn.Linear(channels, ACTIONS_OF_A_CELL)
        self.table_head = perceptron([channels + 81 * (len(PLANE_NAMES) - BY_CELL), width, other_actions + 1])
        self.register_buffer("squares", torch.tensor(GRID[:, 0] * 9 + GRID[:, 1]), persistent=False)

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the masked logits and the values, from flat observations or from planes."""
        image = planes(observations.to(self.device, self.dtype))
        hidden = self.embedding(image[:, :BY_ROLE].contiguous(memory_format=torch.channels_last))
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        cells = hidden.flatten(2).transpose(1, 2).index_select(1, self.squares)
        table = self.table_head(torch.cat([cells.mean(1), image[:, BY_CELL:].flatten(1)], 1)).float()
        logits = torch.cat([self.cell_head(cells).transpose(1, 2).flatten(1), table[:, :-1]], 1)
        return logits.masked_fill(~masks.to(self.device, torch.bool), ILLEGAL_LOGIT), table[:, -1]
