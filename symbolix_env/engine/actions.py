"""The 511 actions, and which of them are legal.

`state.legal` holds nine sets: for each direction, the cells whose tile can go that way; the cells
that can be revealed or picked; pairs of seats and cards; and hand tiles, blind draws and the pass.
"""

import itertools

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count, has, nth
from ludix_core.native.unpacking import set_writer
from ludix_core.state import State, seat_after
from symbolix_env.board import (
    CELL_OF_NUMBER,
    CELLS,
    NEIGHBOUR,
    NOWHERE,
    NUMBER_OF_CELL,
    direction_between,
    facing,
    only,
)
from symbolix_env.engine import state as s
from symbolix_env.tiles import HAND_TILES, JOKER, SCIENTIFIX

# Seats are counted from the mover.
SEAT_PAIRS = np.array(list(itertools.combinations(range(s.MOST_SEATS), 2)))

FIRST_CELL = 6 * CELLS  # below it, `direction * 61 + cell` steps or jumps
FIRST_PAIR = FIRST_CELL + CELLS
FIRST_CARD = FIRST_PAIR + len(SEAT_PAIRS)
FIRST_TILE = FIRST_CARD + s.CARD_KINDS
FIRST_BLIND = FIRST_TILE + HAND_TILES
PASS = FIRST_BLIND + s.MOST_SEATS
ACTION_COUNT = PASS + 1

CELL_SET, PAIR_AND_CARD_SET, TILE_AND_PASS_SET = 6, 7, 8
_SET_SIZES = [CELLS] * 7 + [FIRST_TILE - FIRST_PAIR, ACTION_COUNT - FIRST_TILE]
# Unsigned, since Numba tests every signed index for counting from the end.
SET_OF_ACTION = np.repeat(np.arange(9, dtype=np.uint8), _SET_SIZES)
BIT_OF_ACTION = np.array(
    [*np.tile(CELL_OF_NUMBER, 7), *range(_SET_SIZES[7]), *range(_SET_SIZES[8])], np.uint8
)
_ACTION_OF_BIT = np.zeros((9, 64), np.int16)
_ACTION_OF_BIT[SET_OF_ACTION, BIT_OF_ACTION] = range(ACTION_COUNT)
_PAIRS_AMONG = np.array(
    [sum(1 << int(pair) for pair in np.flatnonzero(SEAT_PAIRS[:, 1] < n)) for n in range(7)]
)

write_cells = set_writer(CELL_OF_NUMBER)
_write_pairs_and_cards, _write_tiles_and_pass = (set_writer(range(size)) for size in _SET_SIZES[7:])


@inlined
def move_action(cell: int, direction: int) -> int:
    """Return the action that steps or jumps from `cell` in `direction`."""
    return direction * CELLS + NUMBER_OF_CELL[cell]


@inlined
def _bit_of(action: int) -> int:
    return int(np.int64(BIT_OF_ACTION[action]))


@inlined
def cell_of(action: int) -> int:
    """Return the cell that a step or a jump leaves, or that an action reveals or picks."""
    return _bit_of(action)


@inlined
def direction_of(action: int) -> int:
    """Return the direction of a step or a jump."""
    return int(np.int64(SET_OF_ACTION[action]))


@inlined
def seats_of(state: State, action: int) -> tuple[int, int]:
    """Return the two seats whose colours an action swaps."""
    pair = SEAT_PAIRS[action - FIRST_PAIR]
    return seat_after(state, state.to_move, pair[0]), seat_after(state, state.to_move, pair[1])


@inlined
def is_banned(bans: int, seat: int) -> bool:
    """Tell whether `bans`, a set of seats, holds one other than `seat`: nobody bans themselves."""
    return bans & ~(1 << seat) != 0


@inlined
def jumpers(state: State, seat: int) -> int:
    """Return the cells of the face-up tiles that `seat` may jump with."""
    return state.of_colour[state.colours[seat]] | state.of_kind[JOKER]


@inlined
def jumpable(state: State) -> int:
    """Return the cells whose tiles may be jumped over."""
    return state.occupied & ~state.of_kind[SCIENTIFIX]


@inlined
def allow_uses(state: State, usable: int) -> None:
    """Allow the steps and jumps of the tiles on `usable` cells."""
    steppers = usable & (state.occupied if state.grand_secret else state.occupied & ~state.face_down)
    if is_banned(state.step_bans, state.to_move):
        steppers = 0
    leapers = 0 if is_banned(state.capture_bans, state.to_move) else usable & jumpers(state, state.to_move)
    empty, victims = s.empty_cells(state), jumpable(state)
    for direction in range(6):
        before_empty = facing(empty, direction)
        state.legal[direction] = steppers & before_empty | leapers & facing(victims & before_empty, direction)
    # No stepping back. Once a card has filled the cell that was left, that way is a jump.
    undoing = only(state.step_to) * (empty & only(state.step_from) != 0)
    state.legal[direction_between(state.step_to, state.step_from)] &= ~undoing


