"""Random streams. Each state holds its own, so copying a state copies the game's future.

The generator is SplitMix64. Game records store a stream, so it is part of their format.
"""

from typing import Any

import numpy as np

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
    """Sample an integer below `limit` from the RNG of `state`."""
    state.stream, number = next_below(state.stream, limit)
    return number


@inlined
def shuffle(state: State, items: np.ndarray, length: int) -> None:
    """Shuffle the first `length` of `items`, with the stream of `state`."""
    for last in range(length - 1, 0, -1):
        other = draw_below(state, last + 1)
        items[last], items[other] = items[other], items[last]
