"""What agents that remember need to be kept: which game is which, its moves, and who is told of its end."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ludix_core.game import Game
from ludix_core.history import replayed

# It is called as `listener(numbers, rewards)`, with one row for each game that has ended.
Listener = Callable[[np.ndarray, np.ndarray], object]

NOT_KEPT = "this game's moves were not kept: make the batch or the Gymnasium environment with history=True"
_unused_numbers = itertools.count()


class Past(NamedTuple):
    """Some games, as far as they had got at one moment."""

    numbers: np.ndarray
    replay: Callable[[int], tuple[np.ndarray, np.ndarray]]  # from a row to its game's states and actions


class GameNumbers:
    """A number for the game in each of `size` rows, which no other game in this process ever has."""

    def __init__(self, size: int) -> None:
        self.numbers = np.fromiter(_unused_numbers, np.int64, size)
        self._followed: dict[Listener, np.ndarray] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return GameNumbers, (len(self.numbers),)  # a copy of a game is another game, which nobody follows

    def follow(self, listener: Listener, rows: Any) -> None:
        """Promise to tell `listener`, once, when each of the games now in `rows` ends."""
        if listener not in self._followed:
            self._followed[listener] = np.zeros(len(self.numbers), bool)
        self._followed[listener][rows] = True

    def end(self, rows: np.ndarray, rewards: np.ndarray) -> None:
        """Tell those who follow the games in `rows` of their `rewards`, and number the next games there."""
        ended, news = self.numbers[rows], []
        self.numbers[rows] = np.fromiter(_unused_numbers, np.int64, len(rows))
        for listener, is_followed in list(self._followed.items()):
            news.append((listener, is_followed[rows]))
            is_followed[rows] = False
            if not is_followed.any():
                del self._followed[listener]
        for listener, is_told in news:
            if is_told.any():
                listener(ended[is_told], rewards[is_told])


class MoveLog:
    """The start and the actions so far of each game of a batch, from which all else can be replayed.

    Args:
        game: The game and its options.
        is_whole: Whether each game is still at its start, so that the log will hold all of it.
    """

    def __init__(self, game: Game, is_whole: np.ndarray) -> None:
        self.game, self.is_whole, self.games = game, is_whole, GameNumbers(len(is_whole))
        self.starts, self.lengths = game.blank_states(len(is_whole)), np.zeros(len(is_whole), np.int64)
        self.actions = np.zeros((len(is_whole), 16), np.int32)

    def note_starts(self, states: np.ndarray, rows: np.ndarray) -> None:
        """Keep the states of those of `rows` that have not moved. Call it just before they do."""
        if len(new := rows[self.lengths[rows] == 0]):
            self.starts[new] = states.take(new)

    def note_actions(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Add one of `actions` to the game in each of `rows`."""
        lengths = self.lengths[rows]
        if lengths.max(initial=0) == self.actions.shape[1]:
            self.actions = np.hstack([self.actions, np.zeros_like(self.actions)])
        self.actions[rows, lengths], self.lengths[rows] = actions, lengths + 1

    def restart(self, rows: np.ndarray, rewards: np.ndarray | None = None) -> None:
        """Note that `rows` hold new games. The old ones ended with `rewards`, or else were abandoned."""
        self.lengths[rows], self.is_whole[rows] = 0, True
        self.games.end(rows, abandoned(self.game, len(rows)) if rewards is None else rewards)

    def moves(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the start of the game in `row`, as an array of one, and its actions."""
        return self.starts[row : row + 1], self.actions[row, : self.lengths[row]]

    def past(self, states: np.ndarray, rows: np.ndarray) -> Past:
        """Return the past of the games in `rows`, given the `states` of all."""
        self.note_starts(states, rows)
        numbers, lengths = self.games.numbers[rows], self.lengths[rows]

        def replay(index: int) -> tuple[np.ndarray, np.ndarray]:
            if self.games.numbers[rows[index]] != numbers[index]:
                raise ValueError("this game has ended since, and its history is no longer kept")
            if not self.is_whole[rows[index]]:
                raise ValueError(NOT_KEPT)
            start, actions = self.moves(rows[index])
            return replayed(self.game, start, actions[: lengths[index]]), actions[: lengths[index]]

        return Past(numbers.copy(), replay)


def abandoned(game: Game, games: int) -> np.ndarray:
    """Return the rewards of so many `games` that were left unfinished, which are NaN."""
    return np.full((games, game.players), np.nan, np.float32)
