"""Named parts of a flat observation, and permutations of it."""

import math
from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np


class Part(NamedTuple):
    """One named part of an observation.

    Attributes:
        name: Its name, which must be an identifier.
        shape: Its shape.
        meaning: What it holds, for the docs.
        highest: Its highest value. The lowest is 0.
    """

    name: str
    shape: tuple[int, ...]
    meaning: str
    highest: int = 1


class Symmetry(NamedTuple):
    """A way to transform any position into one that plays alike, as two arrays of indices.

    Attributes:
        observation: `observations[..., symmetry.observation]` are those of the transformed position.
        action: `masks[..., symmetry.action]` are its masks, and its action `a` is `symmetry.action[a]` here.
    """

    observation: np.ndarray
    action: np.ndarray


class Layout:
    """What is where in a flat observation.

    Args:
        dtype: The type in which a batch stores it. Single environments always give `float32`.
        *parts: Its parts, in order.

    Attributes:
        slices: The slice of each part, by name.
        size: The number of values in all.
    """

    def __init__(self, dtype: type, *parts: Part) -> None:
        self.dtype = np.dtype(dtype)
        self.parts = parts
        self.slices: dict[str, slice] = {}
        self.size = 0
        for part in parts:
            self.slices[part.name] = slice(self.size, self.size + math.prod(part.shape))
            self.size += math.prod(part.shape)
        self.highest = np.concatenate([np.full(math.prod(p.shape), p.highest, np.float32) for p in parts])

    def starts(self, module: str) -> Any:
        """Return where each part starts, as a named tuple of constants for compiled code.

        The module named `module` must keep its type under the name `Starts`, for Numba's cache to find it.
        """
        return namedtuple("Starts", self.slices, module=module)(*(at.start for at in self.slices.values()))

    def split(self, observations: Any) -> dict[str, Any]:
        """Split `observations`, one or a batch in NumPy or torch, into shaped views by name."""
        rows = tuple(observations.shape[:-1])
        return {p.name: observations[..., self.slices[p.name]].reshape(rows + p.shape) for p in self.parts}
