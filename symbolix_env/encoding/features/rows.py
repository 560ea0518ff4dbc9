"""An action's row of features: the action itself, and the hands and lines that it would leave.

A row names no cell, colour or shape. Each function takes the mover's view as a state: see `mover_view`.
"""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count, has, lowest
from ludix_core.state import State
from symbolix_env.board import AROUND, NEIGHBOUR, NOWHERE
from symbolix_env.encoding.features.columns import (
    AT,
    NEXT_COLOUR_UNKNOWN,
    WIDTH,
    Hand,
    Kind,
    Surroundings,
    Table,
    Tile,
    Victim,
    needs_of_seat,
    write_gain,
)
from symbolix_env.encoding.features.lines import describe_side, possible_jumpers
from symbolix_env.encoding.mover_view import rebuild
from symbolix_env.encoding.observation import LAYOUT, observe
from symbolix_env.engine import actions as a
from symbolix_env.engine import state as s
from symbolix_env.engine.captures import Needs, best_gain, gain, tile_gain
from symbolix_env.tiles import CHANGE, HAND_TILES, NO_COLOUR, SCIENTIFIX

_HAND_COLUMNS = len(Hand)


def describe_state(state: State) -> tuple[np.ndarray, np.ndarray]:
    """Return the legal actions of an unfinished `state` from the engine, and a row of features for each."""
    seen, mask = np.empty((1, LAYOUT.size), LAYOUT.dtype), np.empty(a.ACTION_COUNT, np.int8)
    observe(state, int(state["to_move"]), seen[0])
    a.write_mask(state, mask)
    actions = np.flatnonzero(mask)
    rows, row_of_action = np.empty((len(actions) + 1, WIDTH), np.float32), np.empty_like(actions)
    describe_actions(seen, actions, np.zeros(1, s.STATE), rows, rows.view(np.int64), row_of_action)
    return actions, rows[row_of_action]


@compiled
def describe_actions(
    observations: np.ndarray,
    entries: np.ndarray,
    scratch: np.ndarray,
    rows: np.ndarray,
    row_words: np.ndarray,
    row_of_entry: np.ndarray,
) -> int:
    """Describe some actions of many observations, and return the number of rows written.

    Args:
        observations: One row for each position, as its mover sees it.
        entries: The actions to describe, each as `511 * observation + action`, in rising order.
        scratch: An array of one state to work in.
        rows: The output, with a row for each entry and one to spare. Actions of one observation that
            look alike, as many reveals do, share a row.
        row_words: The same memory as `rows`, as 64-bit words.
        row_of_entry: The output that says which row is each entry's.
    """
    state, before_acting, written, entry = scratch[0], rows[-1], 0, 0
    while entry < len(entries):
        sample, first_row = entries[entry] // a.ACTION_COUNT, written
        rebuild(observations[sample], state)
        mine, theirs = needs_of_seat(state, 0), needs_of_seat(state, 1)
        before_acting[:] = 0
        _describe_table(state, mine, before_acting[AT.table :])
        state.step_from = state.step_to = NOWHERE
        _describe_outcome(state, mine, theirs, before_acting)
        while entry < len(entries) and entries[entry] // a.ACTION_COUNT == sample:
            row, action = rows[written], entries[entry] % a.ACTION_COUNT
            for column in range(WIDTH):
                row[column] = before_acting[column]
            # Cards and blind draws can depend on secret tiles, which the mover's view lacks.
            if a.is_legal(state, action) or a.FIRST_CARD <= action < a.FIRST_TILE or action >= a.FIRST_BLIND:
                _describe_action(state, action, mine, theirs, row)
            row_of_entry[entry] = _first_alike(row_words, first_row, written)
            written += row_of_entry[entry] == written
            entry += 1
    return written


