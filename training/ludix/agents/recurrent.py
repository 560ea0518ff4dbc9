"""A recurrent network as an agent."""

from typing import Any

import numpy as np
import torch
from torch import nn

from ludix.agents.network import NetworkAgent
from ludix.agents.turns import Turns
from ludix.networks.outputs import blank_memory, memory_size
from ludix_core import Game


def network_agent(name: str, game: Game, network: nn.Module, **settings: Any) -> NetworkAgent:
    """Make the agent that suits `network`, with any `settings` of `NetworkAgent`."""
    return (RecurrentAgent if memory_size(network) else NetworkAgent)(name, game, network, **settings)


class RecurrentAgent(NetworkAgent):
    """A network that keeps a memory for each game and seat.

    A memory is a function of that seat's earlier observations alone. So the agent can join a game at any
    point, and being asked twice about one position changes nothing.
    """

    def __init__(self, name: str, game: Game, network: nn.Module, **settings: Any) -> None:
        super().__init__(name, game, network, **settings)
        # (game, seat) -> (how many observations it has seen, its memory after them)
        self._memories: dict[tuple[int, int], tuple[int, np.ndarray]] = {}

    def require_values(self) -> None:
        raise ValueError(f"{self.name!r} is recurrent, and a search cannot carry its memory")

    def games_ended(self, games: np.ndarray, rewards: np.ndarray) -> None:
        for game in games.tolist():
            for seat in range(rewards.shape[1]):
                self._memories.pop((game, seat), None)

    def _evaluate(self, turns: Turns) -> tuple[torch.Tensor, torch.Tensor]:
        keys = list(zip(turns.games.tolist(), turns.seats.tolist(), strict=True))
        memory, counts = blank_memory(self.network, len(turns)), []
        for row, key in enumerate(keys):
            seen, memory[row] = self._memories.get(key, (0, 0))
            count, missed = turns.earlier_observations(row, skipped=seen)
            if seen > count:  # it was asked about this position already
                memory[row], missed = 0, turns.earlier_observations(row, skipped=0)[1]
            for observation, mask in missed:
                self.outputs(observation[None], mask[None], memory[row : row + 1])
            counts.append(count + 1)
        outputs = self.evaluate(turns.observations, turns.masks, memory)  # updates `memory` in place
        for row, key in enumerate(keys):
            self._memories[key] = counts[row], memory[row].copy()
        return outputs
