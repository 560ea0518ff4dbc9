"""Many games stepped in one compiled call."""

from typing import Any, Self

import numpy as np

from ludix_core.checks import brief, known_name, switch, whole_number
from ludix_core.envs.aec import ON_ILLEGAL, GameEnv
from ludix_core.envs.move_log import Listener, MoveLog, Past
from ludix_core.envs.snapshots import checked_snapshot
from ludix_core.game import Game
from ludix_core.native.buffers import aligned_rows, staging_row
from ludix_core.native.streams import Streams
from ludix_core.native.threads import MOST_THREADS, share_rows
from ludix_core.seeds import Purpose, checked_seed, checked_seeds, spawn_seeds
from ludix_core.state import Position
from ludix_core.whole_states import whole_layout, whole_states

MOST_GAMES = 1_000_000
# Waking a thread costs more than stepping fewer games, or than checking or picking fewer actions.
_LEAST_STEPS_A_THREAD, _LEAST_CHECKS_A_THREAD = 1024, 8192


class Batch:
    """Many games that are stepped together, in one compiled call.

    `observations`, `masks` and `seats` hold one row for each game, for its seat to act. Each step overwrites
    them. Wherever a method takes `games`, that is an array of indices or of one boolean for each game, and
    None means all of them.

    Args:
        game: The game and its options.
        size: The number of games.
        seed: The seed of the deals and of `random_actions`. With None it is a fresh one.
        threads: How many threads share a large batch. It does not change the results.
        autoreset: Whether a finished game is dealt again in the same step.
        on_illegal: "raise" to refuse a step that holds an illegal action, before any game moves, or "lose" to
            end that game with a loss for the seat that played it.
        history: Whether to keep each game's moves, for agents that remember. Otherwise they are kept only
            from when an agent first asks.
    """

    move_log: MoveLog | None = None

    def __init__(
        self,
        game: Game,
        size: int,
        seed: int | None = None,
        *,
        threads: int = 1,
        autoreset: bool = True,
        on_illegal: str = "raise",
        history: bool = False,
    ) -> None:
        self.game = game
        self.size = whole_number("the number of games", size, 1, MOST_GAMES)
        self.threads = whole_number("threads", threads, 1, MOST_THREADS)
        self.autoreset = switch("autoreset", autoreset)
        self.on_illegal = known_name("on_illegal", on_illegal, ON_ILLEGAL)
        self.observation_slices = dict(game.layout.slices)
        seed = checked_seed(seed)
        self._all = np.arange(self.size)
        self._states = game.blank_states(self.size)
        self._action_streams = spawn_seeds(seed, self.size, Purpose.BATCH_CHOICES)
        self._resampling_streams = Streams(spawn_seeds(seed, self.size, Purpose.BATCH_CHOICES, 1))
        self._observations = aligned_rows(self.size, game.layout.size, game.layout.dtype)
        self._masks = np.empty((self.size, game.action_count), np.int8)
        self._seats = np.empty(self.size, np.int64)
        self._has_moved = False
        self.reset(spawn_seeds(seed, self.size, Purpose.BATCH_DEALS))
        if switch("history", history):
            self.keep_history()

    @classmethod
    def of(cls, game_type: type[Game], size: int, seed: int | None = None, **options: Any) -> Self:
        """Build `size` games of `game_type` from `seed`, with the game's and the batch's `options`."""
        game, own = game_type.with_extras(options, ("threads", "autoreset", "on_illegal", "history"))
        return cls(game, size, seed, **own)

    def __len__(self) -> int:
        return self.size

    # Properties, so that compiled code never writes into an array of the user's choosing.
    @property
    def observations(self) -> np.ndarray:
        """What the seat to act sees in each game, in the dtype of the game's layout."""
        return self._observations

    @property
    def masks(self) -> np.ndarray:
        """The action mask of each game, with 1 for each legal action."""
        return self._masks

    @property
    def seats(self) -> np.ndarray:
        """The seat to act in each game."""
        return self._seats

    @property
    def finished(self) -> np.ndarray:
        """Whether each game is over and waits for a `reset`. With `autoreset`, none does."""
        return self._states["over"].copy()

    def step(self, actions: Any, games: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Play one of `actions` in each of `games`. A finished game ignores its action.

        Returns:
            Each seat's reward in each game, and whether each game has just ended, both for the whole batch.
        """
        games = self.indices(games)
        actions = whole_numbers("actions", actions, len(games))
        if self.on_illegal == "raise":
            share_rows(self._require_legal, (games, actions), self.threads, _LEAST_CHECKS_A_THREAD)
        size = len(self._states)
        rewards, done = np.zeros((size, self.game.players), np.float32), np.zeros(size, bool)
        self._has_moved = True
        if log := self.move_log:
            is_playing = ~self._states["over"][games]
            log.note_starts(self._states, games[is_playing])
            log.note_actions(games[is_playing], actions[is_playing])
        share_rows(self._move, (games, actions), self.threads, _LEAST_STEPS_A_THREAD, rewards, done)
        if log and len(ended := done.nonzero()[0]):
            (log.restart if self.autoreset else log.games.end)(ended, rewards[ended])
        return rewards, done

    def _move(self, games: np.ndarray, actions: np.ndarray, rewards: np.ndarray, done: np.ndarray) -> None:
        staging = staging_row(self._observations)
        outputs = (self._observations, self._masks, self._seats, rewards, done)
        self.game.loops.step(self._states, games, actions, self.autoreset, staging, *outputs)

    def _require_legal(self, games: np.ndarray, actions: np.ndarray) -> None:
        row = self.game.loops.first_illegal(self._states, games, actions, self._masks.shape[1])
        if row >= 0:
            raise ValueError(
                f"game {games[row]}: {self.game.refusal(self._states[games[row]], int(actions[row]))}"
            )

    def random_actions(self) -> np.ndarray:
        """Return a uniformly random legal action for each game, leaving the games' own RNGs alone."""
        actions = np.zeros(len(self._states), np.int64)
        rows = (self._states, self._action_streams, actions)
        share_rows(self.game.loops.random_actions, rows, self.threads, _LEAST_CHECKS_A_THREAD)
        return actions

    def reset(self, seeds: Any = None, games: Any = None) -> None:
        """Deal `games` anew. With `seeds`, each is the game that an environment's `reset(seed)` deals."""
        games = self.indices(games)
        if seeds is not None:
            self._states["stream"][games] = checked_seeds(seeds, len(games))
        self.game.loops.deal(self._states, games)
        self._begin(games)

    def observe(self, seats: Any, games: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Return new observations and masks for `seats`: one seat for all `games`, or one for each."""
        games = self.indices(games)
        seats = self._checked_seats(seats, len(games))
        observations = np.empty((len(games), self.game.layout.size), self.game.layout.dtype)
        masks = np.empty((len(games), self.game.action_count), np.int8)
        self.game.loops.observe(self._states, games, seats, observations, masks)
        return observations, masks

    def _checked_seats(self, seats: Any, games: int) -> np.ndarray:
        seats = whole_numbers("seats", np.full(games, seats) if np.ndim(seats) == 0 else seats, games)
        if games and not 0 <= seats.min() <= seats.max() < self.game.players:
            raise ValueError(f"seats run from 0 to {self.game.players - 1}, not {brief(seats.tolist())}")
        return seats

    def state(self, games: Any = None) -> np.ndarray:
        """Return a new array with a row for each of `games`, which is what an environment's `state` gives."""
        return whole_states(self.game, self._states, self.indices(games))

    @property
    def state_slices(self) -> dict[str, slice]:
        """The slice of each part of a row of `state`, by name."""
        return dict(whole_layout(self.game).slices)

    def position(self, game: int) -> Position:
        """Return the position of the game at index `game`, hidden parts too."""
        return self.game.position(self._states[whole_number("the game", game, 0, self.size - 1)])

    def set_positions(self, positions: list[Position], games: Any = None) -> None:
        """Make `games` carry on from `positions`, one for each. Each game keeps its own RNG."""
        games = self.indices(games)
        if not isinstance(positions, list | tuple) or len(positions) != len(games):
            raise ValueError(f"positions must be a list of {len(games):,}, one a game")
        states = self.game.blank_states(len(games))
        for row, position in enumerate(positions):
            states[row] = self.game.restore(position)[0]
        states["stream"] = self.streams[games]
        self._put(states, games)

    @property
    def streams(self) -> np.ndarray:
        """Each game's RNG state. Writing to it changes the chance still to come."""
        return self._states["stream"]

    def snapshot(self, games: Any = None) -> np.ndarray:
        """Return a copy of the engine's states of `games`."""
        return self._states.take(self.indices(games))

    def restore(self, snapshot: np.ndarray, games: Any = None) -> None:
        """Make `games` carry on from the rows of `snapshot`, chance included.

        A row that is not a sound state under the batch's options is refused, before any game changes.
        """
        games = self.indices(games)
        self._put(checked_snapshot(self.game, snapshot, len(games)), games)

    def resample(self, seats: Any, seeds: Any = None, games: Any = None) -> None:
        """Resample all that `seats` cannot know in `games`, the chance still to come included.

        Args:
            seats: One seat for all the games, or one for each.
            seeds: One for each game, which then becomes what an environment's `resample` gives. By default
                they follow from the batch's seed, and differ even for copies of one game.
            games: The games to change, by default all.
        """
        games = self.indices(games)
        seats, states = self._checked_seats(seats, len(games)), self._states.take(games)
        seeds = self._resampling_streams.draw(games) if seeds is None else checked_seeds(seeds, len(games))
        self.game.loops.resample(states, seats, seeds)
        self._put(states, games)

    def _put(self, states: np.ndarray, games: np.ndarray) -> None:
        if self.autoreset and states["over"].any():
            raise ValueError("a batch with autoreset cannot start from a finished game")
        as_bytes = f"V{states.itemsize}"  # or NumPy would copy field by field
        self._states.view(as_bytes)[games] = states.view(as_bytes)
        self._begin(games)

    def _begin(self, games: np.ndarray) -> None:
        self._has_moved &= len(games) < self.size
        self._refresh(games)
        if self.move_log:
            self.move_log.restart(games)

    def keep_history(self) -> MoveLog:
        """Keep the games' moves from now on, and return their log."""
        if self.move_log is None:
            self.move_log = MoveLog(self.game, np.full(self.size, not self._has_moved))
        return self.move_log

    def past(self, games: Any = None, listener: Listener | None = None) -> Past:
        """Return the past of `games`, for an agent's turns. Any `listener` will be told when each ends."""
        log, games = self.keep_history(), self.indices(games)
        if listener:
            log.games.follow(listener, games)
        return log.past(self._states, games)

    def env(self, game: int, **settings: Any) -> GameEnv:
        """Return a copy of the game at index `game` as a `GameEnv`, with `settings` as its arguments.

        With `history=True` its `record` holds the game from its start. Otherwise that begins at the copy.
        """
        env, log = GameEnv(self.game, **settings), self.move_log
        env.start_from(self.snapshot([game]))
        if log is None or not log.is_whole[game]:
            env.lacks_earlier_moves = self._has_moved
        elif log.lengths[game]:
            env.inherit_moves(*log.moves(game))
        return env

    def _refresh(self, games: np.ndarray) -> None:
        self._seats[games] = self._states["to_move"][games]
        # In pieces, so that a large batch never needs its buffers twice.
        for piece in np.array_split(games, len(games) // 4096 + 1):
            self._observations[piece], self._masks[piece] = self.observe(self._seats[piece], piece)

    def indices(self, games: Any) -> np.ndarray:
        """Check `games`, given in any of the ways above, and return their indices."""
        if games is None:
            return self._all
        size, games = len(self._states), np.asarray(games)
        if games.dtype == bool and games.shape == (size,):
            return games.nonzero()[0]
        games = whole_numbers("games", games, games.size)
        if len(games) and not 0 <= games.min() <= games.max() < size:
            raise ValueError(f"games run from 0 to {size - 1}, not {brief(games.tolist())}")
        if (games[1:] <= games[:-1]).any() and len(np.unique(games)) < len(games):
            raise ValueError(f"a game is listed twice in {brief(games.tolist())}")
        return games

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.__dict__.update(fields)
        self._states = self._states.view(self.game.rules.STATE)


def whole_numbers(what: str, values: Any, length: int) -> np.ndarray:
    """Return a private copy of `values`, which nobody can change between its check and its use."""
    array = np.asarray(values)
    if array.shape != (length,):
        raise ValueError(f"{what} must have shape ({length},), one a game, not {array.shape}")
    if array.dtype.kind not in "iu" and length:
        raise ValueError(f"{what} must be whole numbers, not {array.dtype}")
    return array.astype(np.int64)
