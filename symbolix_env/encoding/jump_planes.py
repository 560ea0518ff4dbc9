"""The jump planes of an observation in compiled code, as bytes. `geometry.jumps` draws the same in torch.

A jump takes three cells in a line: a jumper, a victim and an empty landing. Each cell counts the lines on
which the other two parts are in place.
"""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count
from ludix_core.native.unpacking import read_set, set_writer
from symbolix_env.board import CELL_OF_NUMBER, CELLS, facing, opposite
from symbolix_env.encoding import planes as p
from symbolix_env.encoding.observation import AT, COUNTER_BITS, SEATS
from symbolix_env.encoding.planes import SQUARES
from symbolix_env.sizes import TILES_ON, board_with
from symbolix_env.tiles import (
    CHANGE_COPIES,
    HAND_TILES,
    JOKER_TILES,
    NO_COLOUR,
    PLAIN_SET,
    SCIENTIFIX,
    SPECIAL_SET,
    TILES_OF_COLOUR,
    tiles_that_add,
)

CHANCE_UNITS = 16  # in a certainty
CLOCK_TURNS = 8  # the last ones before a draw, which `clock` counts

_AS_IN_PLANES = (
    *("board", "empty", "face_down", "scientifix", "joker", "change"),
    *("selected", "step_from", "step_to"),
)
_VICTIMS = ("face_down", "new", "nearer", "wins")
_OF_A_SEAT = (
    *("jumper", "jumpers_near", "over", "from_face_down", "to_face_down"),
    *(f"{part}{victim}" for victim in _VICTIMS[1:] for part in ("", "from_", "to_")),
    *("shape_count", "colour_count", "jumper_chance", "nearer_chance"),
)
JUMP_PLANE_NAMES = (
    *_AS_IN_PLANES,
    *("exits", "clock"),
    *(f"{role}_{seat}" for seat in range(SEATS) for role in _OF_A_SEAT),
    *p.PLANE_NAMES[p.FIRST_REST :],
)
_COPIED = np.array([p.PLANE_NAMES.index(name) for name in _AS_IN_PLANES])
_EXITS, _CLOCK = map(JUMP_PLANE_NAMES.index, ("exits", "clock"))
_FIRST_SEAT, _FIRST_REST = map(JUMP_PLANE_NAMES.index, ("jumper_0", "rest_0"))
_SEAT_PLANES = len(_OF_A_SEAT)
_JUMPER, _JUMPERS_NEAR, _OVER = map(_OF_A_SEAT.index, ("jumper", "jumpers_near", "over"))
_FROM = np.array([_OF_A_SEAT.index(f"from_{victim}") for victim in _VICTIMS])
_SHAPE_COUNT, _COLOUR_COUNT = map(_OF_A_SEAT.index, ("shape_count", "colour_count"))
_JUMPER_CHANCE, _NEARER_CHANCE = map(_OF_A_SEAT.index, ("jumper_chance", "nearer_chance"))
_JOKERS, _CHANGES = map(p.PLANE_NAMES.index, ("joker", "change"))

# The bitboard for each value of each byte of a set of cells in reading order.
_BITS_OF_BYTE = np.arange(256) >> np.arange(8)[:, None] & 1  # [bit, value]
_BITBOARDS = np.append(1 << CELL_OF_NUMBER, [0] * 3).reshape(8, 8) @ _BITS_OF_BYTE  # [byte, value]
_write_bitboard = set_writer(np.append(CELL_OF_NUMBER, CELLS)[p.CELL_OF_SQUARE])


@compiled
def draw_jump_planes(observations: np.ndarray, images: np.ndarray, cells: np.ndarray) -> None:
    """Draw each of `observations` in a flat row of `images`. `cells` has a set for each plain plane."""
    for row in range(len(observations)):
        seen, image = observations[row], images[row]
        p.read_board(seen, cells)
        for plane, source in enumerate(_COPIED):
            p.write_plane(image, plane * SQUARES, cells[source])
        _write_neighbours(image, _EXITS, _bitboard(cells[p.EMPTY]), _bitboard(cells[p.BOARD]))
        turns_left = max(read_set(seen, AT.turns_left, COUNTER_BITS), 1)
        p.write_count(image, _CLOCK, cells[p.BOARD], max(CLOCK_TURNS + 1 - turns_left, 0))

        unseen, unseen_changes = _unseen(seen, cells)
        for seat in range(SEATS):
            first = _FIRST_SEAT + seat * _SEAT_PLANES
            if not seen[AT.seats + seat]:
                for plane in range(first, first + _SEAT_PLANES):
                    p.write_plane(image, plane * SQUARES, 0)
                continue
            shapes, colours = p.read_seat(seen, seat, cells)
            _draw_jumps(image, first, seat, cells, shapes - colours)
            p.write_count(image, first + _SHAPE_COUNT, cells[p.BOARD], shapes)
            p.write_count(image, first + _COLOUR_COUNT, cells[p.BOARD], colours)
            jumpers, nearer = _tiles_that_serve(seen, seat, shapes - colours)
            for plane, tiles in ((_JUMPER_CHANCE, jumpers), (_NEARER_CHANCE, nearer)):
                chance = CHANCE_UNITS * count(unseen & tiles) // max(count(unseen) + unseen_changes, 1)
                p.write_count(image, first + plane, cells[p.FACE_DOWN], chance)
        p.copy_rest(seen, image, _FIRST_REST)


