"""What PPO keeps of each decision, and how it asks the network about it again.

Most networks score every action in one pass. An `ActionCritic` pays for each action, so it learns from a
shortlist: the action taken, and a few others drawn from the policy, which stand for all the rest.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import nn

from ludix.agents.base import sample
from ludix.learners.advantages import for_each_seat
from ludix.networks import policy_and_value
from ludix.networks.base import Scorer
from ludix_core import Batch
from ludix_core.compiling import compiled, inlined
from ludix_core.layout import Symmetry
from ludix_core.native.unpacking import list_legal

MOST_OTHERS = 2  # in a shortlist, beside the action taken


class Judgement(NamedTuple):
    """What the network now makes of some decisions, with gradients."""

    log_probabilities: torch.Tensor  # of the actions taken
    entropies: torch.Tensor
    values: torch.Tensor  # to be trained toward the returns, with a column for each seat valued


class WholeDecisions(NamedTuple):
    """What the policy saw and did, with one row for each decision."""

    observations: np.ndarray
    masks: np.ndarray
    actions: np.ndarray
    log_probabilities: np.ndarray
    values: np.ndarray

    @classmethod
    def blank(cls, batch: Batch, rows: int) -> Self:
        """Make room for so many `rows` of decisions in `batch`."""
        seen, masks = (
            np.zeros((rows, each.shape[1]), each.dtype) for each in (batch.observations, batch.masks)
        )
        return cls(seen, masks, np.zeros(rows, np.int64), *np.zeros((2, rows), np.float32))

    @classmethod
    def take(cls, network: nn.Module, batch: Batch, random: np.random.Generator) -> Self:
        """Sample an action of `network` in each game of `batch`."""
        with torch.no_grad():
            output = policy_and_value(network, batch.observations, batch.masks)
        log_policy, values = (part.cpu().numpy() for part in output)
        _require_numbers(values, log_policy[:, 0])
        actions = sample(log_policy, batch.masks, random.random(batch.size))
        return cls(
            batch.observations, batch.masks, actions, log_policy[np.arange(batch.size), actions], values
        )

    def valued(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the mover's values, as a column, before and after the action. Here the two are the same."""
        return self.values[:, None], self.values[:, None]

    def transformed(self, symmetry: Symmetry) -> Self:
        """Return the same decisions as they look under `symmetry`."""
        return self._replace(
            observations=self.observations.take(symmetry.observation, 1),
            masks=self.masks.take(symmetry.action, 1),
            actions=symmetry.action.argsort()[self.actions],
        )

    def judged_by(self, network: Any) -> Judgement:
        """Run `network` on these decisions again."""
        log_policy, values = policy_and_value(network, self.observations, self.masks)
        taken = log_policy.gather(1, torch.from_numpy(self.actions).to(values.device)[:, None])[:, 0]
        # `softmax`, since `exp` is slow on the huge negative numbers of illegal actions.
        return Judgement(taken, -(log_policy.softmax(1) * log_policy).sum(1), values[:, None])


class ShortlistedDecisions(NamedTuple):
    """The same for an `ActionCritic`. Its probabilities are among the actions that do not end the game."""

    observations: np.ndarray
    actions: np.ndarray
    log_probabilities: np.ndarray
    values: np.ndarray  # for each seat, in turn order from the mover
    action_values: np.ndarray  # the same, after the action taken
    others: np.ndarray  # the rest of each shortlist, padded with -1
    log_weights: np.ndarray  # of each: the probability that it stands for, over its own

    @classmethod
    def blank(cls, batch: Batch, rows: int) -> Self:
        """Make room for so many `rows` of decisions in `batch`."""
        seen = np.zeros((rows, batch.observations.shape[1]), batch.observations.dtype)
        log_probabilities = np.zeros(rows, np.float32)
        values, action_values = np.zeros((2, rows, batch.game.players), np.float32)
        others, log_weights = np.full((rows, MOST_OTHERS), -1), np.zeros((rows, MOST_OTHERS), np.float32)
        return cls(
            seen, np.zeros(rows, np.int64), log_probabilities, values, action_values, others, log_weights
        )

    @classmethod
    def take(cls, scorer: Scorer, shaping: float, batch: Batch, random: np.random.Generator) -> Self:
        """Sample an action in each game of `batch`, and a shortlist."""
        logits, values, ends = scorer(batch.observations, batch.masks)
        if shaping:  # learnt values are less the potential, so exact ones must be too
            potentials = for_each_seat(shaping * batch.game.potential(batch.observations), batch.game.players)
            values[ends] -= potentials[np.nonzero(ends)[0]]
        taken = cls.blank(batch, batch.size)._replace(observations=batch.observations)
        room = (np.empty(logits.shape[1], np.int64), np.empty(logits.shape[1]))
        _shortlist_rows(batch.masks, logits, values, ends, random.random((batch.size, 2)), *taken[1:], *room)
        _require_numbers(taken.values, taken.log_probabilities)
        return taken

    def valued(self) -> tuple[np.ndarray, np.ndarray]:
        """Return every seat's values before and after the action."""
        return self.values, self.action_values

    def transformed(self, symmetry: Symmetry) -> Self:
        """Return the same decisions as they look under `symmetry`."""
        renamed = np.append(symmetry.action.argsort(), -1)
        return self._replace(
            observations=self.observations.take(symmetry.observation, 1),
            actions=renamed[self.actions],
            others=renamed[self.others],
        )

    def judged_by(self, score_listed: Callable[..., tuple[torch.Tensor, torch.Tensor]]) -> Judgement:
        """Score the shortlists again, with the network's `score_listed`."""
        logits, values = score_listed(self.observations, np.column_stack([self.actions, self.others]))
        weighted = logits + logits.new_tensor(np.pad(self.log_weights, ((0, 0), (1, 0))))
        log_policy = logits - weighted.logsumexp(1, keepdim=True)
        values = torch.where(values.isnan(), values.new_tensor(self.action_values), values)  # exact ones
        return Judgement(log_policy[:, 0], -(weighted.softmax(1) * log_policy).sum(1), values)


