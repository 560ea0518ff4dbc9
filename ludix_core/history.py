"""A game's moves so far, as one seat saw them."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ludix_core.game import Game
from ludix_core.seeds import checked_seeds
from ludix_core.state import Position


class UnstatedError(ValueError):
    """An agent cannot state its probabilities from a position alone."""


class Move(NamedTuple):
    """One move, as some seat saw it.

    Attributes:
        seat: The seat that played it.
        action: Its number.
        notation: How it is written.
        view: The position after it, without what the seat that saw it cannot know.
    """

    seat: int
    action: int
    notation: str
    view: Position


class History(Sequence[Move]):
    """The moves of a game so far, as one seat saw them: a sequence of `Move`, each made when it is read.

    Args:
        game: The game and its options.
        states: The state before each action, and after the last. They are taken over.
        actions: The actions.
        seat: The seat whose eyes these are.

    Attributes:
        actions: The number of each move, as an array.
        seats: The seat that played each move, as an array.
    """

    def __init__(self, game: Game, states: np.ndarray, actions: np.ndarray, seat: int) -> None:
        self.game, self.seat, self.actions = game, seat, np.array(actions, np.int64)
        self.seats = states["to_move"][:-1].astype(np.int64)
        # What the seat could not know is drawn again, so that it is not here to be given away.
        game.loops.resample(states, np.full(len(states), seat), np.zeros(len(states), np.uint64))
        self._states = states

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, index: Any) -> Any:
        found = range(len(self))[index]
        if isinstance(found, range):
            return [self[each] for each in found]
        before, after, action = self._states[found], self._states[found + 1], int(self.actions[found])
        notation, view = self.game.notation(before, action), self.game.view(after, self.seat)
        return Move(int(before["to_move"]), action, notation, view)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, History) and other.start != self.start:
            return False
        return isinstance(other, History | list | tuple) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<History of {len(self):,} moves, as seat {self.seat} saw them>"

    @property
    def start(self) -> Position:
        """The seat's view before the first move."""
        return self.game.view(self._states[0], self.seat)

    @functools.cached_property
    def observations(self) -> np.ndarray:
        """The seat's flat observation at the start and after each move, as the rows of an array."""
        return observe(self.game, self._states, np.full(len(self._states), self.seat))[0]

    def resampled(self, seeds: np.ndarray) -> np.ndarray:
        """Return the state before each move and after the last, each resampled from its own of `seeds`."""
        states = self._states.take(np.arange(len(self._states)))
        self.game.loops.resample(states, np.full(len(states), self.seat), checked_seeds(seeds, len(states)))
        return states


def replayed(game: Game, start: np.ndarray, actions: Any) -> np.ndarray:
    """Return the state before each of `actions` and after the last, from `start`, an array of one state."""
    actions = np.array(actions, np.int64)
    states = start.view(game.rules.STATE).repeat(len(actions) + 1)
    if (refused := game.loops.replay(states, actions, game.action_count)) >= 0:
        raise ValueError(f"move {refused + 1} does not follow from those before it")
    return states


def observe(game: Game, states: np.ndarray, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return new arrays of what each of `seats` sees in its row of `states`, and of its action mask."""
    observations = np.empty((len(states), game.layout.size), game.layout.dtype)
    masks = np.empty((len(states), game.action_count), np.int8)
    game.loops.observe(states, np.arange(len(states)), seats, observations, masks)
    return observations, masks