@inlined
def _playable_cards(state: State) -> int:
    """A card can be played only when it can be fully resolved."""
    playable = hands_with_tiles = 0
    for card in range(s.CARD_KINDS):
        playable |= (state.cards[state.to_move, card] > 0) << card
    for seat in range(state.players):
        hands_with_tiles += state.hands[seat] != 0
    if count(state.occupied) < 2:
        playable &= ~(1 << s.SWAP_TILES)
    if hands_with_tiles < 1:  # the tiles always leave an empty cell
        playable &= ~(1 << s.RETURN_TILE)
    if hands_with_tiles < 2:
        playable &= ~(1 << s.EXCHANGE_TILES)
    return playable


@inlined
def _pickable_tiles(state: State) -> int:
    """Tiles that the mover can see go by name; another seat's secret ones, by a blind draw."""
    excluded = s.holder(state, state.picked) if state.phase == s.EXCHANGE_SECOND else NOWHERE
    picks = 0
    for offset in range(state.players):
        seat = seat_after(state, state.to_move, offset)
        if seat != excluded:
            unnamed = state.hands[seat] & ~state.shown if offset else 0
            picks |= state.hands[seat] & ~unnamed | (unnamed != 0) << (HAND_TILES + offset)
    return picks


@compiled
def update_legal(state: State) -> None:
    """Work out `state.legal` from the rest of the state."""
    legal, phase = state.legal, state.phase
    for index in range(9):
        legal[index] = 0
    if phase == s.TURN or phase == s.MOVE:
        legal[CELL_SET] = state.face_down
        allow_uses(state, state.occupied)
        if not state.face_down and count_actions(state) == 0:
            legal[TILE_AND_PASS_SET] = 1 << (PASS - FIRST_TILE)
        if phase == s.TURN and state.cards_dealt:
            legal[PAIR_AND_CARD_SET] = _playable_cards(state) << (FIRST_CARD - FIRST_PAIR)
    elif phase == s.USE_REVEALED:
        allow_uses(state, only(state.selected))
    elif phase == s.SWAP_FIRST or phase == s.SWAP_SECOND:
        legal[CELL_SET] = state.occupied & ~only(state.selected)
    elif phase == s.RETURN_CELL:
        legal[CELL_SET] = s.empty_cells(state)
    elif phase == s.RETURN_PICK or phase == s.EXCHANGE_FIRST or phase == s.EXCHANGE_SECOND:
        legal[TILE_AND_PASS_SET] = _pickable_tiles(state)
    else:
        legal[PAIR_AND_CARD_SET] = _PAIRS_AMONG[state.players]


@inlined
def is_jump(state: State, cell: int, direction: int) -> bool:
    """Tell whether a legal move from `cell` in `direction` is a jump rather than a step."""
    return has(state.occupied, NEIGHBOUR[cell, direction])


@inlined
def uncovered_cell(state: State, action: int) -> int:
    """Return the cell of the face-down tile that `action` would reveal or jump over, or NOWHERE."""
    cell = cell_of(action)
    if action < FIRST_CELL:
        cell = NEIGHBOUR[cell, direction_of(action)]
    elif action >= FIRST_PAIR or not (state.phase == s.TURN or state.phase == s.MOVE):
        return NOWHERE
    return cell if has(state.face_down, cell) else NOWHERE


@compiled
def is_legal(state: State, action: int) -> bool:
    """Tell whether the mover may play `action`."""
    return has(state.legal[SET_OF_ACTION[action]], _bit_of(action))


@compiled
def count_actions(state: State) -> int:
    """Count the legal actions."""
    total = 0
    for index in range(9):
        total += count(state.legal[index])
    return total


@inlined
def nth_action(state: State, rank: int) -> int:
    """Return the legal action that has `rank` others before it, in the order of `state.legal`."""
    found = passed = running = 0
    for index in range(8):  # without branches, which a random rank would defeat
        size = count(state.legal[index])
        running += size
        found += running <= rank
        passed += size * (running <= rank)
    return int(np.int64(_ACTION_OF_BIT[found, nth(state.legal[found], rank - passed)]))


@compiled
def write_mask(state: State, mask: np.ndarray) -> None:
    """Fill `mask` with 1 for each legal action, and 0 for the others."""
    for index in range(CELL_SET + 1):
        write_cells(mask, index * CELLS, state.legal[index])
    _write_pairs_and_cards(mask, FIRST_PAIR, state.legal[PAIR_AND_CARD_SET])
    _write_tiles_and_pass(mask, FIRST_TILE, state.legal[TILE_AND_PASS_SET])
