"""An observation as a 9 × 9 image that counts, on each cell, the jumps that are one part short.

Like the plain planes, it comes from the flat observation alone. Shapes are written with B observations.
"""

from collections.abc import Sequence

import numpy as np

from symbolix_env.board import GRID
from symbolix_env.encoding.hands import Array, constant, library_of, read_hands
from symbolix_env.encoding.jump_planes import CHANCE_UNITS, CLOCK_TURNS, JUMP_PLANE_NAMES, draw_jump_planes
from symbolix_env.encoding.observation import COUNTER_BITS, LAYOUT, SEATS
from symbolix_env.encoding.planes import SQUARES
from symbolix_env.geometry import images
from symbolix_env.geometry.drawer import Drawer
from symbolix_env.geometry.grid import NEIGHBOURS
from symbolix_env.sizes import SIZES
from symbolix_env.tiles import CHANGE, CHANGE_COPIES, COLOURS, JOKER, JOKER_TILES, SCIENTIFIX, SHAPES

JOKERS = JOKER_TILES.bit_count()  # the last tiles of a hand

# _NEXT[direction, square] is the next square that way. Square 0 is off the board, so it always holds 0.
_SQUARE_OF_CELL = np.append(GRID @ (9, 1), 0)
_NEXT = np.zeros((6, SQUARES), np.int64)
_NEXT[:, _SQUARE_OF_CELL[:-1]] = _SQUARE_OF_CELL[NEIGHBOURS.T]
_AHEAD, _BEHIND = _NEXT.tolist(), np.roll(_NEXT, 3, 0).tolist()
_BEYOND = np.take_along_axis(_NEXT, _NEXT, 1).tolist()

_COLOURS_ON, _SHAPES_ON = zip(*((size.colours, size.shapes) for size in SIZES.values()), strict=True)
# The greatest value of a plane whose name has such a word.
_MAX_BY_WORD = {
    "exits": 6,
    "near": 6,
    "over": 6,
    "from": 6,
    "to": 6,
    "clock": CLOCK_TURNS,
    "chance": CHANCE_UNITS,
}


def _highest(name: str) -> np.ndarray:
    if name in images.PLANE_NAMES:
        return images.HIGHEST[images.PLANE_NAMES.index(name)]
    return np.full((9, 9), max(_MAX_BY_WORD.get(word, 1) for word in name.split("_")), np.float32)


def _by_arithmetic(flat: Array) -> Array:
    """Draw `flat` observations [B, 2112] by arithmetic, as [B, planes, 81]."""
    library, seen, plain = library_of(flat), LAYOUT.split(flat), images.planes_by_arithmetic(flat)
    drawn = {name: plain[:, at : at + 1] for at, name in enumerate(images.PLANE_NAMES)}  # each [B, 1, 81]

    def of_seats(role: str) -> Array:  # [B, seats, 81]
        return plain[:, images.PLANE_NAMES.index(f"{role}_0") :][:, :SEATS]

    seated, board, empty = seen["seats"][:, :, None], drawn["board"], drawn["empty"]
    shape_count, colour_count = of_seats("shape_count"), of_seats("colour_count")
    jumper = of_seats("owner") + seated * drawn["joker"]
    victims = {
        "face_down": seated * drawn["face_down"],
        "new": library.maximum(of_seats("new_shape"), of_seats("new_colour")),
        "nearer": library.maximum(
            of_seats("new_shape") * (shape_count >= colour_count),
            of_seats("new_colour") * (colour_count >= shape_count),
        ),
        "wins": of_seats("wins"),
    }
    by_seat = victims | {"jumper": jumper, "shape_count": shape_count, "colour_count": colour_count}
    drawn["exits"] = board * empty[..., _AHEAD].sum(2)
    by_seat["jumpers_near"] = board * jumper[..., _AHEAD].sum(2)
    by_seat["over"] = (jumper[..., _BEHIND] * empty[..., _AHEAD]).sum(2)
    for name, victim in victims.items():
        ahead = victim[..., _AHEAD]  # [B, seats, directions, 81]
        by_seat[f"from_{name}"] = board * (ahead * empty[..., _BEYOND]).sum(2)
        by_seat[f"to_{name}"] = board * (ahead * jumper[..., _BEYOND]).sum(2)
    for name, chance in _chances(seen, board.sum(2)).items():
        by_seat[name] = chance[:, :, None] * victims["face_down"]

    turns_left = seen["turns_left"] @ constant(2 ** np.arange(COUNTER_BITS), flat)
    drawn["clock"] = (CLOCK_TURNS + 1 - turns_left).clip(0, CLOCK_TURNS)[:, None, None] * board
    for role, seats in by_seat.items():
        drawn |= {f"{role}_{seat}": seats[:, seat : seat + 1] for seat in range(SEATS)}
    return library.concat([drawn[name] for name in JUMP_PLANE_NAMES], 1)