Decisions = WholeDecisions | ShortlistedDecisions


def _require_numbers(values: np.ndarray, log_probabilities: np.ndarray) -> None:
    if not np.isfinite(values).all() or np.isnan(log_probabilities).any():
        raise FloatingPointError("the network gives NaN or infinity")


@compiled
def _shortlist_rows(
    masks: np.ndarray,
    logits: np.ndarray,
    all_values: np.ndarray,
    ends: np.ndarray,
    uniforms: np.ndarray,
    actions: np.ndarray,
    log_probabilities: np.ndarray,
    values: np.ndarray,
    action_values: np.ndarray,
    others: np.ndarray,
    log_weights: np.ndarray,
    listed: np.ndarray,
    room: np.ndarray,
) -> None:
    """Sample each game's action, and fill its row of a `ShortlistedDecisions` from `actions` on."""
    for row in range(len(masks)):
        legal = listed[: list_legal(masks[row], listed)]
        chances = room[: len(legal)]
        _softmax(logits[row], legal, chances)
        chosen = _index_at(chances, uniforms[row, 0])
        actions[row], own, rest = legal[chosen], chances[chosen], 0.0
        for seat in range(values.shape[1]):
            action_values[row, seat], mean = all_values[row, legal[chosen], seat], 0.0
            for index, action in enumerate(legal):
                mean += chances[index] * all_values[row, action, seat]
            values[row, seat] = mean
        for index, action in enumerate(legal):  # the logits of endings are not learnt, so they stay out
            if index == chosen or ends[row, action] or ends[row, legal[chosen]]:
                chances[index] = 0
            rest += chances[index]
        log_probabilities[row] = np.log(own / (own + rest))
        if rest > 0:
            _draw_others(legal, chances, rest, uniforms[row, 1], others[row], log_weights[row])


@inlined
def _draw_others(
    legal: np.ndarray,
    chances: np.ndarray,
    rest: float,
    uniform: float,
    others: np.ndarray,
    log_weights: np.ndarray,
) -> None:
    """Make evenly spaced draws, each for an equal part of the `rest`. A surer policy needs fewer."""
    draws, slot = int(np.ceil(len(others) * rest)) if rest < 1 else len(others), -1
    for draw in range(draws):
        index = _index_at(chances, rest * (draw + uniform) / draws)
        if slot < 0 or others[slot] != legal[index]:
            slot, weight = slot + 1, 0.0
        weight += rest / draws / chances[index]
        others[slot], log_weights[slot] = legal[index], np.log(weight)


@inlined
def _softmax(logits: np.ndarray, legal: np.ndarray, out: np.ndarray) -> None:
    highest, total = -np.inf, 0.0
    for action in legal:
        highest = max(highest, logits[action])
    for index, action in enumerate(legal):
        out[index] = np.exp(logits[action] - highest)
        total += out[index]
    for index in range(len(out)):
        out[index] /= total


@inlined
def _index_at(chances: np.ndarray, share: float) -> int:
    """Return where the sum of `chances` passes `share`. Rounding never makes that one of chance 0."""
    found = 0
    for index, chance in enumerate(chances):
        if chance > 0 and share >= 0:
            found = index
        share -= chance
    return found
