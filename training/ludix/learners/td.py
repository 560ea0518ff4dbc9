"""TD(λ) on action values, with one network playing all the learner's seats.

Targets bootstrap from the best action of the next decision, so exploring does not drag them down.
"""

import functools
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from ludix.learners import drills
from ludix.learners.actor_learner import ActorLearner, Metrics, as_numbers
from ludix.learners.base import Peers
from ludix.learners.exploration import sample_from_values
from ludix.learners.optimiser import MixedPrecisionAdam, densify_gradients
from ludix.learners.returns import lambda_returns
from ludix.learners.rollout import Rollout
from ludix.learners.settings import TDSettings
from ludix.networks import ValueNetwork, build_network, default_kind
from ludix.networks.modules import class_name, to_device, unwrapped
from ludix.networks.outputs import has_critic, memory_size
from ludix.networks.policy import Scores
from ludix_core import Game
from ludix_core.envs.seated import SeatedBatch


class TD(ActorLearner):
    """Temporal-difference learning: the value of each action taken descends toward its λ-return."""

    settings_type = TDSettings
    settings: TDSettings

    def __init__(self, settings: TDSettings, network: nn.Module, batch: SeatedBatch, peers: Peers) -> None:
        if memory_size(network) or has_critic(network):
            raise ValueError(
                f"{class_name(network)} has a memory or a critic, which only the algorithm ppo trains"
            )
        if isinstance(unwrapped(network), ValueNetwork):
            network.float()  # its compiled form has no other precision
        super().__init__(settings, network, batch, peers)
        self.optimiser = MixedPrecisionAdam(network.parameters())

    @staticmethod
    def new_network(game: Game, settings: TDSettings) -> nn.Module:
        """Build the value network that suits `game`."""
        return build_network(game, settings.width, default_kind(game, has_policy=False))

    def require_outputs(self, scores: Scores) -> None:
        if scores.logits is not None or scores.values.ndim != 3:
            raise ValueError(
                "td trains a ValueNetwork, or a network that values each action and has None as its logits: "
                f"{class_name(self.network)} has a policy, so train it with the algorithm ppo"
            )

    def play(self, random: np.random.Generator, is_learning: Callable[[], bool] = lambda: False) -> None:
        """Drill some games' clocks, and collect the next rollout."""
        if not self.batch.move_log:  # a drill would falsify the history that an opponent may read
            drills.shorten_clocks(self.batch, self.settings.clock_drills * self.settings.horizon, random)
        super().play(random, is_learning)

    def act(self, step: Rollout, random: np.random.Generator) -> None:
        settings, observations = self.settings, self.batch.observations
        step.masks[:] = self.batch.masks
        scores = self.actor(observations, step.masks)
        sample_from_values(scores, step, settings.softmax_temperature, settings.random_share, random)
        step.observations[:] = self.policy.encode(observations, step.actions[:, 0])

    def returns(self, rollout: Rollout) -> np.ndarray:
        return lambda_returns(rollout, self.settings.discount, self.settings.td_lambda)

    def learn(self, transitions: Rollout, progress: float, random: np.random.Generator) -> Metrics:
        losses = []
        for rows in self.minibatches(transitions, random):
            minibatch = transitions.take(rows)
            inputs = (minibatch.observations, minibatch.masks, minibatch.actions)
            values = self.synchronised(functools.partial(self.policy, *inputs)).values
            value_loss = (values - to_device(minibatch.returns, self.device)).square().mean()

            self.optimiser.zero_grad()
            value_loss.backward()
            densify_gradients(self.parameters)
            self.optimiser.step()
            losses.append(value_loss.detach())
        return as_numbers({"value_loss": torch.stack(losses)})
