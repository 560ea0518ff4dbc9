"""Any network as PPO and TD train it: a `Policy` to learn with, and an `Actor` to play with.

Shapes are written with B games, A actions, K listed actions and S seats valued.
"""

import copy
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import nn

from ludix.networks.base import ILLEGAL_LOGIT
from ludix.networks.modules import class_name, copy_of, declared, to_device, unwrapped
from ludix.networks.outputs import (
    Output,
    call_critic,
    call_forward,
    call_score_actions,
    has_critic,
    inputs_for,
    masked_for,
    memory_size,
    score_legal_actions,
)
from ludix.networks.values import Encoder, ValueNetwork
from ludix_core import Game


class Evaluation(NamedTuple):
    """What a network now makes of actions that were taken, with gradients."""

    logits: Any  # masked: [B, K] if it scores listed actions, else [B, A]; None if it has no policy
    taken: torch.Tensor  # [B, 1], the column of `logits` that was taken
    values: torch.Tensor  # [B, S]: Q of the action taken, or V if it values only positions
    extras: dict[str, torch.Tensor]


class Policy(nn.Module):
    """A `network` that learns `game`.

    Attributes:
        encode: From observations and the actions taken, to what `forward` needs in place of the observations.
            Only a `ValueNetwork` has an encoding of its own.
    """

    def __init__(self, network: nn.Module, game: Game) -> None:
        super().__init__()
        self.network, self.players = network, game.players
        self.scores_listed_actions = declared(network, "score_actions") is not None
        if memory_size(network) and (self.scores_listed_actions or declared(network, "make_actor")):
            raise ValueError(
                f"{class_name(network)} is recurrent, so it cannot have score_actions or make_actor"
            )
        self._takes_samples = (make_encoder := declared(network, "make_encoder")) is not None
        self.encode: Encoder = (
            make_encoder(game) if make_encoder else lambda observations, actions: observations
        )

    def forward(
        self,
        observations: np.ndarray,
        masks: np.ndarray,
        actions: np.ndarray,
        memory: np.ndarray | None = None,
        widths: list[int] | None = None,
    ) -> Evaluation:
        """Evaluate `actions` [B, K]. The first of each row was taken, and -1 pads the rest.

        For a recurrent network the rows are packed sequences of these `widths`, which start from `memory`.
        """
        if self._takes_samples:
            network, first = cast(ValueNetwork, unwrapped(self.network)), torch.from_numpy(actions[:, 0])
            return Evaluation(
                None, first[:, None], network.sample_values(torch.from_numpy(observations), first), {}
            )
        seen, legal = inputs_for(self.network, observations, masks)
        if self.scores_listed_actions:
            return self._evaluate_listed(seen, legal, actions)
        if memory is None or widths is None or not memory_size(self.network):
            logits, values, extras = call_forward(self.network, seen, legal, self.players)
        else:
            logits, values, extras = self._unroll(seen, legal, torch.tensor(memory[: widths[0]]), widths)
        taken = to_device(actions[:, :1], values.device)
        if values.dim() == 3:
            values = values.take_along_dim(taken[:, :, None], 1)[:, 0]
        return Evaluation(
            None if logits is None else masked_for(self.network, logits, masks), taken, values, extras
        )

    def _unroll(
        self, seen: torch.Tensor, legal: torch.Tensor, memory: torch.Tensor, widths: list[int]
    ) -> Output:
        outputs: list[Any] = []
        for observations, masks in zip(seen.split(widths), legal.split(widths), strict=True):
            outputs.append(
                call_forward(self.network, observations, masks, self.players, memory[: len(masks)])
            )
            memory = outputs[-1].extras["memory"]
        logits, values, extras = zip(*outputs, strict=True)
        joined = {name: torch.cat([each[name] for each in extras]) for name in extras[0]}
        return Output(torch.cat(logits), torch.cat(values), joined)

    def _evaluate_listed(self, seen: torch.Tensor, legal: torch.Tensor, actions: np.ndarray) -> Evaluation:
        is_listed = actions >= 0
        games, columns = np.nonzero(is_listed)
        listed = (to_device(each, legal.device) for each in (games, actions[is_listed]))
        logits, values, extras = call_score_actions(self.network, seen, legal, self.players, *listed)
        if logits is not None:
            places = to_device(np.flatnonzero(is_listed), logits.device)
            logits = logits.new_full((actions.size,), ILLEGAL_LOGIT).scatter(0, places, logits)
            logits = masked_for(self.network, logits.view(actions.shape), is_listed)
        values = values.index_select(0, to_device(np.flatnonzero(columns == 0), values.device))
        return Evaluation(logits, values.new_zeros((len(actions), 1), dtype=torch.int64), values, extras)


class Scores(NamedTuple):
    """What an actor makes of every legal action. An illegal action's entries mean nothing."""

    logits: Any  # [B, A], or None if the network has no policy
    values: np.ndarray  # [B, A, S] of the actions, or [B, S] of the positions
    is_exact: Any = None  # [B, A]: whether the rules give the action's logit and value, so neither is learnt


class Actor:
    """A frozen copy of `network`, which plays `game` while the network itself learns."""

    def __init__(self, network: nn.Module, game: Game) -> None:
        self.network, self.game = network, game
        self._make_actor = declared(network, "make_actor")
        self._has_copy = not self._make_actor or has_critic(network)
        try:
            self._copy = copy_of(network) if self._has_copy else network
        except (TypeError, RuntimeError, copy.Error) as error:
            raise ValueError(f"a copy of {class_name(network)} must play, but it has none: {error}") from None
        self.refresh()

    def refresh(self) -> None:
        """Take the network's present weights."""
        if self._make_actor:
            self._score = self._make_actor(self.game)
        if self._has_copy:
            self._copy.load_state_dict(self.network.state_dict())

    def __call__(
        self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray | None = None
    ) -> Scores:
        """Evaluate every legal action, and advance any `memory` in place."""
        if self._make_actor:
            scores = Scores(*self._score(observations, masks))
        else:
            scores = self._score_with_copy(observations, masks, memory)
        # Compiled code reads these, and checks no bounds.
        rows = (masks.shape, masks.shape[:1])
        values_fit = scores.values.shape[:-1] in rows and scores.values.shape[-1] in (1, self.game.players)
        others = (each for each in (scores.logits, scores.is_exact) if each is not None)
        if not values_fit or any(each.shape != masks.shape for each in others):
            raise ValueError(f"the actor of {class_name(self.network)} returned arrays of the wrong shapes")
        return scores

    @torch.no_grad()
    def _score_with_copy(
        self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray | None
    ) -> Scores:
        inputs = (*inputs_for(self._copy, observations, masks), self.game.players)
        if declared(self._copy, "score_actions"):
            logits, values, _ = score_legal_actions(self._copy, *inputs)
        else:
            logits, values, _ = call_forward(self._copy, *inputs, memory)
        return Scores(None if logits is None else _as_array(logits), _as_array(values))

    @torch.no_grad()
    def critic_values(
        self, observations: np.ndarray, states: np.ndarray, movers: np.ndarray, seats: int
    ) -> np.ndarray:
        """Return the values [B, S] that the network's critic gives to the true `states`."""
        return _as_array(call_critic(self._copy, observations, states, movers, seats))


def _as_array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().contiguous().numpy()
