"""Users' seeds, and the seeds that are derived from one for each purpose."""

import enum
import secrets
from typing import Any

import numpy as np

from ludix_core.checks import brief, whole_number


@enum.unique
class Purpose(enum.IntEnum):
    """What seeds are derived for. Each has its own, so no deal of the arena is one of training.

    The numbers decide every seeded game, and never change.
    """

    BATCH_DEALS = 0
    BATCH_CHOICES = 1
    ARENA_DEALS = 2
    ARENA_SEATING = 3
    TRAINING_DEALS = 4
    TRAINING_UPDATES = 5
    DATA_SET_DEALS = 6
    DATA_SET_SEATING = 7
    TRAINING_SEATING = 8
    BENCHMARK_DEALS = 9
    BENCHMARK_CHANCE = 10


def checked_seed(seed: Any) -> int:
    """Return a user's seed as 64 bits, or a fresh seed for None."""
    if seed is None:
        return secrets.randbits(64)
    seed = whole_number("seed", seed, 0)
    return seed if seed < 2**64 else int(spawn_seeds(seed, 1)[0])


def checked_seeds(seeds: Any, games: int) -> np.ndarray:
    """Return a user's `seeds`, one for each of so many `games`, as an array of 64-bit numbers."""
    if np.ndim(seeds) != 1 or len(seeds) != games:
        raise ValueError(f"seeds must be {games:,} whole numbers, one a game, not {brief(seeds)}")
    if isinstance(seeds, np.ndarray) and seeds.dtype == np.uint64:
        return seeds
    return np.array([checked_seed(seed) for seed in seeds], np.uint64)


def spawn_seeds(seed: int, how_many: int, *purpose: int) -> np.ndarray:
    """Derive seeds that share nothing with those of another `seed` or another `purpose`."""
    return np.random.SeedSequence(seed, spawn_key=purpose).generate_state(how_many, np.uint64)
