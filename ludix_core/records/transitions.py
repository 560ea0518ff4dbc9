"""Games as arrays with one row for each transition, for learning from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ludix_core.game import Game
from ludix_core.history import observe, replayed
from ludix_core.whole_states import whole_layout, whole_states


class PlayedGame(NamedTuple):
    """One game, in as little as replays it."""

    start: np.ndarray  # an array of one state
    actions: np.ndarray
    rewards: np.ndarray  # of each seat
    agents: np.ndarray  # who sat in each seat


def transitions(game: Game, played: Sequence[PlayedGame], with_states: bool = False) -> dict[str, np.ndarray]:
    """Return the decisions of the games `played`, in order, as named arrays."""
    arrays, first = _empty_arrays(game, sum(len(each.actions) for each in played), with_states), 0
    for number, (start, actions, rewards, agents) in enumerate(played):
        states, rows = replayed(game, start, actions)[:-1], slice(first, first + len(actions))
        seats = states["to_move"].astype(np.int64)
        arrays["observations"][rows], arrays["masks"][rows] = observe(game, states, seats)
        arrays["actions"][rows], arrays["seats"][rows], arrays["games"][rows] = actions, seats, number
        arrays["returns"][rows], arrays["agents"][rows] = rewards[seats], agents[seats]
        if with_states:
            arrays["states"][rows] = whole_states(game, states, np.arange(len(states)))
        first = rows.stop
    return arrays


def bytes_a_decision(game: Game, with_states: bool = False) -> int:
    """Count the bytes in one row of all the arrays."""
    return sum(array.nbytes for array in _empty_arrays(game, 1, with_states).values())


def _empty_arrays(game: Game, decisions: int, with_states: bool) -> dict[str, np.ndarray]:
    states = {"states": np.empty((decisions, whole_layout(game).size), np.float32)} if with_states else {}
    return states | {
        "observations": np.empty((decisions, game.layout.size), game.layout.dtype),
        "masks": np.empty((decisions, game.action_count), np.int8),
        "actions": np.empty(decisions, np.int64),
        "seats": np.empty(decisions, np.int64),
        "returns": np.empty(decisions, np.float32),
        "games": np.empty(decisions, np.int64),
        "agents": np.empty(decisions, np.int64),
    }
