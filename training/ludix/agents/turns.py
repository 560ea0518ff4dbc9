"""What an agent is given: some games, each as its seat to act knows it."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from ludix_core import Batch, Game
from ludix_core.checks import whole_number
from ludix_core.envs.move_log import Past
from ludix_core.history import History, UnstatedError, observe
from ludix_core.native.streams import Streams


class Turns:
    """Some games, each as its seat to act knows it. Nothing that it gives depends on anything else.

    Args:
        game: The game and its options.
        states: Unfinished games from the engine. They are taken over, and their hidden parts sampled again.
        random: The RNG of that sample, and of the agent.
        seeds: A seed for each game, which that sample and `uniforms` then use instead of `random`.
        past: The games' past, or a function that gives it. Without it there are no `games` and no `history`.

    Attributes:
        seats: The seat to act in each game.
    """

    def __init__(
        self,
        game: Game,
        states: np.ndarray,
        random: np.random.Generator,
        seeds: np.ndarray | None = None,
        past: Past | Callable[[], Past] | None = None,
    ) -> None:
        if states.dtype != game.rules.STATE or states["over"].any():
            raise ValueError(f"an agent can act only in a game of {game.name} that is not over")
        if seeds is not None and (seeds.dtype != np.uint64 or seeds.shape != states.shape):
            raise ValueError(f"seeds must be {len(states):,} numbers of type uint64, one a game")
        self.game, self.random, self._seeds, self._given_past = game, random, seeds, past
        self.seats = states["to_move"].astype(np.int64)
        seeds = random.integers(2**64, size=len(states), dtype=np.uint64) if seeds is None else seeds
        game.loops.resample(states, self.seats, seeds)
        self._states = states

    @classmethod
    def of_batch(
        cls, batch: Batch, games: Any, random: np.random.Generator, seeds: np.ndarray | None = None
    ) -> Self:
        """Take the turns of some `games` of `batch`, sampling from `random` or their own `seeds`."""
        past = batch.past(games) if batch.move_log else functools.partial(batch.past, games)
        return cls(batch.game, batch.snapshot(games), random, seeds, past)

    def __len__(self) -> int:
        return len(self._states)

    @functools.cached_property
    def imagined_states(self) -> np.ndarray:
        """The determinized states: what the mover cannot know is sampled again. An agent may change them."""
        return self._states.take(np.arange(len(self)))

    def checked_states(self) -> np.ndarray:
        """Return `imagined_states` for compiled code. Any that was changed is checked as a position is."""
        if "imagined_states" not in vars(self):
            return self._states
        states, game = self.imagined_states, self.game
        if getattr(states, "dtype", None) != game.rules.STATE or states.shape != self._states.shape:
            raise ValueError(f"imagined_states must stay an array of {len(self):,} states of {game.name}")
        checked, is_changed = self._states.take(np.arange(len(self))), states != self._states
        for row in np.flatnonzero(is_changed):
            checked[row] = game.checked_state(states[row])[0]
        if checked["over"].any():
            raise ValueError(f"an agent can act only in a game of {game.name} that is not over")
        return checked

    @functools.cached_property
    def _seen(self) -> tuple[np.ndarray, np.ndarray]:
        return observe(self.game, self._states, self._states["to_move"].astype(np.int64))

    @property
    def observations(self) -> np.ndarray:
        """What the seat to act sees, with one row for each game, in the dtype of the game's layout."""
        return self._seen[0]

    @property
    def masks(self) -> np.ndarray:
        """The action masks, with one row for each game and 1 for each legal action."""
        return self._seen[1]

    @functools.cached_property
    def _past(self) -> Past:
        if self._given_past is None:
            raise UnstatedError("these turns are bare positions, which belong to no game and have no history")
        return self._given_past() if callable(self._given_past) else self._given_past

    @property
    def games(self) -> np.ndarray:
        """A number for each row that is its game's alone, and stays the same until that game ends."""
        return self._past.numbers

    def history(self, row: int) -> History:
        """Return the moves so far of the game in `row`, as its seat to act saw them."""
        row = whole_number("the row", row, 0, len(self) - 1)
        (states, actions), seat = self._past.replay(row), int(self._states["to_move"][row])
        ends = (states[-1:], self._states[row : row + 1])
        replayed, present = (observe(self.game, end, np.full(1, seat))[0] for end in ends)
        if not np.array_equal(replayed, present):
            raise ValueError("this game's moves do not lead to this turn: it has moved on, or was changed")
        return History(self.game, states, actions, seat)

    def earlier_observations(self, row: int, skipped: int) -> tuple[int, Iterable[tuple[np.ndarray, ...]]]:
        """Count the mover's past actions in `row`, and give what it saw before each, after `skipped`."""
        states, seat = self._past.replay(row)[0], self._states["to_move"][row]
        own = np.flatnonzero(states["to_move"][:-1] == seat)
        if not len(wanted := own[skipped:]):
            return len(own), ()
        observations, masks = observe(self.game, states.take(wanted), np.full(len(wanted), seat, int))
        return len(own), zip(observations, masks, strict=True)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the past behind, since it holds what is hidden."""
        return {name: value for name, value in vars(self).items() if name != "_past"} | {"_given_past": None}

    @functools.cached_property
    def _streams(self) -> Streams | None:
        return None if self._seeds is None else Streams(self._seeds)

    def uniforms(self) -> np.ndarray:
        """Sample a number from 0 to 1 for each game: from its own seed if it has one, else from `random`."""
        if self._streams is None:
            return self.random.random(len(self))
        return self._streams.uniforms(np.arange(len(self)))
