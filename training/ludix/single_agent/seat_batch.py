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
from ludix.single_agent import observing
from ludix.single_agent.opponents import compiled_bots, load_opponents
from ludix.table import Table
from ludix_core.aec import ON_ILLEGAL
from ludix_core.chance import checked_seed, checked_seeds
from ludix_core.checks import cumulative_shares, known_name, switch, whole_number
from ludix_core.one_seat import OneSeatBatch

OPTIONS = (
    "opponent",
    "seat",
    "temperature",
    "on_illegal",
    "max_episode_steps",
    "shaping",
    "history",
    *observing.OPTIONS,
)
_MOST_DEALS, _NO_LIMIT = 2000, 2**62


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
        seat = "random" if own.get("seat") is None else own["seat"]
        if isinstance(seat, str):
            known_name("seat", seat, ["random"])
        self.fixed_seat = (
            None if isinstance(seat, str) else whole_number("seat", seat, 0, self.game.players - 1)
        )
        limit = own.get("max_episode_steps")  # Gymnasium also says "no limit" with -1
        self.most_steps = (
            _NO_LIMIT if limit in (None, -1) else whole_number("max_episode_steps", limit, 1, _NO_LIMIT)
        )
        self.temperature = own.get("temperature", 0.0)
        self.shaping = self.game.checked_shaping(own.get("shaping", 0.0))

        self.batch = OneSeatBatch(
            self.game, size, self.fixed_seat, self.most_steps, self.on_illegal == "lose"
        )
        self.seats, self.steps = self.batch.seating.learners, self.batch.seating.steps
        self.observer = observing.Observer(self.batch, **{n: own[n] for n in observing.OPTIONS if n in own})
        self.observation_space = self.observer.space
        self.action_space: spaces.Discrete = spaces.Discrete(self.game.action_count)
        self.random = np.random.default_rng()
        self._potentials = np.zeros(size, np.float32)
        self._has_dealt = self._has_warned = False
        if switch("history", own.get("history", False)):
            self.batch.keep_history()
        self.set_opponent(own.get("opponent", "random"))

    @property
    def random(self) -> np.random.Generator:
        """The `turns.random` of opponents. Setting it also seeds every game's stream from it."""
        return self._random

    @random.setter
    def random(self, random: np.random.Generator) -> None:
        self._random, size = random, len(self.batch)
        self.batch.chance.seed(np.arange(size), random.integers(2**64, size=size, dtype=np.uint64))

    @property
    def truncated(self) -> np.ndarray:
        """Whether each game has reached `max_episode_steps`."""
        return self.steps >= self.most_steps

    @property
    def waiting(self) -> np.ndarray:
        """Whether each game is over or truncated, and so waits to be dealt again."""
        return self.batch.finished | self.truncated

    @property
    def was_illegal(self) -> np.ndarray:
        """Whether the learner has lost each game by an illegal action."""
        return self.batch.forfeited

    def set_opponent(self, opponent: Any) -> None:
        """Seat anything that `load_agent` takes. Each other seat draws from a list, or by weight."""
        shares = None
        if isinstance(opponent, Mapping):
            shares, opponent = cumulative_shares("the opponents", opponent.values()), list(opponent)
        self.opponents = load_opponents(opponent, self.game, self.temperature)
        self.batch.seat_opponents(compiled_bots(self.opponents), shares)
        self.table = Table(self.batch, self.opponents, self.batch.seating.seated)

    def reset(
        self, games: np.ndarray, seeds: Sequence[Any], positions: Sequence[Any], random: np.random.Generator
    ) -> None:
        """Start each of `games` from its seed and its position, either of which may be None.

        A game with no seed goes on with its own stream, unless no game has one and `random` is a new one.
        """
        games = self.batch.indices(games)
        is_seeded, is_placed = (
            np.array([each is not None for each in given], bool) for given in (seeds, positions)
        )
        given_seeds = np.array([checked_seed(seed) for seed in seeds if seed is not None], np.uint64)
        self.batch.set_positions([each for each in positions if each is not None], games[is_placed])
        if random is not self._random and not is_seeded.any():
            self.random = random
        self._random, deals = random, self.batch.chance.draw(games)
        deals[is_seeded] = given_seeds
        self.batch.chance.seed(games[is_seeded], given_seeds)
        self._deal(games[~is_placed], deals[~is_placed])
        for game in self._begin(games[is_placed], deals[is_placed], deals=False):
            raise ValueError(
                f"from this position the game ends before seat {self.seats[game]}, the learner's, can act"
            )

    def deal(self, games: Any, seeds: np.ndarray | None = None) -> None:
        """Deal `games` and play up to the learner's first turn; again, where a game ends before that."""
        games = self.batch.indices(games)
        self._deal(games, None if seeds is None else checked_seeds(seeds, len(games)))

    def _deal(self, games: np.ndarray, seeds: np.ndarray | None = None) -> None:
        for _ in range(_MOST_DEALS):
            if not len(games):
                return
            games, seeds = self._begin(games, seeds), None
        raise ValueError(
            f"{_MOST_DEALS:,} games in a row ended before the learner's first turn: check the options"
        )

    def carry_on(self, position: Any) -> None:
        """Start the first game from a position."""
        self.reset(np.zeros(1, np.int64), [None], [position], self.random)

    def _begin(self, games: np.ndarray, seeds: np.ndarray | None, deals: bool = True) -> np.ndarray:
        """Play up to the learner's first turn, and return the games that end before it."""
        self.batch.begin(games, seeds, deals)
        self._has_dealt = True
        if self.batch.needs_table:
            self.table.play(self.random, games, streams=self.batch.chance)
        self._potentials[games] = 0  # whatever the position, so that a game's rewards sum to its result
        return games[self.batch.finished[games]]

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the learner's rewards and which games ended. A game that is `waiting` ignores its action."""
        self._require_deal()
        rewards, ended, forfeit = self.batch.step_learners(actions)
        if forfeit and not self._has_warned:
            self._warn_of_forfeit(forfeit)
        if self.batch.needs_table:
            was_finished = self.batch.finished
            replies = self.table.play(self.random, streams=self.batch.chance)
            rewards += replies[np.arange(len(rewards)), self.seats]
            ended |= self.batch.finished & ~was_finished
        if self.shaping:
            potentials = self.shaping * self.game.potential(self.batch.observe(self.seats)[0])
            rewards += potentials - self._potentials
            self._potentials[:] = potentials
        return rewards, ended

    def _warn_of_forfeit(self, refusal: str) -> None:
        self._has_warned = True
        warnings.warn(
            f"{refusal} The game counts as lost. "
            'The mask is action_masks() and info["action_mask"]; this is said only once.',
            IllegalActionWarning,
            stacklevel=4,
        )

    def observe(self, games: np.ndarray | None = None) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Return the learner's observations in `games`, by default all, and what goes into `info`."""
        self._require_deal()
        chosen = slice(None) if games is None else games
        observations, masks = self.observer.observe(games)
        seats, forfeited = self.seats[chosen].copy(), self.batch.forfeited[chosen]
        return observations, {"action_mask": masks, "seat": seats, "illegal_action": forfeited}

    def masks(self) -> np.ndarray:
        """Return a new array of the learner's action masks, as booleans."""
        self._require_deal()
        return self.observer.masks()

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
