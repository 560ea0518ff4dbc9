"""Networks that value each action and play the best. Each has a torch form and a compiled form."""

import abc
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ludix.networks.base import ILLEGAL_LOGIT, BuiltInNetwork, as_stored, perceptron, require_shapes
from ludix.networks.registry import register_network
from ludix_core import Game
from ludix_core.compiling import compiled_for
from ludix_core.contracts import ActionValuer
from ludix_core.native import perceptron as compiled_perceptron
from ludix_core.native.unpacking import list_legal

# A logit is a value over this, so that sampling and the board's percentages favour the few best actions.
LOGIT_TEMPERATURE = 0.05


class ValueNetwork(BuiltInNetwork, abc.ABC):
    """A network that gives each action a value from -1 to 1, which TD learning trains.

    Its logits are those values scaled, and its value for the position is the best of them.

    Args:
        game: The game that it plays.
        width: The width of the hidden layers.

    Attributes:
        compiled_form: The `ActionValuer` module that computes the same values without torch.
    """

    compiled_form: ActionValuer
    is_plain_torch = False

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(width)
        self.layout, self.action_count = game.layout, game.action_count

    @abc.abstractmethod
    def compiled_weights(self) -> Any:
        """Return a copy of the weights as the compiled form takes them."""

    @abc.abstractmethod
    def workspace(self) -> Any:
        """Allocate the memory that the compiled form needs for one thread."""

    @abc.abstractmethod
    def sample_size(self, game: Game) -> int:
        """Return the length of the row that the compiled `encode_sample` writes for a decision of `game`."""

    @abc.abstractmethod
    def sample_values(self, samples: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        """Return every seat's value after each of `actions`, from the compiled form's `samples`.

        The columns are the seats in turn order from the mover.
        """

    @abc.abstractmethod
    def action_values(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        """Return a row of values for each of `observations`, by the torch form, wherever `masks` is true."""

    def require_fit(self, game: Game) -> None:
        """Raise `ValueError` unless the compiled form, which checks nothing, can safely play `game`."""
        if (game.layout.size, game.action_count) != (self.layout.size, self.action_count):
            raise ValueError(f"this {type(self).__name__} was built for another game than {game.name}")

    def compiled_action_values(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        """Do as `action_values` does with `observations` and `masks`, by the compiled form."""
        values, legal = np.zeros(masks.shape, np.float32), masks.to("cpu", torch.bool).numpy()
        room = (np.empty(self.action_count, np.int64), np.empty(self.action_count))
        weights, seen = self.compiled_weights(), self.as_stored(observations)
        _row_valuer(self.compiled_form)(weights, self.workspace(), seen, legal, *room, values)
        return torch.from_numpy(values)

    def as_stored(self, observations: torch.Tensor) -> np.ndarray:
        """Return `observations` as a batch stores them, which is how compiled code reads them."""
        return as_stored(observations, self.layout)

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the masked logits and the values for `observations` and `masks`."""
        require_shapes(observations, masks, self.layout.size, self.action_count)
        needs_torch = torch.is_grad_enabled() or self.device.type != "cpu"
        values = (self.action_values if needs_torch else self.compiled_action_values)(observations, masks)
        illegal = ~masks.to(self.device, torch.bool)
        logits = (values / LOGIT_TEMPERATURE).masked_fill(illegal, ILLEGAL_LOGIT)
        return logits, values.masked_fill(illegal, -1).amax(1)


@functools.cache
def _row_valuer(valuer: ActionValuer) -> Callable[..., None]:
    @compiled_for(valuer)
    def value_rows(
        weights: Any,
        work: Any,
        observations: np.ndarray,
        masks: np.ndarray,
        actions: np.ndarray,
        values: np.ndarray,
        out: np.ndarray,
    ) -> None:
        for row in range(len(masks)):
            legal = actions[: list_legal(masks[row], actions)]
            valuer.action_values(weights, work, observations[row], legal, values)
            for index, action in enumerate(legal):
                out[row, action] = values[index]

    return value_rows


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

    def sample_values(self, samples: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        outputs = self.layers(samples.to(self.device, torch.float32)).unflatten(1, (-1, self.action_count))
        values = outputs[torch.arange(len(actions)), :, actions].tanh()
        return torch.cat([values, -values.sum(1, keepdim=True)], 1)

    def action_values(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        return self.layers(observations.to(self.device, self.dtype)).float()[:, : self.action_count].tanh()
