"""The state of a game of Symbolix, and the few ways in which its board changes."""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count, has
from ludix_core.state import State, state_dtype
from symbolix_env.board import CELLS
from symbolix_env.sizes import CELLS_ON, COLOURS_ON, TILES_ON, TO_WIN_ON
from symbolix_env.tiles import (
    CHANGE,
    CHANGE_COPIES,
    CHANGE_TILE,
    COLOUR_OF,
    KIND_OF,
    KINDS,
    NO_COLOUR,
    NO_TILE,
    PLAIN_SET,
    SPECIAL_SET,
    TO_WIN,
    progress,
)

MOST_SEATS = 6

CARDS = ("change_colour", "swap_tiles", "ban_steps", "ban_captures", "return_tile", "exchange_tiles")
CHANGE_COLOUR, SWAP_TILES, BAN_STEPS, BAN_CAPTURES, RETURN_TILE, EXCHANGE_TILES = range(len(CARDS))
CARD_KINDS = len(CARDS)
CARD_COPIES = 2

# What the mover has to decide next.
PHASES = {
    "turn": "play a card, reveal a tile or use one",
    "move": "reveal a tile or use one",
    "use_revealed": "use the tile just revealed",
    "colours_by_card": "name two seats that swap colours",
    "colours_by_reveal": "name two seats that swap colours",
    "colours_by_capture": "name two seats that swap colours",
    "swap_first": "pick the first cell to swap",
    "swap_second": "pick the second cell to swap",
    "return_tile": "pick a hand tile to return",
    "return_cell": "pick an empty cell for the tile",
    "exchange_first": "pick a hand tile to exchange",
    "exchange_second": "pick a tile from another hand",
}
TURN, MOVE, USE_REVEALED, COLOURS_BY_CARD, COLOURS_BY_REVEAL, COLOURS_BY_CAPTURE = range(6)
SWAP_FIRST, SWAP_SECOND, RETURN_PICK, RETURN_CELL, EXCHANGE_FIRST, EXCHANGE_SECOND = range(6, 12)
PHASE_AFTER_CARD = np.array([COLOURS_BY_CARD, SWAP_FIRST, MOVE, MOVE, RETURN_PICK, EXCHANGE_FIRST])

STATE = state_dtype(
    [
        # Options.
        ("special_tiles", np.bool_),
        ("grand_secret", np.bool_),
        ("strategy", np.bool_),
        ("secret_colours", np.bool_),
        ("step_back", np.bool_),
        ("cards_dealt", np.int8),
        ("board", np.uint8),
        ("quiet_limit", np.int16),
        # The turn.
        ("quiet_turns", np.int16),
        ("phase", np.int8),
        ("selected", np.int8),  # the cell just revealed, or the first one picked for a swap
        ("picked", np.int8),  # the hand tile picked for a card; it stays in its hand until the card resolves
        ("step_from", np.int8),  # the previous turn's step, while it may not be undone
        ("step_to", np.int8),
        ("last_from", np.int8),  # the last reveal, step or jump, for pictures only
        ("last_to", np.int8),
        ("step_bans", np.int8),  # sets of the seats whose bans are running
        ("capture_bans", np.int8),
        ("changes_captured", np.int8),
        # The legal actions, as nine sets: see `actions`.
        ("legal", np.int64, (9,)),
        # The board. Sets of cells by colour and by kind hold face-up tiles only.
        ("occupied", np.int64),
        ("face_down", np.int64),
        ("of_colour", np.int64, (NO_COLOUR + 1,)),
        ("of_kind", np.int64, (KINDS,)),
        # Sets of tiles. One that is in a hand and has not been shown is secret.
        ("shown", np.int64),
        ("hands", np.int64, (MOST_SEATS,)),
        ("tiles", np.int8, (CELLS,)),
        # The seats.
        ("colours", np.int8, (MOST_SEATS,)),
        ("colour_known_to", np.int8, (MOST_SEATS,)),  # the set of seats that know each seat's card
        ("cards", np.int8, (MOST_SEATS, CARD_KINDS)),
        ("played", np.int8, (CARD_KINDS,)),
    ]
)


@compiled
def lay(state: State, cell: int, tile: int, face_up: bool) -> None:
    """Put `tile` on `cell`, which must be empty."""
    here = 1 << cell
    state.tiles[cell] = tile
    state.occupied |= here
    if face_up:
        state.of_colour[COLOUR_OF[tile]] |= here
        state.of_kind[KIND_OF[tile]] |= here
    else:
        state.face_down |= here


