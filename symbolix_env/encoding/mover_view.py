"""The mover's view of Symbolix as a state, rebuilt from its observation, with the mover as seat 0.

It holds only what the observation holds, and any bytes at all give a state that is safe to use.
"""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count, has, lowest
from ludix_core.native.unpacking import read_set
from ludix_core.state import State, begin_game
from symbolix_env.board import CELL_OF_NUMBER, CELLS, NOWHERE, NUMBER_OF_CELL
from symbolix_env.encoding.observation import AT, COUNTER_BITS, SEATS
from symbolix_env.engine import state as s
from symbolix_env.engine.actions import update_legal
from symbolix_env.sizes import board_with
from symbolix_env.tiles import (
    CHANGE,
    CHANGE_COPIES,
    CHANGE_TILE,
    HAND_TILES,
    JOKER,
    JOKER_TILES,
    KINDS,
    NO_COLOUR,
    NO_TILE,
    SCIENTIFIX,
    TO_WIN,
)

_CELL_BITS = 1 << CELL_OF_NUMBER
_PHASES = len(s.PHASES)


@inlined
def _cells(seen: np.ndarray, start: int) -> int:
    cells = 0
    for number in range(CELLS):
        cells |= _CELL_BITS[number] * (seen[np.uint64(start + number)] & 1)
    return cells


@inlined
def _first(members: int, otherwise: int) -> int:
    return lowest(members) if members else otherwise


@inlined
def seat_count(seen: np.ndarray) -> int:
    """Return the number of seats in the observation `seen`, which is at least 2 whatever it holds."""
    players = 2
    for seat in range(2, SEATS):
        if seen[AT.seats + seat]:
            players = seat + 1
    return players


@compiled
def rebuild(seen: np.ndarray, state: State) -> None:
    """Fill `state` from the observation `seen`, with stand-ins for what is hidden.

    An unknown colour card becomes NO_COLOUR. Another seat's secret tiles become tiles that no hand can
    really hold, and its action cards all become the first kind, so that only their numbers mean anything.
    """
    begin_game(state)
    state.special_tiles, state.grand_secret = seen[AT.options] != 0, seen[AT.options + 1] != 0
    state.step_back, state.cards_dealt = seen[AT.options + 4] != 0, seen[AT.options + 5] & 3
    state.quiet_limit = read_set(seen, AT.quiet_limit, COUNTER_BITS)
    state.quiet_turns = state.quiet_limit - read_set(seen, AT.turns_left, COUNTER_BITS)
    state.changes_captured = count(read_set(seen, AT.changes_captured, CHANGE_COPIES))
    state.step_bans, state.capture_bans = (
        read_set(seen, AT.bans, SEATS),
        read_set(seen, AT.bans + SEATS, SEATS),
    )
    state.players, state.shown = seat_count(seen), 0
    for seat in range(SEATS):
        state.hands[seat] = read_set(seen, AT.hands + seat * HAND_TILES, HAND_TILES)
        state.shown |= state.hands[seat]
        state.colours[seat] = _first(read_set(seen, AT.colours + seat * NO_COLOUR, NO_COLOUR), NO_COLOUR)
    for card in range(s.CARD_KINDS):
        state.cards[0, card] = seen[AT.cards + card] & 3
    _rebuild_board(seen, state)
    state.selected = _first(_cells(seen, AT.selected) & state.occupied, NOWHERE)
    state.step_from = _first(_cells(seen, AT.previous_step), NOWHERE)
    state.step_to = _first(_cells(seen, AT.previous_step + CELLS), NOWHERE)
    state.picked = _first(read_set(seen, AT.picked, HAND_TILES), NO_TILE)
    phase = _first(read_set(seen, AT.phase, _PHASES), s.TURN)
    lacks_cell = phase == s.SWAP_SECOND and state.selected == NOWHERE
    lacks_tile = (phase == s.RETURN_CELL or phase == s.EXCHANGE_SECOND) and state.picked == NO_TILE
    state.phase = s.TURN if lacks_cell or lacks_tile else phase
    update_legal(state)
    for seat in range(1, state.players):
        state.hands[seat] |= ((1 << min(int(seen[AT.secret_counts + seat]), TO_WIN)) - 1) << HAND_TILES
        state.cards[seat, 0] = seen[AT.card_counts + seat] & 3


@compiled
def _rebuild_board(seen: np.ndarray, state: State) -> None:
    state.occupied = state.face_down = _cells(seen, AT.face_down)
    state.tiles[:] = 0
    state.of_kind[:] = 0
    state.of_colour[:] = 0
    for kind in range(KINDS):
        of_kind = _cells(seen, AT.tile_kinds + kind * CELLS) & ~state.occupied
        while of_kind:
            cell = lowest(of_kind)
            of_kind &= of_kind - 1
            colour = 0
            for candidate in range(NO_COLOUR):
                if seen[AT.tile_colours + candidate * CELLS + NUMBER_OF_CELL[cell]]:
                    colour = candidate
            tile = 9 * colour + kind
            if kind == SCIENTIFIX:
                tile = HAND_TILES + colour
            elif kind == JOKER:
                tile = lowest(JOKER_TILES) + has(state.shown, lowest(JOKER_TILES))
            elif kind == CHANGE:
                tile = CHANGE_TILE
            s.lay(state, cell, tile, True)
            s.show(state, tile)
    state.board = board_with(count(state.occupied) + count(read_set(seen, AT.empty, CELLS)))
