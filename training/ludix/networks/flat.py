"""A plain perceptron over the observation, for a game that has no network of its own."""

import torch

from ludix.networks.base import ILLEGAL_LOGIT, BuiltInNetwork, perceptron
from ludix.networks.registry import register_network
from ludix_core import Game


@register_network
class FlatNetwork(BuiltInNetwork):
    """A perceptron with two hidden layers, from the observation to the logits and the value."""

    kind = "flat"

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(width)
        self.layers = perceptron([game.layout.size, width, width, game.action_count + 1])

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the masked logits and the values."""
        output = self.layers(observations.to(self.device, self.dtype)).float()
        return output[:, :-1].masked_fill(~masks.to(self.device, torch.bool), ILLEGAL_LOGIT), output[:, -1]
