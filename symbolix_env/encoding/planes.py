"""The planes of an observation in compiled code, as bytes. `geometry.planes` draws the same in torch."""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count, has
from ludix_core.native.unpacking import number_writer, read_set, set_writer
from symbolix_env.board import CELLS, GRID, SIDE
from symbolix_env.encoding.observation import AT, LAYOUT, SEATS
from symbolix_env.sizes import TO_WIN_ON, board_with
from symbolix_env.tiles import (
    CHANGE,
    COLOURS,
    HAND_TILES,
    JOKER,
    NO_COLOUR,
    SCIENTIFIX,
    SHAPES,
    SYMBOLIX_TILES,
    TILES_OF_COLOUR,
    progress,
    shapes_in,
)

SQUARES = SIDE * SIDE
_REST_SIZE = LAYOUT.size - AT.hands  # all that is not about a cell
_BY_SEAT = ("owner", "new_shape", "new_colour", "wins", "shape_count", "colour_count")

PLANE_NAMES = (
    *("board", "empty", "face_down"),
    *(f"{role}_{seat}" for role in _BY_SEAT for seat in range(SEATS)),
    *("scientifix", "joker", "change", "selected", "step_from", "step_to"),
    *COLOURS,
    *SHAPES,
    *(f"rest_{index}" for index in range(_REST_SIZE // SQUARES)),
)
OWNER, NEW_SHAPE, NEW_COLOUR, WINS, SHAPE_COUNT, COLOUR_COUNT, FIRST_REST = (
    PLANE_NAMES.index(f"{role}_0") for role in (*_BY_SEAT, "rest")
)
BOARD, EMPTY, FACE_DOWN, FIRST_SPECIAL, FIRST_MARK, FIRST_COLOUR, FIRST_SHAPE = map(
    PLANE_NAMES.index, ("board", "empty", "face_down", "scientifix", "selected", COLOURS[0], SHAPES[0])
)

# A square off the board shows a member that no set of cells has.
CELL_OF_SQUARE = np.full(SQUARES, CELLS)
CELL_OF_SQUARE[GRID[:, 0] * SIDE + GRID[:, 1]] = range(CELLS)
write_plane, _write_number = set_writer(CELL_OF_SQUARE), number_writer(CELL_OF_SQUARE)


@compiled
def draw_planes(observations: np.ndarray, images: np.ndarray, cells: np.ndarray) -> None:
    """Draw each of `observations` in a flat row of `images`. `cells` has room for a set for each plane."""
    for row in range(len(observations)):
        seen, image = observations[row], images[row]
        read_board(seen, cells)
        for seat in range(SEATS):
            shapes, colours = read_seat(seen, seat, cells)
            write_count(image, SHAPE_COUNT + seat, cells[BOARD], shapes)
            write_count(image, COLOUR_COUNT + seat, cells[BOARD], colours)
        for plane in range(FIRST_REST):
            if not SHAPE_COUNT <= plane < FIRST_SPECIAL:
                write_plane(image, plane * SQUARES, cells[plane])
        copy_rest(seen, image, FIRST_REST)


@inlined
def read_board(seen: np.ndarray, cells: np.ndarray) -> None:
    """Find the cells of the planes that are the same for every seat."""
    cells[EMPTY], cells[FACE_DOWN] = read_set(seen, AT.empty, CELLS), read_set(seen, AT.face_down, CELLS)
    cells[BOARD] = cells[EMPTY] | cells[FACE_DOWN]
    for kind in range(CHANGE + 1):
        plane = FIRST_SHAPE + kind if kind < SCIENTIFIX else FIRST_SPECIAL + kind - SCIENTIFIX
        cells[plane] = read_set(seen, AT.tile_kinds + kind * CELLS, CELLS)
        cells[BOARD] |= cells[plane]
    for colour in range(NO_COLOUR):
        cells[FIRST_COLOUR + colour] = read_set(seen, AT.tile_colours + colour * CELLS, CELLS)
    for mark in range(3):  # the selected cell, and the two of the previous step
        cells[FIRST_MARK + mark] = read_set(seen, AT.selected + mark * CELLS, CELLS)


@inlined
def read_seat(seen: np.ndarray, seat: int, cells: np.ndarray) -> tuple[int, int]:
    """Find the cells of the planes of `seat`, and count the shapes and the colours in its hand."""
    hand = read_set(seen, AT.hands + seat * HAND_TILES, HAND_TILES)
    owned = new_shape = new_colour = 0
    scientifix = cells[FIRST_SPECIAL]
    if seen[AT.seats + seat]:
        new_shape = new_colour = cells[FIRST_SPECIAL + JOKER - SCIENTIFIX]
        for shape in range(SCIENTIFIX):
            new_shape |= 0 if has(shapes_in(hand), shape) else cells[FIRST_SHAPE + shape]
        for colour in range(NO_COLOUR):
            of_colour, held = cells[FIRST_COLOUR + colour], hand & SYMBOLIX_TILES & TILES_OF_COLOUR[colour]
            owned |= of_colour if seen[AT.colours + seat * NO_COLOUR + colour] else 0
            new_colour |= 0 if held else of_colour & ~scientifix
    shape_count, colour_count = progress(hand)
    cells[OWNER + seat], cells[NEW_SHAPE + seat], cells[NEW_COLOUR + seat] = owned, new_shape, new_colour
    one_short = TO_WIN_ON[board_with(count(cells[BOARD]))] - 1
    cells[WINS + seat] = new_shape * (shape_count >= one_short) | new_colour * (colour_count >= one_short)
    return shape_count, colour_count


@inlined
def write_count(image: np.ndarray, plane: int, board: int, number: int) -> None:
    """Draw `number` on the cells `board`, and 0 elsewhere."""
    _write_number(image, plane * SQUARES, board, number)


@inlined
def copy_rest(seen: np.ndarray, image: np.ndarray, plane: int) -> None:
    """Copy all of `seen` that is not about a cell, from the start of `plane` on."""
    for index in range(_REST_SIZE):
        image[np.uint64(plane * SQUARES + index)] = seen[np.uint64(AT.hands + index)]
