"""A torch network as an agent."""

import copy
from typing import Self

import numpy as np
import torch
from torch import nn

from ludix.agents.base import Agent
from ludix.agents.turns import Turns
from ludix.networks import ValueNetwork
from ludix.networks.modules import declared, evaluation_mode, unwrapped
from ludix.networks.outputs import masked_for, observers_values, run_on_arrays, seat_shares
from ludix.networks.torch_state import torch_threads
from ludix_core import Game
from ludix_core.search.evaluators import Guide, batched_guide, valuing_guide

OWN_REWARDS = "{} learnt from a reward of your own, so its values are not the game's"


class NetworkAgent(Agent, may_remember=False):
    """A network that plays its most likely action, or samples if `temperature` is above zero.

    A network that learnt with `shaping` gives values that lack that much of the potential, which is put back.
    """

    why_no_values = ""  # if it has none in the units of the game's rewards

    def __init__(
        self, name: str, game: Game, network: nn.Module, temperature: float = 0.0, shaping: float = 0.0
    ) -> None:
        super().__init__(name, game)
        self.network, self.temperature, self.shaping = network, temperature, shaping

    def with_temperature(self, temperature: float) -> Self:
        warmed = copy.copy(self)
        warmed.temperature = temperature
        return warmed

    def require_values(self) -> None:
        """Raise `ValueError` unless its values are in the units of the game's rewards."""
        if self.why_no_values:
            raise ValueError(self.why_no_values)

    @torch_threads()
    def as_guide(self, game: Game) -> Guide:
        """Return the network, as it is now, as the guide of a search: in its compiled form if it has one."""
        network = unwrapped(self.network)
        if self.shaping or not (isinstance(network, ValueNetwork) and declared(network, "make_actor")):
            return batched_guide(self.outputs)
        network.require_fit(game)
        weights = network.compiled_weights()
        if not all(np.isfinite(table).all() for table in weights):  # ReLU would hide a NaN
            raise ValueError(f"the network of {self.name!r} holds NaN or infinity")
        return valuing_guide(network.compiled_form, weights, network.workspace)

    def _evaluate(self, turns: Turns) -> tuple[torch.Tensor, torch.Tensor]:
        return self.evaluate(turns.observations, turns.masks)

    @torch_threads()
    def evaluate(
        self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the network's log-policy and values."""
        logits, values = self.outputs(observations, masks, memory)
        log_policy = masked_for(self.network, logits, masks).log_softmax(1)
        if log_policy[:, 0].isnan().any():
            raise ValueError(
                f"the network of {self.name!r} gives NaN, or no finite logit to any legal action"
            )
        return log_policy, values

    @torch_threads()
    def outputs(
        self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the network's own logits, and its values: on the CPU, and as in evaluation mode."""
        with evaluation_mode(self.network), torch.no_grad():
            logits, values = run_on_arrays(self.network, observations, masks, self.game.players, memory)
        if self.shaping:
            potentials = self.shaping * torch.from_numpy(
                (self.trained_on or self.game).potential(observations)
            )
            if values.dim() == 2:
                potentials = potentials[:, None] * torch.from_numpy(seat_shares(values.shape[1]))
            values = (values.cpu() + potentials).clamp(-1, 1)  # the range of the rewards
        return logits.detach().cpu(), values.detach().cpu()

    @torch_threads()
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

    @torch_threads()
    def advice(self, turns: Turns) -> tuple[np.ndarray, np.ndarray | None]:
        log_policy, values = self._evaluate(turns)
        return log_policy.exp().numpy(), None if self.why_no_values else observers_values(values).numpy()
