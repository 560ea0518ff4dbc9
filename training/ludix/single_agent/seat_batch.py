"""Games that each wait for one seat, the learner's. Every single-agent adapter is a thin layer on this.

All of a game's chance comes from its own stream: its seating, its opponents' choices and its later deals.
So a seed gives the same game in every view, whatever other games are beside it.
"""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from ludix.games import find_game
from ludix.single_agent.opponents import load_opponents
from ludix.table import OUTSIDER, Table
from ludix_core import Batch
from ludix_core.aec import ON_ILLEGAL
from ludix_core.chance import checked_seed
from ludix_core.checks import known_name, whole_number
from ludix_core.streams import Streams

OPTIONS = ("opponent", "seat", "temperature", "on_illegal", "final_mask", "max_episode_steps")
_MOST_DEALS = 2000


class IllegalActionWarning(UserWarning):
    """A learner played an action that its mask leaves out, and lost the game for it."""


class _UnexpectedKeyword(TypeError, ValueError):
    """TorchRL offers its own options, and tries again without them only after Python's usual error."""


class SeatBatch:
    """A table of `size` games, each of which waits for the learner's seat. `options` are as for `SeatEnv`."""

    def __init__(self, game: str, size: int, **options: Any) -> None:
        for name in sorted(options.keys() & {"frameskip", "from_pixels"}):
            raise _UnexpectedKeyword(f"the environment got an unexpected keyword argument {name!r}")
        self.game, own = find_game(game).with_extras(options, OPTIONS)
        self.on_illegal = known_name("on_illegal", own.get("on_illegal", "lose"), ON_ILLEGAL)
        self.final_mask = known_name("final_mask", own.get("final_mask", "zeros"), ("zeros", "ones"))
        seat = "random" if own.get("seat") is None else own["seat"]
        if isinstance(seat, str):
            known_name("seat", seat, ["random"])
        self.fixed_seat = (
            None if isinstance(seat, str) else whole_number("seat", seat, 0, self.game.players - 1)
        )
        limit = own.get("max_episode_steps")  # Gymnasium also says "no limit" with -1
        self.most_steps = (
            np.inf if limit in (None, -1) else whole_number("max_episode_steps", limit, 1, 2**62)
        )
        self.temperature = own.get("temperature", 0.0)
        self.observation_space = spaces.Box(0, self.game.layout.highest)
        self.action_space: spaces.Discrete = spaces.Discrete(self.game.action_count)

        self.batch = Batch(self.game, size, autoreset=False, on_illegal=self.on_illegal)
        self.random = np.random.default_rng()
        self.seats, self.steps = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self.was_illegal = np.zeros(size, bool)
        self._has_dealt = self._has_warned = False
        self.set_opponent(own.get("opponent", "random"))

    @property
    def random(self) -> np.random.Generator:
        """The `turns.random` of opponents. Setting it also seeds every game's stream from it."""
        return self._random

    @random.setter
    def random(self, random: np.random.Generator) -> None:
        self._random, self._streams = (
            random,
            Streams(random.integers(2**64, size=len(self.batch), dtype=np.uint64)),
        )

    @property
    def truncated(self) -> np.ndarray:
        """Whether each game has reached `max_episode_steps`."""
        return self.steps >= self.most_steps

    @property
    def waiting(self) -> np.ndarray:
        """Whether each game is over or truncated, and so waits to be dealt again."""
        return self.batch.finished | self.truncated

    def set_opponent(self, opponent: Any) -> None:
        """Seat anything that `load_agent` takes. From a list, each other seat draws one for each game."""
        self.opponents = load_opponents(opponent, self.game, self.temperature)
        self.table = Table(
            self.batch, self.opponents, np.full((len(self.batch), self.game.players), OUTSIDER)
        )
        self._seat_opponents(np.arange(len(self.batch)))

    def _seat_opponents(self, games: np.ndarray) -> None:
        seated = self.table.seated
        for seat in range(self.game.players):
            seated[games, seat] = self._streams.below(len(self.opponents), games)
        seated[games, self.seats[games]] = OUTSIDER

    def reset(
        self, games: np.ndarray, seeds: Sequence[Any], positions: Sequence[Any], random: np.random.Generator
    ) -> None:
        """Start each of `games` from its seed and its position, either of which may be None.

        A game with no seed goes on with its own stream, unless no game has one and `random` is a new one.
        """
        is_seeded, is_placed = (
            np.array([each is not None for each in given], bool) for given in (seeds, positions)
        )
        given_seeds = np.array([checked_seed(seed) for seed in seeds if seed is not None], np.uint64)
        self.batch.set_positions([each for each in positions if each is not None], games[is_placed])
        if random is not self._random and not is_seeded.any():
            self.random = random
        self._random, deals = random, self._streams.draw(games)
        deals[is_seeded] = given_seeds
        self._streams.seed(games[is_seeded], given_seeds)
        self.deal(games[~is_placed], deals[~is_placed])
        self._play_on(games[is_placed], deals[is_placed])

    def deal(self, games: np.ndarray, seeds: np.ndarray | None = None) -> None:
        """Deal `games` and play up to the learner's first turn; again, where a game ends before that."""
        for _ in range(_MOST_DEALS):
            if not len(games):
                return
            self.batch.reset(self._streams.draw(games) if seeds is None else seeds, games)
            self._begin(games)
            games, seeds = games[self.batch.finished[games]], None
        raise ValueError(
            f"{_MOST_DEALS:,} games in a row ended before the learner's first turn: check the options"
        )

    def carry_on(self, position: Any) -> None:
        """Start the first game from a position."""
        self.reset(np.zeros(1, np.int64), [None], [position], self.random)

    def _play_on(self, games: np.ndarray, seeds: np.ndarray) -> None:
        """Begin `games` from the positions that they are in."""
        if not len(games):
            return
        self.batch.streams[games] = seeds
        self._begin(games)
        for game in games[self.batch.finished[games]]:
            raise ValueError(
                f"from this position the game ends before seat {self.seats[game]}, the learner's, can act"
            )

    def _begin(self, games: np.ndarray) -> None:
        players, fixed = self.game.players, self.fixed_seat
        self.seats[games] = self._streams.below(players, games) if fixed is None else fixed
        self._seat_opponents(games)
        self.was_illegal[games], self.steps[games], self._has_dealt = False, 0, True
        self.table.play(self.random, games, streams=self._streams)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the learner's rewards and which games ended. A game that is `waiting` ignores its action."""
        self._require_deal()
        batch, is_playing, actions = self.batch, ~self.waiting, np.asarray(actions)
        if actions.shape != is_playing.shape:
            raise ValueError(f"actions must have shape {is_playing.shape}, one a game, not {actions.shape}")
        rewards, done = (
            batch.step(actions) if is_playing.all() else batch.step(actions[is_playing], is_playing)
        )
        self.steps += is_playing
        if done.any():
            self._note_illegal_actions(np.flatnonzero(done), actions)
        rewards += self.table.play(self.random, streams=self._streams)
        return rewards[np.arange(len(batch)), self.seats], is_playing & batch.finished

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
        infos = {
            "action_mask": self._with_final_masks(masks),
            "seat": self.seats.copy(),
            "illegal_action": self.was_illegal.copy(),
        }
        return observations.astype(np.float32, copy=False), infos

    def masks(self) -> np.ndarray:
        """Return a new array of the learner's action masks, as booleans."""
        self._require_deal()
        return self._with_final_masks(self.batch.masks.astype(bool))

    def _with_final_masks(self, masks: np.ndarray) -> np.ndarray:
        if self.final_mask == "ones":
            masks[self.batch.finished] = 1
        return masks

    def picture(self, game: int, render_mode: str) -> Any:
        """Show one game as its learner's seat sees it."""
        self._require_deal()
        return self.batch.env(game, render_mode=render_mode).render(int(self.seats[game]))

    def _require_deal(self) -> None:
        if not self._has_dealt:
            raise RuntimeError("no game has been dealt: call reset() first")


def for_each_game(what: str, given: Any, games: int) -> list[Any]:
    """Return a list of one position or other value for each game, from such a list or one for them all."""
    if given is None or isinstance(given, Mapping | str) or not isinstance(given, Sequence | np.ndarray):
        return [given] * games
    if len(given) != games:
        raise ValueError(f"a list of {what} needs {games}, one a game, not {len(given)}")
    return list(given)


def info_of(infos: dict[str, np.ndarray], game: int) -> dict[str, Any]:
    """Return one game's part of the infos that `SeatBatch.observe` gave."""
    return {name: values[game] if values.ndim > 1 else values[game].item() for name, values in infos.items()}
