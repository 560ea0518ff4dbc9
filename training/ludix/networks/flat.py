"""Plain perceptrons over the observation, for a game that has no network of its own."""

import numpy as np
import torch

from ludix.networks.base import ILLEGAL_LOGIT, BuiltInNetwork, perceptron
from ludix.networks.modules import to_device
from ludix.networks.registry import register_network
from ludix.networks.values import Encoder, ValueNetwork
from ludix_core import Game
from ludix_core.native import perceptron as compiled_perceptron


@register_network
class FlatNetwork(BuiltInNetwork):
    """A perceptron with two hidden layers, from the observation to the logits and the value."""

    kind = "flat"
    converts_and_masks = True

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(width)
        self.layers = perceptron([game.layout.size, width, width, game.action_count + 1])

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the masked logits and the values."""
        output = self.layers(to_device(observations, self.device, self.dtype)).float()
        legal = to_device(masks, self.device, torch.bool)
        return output[:, :-1].masked_fill(~legal, ILLEGAL_LOGIT), output[:, -1]


@register_network
class FlatValueNetwork(ValueNetwork):
    """A perceptron with two hidden layers, from the observation of any game to a value for each action."""

    kind, compiled_form = "flat_values", compiled_perceptron

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, width)
        # Rewards sum to zero, so the last seat needs no outputs of its own.
        self.players, self.outputs = game.players, (game.players - 1) * game.action_count
        self.layers = perceptron([game.layout.size, width, width, self.outputs])

    def require_fit(self, game: Game) -> None:
        super().require_fit(game)
        if game.players != self.players:
            raise ValueError(f"this network values {self.players} seats, and the game has {game.players}")

    def compiled_weights(self) -> compiled_perceptron.Weights:
        layers = (
            torch.vstack([layer.weight.T, layer.bias])
            for layer in self.layers
            if isinstance(layer, torch.nn.Linear)
        )
        return compiled_perceptron.Weights(*(layer.detach().float().cpu().numpy() for layer in layers))

    def workspace(self) -> compiled_perceptron.Workspace:
        sizes = (self.width, self.width, self.outputs)
        return compiled_perceptron.Workspace(*(np.empty(size, np.float32) for size in sizes))

    def sample_size(self, game: Game) -> int:
        return game.layout.size

    def make_encoder(self, game: Game) -> Encoder:
        return lambda observations, actions: observations

    def sample_values(self, samples: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        outputs = self.layers(to_device(samples, self.device, torch.float32)).unflatten(
            1, (-1, self.action_count)
        )
        values = outputs[torch.arange(len(actions)), :, actions].tanh()
        return torch.cat([values, -values.sum(1, keepdim=True)], 1)

    def action_values(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        return self.layers(observations.to(self.device, self.dtype)).float()[:, : self.action_count].tanh()
