"""The pattern network, with which TD learns Symbolix from patterns of three cells."""

import dataclasses

import numpy as np
import torch

from ludix.networks.base import NetworkSettings
from ludix.networks.registry import register_network
from ludix.networks.symbolix_layers import PatternLayers, encoded, expected_rewards, indices
from ludix.networks.values import Encoder, ValueNetwork
from ludix_core import Game
from ludix_core.native.lanes import LANES
from symbolix_env.board import CELLS
from symbolix_env.encoding.patterns import afterstates, batches
from symbolix_env.encoding.patterns import values as compiled_values
from symbolix_env.encoding.patterns.values import Weights, Workspace
from symbolix_env.engine.actions import ACTION_COUNT


@dataclasses.dataclass(frozen=True)
class PatternSettings(NetworkSettings):
    """The settings of the pattern network, whose width must be a multiple of 32."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % LANES or self.width > 512:
            raise ValueError(
                f"the width of symbolix_patterns is a multiple of {LANES} up to 512, not {self.width}"
            )


@register_network
class PatternNetwork(ValueNetwork, PatternLayers):
    """It values the position that each action leaves, from a learnt vector for each line of three cells."""

    kind, game_name = "symbolix_patterns", "symbolix"
    knows_the_rules = True
    settings_type, compiled_form = PatternSettings, compiled_values

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, PatternSettings(width).width)
        self.add_layers(width)

    def compiled_weights(self) -> Weights:
        with torch.no_grad():
            return self.tables().compiled()

    def workspace(self) -> Workspace:
        return Workspace.of_width(self.width)

    def sample_size(self, game: Game) -> int:
        return (game.players - 1) * afterstates.ROW_SIZE

    def make_encoder(self, game: Game) -> Encoder:
        work = self.workspace()

        def encoder(observations: np.ndarray, actions: np.ndarray) -> np.ndarray:  # which need value nothing
            count = len(actions)
            samples, entries = (
                np.empty((count, self.sample_size(game)), np.uint8),
                ACTION_COUNT * np.arange(count),
            )
            batches.encode_afterstates(
                work, observations, entries + actions, samples, np.empty(count, np.float32)
            )
            return samples

        return encoder

    def sample_values(self, samples: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        rows = samples.reshape(-1, afterstates.ROW_SIZE)
        codes, marks = (afterstates.ROW.split(rows.numpy())[name] for name in ("cells", "marks"))
        if (codes >= afterstates.CODES).any() or ((marks >= CELLS) & (marks != afterstates.UNMARKED)).any():
            raise ValueError("these samples are not encoded afterstates")
        return expected_rewards(self.tables().log_odds(rows), samples.shape[1] // afterstates.ROW_SIZE)

    def action_values(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        tables, legal = self.tables(), np.flatnonzero(masks.to("cpu", torch.bool).numpy())
        values = tables.cells.new_zeros(masks.numel())
        for group in encoded(self.as_stored(observations), legal):
            found = group.values(tables.plain_log_odds(group.rows))
            values = values.scatter(0, indices(legal[group.places], values), found)
        return values.view(masks.shape)
