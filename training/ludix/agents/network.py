"""A torch network as an agent."""

import contextlib
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from ludix.agents.base import Agent
from ludix.agents.turns import Turns
from ludix.networks import ValueNetwork
from ludix.networks.base import log_policy_of, observers_values, run_on_arrays
from ludix.networks.modules import unwrapped
from ludix_core import Game
from ludix_core.search.evaluators import Guide, batched_guide, valuing_guide


class NetworkAgent(Agent):
    """A network that plays its most likely action, or samples if `temperature` is above zero.

    A network that learnt with `shaping` gives values that lack that much of the potential, which is put back.
    """

    def __init__(
        self, name: str, game: Game, network: nn.Module, temperature: float = 0.0, shaping: float = 0.0
    ) -> None:
        super().__init__(name, game)
        self.network, self.temperature, self.shaping = network, temperature, shaping

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        """Put the network in evaluation mode, and afterwards give each of its parts its own mode back."""
        modes = [(part, part.training) for part in self.network.modules()]
        try:
            self._set_mode(False)
            yield
        finally:
            self._set_mode(modes[0][1])
            for part, was_training in modes:
                part.training = was_training

    def _set_mode(self, is_training: bool) -> None:
        with contextlib.suppress(NotImplementedError):  # what `torch.export` gives has only one mode
            self.network.train(is_training)

    def require_values(self) -> None:
        """Raise `ValueError` unless its values are in the units of the game's rewards."""

    def as_guide(self, game: Game) -> Guide:
        """Return the network, as it is now, as the guide of a search: in its compiled form if it has one."""
        if not isinstance(network := unwrapped(self.network), ValueNetwork):
            return batched_guide(self.outputs)
        network.require_fit(game)
        weights = network.compiled_weights()
        if not all(np.isfinite(table).all() for table in weights):  # ReLU would hide a NaN
            raise ValueError(f"the network of {self.name!r} holds NaN or infinity")
        return valuing_guide(network.compiled_form, weights, network.workspace)

    def _evaluate(self, turns: Turns) -> tuple[torch.Tensor, torch.Tensor]:
        return self.evaluate(turns.observations, turns.masks)

    def evaluate(self, observations: np.ndarray, masks: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the network's log-policy and values."""
        logits, values = self.outputs(observations, masks)
        log_policy = log_policy_of(self.network, logits, masks)
        if log_policy[:, 0].isnan().any():
            raise ValueError(
                f"the network of {self.name!r} gives NaN, or no finite logit to any legal action"
            )
        return log_policy, values

    def outputs(self, observations: np.ndarray, masks: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the network's own logits, and its values: on the CPU, and as in evaluation mode."""
        with self.evaluating(), torch.no_grad():
            logits, values = run_on_arrays(self.network, observations, masks, self.game.players)
        if self.shaping:
            values = values.cpu() + self.shaping * torch.from_numpy(self.game.potential(observations))
        return logits.detach().cpu(), values.detach().cpu()

    def probabilities(self, turns: Turns) -> np.ndarray:
        if self.temperature == 0:
            chosen = np.zeros(turns.masks.shape, np.float32)
            chosen[np.arange(len(turns)), self.choose(turns)] = 1
            return chosen
        log_policy = (
            self._evaluate(turns)[0].double().masked_fill(torch.from_numpy(turns.masks == 0), -torch.inf)
        )
        return ((log_policy - log_policy.amax(1, keepdim=True)) / self.temperature).softmax(1).numpy()

    def choose(self, turns: Turns) -> np.ndarray:
        return super().choose(turns) if self.temperature else self._evaluate(turns)[0].numpy().argmax(1)

    def advice(self, turns: Turns) -> tuple[np.ndarray, np.ndarray | None]:
        log_policy, values = self._evaluate(turns)
        return log_policy.exp().numpy(), observers_values(values).numpy()
