"""Many games stepped in one compiled call."""

from typing import Any, Self

import numpy as np

from ludix_core.aec import ON_ILLEGAL, GameEnv
from ludix_core.buffers import aligned_rows, is_worth_streaming
from ludix_core.chance import checked_seed, spawn_seeds
from ludix_core.checks import brief, known_name, whole_number
from ludix_core.game import Game, Position
from ludix_core.threads import MOST_THREADS, share_rows

MOST_GAMES = 1_000_000
# Waking a thread costs more than stepping fewer games, or than checking or picking fewer actions.
_LEAST_STEPS_A_THREAD, _LEAST_GLANCES_A_THREAD = 1024, 8192


class Batch:
    """`observations`, `masks` and `seats` hold one row a game, for its seat to act. Each step reuses them.

    Wherever a method takes `games`, that is an array of indices or of one boolean a game, and None is all.
    """

    def __init__(
        self,
        game: Game,
        size: int,
        seed: int | None = None,
        *,
        threads: int = 1,
        autoreset: bool = True,
        on_illegal: str = "raise",
    ) -> None:
        self.game = game
        self.size = whole_number("the number of games", size, 1, MOST_GAMES)
        self.threads = whole_number("threads", threads, 1, MOST_THREADS)
        if not isinstance(autoreset, bool):
            raise ValueError(f"autoreset must be True or False, not {brief(autoreset)}")
        self.autoreset = autoreset
        self.on_illegal = known_name("on_illegal", on_illegal, ON_ILLEGAL)
        self.observation_slices = dict(game.layout.slices)
        seed = checked_seed(seed)
        self._all = np.arange(self.size)
        self._states = game.blank_states(self.size)
        self._dice = spawn_seeds(seed, self.size, 1)
        self._observations = aligned_rows(self.size, game.layout.size, game.layout.dtype)
        self._masks = np.empty((self.size, game.action_count), np.int8)
        self._no_staging = np.empty(0, game.layout.dtype)
        self._seats = np.empty(self.size, np.int64)
        self.reset(spawn_seeds(seed, self.size, 0))

    @classmethod
    def of(cls, game_type: type[Game], size: int, seed: int | None = None, **options: Any) -> Self:
        """Build it from the game's options and its own, mixed."""
        game, own = game_type.with_extras(options, ("threads", "autoreset", "on_illegal"))
        return cls(game, size, seed, **own)

    def __len__(self) -> int:
        return self.size

    # Properties, so that compiled code never writes into an array of the user's choosing.
    @property
    def observations(self) -> np.ndarray:
        return self._observations

    @property
    def masks(self) -> np.ndarray:
        return self._masks

    @property
    def seats(self) -> np.ndarray:
        return self._seats

    @property
    def finished(self) -> np.ndarray:
        """Which games wait for a `reset`. With `autoreset`, none does."""
        return self._states["over"].copy()

    def step(self, actions: Any, games: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Play one action in each of `games`. Gives the rewards and which games ended, for the whole batch.

        A game that is waiting ignores its action.
        """
        games = self._indices(games)
        actions = _whole_numbers("actions", actions, len(games))
        if self.on_illegal == "raise":
            share_rows(self._require_legal, (games, actions), self.threads, _LEAST_GLANCES_A_THREAD)
        size = len(self._states)
        rewards, done = np.zeros((size, self.game.players), np.float32), np.zeros(size, bool)
        share_rows(self._move, (games, actions), self.threads, _LEAST_STEPS_A_THREAD, rewards, done)
        return rewards, done

    def _move(self, games: np.ndarray, actions: np.ndarray, rewards: np.ndarray, done: np.ndarray) -> None:
        observations, staging = self._observations, self._no_staging
        if is_worth_streaming(observations):
            staging = aligned_rows(1, observations.shape[1], observations.dtype)[0]  # this thread's own
        outputs = (observations, self._masks, self._seats, rewards, done)
        self.game.loops.step(self._states, games, actions, self.autoreset, staging, *outputs)

    def _require_legal(self, games: np.ndarray, actions: np.ndarray) -> None:
        row = self.game.loops.first_illegal(self._states, games, actions, self._masks.shape[1])
        if row >= 0:
            raise ValueError(
                f"game {games[row]}: {self.game.refusal(self._states[games[row]], int(actions[row]))}"
            )

    def random_actions(self) -> np.ndarray:
        """A uniformly random legal action for each game. The games' own chance is left alone."""
        actions = np.zeros(len(self._states), np.int64)
        rows = (self._states, self._dice, actions)
        share_rows(self.game.loops.random_actions, rows, self.threads, _LEAST_GLANCES_A_THREAD)
        return actions

    def reset(self, seeds: Any = None, games: Any = None) -> None:
        """Deal `games` anew. Each is the game that an environment's `reset(seed)` deals."""
        games = self._indices(games)
        if seeds is not None:
            if np.ndim(seeds) != 1 or len(seeds) != len(games):
                raise ValueError(
                    f"seeds must be {len(games):,} whole numbers, one a game, not {brief(seeds)}"
                )
            if not (isinstance(seeds, np.ndarray) and seeds.dtype == np.uint64):
                seeds = np.array([checked_seed(seed) for seed in seeds], np.uint64)
            self._states["stream"][games] = seeds
        self.game.loops.deal(self._states, games)
        self._refresh(games)

    def observe(self, seats: Any, games: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """New arrays of observations and masks for any seat: one for all `games`, or one for each."""
        games = self._indices(games)
        seats = _whole_numbers(
            "seats", np.full(len(games), seats) if np.ndim(seats) == 0 else seats, len(games)
        )
        if len(seats) and not 0 <= seats.min() <= seats.max() < self.game.players:
            raise ValueError(f"seats run from 0 to {self.game.players - 1}, not {brief(seats.tolist())}")
        observations = np.empty((len(games), self.game.layout.size), self.game.layout.dtype)
        masks = np.empty((len(games), self.game.action_count), np.int8)
        self.game.loops.observe(self._states, games, seats, observations, masks)
        return observations, masks

    def position(self, game: int) -> Position:
        return self.game.position(self._states[whole_number("the game", game, 0, self.size - 1)])

    def set_positions(self, positions: list[Position], games: Any = None) -> None:
        """Carry on from positions. Each game keeps its own chance."""
        games = self._indices(games)
        if not isinstance(positions, list | tuple) or len(positions) != len(games):
            raise ValueError(f"positions must be a list of {len(games):,}, one a game")
        states = self.game.blank_states(len(games))
        for row, position in enumerate(positions):
            states[row] = self.game.restore(position)[0]
        if self.autoreset and states["over"].any():
            raise ValueError("a batch with autoreset cannot start from a finished game")
        states["stream"] = self.streams[games]
        self._states[games] = states
        self._refresh(games)

    @property
    def streams(self) -> np.ndarray:
        """Each game's random stream. Writing to it changes the chance still to come."""
        return self._states["stream"]

    def snapshot(self, games: Any = None) -> np.ndarray:
        """A copy of the engine's states."""
        return self._states.take(self._indices(games))

    def env(self, game: int, **settings: Any) -> GameEnv:
        """A copy of one game as an environment, to render it or to play on."""
        env = GameEnv(self.game, **settings)
        env.start_from(self.snapshot([game]))
        return env

    def _refresh(self, games: np.ndarray) -> None:
        self._seats[games] = self._states["to_move"][games]
        # In pieces, so that a large batch never needs its buffers twice.
        for piece in np.array_split(games, len(games) // 4096 + 1):
            self._observations[piece], self._masks[piece] = self.observe(self._seats[piece], piece)

    def _indices(self, games: Any) -> np.ndarray:
        if games is None:
            return self._all
        size, games = len(self._states), np.asarray(games)
        if games.dtype == bool and games.shape == (size,):
            return np.flatnonzero(games)
        games = _whole_numbers("games", games, games.size)
        if len(games) and not 0 <= games.min() <= games.max() < size:
            raise ValueError(f"games run from 0 to {size - 1}, not {brief(games.tolist())}")
        if (games[1:] <= games[:-1]).any() and len(np.unique(games)) < len(games):
            raise ValueError(f"a game is listed twice in {brief(games.tolist())}")
        return games

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.__dict__.update(fields)
        self._states = self._states.view(self.game.rules.STATE)


def _whole_numbers(what: str, values: Any, length: int) -> np.ndarray:
    """A private copy, which nobody can change between its check and its use."""
    array = np.asarray(values)
    if array.shape != (length,):
        raise ValueError(f"{what} must have shape ({length},), one a game, not {array.shape}")
    if array.dtype.kind not in "iu" and length:
        raise ValueError(f"{what} must be whole numbers, not {array.dtype}")
    return array.astype(np.int64)
