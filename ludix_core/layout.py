"""Named parts of a flat observation."""

import math
from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np


class Part(NamedTuple):
    name: str
    shape: tuple[int, ...]
    meaning: str
    highest: int = 1


class Layout:
    """Says what is where in an observation. Values run from 0 to each part's `highest`."""

    def __init__(self, dtype: type, *parts: Part) -> None:
        self.dtype = np.dtype(dtype)  # what a batch stores; single environments give float32
        self.parts = parts
        self.slices: dict[str, slice] = {}
        self.size = 0
        for part in parts:
            self.slices[part.name] = slice(self.size, self.size + math.prod(part.shape))
            self.size += math.prod(part.shape)
        self.highest = np.concatenate([np.full(math.prod(p.shape), p.highest, np.float32) for p in parts])

    def starts(self, module: str) -> Any:
        """Where each part starts, as a named tuple of constants for compiled code.

        `module` must keep its type under the name `Starts`, for Numba's cache to find it.
        """
        return namedtuple("Starts", self.slices, module=module)(*(at.start for at in self.slices.values()))

    def split(self, observations: Any) -> dict[str, Any]:
        """One observation or a batch of them, NumPy or torch, as shaped views by name."""
        rows = tuple(observations.shape[:-1])
        return {p.name: observations[..., self.slices[p.name]].reshape(rows + p.shape) for p in self.parts}
