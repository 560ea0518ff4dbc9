"""Games as arrays with one row for each transition, for learning from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ludix_core.game import Game
from ludix_core.history import observe, replayed


class PlayedGame(NamedTuple):
    """One game, in as little as replays it."""

    start: np.ndarray  # an array of one state
    actions: np.ndarray
    rewards: np.ndarray  # of each seat
    agents: np.ndarray  # who sat in each seat


def transitions(game: Game, played: Sequence[PlayedGame]) -> dict[str, np.ndarray]:
    """Return the decisions of the games `played`, in order, as named arrays."""
    arrays, first = _empty_arrays(game, sum(len(each.actions) for each in played)), 0
    for number, (start, actions, rewards, agents) in enumerate(played):
        states, rows = replayed(game, start, actions)[:-1], slice(first, first + len(actions))
        seats = states["to_move"].astype(np.int64)
        arrays["observations"][rows], arrays["masks"][rows] = observe(game, states, seats)
        arrays["actions"][rows], arrays["seats"][rows], arrays["games"][rows] = actions, seats, number
        arrays["returns"][rows], arrays["agents"][rows] = rewards[seats], agents[seats]
        first = rows.stop
    return arrays


def bytes_a_decision(game: Game) -> int:
    """Count the bytes in one row of all the arrays."""
    return sum(array.nbytes for array in _empty_arrays(game, 1).values())


def _empty_arrays(game: Game, decisions: int) -> dict[str, np.ndarray]:
    return {
        "observations": np.empty((decisions, game.layout.size), game.layout.dtype),
        "masks": np.empty((decisions, game.action_count), np.int8),
        "actions": np.empty(decisions, np.int64),
        "seats": np.empty(decisions, np.int64),
        "returns": np.empty(decisions, np.float32),
        "games": np.empty(decisions, np.int64),
        "agents": np.empty(decisions, np.int64),
    }
