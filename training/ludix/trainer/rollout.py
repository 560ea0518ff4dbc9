"""Self-play: collecting decisions, and each one's advantage along its own seat's decisions.

Seats act several times in a row, and there are up to six, so a decision's successor is the same
seat's next decision in that game. One with no successor yet waits for the next rollout. That way every
decision is trained on once, and each seat's last one always receives the final reward.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from ludix.agents.base import sample
from ludix.networks import policy_and_value
from ludix_core import Batch
from ludix_core.compiling import compiled

# In place of a decision's index.
NONE_YET, GAME_ENDED = -1, -2


class Decisions(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    actions: np.ndarray
    log_probabilities: np.ndarray
    values: np.ndarray


class Rollout(NamedTuple):
    decisions: Decisions
    ready: np.ndarray  # the indices of the decisions to train on
    advantages: np.ndarray
    games_ended: int
    their_actions: int
    draws: int


class SelfPlay:
    def __init__(self, batch: Batch, horizon: int) -> None:
        self.batch, self.horizon = batch, horizon
        # The first rows carry each game's waiting decisions over, one row a seat.
        self.carried = batch.size * batch.game.players
        rows = self.carried + batch.size * horizon
        self.decisions = Decisions(
            np.zeros((rows, batch.observations.shape[1]), batch.observations.dtype),
            np.zeros((rows, batch.masks.shape[1]), np.int8),
            np.zeros(rows, np.int64),
            np.zeros(rows, np.float32),
            np.zeros(rows, np.float32),
        )
        self.waiting = np.full((batch.size, batch.game.players), NONE_YET)
        self.lengths = np.zeros(batch.size, np.int64)  # of the games in progress

    def collect(
        self, network: nn.Module, random: np.random.Generator, discount: float, gae_lambda: float
    ) -> Rollout:
        batch, waiting, games = self.batch, self.waiting, np.arange(self.batch.size)
        self.carry_over()
        successors = np.full(len(self.decisions.actions), NONE_YET)
        final_rewards = np.zeros(len(successors), np.float32)
        games_ended = their_actions = draws = 0
        for first_row in range(self.carried, len(successors), batch.size):
            log_policy, values = self.think(network)
            actions = sample(log_policy, batch.masks, random.random(batch.size))
            taken = (batch.observations, batch.masks, actions, log_policy[games, actions], values)
            for column, entries in zip(self.decisions, taken, strict=True):
                column[first_row : first_row + batch.size] = entries

            previous = waiting[games, batch.seats]
            successors[previous[previous >= 0]] = first_row + games[previous >= 0]
            waiting[games, batch.seats] = first_row + games

            rewards, done = batch.step(actions)
            last = done[:, None] & (waiting >= 0)
            successors[waiting[last]], final_rewards[waiting[last]] = GAME_ENDED, rewards[last]
            waiting[done] = NONE_YET
            self.lengths += 1
            games_ended += int(done.sum())
            their_actions += int(self.lengths[done].sum())
            self.lengths[done] = 0
            draws += int((~rewards[done].any(axis=1)).sum())
        advantages = np.zeros(len(successors), np.float32)
        estimate_advantages(
            self.decisions.values, successors, final_rewards, discount, gae_lambda, advantages
        )
        return Rollout(
            self.decisions,
            np.flatnonzero(successors != NONE_YET),
            advantages,
            games_ended,
            their_actions,
            draws,
        )

    def think(self, network: nn.Module) -> tuple[np.ndarray, np.ndarray]:
        """The log-policy and the value in each game."""
        with torch.no_grad():
            output = policy_and_value(network, self.batch.observations, self.batch.masks)
        log_policy, values = (part.cpu().numpy() for part in output)
        if not np.isfinite(values).all() or np.isnan(log_policy[:, 0]).any():
            raise FloatingPointError("the network gives NaN or infinity")
        return log_policy, values

    def carry_over(self) -> None:
        """Move the waiting decisions into the first rows."""
        waiting = self.waiting.reshape(-1)
        places = np.flatnonzero(waiting >= 0)
        for column in self.decisions:
            column[places] = column[waiting[places]]
        waiting[places] = places


@compiled
def estimate_advantages(
    values: np.ndarray,
    successors: np.ndarray,
    final_rewards: np.ndarray,
    discount: float,
    gae_lambda: float,
    advantages: np.ndarray,
) -> None:
    """Generalised advantage estimation. A successor always has a higher index."""
    for decision in range(len(values) - 1, -1, -1):
        successor = successors[decision]
        if successor == GAME_ENDED:
            advantages[decision] = final_rewards[decision] - values[decision]
        elif successor != NONE_YET:
            target = discount * (values[successor] + gae_lambda * advantages[successor])
            advantages[decision] = target - values[decision]