@inlined
def _first_alike(row_words: np.ndarray, first_row: int, row: int) -> int:
    for earlier in range(first_row, row):
        difference = 0
        for word in range(WIDTH // 2):
            difference |= row_words[earlier, word] ^ row_words[row, word]
        if difference == 0:
            return earlier
    return row


@compiled
def _describe_table(state: State, mine: Needs, out: np.ndarray) -> None:
    phase, own_cards, others_cards, in_other_hands = state.phase, 0, 0.0, 0.0
    for card in range(s.CARD_KINDS):
        own_cards += state.cards[0, card]
    for seat in range(1, state.players):
        others_cards += state.cards[seat, 0]
        tiles = state.hands[seat]
        while tiles and state.cards[0, s.EXCHANGE_TILES] + state.cards[0, s.RETURN_TILE]:
            in_other_hands = max(in_other_hands, tile_gain(mine, lowest(tiles)))
            tiles &= tiles - 1
    out[Table.EXTRA_SEATS] = (state.players - 2) / 2
    out[Table.EMPTY_CELLS] = count(s.empty_cells(state)) / 15
    out[Table.FACE_DOWN_TILES] = count(state.face_down) / 40
    out[Table.NEARNESS_OF_DRAW] = 4 / (3 + state.quiet_limit - state.quiet_turns)
    out[Table.OWN_CARDS] = min(own_cards, 2)
    out[Table.OTHERS_CARDS] = min(others_cards / (state.players - 1), 2)
    out[Table.MOVE_STILL_TO_COME] = phase == s.COLOURS_BY_CARD or phase >= s.SWAP_FIRST
    out[Table.FIRST_OF_TWO_PICKS] = phase == s.EXCHANGE_FIRST or phase == s.SWAP_FIRST
    out[Table.NEXT_SEAT_CANNOT_STEP] = a.is_banned(state.step_bans, 1)
    out[Table.NEXT_SEAT_CANNOT_CAPTURE] = a.is_banned(state.capture_bans, 1)
    write_gain(out, Table.OTHER_HANDS_GAIN, in_other_hands)


@compiled
def _describe_outcome(state: State, mine: Needs, theirs: Needs, row: np.ndarray) -> None:
    row[AT.hands :] = 0
    for seat in range(state.players):
        out = row[AT.hands + _HAND_COLUMNS * min(seat, 2) :]
        shapes, colours = s.standing(state, state.hands[seat])
        secrets = 0.6 * count(state.hands[seat] >> HAND_TILES)
        nearer, further = max(shapes, colours) + secrets, min(shapes, colours) + secrets
        if nearer / 3 >= out[Hand.NEARER_GOAL]:
            out[Hand.NEARER_GOAL], out[Hand.FURTHER_GOAL] = nearer / 3, further / 3
            out[Hand.ABOUT_TO_WIN] = min(max(nearer - 4, 0), 2)
    row[AT.hands + NEXT_COLOUR_UNKNOWN] = state.colours[1] == NO_COLOUR
    describe_side(state, 0, 1, mine, row[AT.own_lines :])
    describe_side(state, 1, 0, theirs, row[AT.next_lines :])
    best = 0.0
    for seat in range(2, state.players):
        best = max(best, best_gain(state, needs_of_seat(state, seat), possible_jumpers(state, seat)))
    write_gain(row, AT.other_lines, best)


@compiled
def _describe_tile(state: State, cell: int, row: np.ndarray) -> None:
    row[AT.tile + Tile.MOVERS] = has(possible_jumpers(state, 0), cell)
    row[AT.tile + Tile.NEXT_SEATS] = has(possible_jumpers(state, 1), cell)
    row[AT.tile + Tile.FACE_DOWN] = has(state.face_down, cell)
    row[AT.tile + Tile.SCIENTIFIX] = has(state.of_kind[SCIENTIFIX], cell)
    exits = count(AROUND[cell] & s.empty_cells(state))
    row[AT.surroundings + Surroundings.EXITS], row[AT.surroundings + Surroundings.HAS_EXIT] = (
        exits / 3,
        exits > 0,
    )


@compiled
def _describe_action(state: State, action: int, mine: Needs, theirs: Needs, row: np.ndarray) -> None:
    """Each branch makes its change, describes the outcome, and takes the change back."""
    if action < a.FIRST_CELL:
        cell, direction = a.cell_of(action), a.direction_of(action)
        _describe_tile(state, cell, row)
        if a.is_jump(state, cell, direction):
            _describe_jump(state, cell, direction, mine, theirs, row)
        else:
            row[AT.kind + Kind.STEP] = 1
            _describe_step(state, cell, NEIGHBOUR[cell, direction], mine, theirs, row)
    elif action < a.FIRST_PAIR:
        _describe_cell_choice(state, a.cell_of(action), mine, theirs, row)
    elif action < a.FIRST_CARD:
        row[AT.kind + Kind.CHOICE] = 1
        colours, (first, second) = state.colours, a.seats_of(state, action)
        colours[first], colours[second] = colours[second], colours[first]
        _describe_outcome(state, mine, theirs, row)
        colours[first], colours[second] = colours[second], colours[first]
    elif action < a.FIRST_TILE:
        row[AT.card + action - a.FIRST_CARD] = 1
    elif action < a.FIRST_BLIND:
        _describe_pick(state, action - a.FIRST_TILE, mine, theirs, row)
    elif action < a.PASS:
        row[AT.kind + Kind.CHOICE] = row[AT.victim + Victim.FACE_DOWN] = 1
        row[AT.victim + Victim.NEXT_SEATS] = action == a.FIRST_BLIND + 1
        write_gain(row, AT.gain, mine.face_down_gain)


@inlined
def _describe_step(
    state: State, cell: int, landing: int, mine: Needs, theirs: Needs, row: np.ndarray
) -> None:
    s.slide(state, cell, landing)
    if not state.step_back:
        state.step_from, state.step_to = cell, landing
    _describe_outcome(state, mine, theirs, row)
    state.step_from = state.step_to = NOWHERE
    s.slide(state, landing, cell)


@inlined
def _describe_jump(
    state: State, cell: int, direction: int, mine: Needs, theirs: Needs, row: np.ndarray
) -> None:
    over, hand = NEIGHBOUR[cell, direction], state.hands[0]
    landing = NEIGHBOUR[over, direction]
    row[AT.kind + Kind.JUMP] = 1
    write_gain(row, AT.gain, gain(state, mine, over))
    row[AT.victim + Victim.FACE_DOWN] = has(state.face_down, over)
    row[AT.victim + Victim.MOVERS] = has(possible_jumpers(state, 0), over)
    row[AT.victim + Victim.NEXT_SEATS] = has(possible_jumpers(state, 1), over)
    row[AT.victim + Victim.CHANGE] = has(state.of_kind[CHANGE], over)
    write_gain(row, AT.victim + Victim.NEXT_SEATS_GAIN, gain(state, theirs, over))
    tile, face_up = s.lift(state, over)
    if face_up and tile < HAND_TILES:
        state.hands[0] |= 1 << tile
    s.slide(state, cell, landing)
    _describe_outcome(state, needs_of_seat(state, 0), theirs, row)
    s.slide(state, landing, cell)
    s.lay(state, over, tile, face_up)
    state.hands[0] = hand


@inlined
def _describe_cell_choice(state: State, cell: int, mine: Needs, theirs: Needs, row: np.ndarray) -> None:
    revealing = state.phase == s.TURN or state.phase == s.MOVE
    row[AT.kind + (Kind.REVEAL if revealing else Kind.CHOICE)] = 1
    _describe_tile(state, cell, row)
    if state.phase == s.SWAP_SECOND:
        s.swap_cells(state, state.selected, cell)
        _describe_outcome(state, mine, theirs, row)
        s.swap_cells(state, state.selected, cell)
    elif state.phase == s.RETURN_CELL:
        holder = s.holder(state, state.picked)
        state.hands[holder] ^= 1 << state.picked
        s.lay(state, cell, state.picked, True)
        _describe_after_hands_change(state, row)
        s.lift(state, cell)
        state.hands[holder] ^= 1 << state.picked
    else:
        write_gain(row, AT.gain, best_gain(state, mine, 1 << cell))
        write_gain(row, AT.victim + Victim.NEXT_SEATS_GAIN, best_gain(state, theirs, 1 << cell))
        exits = AROUND[cell] & s.empty_cells(state)
        if revealing and count(exits) == 1:  # most tiles will have to step there
            _describe_step(state, cell, lowest(exits), mine, theirs, row)
        elif revealing and exits:
            tile, face_up = s.lift(state, cell)
            _describe_outcome(state, mine, theirs, row)
            s.lay(state, cell, tile, face_up)


@inlined
def _describe_pick(state: State, tile: int, mine: Needs, theirs: Needs, row: np.ndarray) -> None:
    holder = s.holder(state, tile)
    row[AT.kind + Kind.CHOICE] = 1
    row[AT.victim + Victim.MOVERS], row[AT.victim + Victim.NEXT_SEATS] = holder == 0, holder == 1
    write_gain(row, AT.gain, tile_gain(mine, tile) * (holder != 0))
    write_gain(row, AT.victim + Victim.NEXT_SEATS_GAIN, tile_gain(theirs, tile) * (holder != 1))
    if state.phase == s.EXCHANGE_SECOND:
        s.exchange(state, state.picked, tile)
        _describe_after_hands_change(state, row)
        s.exchange(state, state.picked, tile)
    else:
        state.hands[holder] ^= 1 << tile
        _describe_after_hands_change(state, row)
        state.hands[holder] ^= 1 << tile


@inlined
def _describe_after_hands_change(state: State, row: np.ndarray) -> None:
    _describe_outcome(state, needs_of_seat(state, 0), needs_of_seat(state, 1), row)
