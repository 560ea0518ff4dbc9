"""PPO's network for Symbolix, which gives a logit and a value to the position that each action leaves."""

import dataclasses
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from ludix.networks.base import (
    ILLEGAL_LOGIT,
    ActionCritic,
    ActionScores,
    NetworkSettings,
    Scorer,
    as_stored,
    require_shapes,
)
from ludix.networks.registry import register_network
from ludix.networks.symbolix_layers import (
    LEAST_ROWS_FOR_A_THREAD,
    PatternLayers,
    Tables,
    encoded,
    expected_rewards,
    indices,
)
from ludix_core import Game
from ludix_core.native.threads import in_slices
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
class AfterstateNetwork(ActionCritic, PatternLayers):
    """The pattern network's layers, with a second head for the policy."""

    kind, game_name = "symbolix_afterstates", "symbolix"
    settings_type, is_plain_torch = AfterstateSettings, False
    ppo_defaults: ClassVar = {
        "width": AfterstateSettings.width,
        "parallel_games": 256,
        "horizon": 16,
        "minibatches": 8,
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
        if torch.is_grad_enabled():  # a batch's buffers may change before the way back
            seen, legal = seen.copy(), legal.copy()
        logits, values = _AllScores.apply(seen, legal, *self.tables(self.hidden_to_logit))
        return logits, (logits.detach().softmax(1) * values).sum(1)

    def scorer(self, seats: int, threads: int) -> Scorer:
        weights = self.tables(self.hidden_to_logit).compiled()

        def score(observations: np.ndarray, masks: np.ndarray) -> ActionScores:
            logits, values, anchors = _all_scores(weights, observations, masks.view(bool), seats, threads)
            return ActionScores(logits, values, anchors != LEARNT)

        return score

    def score_listed(
        self, observations: np.ndarray, actions: np.ndarray, threads: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if actions.max() >= ACTION_COUNT:
            raise ValueError(f"there is no action {actions.max()}")
        listed = np.flatnonzero(actions >= 0)
        entries = listed // actions.shape[1] * ACTION_COUNT + actions.take(listed)
        [group] = encoded(observations, entries, threads)
        log_odds = self.tables(self.hidden_to_logit).log_odds(group.rows, threads)
        logits = log_odds.new_full((actions.size,), ILLEGAL_LOGIT)
        logits = logits.scatter(0, indices(listed, logits), _logits(log_odds, group.rivals))
        firsts = np.flatnonzero(listed % actions.shape[1] == 0)
        values = expected_rewards(
            log_odds[:, VALUE].view(-1, group.rivals)[indices(firsts, logits)], group.rivals
        )
        ends = ~group.outcomes[firsts, None].isnan()
        return logits.view(actions.shape), values.masked_fill(ends.to(values.device), torch.nan)


def _all_scores(
    weights: Weights, seen: np.ndarray, legal: np.ndarray, seats: int, threads: int
) -> tuple[np.ndarray, ...]:
    """Return the logits, the values and the anchors that `score_actions` writes."""
    logits, values = (
        np.full(legal.shape, ILLEGAL_LOGIT, np.float32),
        np.zeros((*legal.shape, seats), np.float32),
    )
    anchors = np.full(legal.shape, LEARNT, np.int16)

    def score(own: slice) -> None:
        room = (np.empty(ACTION_COUNT, np.int64), np.empty(ACTION_COUNT))
        work = own_workspace(weights.cells.shape[1])
        score_actions(seen[own], legal[own], logits[own], values[own], anchors[own], weights, work, room)

    in_slices(score, len(seen), min(threads, len(seen) // LEAST_ROWS_FOR_A_THREAD))
    return logits, values, anchors


def _logits(log_odds: torch.Tensor, rivals: int) -> torch.Tensor:
    return -SHARPNESS / 2 * log_odds[:, POLICY].view(-1, rivals).logsumexp(1)


def _scores(
    tables: Tables, seen: np.ndarray, entries: np.ndarray, threads: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the learnt logit and the value of each entry, `511 * game + action`, with their gradients."""
    logits = values = tables.heads.new_zeros(len(entries))
    for group in encoded(seen, entries, threads):
        log_odds, places = tables.log_odds(group.rows, threads), indices(group.places, logits)
        logits = logits.scatter(0, places, _logits(log_odds, group.rivals))
        values = values.scatter(0, places, group.values(log_odds[:, VALUE]))
    return logits, values


class _AllScores(torch.autograd.Function):
    """Every action's logit and value, from compiled code that works out only what an action changes.

    Most actions are so unlikely that they have next to no gradient. The way back goes through the rest alone.
    """

    @staticmethod
    def forward(context: Any, seen: np.ndarray, legal: np.ndarray, *tables: torch.Tensor) -> Any:
        logits, values, anchors = _all_scores(
            Tables(*tables).compiled(), seen, legal, 1, torch.get_num_threads()
        )
        context.games = (seen, legal, anchors)
        context.save_for_backward(*tables)
        return tuple(torch.from_numpy(scores).to(tables[0].device) for scores in (logits, values[:, :, 0]))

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
            scores = _scores(tables, seen, entries, torch.get_num_threads())
        gradients = [tables.heads.new_tensor(each.take(entries)) for each in (of_logits, of_values)]
        return None, None, *torch.autograd.grad(scores, tables, gradients)


def _matters(gradients: np.ndarray) -> np.ndarray:
    """Tell which of `gradients` are not negligible. A NaN makes all of them matter, so that it is noticed."""
    sizes = np.abs(gradients)
    return ~(sizes <= NEGLIGIBLE * sizes.max(1).mean())
