"""The Symbolix network: it scores each legal action by the lines and hands that it would leave."""

import numpy as np
import torch

from ludix.networks.base import ILLEGAL_LOGIT, BuiltInNetwork, as_stored, perceptron, require_shapes
from ludix.networks.modules import to_device
from ludix.networks.registry import register_network
from ludix_core import Game
from symbolix_env.encoding.features import WIDTH, describe_actions
from symbolix_env.encoding.observation import LAYOUT
from symbolix_env.engine.actions import ACTION_COUNT
from symbolix_env.engine.state import STATE


@register_network
class SymbolixNetwork(BuiltInNetwork):
    """One perceptron gives each action a logit and a value; the position's value is their weighted mean."""

    kind, game_name = "symbolix_lines", "symbolix"
    is_plain_torch = False
    converts_and_masks = True

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(width)
        self.scorer = perceptron([WIDTH, width, width // 2, 2])

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the masked logits and the values."""
        rows, entries, row_of_entry = (
            to_device(part, self.device) for part in action_features(observations, masks)
        )
        scores, action_values = (
            self.scorer(rows.to(self.dtype)).float().index_select(0, row_of_entry).unbind(1)
        )
        samples, owners = len(masks), entries // ACTION_COUNT
        logits = scores.new_full((samples * ACTION_COUNT,), ILLEGAL_LOGIT).scatter_(0, entries, scores)
        logits = logits.view(samples, ACTION_COUNT)
        with torch.no_grad():
            weights = (scores - logits.amax(1)[owners]).exp()
            weights /= weights.new_zeros(samples).index_add_(0, owners, weights)[owners]
        return logits, weights.new_zeros(samples).index_add(0, owners, weights * action_values)


def action_features(
    observations: torch.Tensor, masks: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Return the distinct rows of features, the flat index of each legal action, and the row of each."""
    require_shapes(observations, masks, LAYOUT.size, ACTION_COUNT)
    seen = as_stored(observations, LAYOUT)
    entries = np.flatnonzero(masks.to("cpu", torch.bool).numpy())
    # From torch, whose alignment is always the same: the rounding of matrix products depends on it.
    rows = torch.empty(len(entries) + 1, WIDTH, dtype=torch.float32, device="cpu")
    row_of_entry = np.empty(len(entries), np.int64)
    written = describe_actions(
        seen, entries, np.zeros(1, STATE), rows.numpy(), rows.numpy().view(np.int64), row_of_entry
    )
    return rows[:written], torch.from_numpy(entries), torch.from_numpy(row_of_entry)
