"""Random streams. Each state holds its own, so copying a state copies the game's future.

The generator is SplitMix64. Game records store a stream, so it is part of their format.
"""

import secrets
from typing import Any

import numpy as np

from ludix_core.checks import brief, whole_number
from ludix_core.compiling import inlined
from ludix_core.state import State

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@inlined
def scramble(number: Any) -> Any:
    """Mix the bits of a `uint64`, with SplitMix64's output function."""
    number = (number ^ (number >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    number = (number ^ (number >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return number ^ (number >> np.uint64(31))


@inlined
def next_below(stream: Any, limit: int) -> tuple[Any, int]:
    """Return the stream's next state and a number below `limit`, with a bias under 2 ** -40 up to 4,096."""
    stream += _GOLDEN_GAMMA
    return stream, int(np.int64(((scramble(stream) >> np.uint64(12)) * np.uint64(limit)) >> np.uint64(52)))


@inlined
def draw_below(state: State, limit: int) -> int:
    """Draw a whole number below `limit` from the stream of `state`."""
    state.stream, number = next_below(state.stream, limit)
    return number


@inlined
def shuffle(state: State, items: np.ndarray, length: int) -> None:
    """Shuffle the first `length` of `items`, with the stream of `state`."""
    for last in range(length - 1, 0, -1):
        other = draw_below(state, last + 1)
        items[last], items[other] = items[other], items[last]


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
