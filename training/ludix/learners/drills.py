"""Practice at a game's draw clock, which self-play alone never meets.

Sampling always ends a stand-off, so in self-play waiting costs nothing and the clock never runs out. The
longer a policy trains, the more surely its best action waits, and so draws.
"""

import numpy as np

from ludix_core import Game
from ludix_core.envs.seated import SeatedBatch
from ludix_core.state import NOBODY


def has_clock(game: Game) -> bool:
    """Tell whether `game` can be drawn by stalling."""
    return type(game).run_down_clock is not Game.run_down_clock


def show_short_clocks(
    batch: SeatedBatch, observations: np.ndarray, fraction: float, random: np.random.Generator
) -> np.ndarray:
    """Rewrite a `fraction` of `observations` with a clock in its last round, and return those games."""
    games = np.flatnonzero(random.random(len(batch)) < fraction)
    states = batch.snapshot(games)
    changed = batch.game.run_down_clock(states, 1 + random.integers(batch.game.players, size=len(games)))
    for game, state in zip(games[changed], states[changed], strict=True):
        batch.game.observation.observe(state, int(state["to_move"]), observations[game])
    return games[changed]


def which_stall(batch: SeatedBatch, games: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Return those of `games` whose action would let a clock on its last turn run out."""
    states = batch.snapshot(games)
    batch.game.run_down_clock(states, np.ones(len(games), np.int64))
    for row, game in enumerate(games):
        batch.game.loops.try_action(states[row : row + 1], actions[game])
    return games[states["over"] & (states["winner"] == NOBODY)]


def shorten_clocks(batch: SeatedBatch, fraction: float, random: np.random.Generator) -> None:
    """Run down the real clock in a `fraction` of the games, leaving each seat a turn to avoid the draw."""
    games = np.flatnonzero(random.random(len(batch)) < fraction)
    states = batch.snapshot(games)
    batch.game.run_down_clock(states, batch.game.players + random.integers(2, size=len(games)))
    batch.states[games] = states
