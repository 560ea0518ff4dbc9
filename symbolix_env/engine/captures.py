"""What a capture gains a hand, under any table of hands' strengths. It uses no tile that is face down."""

from typing import NamedTuple

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count, has, lowest
from ludix_core.state import State
from symbolix_env.board import facing, opposite
from symbolix_env.engine import state as s
from symbolix_env.engine.actions import jumpable
from symbolix_env.tiles import TO_WIN, tiles_that_add


def strength_table(further_weight: float, win: float) -> np.ndarray:
    """Tabulate a hand's strength by its shapes and colours: its nearer way to win, plus some of the other."""
    shapes, colours = np.indices((16, 16))
    nearer, further = np.maximum(shapes, colours), np.minimum(shapes, colours)
    return np.where(nearer >= TO_WIN, win, nearer + further_weight * further)


class Needs(NamedTuple):
    """The tiles that would add a shape or a colour to a hand, and what each sort would gain it."""

    new_shape: int
    new_colour: int
    shape_gain: float
    colour_gain: float
    double_gain: float
    face_down_gain: float  # on average over the unseen tiles


@inlined
def needs_under(strengths: np.ndarray, state: State, hand: int, viewer: int) -> Needs:
    """Work out what each tile would gain `hand` under `strengths`, from what the seat `viewer` has seen."""
    new_shape, new_colour = tiles_that_add(hand)
    shapes, colours = s.standing(state, hand)
    now = strengths[shapes, colours]
    shape_gain, colour_gain = strengths[shapes + 1, colours] - now, strengths[shapes, colours + 1] - now
    double_gain = strengths[shapes + 1, colours + 1] - now
    unseen = s.unseen_tiles(state, viewer)
    total = (
        count(unseen & new_shape & ~new_colour) * shape_gain
        + count(unseen & new_colour & ~new_shape) * colour_gain
        + count(unseen & new_shape & new_colour) * double_gain
    )
    face_down_gain = total / max(1, count(unseen) + s.unseen_changes(state))
    return Needs(new_shape, new_colour, shape_gain, colour_gain, double_gain, face_down_gain)


@inlined
def tile_gain(needs: Needs, tile: int) -> float:
    """Return what `tile` would gain the hand that has these `needs`."""
    if has(needs.new_shape, tile):
        return needs.double_gain if has(needs.new_colour, tile) else needs.shape_gain
    return needs.colour_gain if has(needs.new_colour, tile) else 0.0


@inlined
def gain(state: State, needs: Needs, cell: int) -> float:
    """Return what capturing the tile on `cell` would gain the hand that has these `needs`."""
    return needs.face_down_gain if has(state.face_down, cell) else tile_gain(needs, state.tiles[cell])


@inlined
def victims_toward(state: State, jumpers: int, direction: int) -> int:
    """Return the cells that the tiles on the cells `jumpers` could jump over in `direction`."""
    return jumpable(state) & facing(s.empty_cells(state), direction) & facing(jumpers, opposite(direction))


@compiled
def best_gain(state: State, needs: Needs, jumpers: int) -> float:
    """Return the gain of the best capture that the tiles on the cells `jumpers` could make."""
    victims, best = 0, 0.0
    for direction in range(6):
        victims |= victims_toward(state, jumpers, direction)
    while victims:
        best = max(best, gain(state, needs, lowest(victims)))
        victims &= victims - 1
    return best
