"""What the callbacks do, in NumPy. Every array has a row for each game."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ludix.pgx.sealing import Sealed, as_states, seal, unseal
from ludix_core import Game
from ludix_core.compiling import compiled_for
from ludix_core.native.loops import play_or_forfeit
from ludix_core.state import reward


class Turn(NamedTuple):
    """A game with what its seat to act needs, under the names of pgx's state."""

    sealed: Sealed
    current_player: Any
    observation: Any
    legal_action_mask: Any


@dataclasses.dataclass(frozen=True)
class Host:
    """The engine of `game`. Each method fills `out`, and takes `seeds` as `uint32[games, 2]`."""

    game: Game
    observation: str
    autoreset: bool

    def deal(self, out: Turn, seeds: np.ndarray) -> None:
        """Start new games."""
        states = as_states(self.game, out.sealed.data)
        out.sealed.data[:] = self.game.blank_states(1).view(np.uint8)
        states["stream"] = _as_words(seeds)
        self.game.loops.deal(states, np.arange(len(states)))
        self.describe(out)

    def step(
        self,
        out: tuple[Turn, np.ndarray, np.ndarray],
        sealed: Sealed,
        actions: np.ndarray,
        seeds: np.ndarray,
        is_frozen: np.ndarray,
    ) -> None:
        """Play `actions`, and give the turns, the rewards and which games are over."""
        game, (turn, rewards, is_over) = self.game, out
        states, actions = unseal(game, sealed, turn.sealed.data), actions.astype(np.int64)
        games = np.flatnonzero(~(is_frozen | states["over"]))
        states["stream"][games] = _as_words(seeds)[games]
        exists = (actions >= 0) & (actions < game.action_count)
        game.redraw(states, games[exists[games]], actions)
        rewards[:] = 0
        _player(game.rules)(states, games, actions, game.action_count, rewards)
        is_over[:] = states["over"]
        if self.autoreset:
            game.loops.deal(states, np.flatnonzero(is_over))
        self.describe(turn)

    def resample(self, out: Turn, sealed: Sealed, seats: np.ndarray, seeds: np.ndarray) -> None:
        """Determinize the games for `seats`."""
        states = unseal(self.game, sealed, out.sealed.data)
        self.game.loops.resample(states, self._checked_seats(seats), _as_words(seeds))
        self.describe(out)

    def observe(self, out: np.ndarray, sealed: Sealed, seats: np.ndarray) -> None:
        """Give the observations of `seats`."""
        masks = np.empty((len(out), self.game.action_count), bool)
        self._observe(unseal(self.game, sealed), self._checked_seats(seats), out, masks)

    def describe(self, out: Turn) -> None:
        """Fill the rest of `out` from the states in its bytes, which must be sound."""
        states = as_states(self.game, out.sealed.data)
        out.current_player[:] = seats = states["to_move"].astype(np.int64)
        self._observe(states, seats, out.observation, out.legal_action_mask)
        out.legal_action_mask[states["over"]] = True  # as in pgx, so that a softmax over it stays finite
        seal(self.game, out.sealed)

    def _observe(self, states: np.ndarray, seats: np.ndarray, out: np.ndarray, masks: np.ndarray) -> None:
        layout, images = self.game.layout, self.game.images_for(self.observation)
        flat = np.empty((len(states), layout.size), layout.dtype) if images else out
        self.game.loops.observe(states, np.arange(len(states)), seats, flat, masks.view(np.int8))
        if images:
            out[:] = getattr(images, "compact_planes", images.planes)(flat)

    def _checked_seats(self, seats: np.ndarray) -> np.ndarray:
        is_wrong = (seats < 0) | (seats >= self.game.players)
        if is_wrong.any():
            raise ValueError(f"player_id runs from 0 to {self.game.players - 1}, not {seats[is_wrong][0]}")
        return seats.astype(np.int64)


def _as_words(seeds: np.ndarray) -> np.ndarray:
    return seeds.copy().view(np.uint64)[:, 0]


@functools.cache
def _player(rules: Any) -> Callable[..., None]:
    @compiled_for(rules)
    def play(
        states: np.ndarray, games: np.ndarray, actions: np.ndarray, action_count: int, rewards: np.ndarray
    ) -> None:
        for game in games:
            state = states[game]
            play_or_forfeit(state, actions[game], action_count, rules)
            if state.over:
                for seat in range(state.players):
                    rewards[game, seat] = reward(state, seat)

    return play
