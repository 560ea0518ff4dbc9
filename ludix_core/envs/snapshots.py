"""Checking a snapshot from a user, since compiled code trusts every state that it is given."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ludix_core.checks import brief
from ludix_core.compiling import compiled_for, inlined
from ludix_core.game import Game
from ludix_core.state import NOBODY, State


def checked_snapshot(game: Game, snapshot: Any, games: int) -> np.ndarray:
    """Return a private copy of a `snapshot` of so many `games`, or raise `ValueError` with the cause."""
    if not isinstance(snapshot, np.ndarray) or snapshot.dtype != game.rules.STATE:
        raise ValueError(f"expected a snapshot of {game.name}, not {brief(snapshot)}")
    if snapshot.shape != (games,):
        raise ValueError(f"the snapshot must have shape ({games},), one row a game, not {snapshot.shape}")
    states, blank = np.asarray(snapshot).take(np.arange(games)).view(game.rules.STATE), game.blank_states(1)
    for name in _option_fields(game):
        if (states[name] != blank[name]).any():
            raise ValueError(f"the snapshot was taken under other options: its {name} is not that of {game}")
    if not hasattr(game.rules, "is_sound"):
        for row in range(games):
            states[row] = _checked_as_position(game, states, row)
    elif (row := _finder_of_unsound(game.rules)(states, blank)) >= 0:
        _checked_as_position(game, states, row)  # for a more exact cause, if it has one
        raise ValueError(f"row {row} of the snapshot was changed: its fields disagree with each other")
    return states


def _checked_as_position(game: Game, states: np.ndarray, row: int) -> State:
    try:
        return game.checked_state(states[row])[0]
    except ValueError as error:
        raise ValueError(f"row {row} of the snapshot: {error}") from None


@functools.cache
def _option_fields(game: Game) -> tuple[str, ...]:
    """Name the fields that hold the options: those that end the same, whatever the state held before."""
    dtype = game.rules.STATE
    states = np.repeat(np.array([0, 1], np.uint8), dtype.itemsize).view(dtype)
    game.write_options(states)
    return ("players", *(name for name in dtype.names or () if np.array_equal(*states[name])))


@inlined
def _common_fields_are_sound(state: State) -> bool:
    return (
        0 <= state.to_move < state.players
        and NOBODY <= state.winner < state.players
        and NOBODY <= state.offender < state.players
        and (state.winner != NOBODY) + (state.offender != NOBODY) <= state.over
    )


@functools.cache
def _finder_of_unsound(rules: Any) -> Callable[[np.ndarray, np.ndarray], int]:
    @compiled_for(rules)
    def first_unsound(states: np.ndarray, spare: np.ndarray) -> int:
        for row, state in enumerate(states):
            spare[0] = state
            if not (_common_fields_are_sound(state) and rules.is_sound(state, spare[0])):
                return row
        return -1

    return first_unsound
