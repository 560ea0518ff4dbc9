"""What the three single-agent environments offer alike."""

from typing import Any

import numpy as np

from ludix.single_agent.episodes import Episodes
from ludix_core.envs.move_log import Listener, Past


class SeatView:
    """The methods of one or many `Episodes` that no library's interface shapes."""

    _games: Episodes

    def action_masks(self) -> np.ndarray:
        """Return a row of booleans for each game, true for its legal actions."""
        return self._games.masks()

    def set_opponent(self, opponent: Any) -> None:
        """Seat `opponent` from the next action on. It may be a list or weights, as at the start."""
        self._games.set_opponent(opponent)

    def state(self) -> np.ndarray:
        """Return the true state of each game, secrets included, for a critic or as labels."""
        return self._games.state()

    @property
    def state_slices(self) -> dict[str, slice]:
        """The slice of each part of a `state`, by name."""
        return self._games.batch.state_slices

    def snapshot(self) -> np.ndarray:
        """Return a copy of the engine's states, which lets an `Agent` act for the learner."""
        return self._games.batch.snapshot()

    def past(self, games: Any = None, listener: Listener | None = None) -> Past:
        """Do as `Batch.past` does, which lets that agent remember."""
        return self._games.batch.past(games, listener)
