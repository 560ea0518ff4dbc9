"""An RNG for each game of a batch, for the chance around it: the seating, and agents' choices."""

from typing import Any

import numpy as np

from ludix_core.chance import next_below, scramble
from ludix_core.compiling import compiled, inlined

_APART = np.uint64(0x5851F42D4C957F2D)  # from the stream of the game that is dealt from the same seed


class Streams:
    """One stream for each of `seeds`. What a game draws does not depend on which others draw with it."""

    def __init__(self, seeds: np.ndarray) -> None:
        self.states = np.asarray(seeds, np.uint64) ^ _APART

    def seed(self, games: np.ndarray, seeds: np.ndarray) -> None:
        """Start the streams of `games` again, from `seeds`."""
        self.states[games] = np.asarray(seeds, np.uint64) ^ _APART

    def draw(self, games: np.ndarray) -> np.ndarray:
        """Return 64 random bits for each of `games`."""
        states, words = self.states[games], np.empty(len(games), np.uint64)
        _draw(states, words)
        self.states[games] = states
        return words

    def uniforms(self, games: np.ndarray) -> np.ndarray:
        """Return a number from 0 to 1 for each of `games`."""
        return (self.draw(games) >> np.uint64(11)) / 2**53


@inlined
def draw_word(streams: np.ndarray, game: int) -> Any:
    """Draw 64 random bits for `game`, from the `states` of some `Streams`."""
    streams[game], _ = next_below(streams[game], 1)
    return scramble(streams[game])


@compiled
def _draw(states: np.ndarray, words: np.ndarray) -> None:
    for row in range(len(states)):
        words[row] = draw_word(states, row)
