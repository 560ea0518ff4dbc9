"""Games that each wait for one seat, the learner's. Every single-agent adapter is a thin layer on this."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from ludix.agents import load_agent
from ludix.games import find_game
from ludix.table import OUTSIDER, Table
from ludix_core import Batch
from ludix_core.aec import ON_ILLEGAL
from ludix_core.checks import known_name, whole_number

_MOST_DEALS = 2000


class IllegalActionWarning(UserWarning):
    """A learner played an action that its mask leaves out, and lost the game for it."""


class SeatBatch:
    """A table of `size` games, each of which waits for the learner's seat. `options` are as for `SeatEnv`."""

    def __init__(self, game: str, size: int, **options: Any) -> None:
        self.game, own = find_game(game).with_extras(
            options, ("opponent", "seat", "temperature", "on_illegal")
        )
        self.on_illegal = known_name("on_illegal", own.get("on_illegal", "lose"), ON_ILLEGAL)
        seat = "random" if own.get("seat") is None else own["seat"]
        if isinstance(seat, str):
            known_name("seat", seat, ["random"])
        self.fixed_seat = (
            None if isinstance(seat, str) else whole_number("seat", seat, 0, self.game.players - 1)
        )
        self.temperature = own.get("temperature", 0.0)
        self.observation_space = spaces.Box(0, self.game.layout.highest)
        self.action_space: spaces.Discrete = spaces.Discrete(self.game.action_count)

        self.random = np.random.default_rng()
        self.batch = Batch(self.game, size, autoreset=False, on_illegal=self.on_illegal)
        self.seats = np.zeros(size, np.int64)
        self.was_illegal = np.zeros(size, bool)
        self._has_dealt = self._has_warned = False
        self.set_opponent(own.get("opponent", "random"))

    def set_opponent(self, opponent: Any) -> None:
        """Seat anything that `load_agent` takes. From a list, each other seat draws one for each game."""
        pool = opponent if isinstance(opponent, list | tuple) else [opponent]
        if not pool:
            raise ValueError("the list of opponents is empty")
        self.opponents = [load_agent(name, self.game, temperature=self.temperature) for name in pool]
        self.table = Table(
            self.batch, self.opponents, np.full((len(self.batch), self.game.players), OUTSIDER)
        )
        self._seat_opponents(np.arange(len(self.batch)))

    def _seat_opponents(self, games: np.ndarray) -> None:
        seated = self.table.seated
        seated[games] = self.random.integers(len(self.opponents), size=(len(games), self.game.players))
        seated[games, self.seats[games]] = OUTSIDER

    def deal(self, games: np.ndarray, seeds: np.ndarray | None = None) -> None:
        """Deal `games` and play up to the learner's first turn; again, where a game ends before that."""
        for _ in range(_MOST_DEALS):
            self.batch.reset(
                self.random.integers(2**64, size=len(games), dtype=np.uint64) if seeds is None else seeds,
                games,
            )
            self._begin(games)
            games, seeds = games[self.batch.finished[games]], None
            if not len(games):
                return
        raise ValueError(
            f"{_MOST_DEALS:,} games in a row ended before the learner's first turn: check the options"
        )

    def carry_on(self, position: Any) -> None:
        """Start the first game from a position."""
        games = np.zeros(1, np.int64)
        self.batch.set_positions([position], games)
        self.batch.streams[games] = self.random.integers(2**64, dtype=np.uint64)
        self._begin(games)
        if self.batch.finished[0]:
            raise ValueError(
                f"from this position the game ends before seat {self.seats[0]}, the learner's, can act"
            )

    def _begin(self, games: np.ndarray) -> None:
        players, fixed = self.game.players, self.fixed_seat
        self.seats[games] = self.random.integers(players, size=len(games)) if fixed is None else fixed
        self._seat_opponents(games)
        self.was_illegal[games], self._has_dealt = False, True
        self.table.play(self.random, games)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the learner's rewards and which games ended. A finished game ignores its action."""
        self._require_deal()
        batch, was_playing = self.batch, ~self.batch.finished
        rewards, done = batch.step(actions)
        if done.any():
            self._note_illegal_actions(np.flatnonzero(done), np.asarray(actions))
        rewards += self.table.play(self.random)
        return rewards[np.arange(len(batch)), self.seats], was_playing & batch.finished

    def _note_illegal_actions(self, games: np.ndarray, actions: np.ndarray) -> None:
        states = self.batch.snapshot(games)
        self.was_illegal[games] = offended = states["offender"] >= 0
        if offended.any() and not self._has_warned:
            self._has_warned, row = True, int(offended.argmax())
            warnings.warn(
                f"{self.game.refusal(states[row], int(actions[games[row]]))} The game counts as lost. "
                'The mask is action_masks() and info["action_mask"]; this is said only once.',
                IllegalActionWarning,
                stacklevel=4,
            )

    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Return new arrays of the learner's observations, and of what goes into `info`."""
        self._require_deal()
        observations, masks = self.batch.observe(self.seats)
        infos = {"action_mask": masks, "seat": self.seats.copy(), "illegal_action": self.was_illegal.copy()}
        return observations.astype(np.float32, copy=False), infos

    def masks(self) -> np.ndarray:
        """Return a new array of the learner's action masks, as booleans."""
        self._require_deal()
        return self.batch.masks.astype(bool)

    def _require_deal(self) -> None:
        if not self._has_dealt:
            raise RuntimeError("no game has been dealt: call reset() first")


def info_of(infos: dict[str, np.ndarray], game: int) -> dict[str, Any]:
    """Return one game's part of the infos that `SeatBatch.observe` gave."""
    return {name: values[game] if values.ndim > 1 else values[game].item() for name, values in infos.items()}
