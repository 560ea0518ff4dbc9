"""The seeds of the episodes that follow a seeded one."""

import secrets
from collections.abc import Sequence

import numpy as np

_DRAWN_AHEAD = 128


class EpisodeSeeds:
    """For each of `size` games, the numbers that a `SeatEnv` with its seed would draw from `np_random`.

    So a vector environment plays the episodes that separate environments do.
    """

    def __init__(self, size: int) -> None:
        self._seeds = np.array(range(first := secrets.randbits(63), first + size), object)
        self._used = np.zeros(size, np.int64)
        self._ahead = np.empty((size, _DRAWN_AHEAD), np.uint64)

    def restart(self, games: np.ndarray, seeds: Sequence[int]) -> None:
        """Let each of `games` follow on from its one of `seeds`."""
        self._seeds[games], self._used[games] = [int(seed) for seed in seeds], 0

    def draw(self, games: np.ndarray) -> np.ndarray:
        """Return the seed of the next episode of each of `games`."""
        columns = self._used[games] % _DRAWN_AHEAD
        for game in games[columns == 0]:
            generator = np.random.PCG64(self._seeds[game]).advance(int(self._used[game]))
            self._ahead[game] = generator.random_raw(_DRAWN_AHEAD)
        self._used[games] += 1
        return self._ahead[games, columns]