@inlined
def _unseen(seen: np.ndarray, cells: np.ndarray) -> tuple[int, int]:
    """Return the set of tiles that the observer has not seen, and the number of such `change` tiles."""
    has_special_tiles, shown = seen[AT.options] != 0, 0
    for seat in range(SEATS):
        shown |= read_set(seen, AT.hands + seat * HAND_TILES, HAND_TILES)
    for colour in range(NO_COLOUR):
        of_colour = cells[p.FIRST_COLOUR + colour]
        for shape in range(SCIENTIFIX):
            shown |= (of_colour & cells[p.FIRST_SHAPE + shape] != 0) << (SCIENTIFIX * colour + shape)
        shown |= (of_colour & cells[p.FIRST_SPECIAL] != 0) << (HAND_TILES + colour)
    tiles = (SPECIAL_SET if has_special_tiles else PLAIN_SET) & TILES_ON[board_with(count(cells[p.BOARD]))]
    unseen = tiles & ~shown
    for _ in range(count(cells[_JOKERS])):  # the board does not say which joker it shows
        jokers = unseen & JOKER_TILES
        unseen ^= jokers & -jokers
    seen_changes = count(cells[_CHANGES]) + count(read_set(seen, AT.changes_captured, CHANGE_COPIES))
    return unseen, CHANGE_COPIES * has_special_tiles - seen_changes


@inlined
def _tiles_that_serve(seen: np.ndarray, seat: int, lead_of_shapes: int) -> tuple[int, int]:
    """Return the tiles that `seat` may jump with, and those that would bring its hand nearer to a win."""
    jumpers = JOKER_TILES
    for colour in range(NO_COLOUR):
        jumpers |= TILES_OF_COLOUR[colour] if seen[AT.colours + seat * NO_COLOUR + colour] else 0
    new_shape, new_colour = tiles_that_add(read_set(seen, AT.hands + seat * HAND_TILES, HAND_TILES))
    return jumpers, _nearer(new_shape, new_colour, lead_of_shapes)


@inlined
def _nearer(new_shape: int, new_colour: int, lead_of_shapes: int) -> int:
    """Of what adds a shape and what adds a colour, keep what adds to a hand's greater count."""
    return (new_shape if lead_of_shapes >= 0 else 0) | (new_colour if lead_of_shapes <= 0 else 0)


@inlined
def _draw_jumps(image: np.ndarray, first: int, seat: int, cells: np.ndarray, lead_of_shapes: int) -> None:
    """Draw the jumpers, the victims and the lines of `seat`, whose planes start at `first`."""
    jumpers, empty = _bitboard(cells[p.OWNER + seat] | cells[_JOKERS]), _bitboard(cells[p.EMPTY])
    board = _bitboard(cells[p.BOARD])
    _write_bitboard(image, (first + _JUMPER) * SQUARES, jumpers)
    _write_neighbours(image, first + _JUMPERS_NEAR, jumpers, board)
    _write_middles(image, first + _OVER, jumpers, empty)

    new_shape, new_colour = cells[p.NEW_SHAPE + seat], cells[p.NEW_COLOUR + seat]
    nearer = _nearer(new_shape, new_colour, lead_of_shapes)
    of_each_kind = (cells[p.FACE_DOWN], new_shape | new_colour, nearer, cells[p.WINS + seat])
    for kind in range(len(_VICTIMS)):
        victims, plane = _bitboard(of_each_kind[kind]), first + _FROM[kind]
        if kind:  # the seats share the plane `face_down`
            _write_bitboard(image, (plane - 1) * SQUARES, victims)
        _write_ends(image, plane, victims, empty, board)
        _write_ends(image, plane + 1, victims, jumpers, board)


@inlined
def _bitboard(numbers: int) -> int:
    """Turn a set of cells in reading order into the engine's order, which `facing` needs."""
    cells = 0
    for byte in range(8):
        cells |= _BITBOARDS[byte, numbers >> 8 * byte & 255]
    return cells


@inlined
def _write_ends(image: np.ndarray, plane: int, victims: int, far_ends: int, board: int) -> None:
    """Count the lines that go from each cell of the `board` over one of `victims`, to one of `far_ends`."""

    def ends(way: int) -> int:
        return facing(victims & facing(far_ends, way), way) & board

    if victims:
        _write_bitboard(image, plane * SQUARES, (ends(0), ends(1), ends(2), ends(3), ends(4), ends(5)))
    else:  # as for `wins`, during most of a game
        _write_bitboard(image, plane * SQUARES, 0)


@inlined
def _write_middles(image: np.ndarray, plane: int, jumpers: int, empty: int) -> None:
    """Count the lines that go over each cell from one of `jumpers`, to one of the `empty` cells."""

    def middles(way: int) -> int:
        return facing(jumpers, opposite(way)) & facing(empty, way)

    lines = (middles(0), middles(1), middles(2), middles(3), middles(4), middles(5))
    _write_bitboard(image, plane * SQUARES, lines)


@inlined
def _write_neighbours(image: np.ndarray, plane: int, cells: int, board: int) -> None:
    """Count the `cells` that touch each cell of the `board`."""

    def beside(way: int) -> int:
        return facing(cells, way) & board

    neighbours = (beside(0), beside(1), beside(2), beside(3), beside(4), beside(5))
    _write_bitboard(image, plane * SQUARES, neighbours)
