"""Games that each wait for one seat, the learner's. Every single-agent adapter is a thin layer on this."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from ludix.agents import Turns, load_agent
from ludix.games import find_game
from ludix_core import Batch
from ludix_core.aec import ON_ILLEGAL
from ludix_core.checks import known_name, whole_number

_MOST_DEALS = 2000


class IllegalActionWarning(UserWarning):
    """A learner played an action that its mask leaves out, and lost the game for it."""


class SeatBatch:
    def __init__(self, game: str, size: int, **options: Any) -> None:
        """Besides the game's options: `opponent`, `seat`, `temperature` and `on_illegal`."""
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
        """Anything that `load_agent` takes. From a list, each other seat draws one for each game."""
        pool = opponent if isinstance(opponent, list | tuple) else [opponent]
        if not pool:
            raise ValueError("the list of opponents is empty")
        self.opponents = [load_agent(name, self.game, temperature=self.temperature) for name in pool]
        self._seated = self.random.integers(len(pool), size=(len(self.batch), self.game.players))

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
        self._seated[games] = self.random.integers(len(self.opponents), size=(len(games), players))
        self.was_illegal[games], self._has_dealt = False, True
        self._let_opponents_play(games)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Gives the learner's reward in each game, and which ended. A finished game ignores its action."""
        self._require_deal()
        batch, was_playing = self.batch, ~self.batch.finished
        rewards, done = batch.step(actions)
        if done.any():
            self._note_illegal_actions(np.flatnonzero(done), np.asarray(actions))
        rewards += self._let_opponents_play(np.arange(len(batch)))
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

    def _let_opponents_play(self, games: np.ndarray) -> np.ndarray:
        batch, rewards = self.batch, np.zeros((len(self.batch), self.game.players), np.float32)
        while len(games := games[~batch.finished[games] & (batch.seats[games] != self.seats[games])]):
            movers = self._seated[games, batch.seats[games]]
            for index, opponent in enumerate(self.opponents):
                if len(own := games[movers == index]):
                    rewards += batch.step(opponent.choose(Turns.of_batch(batch, own, self.random)), own)[0]
        return rewards

    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """New arrays: the learner's observations, and what goes into `info`."""
        self._require_deal()
        observations, masks = self.batch.observe(self.seats)
        infos = {"action_mask": masks, "seat": self.seats.copy(), "illegal_action": self.was_illegal.copy()}
        return observations.astype(np.float32, copy=False), infos

    def masks(self) -> np.ndarray:
        self._require_deal()
        return self.batch.masks.astype(bool)

    def _require_deal(self) -> None:
        if not self._has_dealt:
            raise RuntimeError("no game has been dealt: call reset() first")


def info_of(infos: dict[str, np.ndarray], game: int) -> dict[str, Any]:
    """One game's part of `SeatBatch.observe`'s infos."""
    return {name: values[game] if values.ndim > 1 else values[game].item() for name, values in infos.items()}
