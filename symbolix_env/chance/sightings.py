"""Which hidden thing an action shows, and how to make the engine show a chosen one.

Each function reads the first state of the arrays that it is given.
"""

import numpy as np

from ludix_core.compiling import compiled
from ludix_core.native.bits import lowest
from ludix_core.state import seat_after
from symbolix_env.engine import actions as a
from symbolix_env.engine import rules
from symbolix_env.engine import state as s
from symbolix_env.tiles import CHANGE_TILE


def is_blind(action: int) -> bool:
    """Tell whether `action` is a blind draw."""
    return a.FIRST_BLIND <= action < a.PASS


@compiled
def cell_seen(states: np.ndarray, action: int) -> int:
    """Return the cell of the face-down tile that a legal `action` reveals or jumps over, or NOWHERE."""
    return a.uncovered_cell(states[0], action)


@compiled
def hand_picked_from(states: np.ndarray, action: int) -> int:
    """Return the seat from whose hand a legal `action` picks a tile, by name or blind."""
    if action < a.FIRST_BLIND:
        return s.holder(states[0], action - a.FIRST_TILE)
    return seat_after(states[0], states[0].to_move, action - a.FIRST_BLIND)


@compiled
def seats_swapped(states: np.ndarray, action: int) -> tuple[int, int]:
    """Return the two seats whose colours `action` swaps."""
    return a.seats_of(states[0], action)


@compiled
def secrets_of(states: np.ndarray, seat: int) -> int:
    """Return the set of the secret tiles of `seat`."""
    return states[0].hands[seat] & ~states[0].shown


@compiled
def undecided_tiles(states: np.ndarray) -> tuple[int, int]:
    """Return the set of the tiles that no seat has seen, and the number of such `change` tiles."""
    return s.undecided_tiles(states[0]), s.unseen_changes(states[0])


@compiled
def play_showing(states: np.ndarray, action: int, tile: int) -> None:
    """Play `action`, which shows a face-down tile or draws one blind, so that it is `tile`."""
    if action >= a.FIRST_BLIND:
        rules.play(states[0], a.FIRST_TILE + tile)
    else:
        states[0].tiles[cell_seen(states, action)] = tile
        rules.play(states[0], action)


@compiled
def tile_seen(before: np.ndarray, after: np.ndarray) -> tuple[int, bool]:
    """Return the tile that an action showed to the mover, and whether it stays the mover's secret."""
    mover = before[0].to_move
    if after[0].shown != before[0].shown:
        return lowest(after[0].shown & ~before[0].shown), False
    if s.unseen_changes(after[0]) < s.unseen_changes(before[0]):
        return CHANGE_TILE, False
    return lowest(secrets_of(after, mover) & ~secrets_of(before, mover)), True
