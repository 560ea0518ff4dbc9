"""Engine states as the bytes that JAX carries, each with a checksum.

Compiled code trusts every state that it is given, and JAX code can zero, mix or change any array. So only
states that the engine wrote, under the same options, are let back in. A checksum shows that for any game or
variant, at a tenth of the cost of checking a state against the rules.
"""

import functools
import zlib
from typing import Any, NamedTuple

import numpy as np

from ludix_core import Game
from ludix_core.chance import scramble
from ludix_core.compiling import compiled


class Sealed(NamedTuple):
    """States as `data`, `uint8[..., bytes]`, and a `checksum` of each, `uint32[..., 2]`."""

    data: Any
    checksum: Any


def as_states(game: Game, data: np.ndarray) -> np.ndarray:
    """View rows of bytes as the engine's states, with no check."""
    return data.reshape(-1).view(game.rules.STATE)


def seal(game: Game, sealed: Sealed) -> None:
    """Write the checksums of rows of states."""
    _checksums(sealed.data.view(np.uint64), _salts(game), sealed.checksum.view(np.uint64)[:, 0])


def unseal(game: Game, sealed: Sealed, out: np.ndarray | None = None) -> np.ndarray:
    """Check rows of states, and return a copy for the engine. It is made in the bytes `out`, if given."""
    data = np.empty(sealed.data.shape, np.uint8) if out is None else out
    data[...] = sealed.data
    expected = Sealed(data, np.empty((len(data), 2), np.uint32))
    seal(game, expected)
    if not np.array_equal(expected.checksum, sealed.checksum):
        row = (expected.checksum != sealed.checksum).any(axis=1).argmax()
        raise ValueError(f"game {row} is not a state of {game}: it is a placeholder, or it was changed")
    return as_states(game, data)


@functools.cache
def _salts(game: Game) -> np.ndarray:
    """Return a random number for each word of a state, which follows from the game and its options."""
    dtype = game.rules.STATE
    seed = zlib.crc32(f"{game.name} {game.options} {dtype.descr}".encode())
    return np.random.SeedSequence(seed).generate_state(dtype.itemsize // 8, np.uint64)


@compiled
def _checksums(words: np.ndarray, salts: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(words)):
        total = np.uint64(0)
        for index in range(len(salts)):
            total += scramble(words[row, index] + salts[index])
        out[row] = total
