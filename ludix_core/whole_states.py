"""The whole of a state as a vector, for a central critic: seat 0's flat observation, then what is hidden."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ludix_core.compiling import compiled_for
from ludix_core.game import Game
from ludix_core.layout import Layout, Part


@functools.cache
def whole_layout(game: Game) -> Layout:
    """Return what is where in the vectors of `game`."""
    if _is_compiled(game):
        return Layout(np.float32, *game.layout.parts, *vars(game.observation)["HIDDEN"].parts)
    size = len(game.hidden_values(game.blank_states(1)[0]))
    hidden = [Part("hidden", (size,), "what `hidden_values` gives")] if size else []
    return Layout(np.float32, *game.layout.parts, *hidden)


def whole_states(game: Game, states: np.ndarray, games: np.ndarray) -> np.ndarray:
    """Return a new array with the vector of each of the `games` of `states`."""
    vectors = np.empty((len(games), whole_layout(game).size), np.float32)
    compact = np.empty(game.layout.size, game.layout.dtype)
    if _is_compiled(game):
        _writer(game.rules, game.observation)(states, games, compact, vectors)
        return vectors
    for row, state in enumerate(states.take(games)):
        game.observation.observe(state, 0, compact)
        vectors[row] = np.concatenate([compact, game.hidden_values(state)])
    return vectors


def _is_compiled(game: Game) -> bool:
    return hasattr(game.observation, "observe_hidden") and type(game).hidden_values is Game.hidden_values


@functools.cache
def _writer(rules: Any, observation: Any) -> Callable[..., None]:
    @compiled_for(rules)
    def write_whole(states: np.ndarray, games: np.ndarray, compact: np.ndarray, vectors: np.ndarray) -> None:
        for row, game in enumerate(games):
            vector = vectors[row]
            observation.observe(states[game], 0, compact)
            for index in range(len(compact)):
                vector[index] = compact[index]
            observation.observe_hidden(states[game], vector[len(compact) :])

    return write_whole
