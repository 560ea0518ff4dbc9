"""Agents that need no training: random play, the games' bots, and users' own functions."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ludix.agents.base import Agent, checked_probabilities
from ludix.agents.turns import Turns
from ludix_core import Game
from ludix_core.checks import brief, whole_number
from ludix_core.envs.batch import MOST_GAMES
from ludix_core.native.loops import bot_loops
from ludix_core.search.evaluators import Guide, batched_guide

AgentFunction = Callable[[np.ndarray, np.ndarray], Any]


class RandomAgent(Agent, may_remember=False):
    """The agent `random`, which gives each legal action an equal chance."""

    def probabilities(self, turns: Turns) -> np.ndarray:
        return turns.masks / turns.masks.sum(axis=1, keepdims=True)

    def choose(self, turns: Turns) -> np.ndarray:
        actions, states = np.zeros(len(turns), np.int64), turns.checked_states()
        turns.game.loops.random_actions(states, states["stream"].copy(), actions)
        return actions

    def is_myopic(self) -> bool:
        return type(self) is RandomAgent  # a subclass may look at more


class Bot(Agent, may_remember=False):
    """One of the compiled players in a game's `bots`."""

    def __init__(self, name: str, game: Game) -> None:
        super().__init__(name, game)
        self.index = bot_names(game).index(name)

    def probabilities(self, turns: Turns) -> np.ndarray:
        stated = getattr(turns.game.bots, "probabilities", None)
        return (
            stated(self.index, turns.checked_states(), turns.masks)
            if stated
            else super().probabilities(turns)
        )

    def choose(self, turns: Turns) -> np.ndarray:
        actions = np.zeros(len(turns), np.int64)
        assert turns.game.bots is not None
        bot_loops(turns.game.bots).choose(self.index, turns.checked_states(), actions)
        return actions

    def is_myopic(self) -> bool:
        return type(self) is Bot and bot_names(self.game)[self.index] in getattr(self.game.bots, "MYOPIC", ())


def bot_names(game: Game) -> tuple[str, ...]:
    """Return the names of the game's own bots, from the weakest to the strongest."""
    return game.bots.NAMES if game.bots else ()


def strongest_bot(game: Game) -> str:
    """Return the name of the game's strongest bot, or "random" if it has none."""
    return ("random", *bot_names(game))[-1]


def in_fixed_batches(function: Callable[..., Any], size: int, *arrays: np.ndarray) -> Any:
    """Call `function` on `size` rows of `arrays` at a time, and join its outputs. With 0, it takes them all.

    The last call is filled up with rows from the start, whose outputs are dropped.
    """
    rows = len(arrays[0])
    if not size or not rows:
        return function(*arrays)
    batches = np.resize(np.arange(rows), (-(-rows // size), size))
    outputs = [function(*(array[batch] for array in arrays)) for batch in batches]

    def joined(parts: Sequence[Any]) -> np.ndarray:
        if any(np.shape(part)[:1] != (size,) for part in parts):
            raise ValueError(f"a function that gets {size:,} rows must return arrays of {size:,} rows")
        return np.concatenate(parts)[:rows]

    if isinstance(outputs[0], tuple):
        return tuple(joined(parts) for parts in zip(*outputs, strict=True))
    return joined(outputs)


def fixed_batch(function: AgentFunction, size: int) -> AgentFunction:
    """Wrap an agent's or a leaf evaluator's function so that it always gets the same number of rows.

    JAX compiles a function again for each new shape, and the number of games that wait for an agent varies.

    Args:
        function: It maps observations and masks to an array, or a tuple of arrays, with a row for each.
        size: The rows in each call. More are split, and fewer are padded with copies of real rows.
    """
    size = whole_number("size", size, 1, MOST_GAMES)
    if not callable(function):
        raise ValueError(f"fixed_batch takes a function, not {brief(function)}")

    @functools.wraps(function, updated=())
    def in_batches(observations: np.ndarray, masks: np.ndarray) -> Any:
        return in_fixed_batches(function, size, observations, masks)

    return in_batches


class FunctionAgent(Agent, may_remember=False):
    """A user's function `f(observations, masks) -> probabilities`, whose rows are scaled to sum to 1."""

    def __init__(self, name: str, game: Game, function: AgentFunction) -> None:
        super().__init__(name, game)
        self.function = function

    def probabilities(self, turns: Turns) -> np.ndarray:
        output = self.function(turns.observations.astype(np.float32), turns.masks.copy())
        return checked_probabilities(self, output, turns)

    def advice(self, turns: Turns) -> tuple[np.ndarray, None]:
        return self.probabilities(turns), None

    def require_values(self) -> None:
        """Do nothing: whether the function gives values shows only when it is called."""

    def as_guide(self, game: Game) -> Guide:
        """Return the function as the guide of a search, in which it gives logits and values instead."""
        return batched_guide(lambda seen, masks: self.function(seen.astype(np.float32), masks.view(bool)))
