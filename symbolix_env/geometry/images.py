"""An observation as a 9 × 9 image by role: whose tile each is, and what it would add to each hand.

The image is computed from the flat observation alone, so it can show nothing that the seat does not see.
"""

from collections.abc import Sequence

import numpy as np

from symbolix_env.board import CELLS, GRID, SIDE
from symbolix_env.encoding.hands import Array, constant, library_of, read_hands
from symbolix_env.encoding.observation import AT, LAYOUT
from symbolix_env.encoding.planes import PLANE_NAMES, draw_planes
from symbolix_env.geometry.drawer import Drawer
from symbolix_env.sizes import MEDIUM_CELLS, SMALL_CELLS, TO_WIN_ON
from symbolix_env.tiles import JOKER, SCIENTIFIX, SHAPES

_REST = LAYOUT.highest[AT.hands :].reshape(-1, SIDE, SIDE)

# The greatest value of each entry. A hand can show every shape, and both jokers.
HIGHEST = np.ones((len(PLANE_NAMES), SIDE, SIDE), np.float32)
HIGHEST[["_count_" in name for name in PLANE_NAMES]] = len(SHAPES) + 2
HIGHEST[-len(_REST) :] = _REST

_TO_WIN = TO_WIN_ON.tolist()
_CELLS_TO_SQUARES = np.eye(SIDE * SIDE)[GRID[:, 0] * SIDE + GRID[:, 1]]


def by_board(cells: Array, values: Sequence[int]) -> Array:
    """Pick among the `values` of the full, medium and small boards, for boards of so many `cells`."""
    full, medium, small = values
    return small + (medium - small) * (cells > SMALL_CELLS) + (full - medium) * (cells > MEDIUM_CELLS)


def planes_by_arithmetic(flat: Array) -> Array:
    """Draw `flat` observations [B, 2112] by arithmetic, as [B, planes, 81]."""
    library = library_of(flat)
    by_cell = flat[:, : AT.hands].reshape(-1, CELLS) @ constant(_CELLS_TO_SQUARES, flat)
    by_cell = by_cell.reshape(-1, AT.hands // CELLS, SIDE * SIDE)

    def part(name: str) -> Array:
        return by_cell[:, LAYOUT.slices[name].start // CELLS : LAYOUT.slices[name].stop // CELLS]

    colours, kinds, seen = part("tile_colours"), part("tile_kinds"), LAYOUT.split(flat)
    shapes, jokers = kinds[:, :SCIENTIFIX], kinds[:, JOKER, None]
    board = part("empty") + part("face_down") + kinds.sum(1)[:, None]
    hands, seated = read_hands(seen["hands"]), seen["seats"][:, :, None]
    shape_counts, colour_counts = hands.shape_counts[:, :, None], hands.colour_counts[:, :, None]
    new_shape = seated * ((1 - hands.shapes) @ shapes + jokers)
    new_colour = seated * ((1 - hands.colours) @ colours * (1 - kinds[:, SCIENTIFIX, None]) + jokers)
    one_short = by_board(board.sum(2)[:, :, None], _TO_WIN) - 1
    wins = library.maximum(new_shape * (shape_counts >= one_short), new_colour * (colour_counts >= one_short))
    channels = [
        *(board, part("empty"), part("face_down")),
        *(
            seen["colours"] @ colours,
            new_shape,
            new_colour,
            wins,
            shape_counts * board,
            colour_counts * board,
        ),
        *(kinds[:, SCIENTIFIX:], part("selected"), part("previous_step")),
        *(colours, shapes),
        flat[:, AT.hands :].reshape(-1, len(_REST), SIDE * SIDE),
    ]
    return library.concat(channels, 1)


_DRAWER = Drawer(PLANE_NAMES, draw_planes, planes_by_arithmetic)


def planes(observations: Array) -> Array:
    """Turn flat `observations`, in NumPy or torch, into images of shape (..., channels, 9, 9).

    The result is `float32`, unless they have another floating type. Images are returned as they are, so a
    network that starts with this takes either kind of observation. In torch it runs on their device.
    """
    return _DRAWER.draw(observations)


def compact_planes(observations: np.ndarray) -> np.ndarray:
    """Turn flat `observations` in `uint8`, as a batch holds them, into images in `uint8`. It is compiled."""
    return _DRAWER.compact(observations)
