"""Tiles, and hands as sets of tiles."""

import numpy as np
from numpy.typing import ArrayLike

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count

COLOURS = ("red", "orange", "yellow", "green", "blue", "purple")
SHAPES = ("circle", "square", "triangle", "diamond", "star", "heart", "cross", "moon", "drop")

# Tiles are numbered in this order. The first 56 can be in a hand; only `change` has copies.
TILE_NAMES = (
    *(f"{colour}-{shape}" for colour in COLOURS for shape in SHAPES),
    "zorg",
    "zorga",
    *(f"{colour}-scientifix" for colour in COLOURS),
    "change",
)
HAND_TILES = 56
CHANGE_TILE = TILE_NAMES.index("change")
CHANGE_COPIES = 4
NO_TILE = -1
TO_WIN = 6  # on the full board

# A tile has a colour, or none, and a kind: its shape, or one of these.
NO_COLOUR = len(COLOURS)
SCIENTIFIX, JOKER, CHANGE = range(len(SHAPES), len(SHAPES) + 3)
KINDS = CHANGE + 1
COLOUR_OF = np.array([*np.repeat(range(6), 9), NO_COLOUR, NO_COLOUR, *range(6), NO_COLOUR], np.int8)
KIND_OF = np.array([*np.tile(range(9), 6), JOKER, JOKER, *[SCIENTIFIX] * 6, CHANGE], np.int8)


def _tiles_where(chosen: ArrayLike) -> int:
    return sum(1 << int(tile) for tile in np.flatnonzero(chosen))


SYMBOLIX_TILES = _tiles_where(KIND_OF < SCIENTIFIX)
JOKER_TILES = _tiles_where(KIND_OF == JOKER)
CIRCLE_TILES = _tiles_where(SHAPES.index("circle") == KIND_OF)
TILES_OF_COLOUR = np.array([_tiles_where(colour == COLOUR_OF) for colour in range(len(COLOURS))])
ALL_SHAPES = (1 << len(SHAPES)) - 1

# The tiles of the full board, `change` aside, without and with the special tiles.
PLAIN_SET = SYMBOLIX_TILES | _tiles_where(KIND_OF == SCIENTIFIX)
SPECIAL_SET = PLAIN_SET & ~_tiles_where(SHAPES.index("drop") == KIND_OF) | JOKER_TILES


@inlined
def shapes_in(hand: int) -> int:
    """Return the set of shapes in `hand`."""
    shapes = 0
    for colour in range(NO_COLOUR):
        shapes |= hand >> (9 * colour)
    return shapes & ALL_SHAPES


@inlined
def colours_in(hand: int) -> int:
    """Return the set of colours in `hand`, each as its circle tile."""
    colours = 0
    for shape in range(SCIENTIFIX):
        colours |= (hand & SYMBOLIX_TILES) >> shape
    return colours & CIRCLE_TILES


@inlined
def tiles_that_add(hand: int) -> tuple[int, int]:
    """Return the tiles that would add a shape to `hand`, and those that would add a colour."""
    new_shape = SYMBOLIX_TILES & ~(shapes_in(hand) * CIRCLE_TILES)
    new_colour = SYMBOLIX_TILES & ~(colours_in(hand) * ALL_SHAPES)
    return new_shape | JOKER_TILES, new_colour | JOKER_TILES


@compiled
def progress(hand: int) -> tuple[int, int]:
    """Count the different shapes and the different colours in `hand`, with jokers counted in both."""
    jokers = count(hand & JOKER_TILES)
    return count(shapes_in(hand)) + jokers, count(colours_in(hand)) + jokers
