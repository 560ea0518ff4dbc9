"""How far each hand has got, read from observations in NumPy or torch alike."""

import sys
from typing import Any, NamedTuple

import numpy as np

from symbolix_env.encoding.observation import LAYOUT
from symbolix_env.tiles import COLOUR_OF, COLOURS, HAND_TILES, JOKER, KIND_OF, SHAPES

Array = Any  # of NumPy or of torch

_SHAPE_OF_TILE = KIND_OF[:HAND_TILES, None] == np.arange(len(SHAPES))
_COLOUR_OF_TILE = COLOUR_OF[:HAND_TILES, None] == np.arange(len(COLOURS))
_IS_JOKER = KIND_OF[:HAND_TILES] == JOKER


class Hands(NamedTuple):
    """What the observer sees of each seat's hand. Each array is indexed by observation, then by seat."""

    shapes: Array  # 1 for each shape that it holds
    colours: Array
    shape_counts: Array  # jokers count in both, as the rules say
    colour_counts: Array


def library_of(array: Array) -> Any:
    """Return NumPy or torch, whichever made `array`. This package never imports torch itself."""
    if isinstance(array, np.ndarray):
        return np
    if "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor):
        return sys.modules["torch"]
    raise ValueError(f"observations must be a NumPy array or a torch tensor, not {type(array).__name__}")


def constant(table: np.ndarray, like: Array) -> Array:
    """Return `table` in the library, the dtype and the device of `like`."""
    return table.astype(like.dtype) if isinstance(like, np.ndarray) else like.new_tensor(table)


def read_hands(tiles: Array) -> Hands:
    """Count up `tiles`, which is the part "hands" of some observations, in floating point."""
    shapes = (tiles @ constant(_SHAPE_OF_TILE, tiles)).clip(max=1)
    colours = (tiles @ constant(_COLOUR_OF_TILE, tiles)).clip(max=1)
    jokers = tiles @ constant(_IS_JOKER, tiles)
    return Hands(shapes, colours, shapes.sum(2) + jokers, colours.sum(2) + jokers)


def lead(observations: Array) -> Array:
    """Count how many tiles nearer to a win each observer is than its rivals' mean, or 0 at the end."""
    library, seen = library_of(observations), LAYOUT.split(observations)
    tiles, seats = (library.asarray(seen[part], dtype=library.float32) for part in ("hands", "seats"))
    hands = read_hands(tiles)
    progress = library.maximum(hands.shape_counts, hands.colour_counts)
    rivals = seats[:, 1:].sum(1).clip(min=1)
    return (progress[:, 0] - progress[:, 1:].sum(1) / rivals) * (seen["to_move"] != 0).any(1)