def _unseen(seen: dict[str, Array], cell_count: Array) -> tuple[Array, Array, Array, Array]:
    """Count the unseen Symbolix [B, colours, shapes], Scientifix [B, colours], jokers and `change` [B, 1]."""
    has_special_tiles, kinds, held = seen["options"][:, :1], seen["tile_kinds"], seen["hands"].sum(1)
    has_colour = constant(np.arange(len(COLOURS)), cell_count) < images.by_board(cell_count, _COLOURS_ON)
    shapes = images.by_board(cell_count, _SHAPES_ON) - has_special_tiles  # which replace the last shape
    has_shape = constant(np.arange(len(SHAPES)), cell_count) < shapes
    face_up = seen["tile_colours"] @ kinds.mT  # [B, colours, kinds]
    shown = face_up[:, :, :SCIENTIFIX] + held[:, :-JOKERS].reshape(-1, len(COLOURS), len(SHAPES))
    shown_jokers = kinds[:, JOKER].sum(1) + held[:, -JOKERS:].sum(1)
    shown_changes = kinds[:, CHANGE].sum(1) + seen["changes_captured"].sum(1)
    return (
        (1 - shown) * has_colour[:, :, None] * has_shape[:, None],
        (1 - face_up[:, :, SCIENTIFIX]) * has_colour,
        JOKERS * has_special_tiles - shown_jokers[:, None],
        CHANGE_COPIES * has_special_tiles - shown_changes[:, None],
    )


def _chances(seen: dict[str, Array], cell_count: Array) -> dict[str, Array]:
    """Return how likely an unseen tile is to be each seat's jumper, and to bring it nearer: [B, seats]."""
    library, (symbolix, scientifix, jokers, changes) = library_of(cell_count), _unseen(seen, cell_count)
    of_colour = symbolix.sum(2) + scientifix
    unseen = (of_colour.sum(1)[:, None] + jokers + changes).clip(min=1)
    hands = read_hands(seen["hands"])
    by_shape = (1 - hands.shapes) * (hands.shape_counts >= hands.colour_counts)[:, :, None]
    by_colour = (1 - hands.colours) * (hands.colour_counts >= hands.shape_counts)[:, :, None]
    is_nearer = library.maximum(by_colour[..., None], by_shape[:, :, None])  # [B, seats, colours, shapes]
    counts = {
        "jumper_chance": (seen["colours"] * of_colour[:, None]).sum(2) + jokers,
        "nearer_chance": (is_nearer * symbolix[:, None]).sum((2, 3)) + jokers,
    }
    # The half keeps an exact quotient from being rounded down on any device.
    return {name: library.floor((CHANCE_UNITS * each + 0.5) / unseen) for name, each in counts.items()}


_DRAWER = Drawer(JUMP_PLANE_NAMES, draw_jump_planes, _by_arithmetic)


def jump_planes(observations: Array, names: Sequence[str] | None = None) -> Array:
    """Do as `planes` does, but draw the jump planes, of shape (..., channels, 9, 9).

    Args:
        observations: Flat observations, in NumPy or torch. Jump planes are returned as they are.
        names: The planes to return, in this order. By default they are all of `JUMP_PLANE_NAMES`.
    """
    return _DRAWER.draw(observations, names)


def compact_planes(observations: np.ndarray) -> np.ndarray:
    """Do as `geometry.compact_planes` does, but draw the jump planes."""
    return _DRAWER.compact(observations)


# With these, the module is the `Images` of `observation="jumps"`.
PLANE_NAMES, planes = JUMP_PLANE_NAMES, jump_planes
HIGHEST = np.stack([_highest(name) for name in JUMP_PLANE_NAMES])