@inlined
def lift(state: State, cell: int) -> tuple[int, bool]:
    """Take the tile off `cell`, and return it with whether it was face up."""
    tile, face_up, elsewhere = int(state.tiles[cell]), not has(state.face_down, cell), ~(1 << cell)
    state.tiles[cell] = NO_TILE
    state.occupied &= elsewhere
    state.face_down &= elsewhere
    state.of_colour[COLOUR_OF[tile]] &= elsewhere
    state.of_kind[KIND_OF[tile]] &= elsewhere
    return tile, face_up


@inlined
def slide(state: State, origin: int, landing: int) -> None:
    """Move the tile on `origin` to `landing`, which must be empty.

    It does what `lift` and `lay` would, in fewer instructions, since most actions come through here. Unsigned
    indices spare Numba's test for negative ones.
    """
    tile, both = np.uint8(state.tiles[np.uint8(origin)]), 1 << origin | 1 << landing
    state.tiles[np.uint8(origin)], state.tiles[np.uint8(landing)] = NO_TILE, tile
    state.occupied ^= both
    if has(state.face_down, origin):
        state.face_down ^= both
    else:
        state.of_colour[np.uint8(COLOUR_OF[tile])] ^= both
        state.of_kind[np.uint8(KIND_OF[tile])] ^= both


@inlined
def swap_cells(state: State, first: int, second: int) -> None:
    """Swap the tiles on two cells, each staying face up or face down."""
    tile, face_up = lift(state, first)
    slide(state, second, first)
    lay(state, second, tile, face_up)


@inlined
def show(state: State, tile: int) -> None:
    """Note that every seat has seen `tile`."""
    if tile != CHANGE_TILE:
        state.shown |= 1 << tile


@inlined
def turn_up(state: State, cell: int) -> None:
    """Turn the tile on `cell` face up."""
    tile, _ = lift(state, cell)
    lay(state, cell, tile, True)
    show(state, tile)


@inlined
def cells_in_play(state: State) -> int:
    """Return the set of the board's cells."""
    return CELLS_ON[state.board]


@inlined
def empty_cells(state: State) -> int:
    """Return the set of the board's cells that hold no tile."""
    return cells_in_play(state) & ~state.occupied


@compiled
def tile_set(state: State) -> int:
    """Return the set of tiles in the game, `change` aside."""
    return (SPECIAL_SET if state.special_tiles else PLAIN_SET) & TILES_ON[state.board]


@inlined
def colour_count(state: State) -> int:
    """Count the colours in the game, which are the first so many."""
    return COLOURS_ON[state.board]


@compiled
def hand_wins(state: State, hand: int) -> bool:
    """Tell whether `hand` has enough shapes or enough colours to win."""
    return max(progress(hand)) >= TO_WIN_ON[state.board]


@inlined
def standing(state: State, hand: int) -> tuple[int, int]:
    """Return the shapes and the colours of a hand that is as near to a win on the full board as `hand` is.

    Bots and networks measure hands by this, so that their numbers mean the same on every board.
    """
    (shapes, colours), head_start = progress(hand), TO_WIN - TO_WIN_ON[state.board]
    return shapes + head_start, colours + head_start


@inlined
def all_seats(state: State) -> int:
    """Return the set of the seats in the game."""
    return (1 << state.players) - 1


@compiled
def holder(state: State, tile: int) -> int:
    """Return the seat whose hand holds `tile`."""
    seat = 0
    while seat < state.players - 1 and not has(state.hands[seat], tile):
        seat += 1
    return seat


@inlined
def exchange(state: State, first_tile: int, second_tile: int) -> None:
    """Swap two tiles between the hands that hold them."""
    first, second = holder(state, first_tile), holder(state, second_tile)
    both = 1 << first_tile | 1 << second_tile
    state.hands[first] ^= both
    state.hands[second] ^= both


@inlined
def unseen_tiles(state: State, seat: int) -> int:
    """Return the tiles, `change` aside, that `seat` has not seen."""
    return tile_set(state) & ~state.shown & ~state.hands[seat]


@inlined
def undecided_tiles(state: State) -> int:
    """Return the tiles, `change` aside, that no seat has seen."""
    tiles = -1
    for seat in range(state.players):
        tiles &= unseen_tiles(state, seat)
    return tiles


@inlined
def unseen_changes(state: State) -> int:
    """Count the `change` tiles that nobody has seen."""
    return CHANGE_COPIES * state.special_tiles - state.changes_captured - count(state.of_kind[CHANGE])
