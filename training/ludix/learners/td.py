"""TD(λ): `TD.update` plays a rollout in compiled code while it learns from the one before.

The network gives every seat's value after each action. A decision's target is the values of the best action
at the next decision, plus λ times that decision's own errors, so exploring does not drag targets down.
"""

from typing import Any

import numpy as np
import torch
from torch import nn

from ludix.learners.base import Learner, Peers
from ludix.learners.optimiser import denormals_flushed
from ludix.learners.settings import TDSettings
from ludix.learners.td_play import Actor, Trajectories
from ludix.memory import require_memory
from ludix.networks import DEFAULT_VALUE_KINDS, ValueNetwork, build_network
from ludix.networks.modules import MethodAsForward, unwrapped
from ludix_core import Game
from ludix_core.envs.seated import SeatedBatch


class TD(Learner):
    """Temporal-difference learning, with one value network playing all the learner's seats."""

    settings: TDSettings
    network: ValueNetwork

    def __init__(self, settings: TDSettings, network: nn.Module, batch: SeatedBatch, peers: Peers) -> None:
        game = batch.game
        if not isinstance(network := unwrapped(network), ValueNetwork):
            raise ValueError(
                f"td trains a ValueNetwork, such as expert's, and {type(network).__name__} is not one"
            )
        network.float().require_fit(game)  # its compiled form has no other precision
        super().__init__(settings, network, batch, peers)
        size, row_bytes = (
            len(batch) * settings.horizon,
            network.sample_size(game) * game.layout.dtype.itemsize,
        )
        # One rollout is played while one is learnt.
        require_memory("the rollout", peers.on_this_machine * 2 * size * row_bytes)
        self.optimiser = torch.optim.Adam(network.parameters(), fused=True)
        self.actor = Actor(batch, network, settings, settings.threads_among(peers.on_this_machine))

        # The last rollout, which the next update learns from. A target of NaN is not known.
        self.samples = np.zeros((size, network.sample_size(game)), game.layout.dtype)
        self.actions = np.zeros(size, np.int64)
        self.targets = np.full((size, game.players), np.nan, np.float32)

        self._first_values().sum().backward()  # which compiles now, off the run's clock
        self.optimiser.zero_grad()
        self.synchronised = peers.synchronised(MethodAsForward(network, "sample_values"))

    def _first_values(self) -> torch.Tensor:
        samples, actions = torch.from_numpy(self.samples[:256]), torch.from_numpy(self.actions[:256])
        return self.network.sample_values(samples, actions)

    @staticmethod
    def new_network(game: Game, settings: TDSettings) -> nn.Module:
        """Build the value network that suits `game`."""
        return build_network(game, settings.width, DEFAULT_VALUE_KINDS.get(game.name, "flat_values"))

    def update(self, progress: float, random: np.random.Generator) -> dict[str, Any]:
        """Play a rollout, and meanwhile learn from the last one.

        The games use a copy of the weights, and each has its own chance, so no thread can change the result.
        """
        settings, losses = self.settings, {}
        self._drill_clock(random)
        rollout = self.actor.play(random, meanwhile=lambda: losses.update(self._learn(random)))
        if not np.isfinite(rollout.best_values).all():
            raise FloatingPointError("the network gives NaN or infinity")
        targets = lambda_returns(rollout, settings.discount, settings.td_lambda)
        self.samples, self.actions = rollout.samples.reshape(self.samples.shape), rollout.actions.ravel()
        self.targets = targets.reshape(self.targets.shape)
        return losses

    def _drill_clock(self, random: np.random.Generator) -> None:
        """Run down some games' clocks, leaving each seat a turn so that any of them can avoid the draw."""
        batch = self.batch
        # Of the games, once in each rollout. A drill would falsify the history that an opponent may read.
        share = 0 if batch.move_log else self.settings.clock_drills * self.settings.horizon
        drilled = np.flatnonzero(random.random(len(batch)) < share)
        states = batch.snapshot(drilled)
        batch.game.run_down_clock(states, batch.game.players + random.integers(2, size=len(drilled)))
        batch.states[drilled] = states

    def _learn(self, random: np.random.Generator) -> dict[str, float | None]:
        """Descend the squared error, using each decision of the last rollout once."""
        is_known, squared_error = ~np.isnan(self.targets), 0.0
        with denormals_flushed():
            for rows in np.array_split(random.permutation(len(is_known)), self.settings.minibatches):
                values = self.synchronised(
                    torch.from_numpy(self.samples[rows]), torch.from_numpy(self.actions[rows])
                )
                targets = torch.from_numpy(self.targets[rows]).to(values.device)
                loss = (values - torch.where(targets.isnan(), values.detach(), targets)).square().sum()
                self.optimiser.zero_grad()
                (loss / values.numel()).backward()
                self.optimiser.step()
                squared_error += loss.item()
        if not is_known.any():
            return {"value_loss": None, "explained_variance": None}
        value_loss = squared_error / int(is_known.sum())
        spread = max(float(self.targets[is_known].var()), 1e-8)
        return {"value_loss": value_loss, "explained_variance": 1 - value_loss / spread}

    def check_network(self) -> None:
        """Check the weights and the values that they give."""
        if not all(each.isfinite().all() for each in (self._first_values(), *self.network.parameters())):
            raise FloatingPointError("the network gives NaN or infinity")

    def carried(self) -> dict[str, np.ndarray]:
        """Return the rollout that has not been learnt from yet."""
        return {"samples": self.samples, "actions": self.actions, "targets": self.targets}


def lambda_returns(rollout: Trajectories, discount: float, td_lambda: float) -> np.ndarray:
    """Return each decision's targets, laid out as its values. They are NaN where no decision follows it."""
    players = rollout.values.shape[2]
    seats, movers = np.arange(players), rollout.seats[:, :, None]
    values, best_values = (
        np.take_along_axis(from_mover, (seats - movers) % players, 2)
        for from_mover in (rollout.values, rollout.best_values)
    )
    targets, following = np.empty_like(values), np.full_like(values[:, 0], np.nan)
    for time in reversed(range(values.shape[1])):
        targets[:, time] = np.where(rollout.ended[:, time, None], rollout.rewards[:, time], following)
        errors = targets[:, time] - values[:, time]
        following = discount * (best_values[:, time] + td_lambda * np.where(np.isnan(errors), 0, errors))
    return np.take_along_axis(targets, (seats + movers) % players, 2)
