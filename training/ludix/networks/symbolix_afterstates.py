"""PPO's network for Symbolix, which gives a logit and a value to the position that each action leaves."""

import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from ludix.networks.base import (
    ILLEGAL_LOGIT,
    MIN_ROWS_FOR_A_THREAD,
    BuiltInNetwork,
    NetworkSettings,
    as_stored,
    require_shapes,
)
from ludix.networks.registry import register_network
from ludix.networks.symbolix_layers import PatternLayers, Tables, encoded, expected_rewards, indices
from ludix_core import Game
from ludix_core.native.threads import in_slices, thread_budget
from ludix_core.options import with_default
from symbolix_env.encoding.observation import LAYOUT
from symbolix_env.encoding.patterns.policy import LEARNT, SHARPNESS, score_actions
from symbolix_env.encoding.patterns.values import HIDDEN_WIDTH, POLICY, VALUE, Weights, own_workspace
from symbolix_env.engine.actions import ACTION_COUNT

NEGLIGIBLE = 1e-3  # of the mean, over the games, of the largest gradient in each


@dataclasses.dataclass(frozen=True)
class AfterstateSettings(NetworkSettings):
    """The settings of `symbolix_afterstates`."""

    width: int = with_default(NetworkSettings, "width", 32)


@register_network
class AfterstateNetwork(BuiltInNetwork, PatternLayers):
    """The pattern network's layers, with a second head for the policy."""

    kind, game_name = "symbolix_afterstates", "symbolix"
    settings_type, is_plain_torch = AfterstateSettings, False
    converts_and_masks = knows_the_rules = True
    ppo_defaults: ClassVar = {
        "width": AfterstateSettings.width,
        "parallel_games": 256,
        "horizon": 16,
        "final_learning_rate": 0.0,
        "discount": 0.995,
        "entropy": 0.1,
        "final_entropy": 0.015,
        "gae_lambda": 0.7,
        "clock_drills": 0.005,
        "stalling_reward": -0.25,
        # The values shape the shared layers. Under Adam, the policy's own head still learns at the full rate.
        "value_weight": 300.0,
        "max_gradient_norm": 300.0,
    }

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(width)
        self.add_layers(width)
        self.hidden_to_logit = nn.Parameter(torch.zeros(1, HIDDEN_WIDTH))

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the masked logits, and the mean of the actions' values under that policy."""
        require_shapes(observations, masks, LAYOUT.size, ACTION_COUNT)
        seen, legal = as_stored(observations, LAYOUT), masks.to("cpu", torch.bool).contiguous().numpy()
        if torch.is_grad_enabled():  # a batch's buffers may change before the backward pass
            seen, legal = seen.copy(), legal.copy()
        logits, values = _AllScores.apply(seen, legal, *self.tables(self.hidden_to_logit))
        return logits, (logits.detach().softmax(1) * values).sum(1)

    def score_actions(
        self, observations: torch.Tensor, masks: torch.Tensor, games: torch.Tensor, actions: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the learnt logit of each of `actions`, and every seat's learnt value after it."""
        entries = ACTION_COUNT * games.numpy() + actions.numpy()
        [listed] = encoded(as_stored(observations, LAYOUT), entries)
        log_odds = self.tables(self.hidden_to_logit).log_odds(listed.rows)
        return _logits(log_odds, listed.rivals), expected_rewards(log_odds[:, VALUE], listed.rivals)

    def make_actor(self, game: Game) -> Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, ...]]:
        """Return the compiled form, with a copy of the weights. An action that ends the game is exact."""
        weights = self.tables(self.hidden_to_logit).compiled()

        def actor(observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, ...]:
            require_shapes(observations, masks, LAYOUT.size, ACTION_COUNT)
            legal, threads = masks.view(bool), thread_budget.get()
            logits, values, anchors = _all_scores(weights, observations, legal, game.players, threads)
            return logits, values, anchors != LEARNT

        return actor


def _all_scores(
    weights: Weights, seen: np.ndarray, legal: np.ndarray, seats: int, threads: int
) -> tuple[np.ndarray, ...]:
    """Return the logits, the values and the anchors. Those of illegal actions are left unwritten."""
    logits = np.empty(legal.shape, np.float32)
    values = np.empty((*legal.shape, seats), np.float32)
    anchors = np.full(legal.shape, LEARNT, np.int16)

    def score(own: slice) -> None:
        buffers = (np.empty(ACTION_COUNT, np.int64), np.empty(ACTION_COUNT))
        work = own_workspace(weights.cells.shape[1])
        score_actions(seen[own], legal[own], logits[own], values[own], anchors[own], weights, work, buffers)

    in_slices(score, len(seen), min(threads, len(seen) // MIN_ROWS_FOR_A_THREAD))
    return logits, values, anchors


def _logits(log_odds: torch.Tensor, rivals: int) -> torch.Tensor:
    return -SHARPNESS / 2 * log_odds[:, POLICY].view(-1, rivals).logsumexp(1)


def _scores(tables: Tables, seen: np.ndarray, entries: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the learnt logit and the value of each entry, `511 * game + action`, with their gradients."""
    logits = values = tables.heads.new_zeros(len(entries))
    for group in encoded(seen, entries):
        log_odds, places = tables.log_odds(group.rows), indices(group.places, logits)
        logits = logits.scatter(0, places, _logits(log_odds, group.rivals))
        values = values.scatter(0, places, group.values(log_odds[:, VALUE]))
    return logits, values


class _AllScores(torch.autograd.Function):
    """Every action's logit and value, from compiled code that works out only what an action changes.

    Most actions are so unlikely that they have next to no gradient. The backward pass skips them.
    """

    @staticmethod
    def forward(context: Any, seen: np.ndarray, legal: np.ndarray, *tables: torch.Tensor) -> Any:
        logits, values, anchors = _all_scores(
            Tables(*tables).compiled(), seen, legal, 1, torch.get_num_threads()
        )
        context.games = (seen, legal, anchors)
        context.save_for_backward(*tables)
        masked = (np.where(legal, logits, np.float32(ILLEGAL_LOGIT)), np.where(legal, values[:, :, 0], 0))
        return tuple(torch.from_numpy(scores).to(tables[0].device) for scores in masked)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, *of_scores: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (seen, legal, anchors), given = context.games, [each.cpu().numpy() for each in of_scores]
        if not len(seen):
            return None, None, *map(torch.zeros_like, context.saved_tensors)
        is_learnt = legal & (anchors == LEARNT)
        of_logits, of_values = (gradients * is_learnt for gradients in given)
        games, endings = np.nonzero(anchors != LEARNT)
        np.add.at(of_logits, (games, anchors[games, endings]), given[0][games, endings])
        entries = np.flatnonzero(is_learnt & (_matters(of_logits) | _matters(of_values)))
        tables = Tables(*(table.detach().requires_grad_() for table in context.saved_tensors))
        with torch.enable_grad():
            scores = _scores(tables, seen, entries)
        gradients = [tables.heads.new_tensor(each.take(entries)) for each in (of_logits, of_values)]
        return None, None, *torch.autograd.grad(scores, tables, gradients)


def _matters(gradients: np.ndarray) -> np.ndarray:
    """Tell which of `gradients` are not negligible. A NaN makes all of them matter, so that it is noticed."""
    sizes = np.abs(gradients)
    return ~(sizes <= NEGLIGIBLE * sizes.max(1).mean())
