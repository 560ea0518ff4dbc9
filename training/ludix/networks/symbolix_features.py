"""The fixed first layer of the Symbolix network: a row of features for each legal action.

A row describes the action, and the hands and lines that it would leave. It comes from the observation
alone, and names no cell, colour or shape, so the game's symmetries cost nothing to learn.
"""

import numpy as np

from ludix.networks.symbolix_lines import SIDE_FEATURES, describe_side, possible_jumpers, write_gain
from ludix.networks.symbolix_state import rebuild
from ludix_core.bits import count, has, lowest
from ludix_core.compiling import compiled, inlined
from ludix_core.layout import Layout, Part
from ludix_core.state import State
from symbolix_env import actions as a
from symbolix_env import state as s
from symbolix_env.board import AROUND, NEIGHBOUR, NOWHERE
from symbolix_env.observation import AT as SEEN
from symbolix_env.prospects import Needs, best_gain, gain, needs_of, tile_gain
from symbolix_env.tiles import CHANGE, HAND_TILES, NO_COLOUR, SCIENTIFIX, progress

FEATURES = Layout(
    np.float32,
    Part("table", (12,), "the same for every action: the phase, the seats, the cards and the clock"),
    Part("kind", (4,), "step, jump, reveal, or a choice for a card or a colour change"),
    Part("card", (s.CARD_KINDS,), "the card played"),
    Part("tile", (4,), "the tile acted on: the mover's, the next seat's, face down, a Scientifix"),
    Part("surroundings", (2,), "its empty neighbours, and whether it has any"),
    Part("gain", (2,), "of the tile captured or picked, or of the jump that a tile here would have"),
    Part("victim", (6,), "face down, the mover's, the next seat's, `change`, and its gain to the next seat"),
    Part("hands", (10,), "the progress of the mover, the next seat and the best of the others"),
    Part("own_lines", (SIDE_FEATURES,), "the mover's lines"),
    Part("next_lines", (SIDE_FEATURES,), "the next seat's lines"),
    Part("other_lines", (2,), "the best capture of any other seat"),
)
AT = FEATURES.starts(__name__)
Starts = type(AT)
WIDTH = FEATURES.size


@compiled
def describe_actions(
    observations: np.ndarray,
    entries: np.ndarray,
    scratch: np.ndarray,
    rows: np.ndarray,
    row_words: np.ndarray,
    row_of_entry: np.ndarray,
) -> int:
    """For each entry, `511 * observation + action` in rising order. Gives the number of rows written.

    Actions of one observation that look alike, as many reveals do, share a row.
    `rows` has one spare row, and `row_words` is the same memory as 64-bit words.
    """
    state, standing, written, entry = scratch[0], rows[-1], 0, 0
    while entry < len(entries):
        sample, first_row = entries[entry] // a.ACTION_COUNT, written
        seen = observations[sample]
        rebuild(seen, state)
        mine, theirs = needs_of(state, state.hands[0], 0), needs_of(state, state.hands[1], 0)
        standing[:] = 0
        _describe_table(state, seen, mine, standing)
        state.step_from = state.step_to = NOWHERE
        _describe_outcome(state, seen, mine, theirs, standing)
        while entry < len(entries) and entries[entry] // a.ACTION_COUNT == sample:
            row, action = rows[written], entries[entry] % a.ACTION_COUNT
            for column in range(WIDTH):
                row[column] = standing[column]
            # Cards and blind draws can depend on secret tiles, which the rebuilt state lacks.
            if a.is_legal(state, action) or a.FIRST_CARD <= action < a.FIRST_TILE or action >= a.FIRST_BLIND:
                _describe_action(state, seen, action, mine, theirs, row)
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
def _describe_table(state: State, seen: np.ndarray, mine: Needs, row: np.ndarray) -> None:
    out, phase = row[AT.table :], state.phase
    others_cards = in_other_hands = 0.0
    for seat in range(1, state.players):
        others_cards += seen[SEEN.card_counts + seat]
        tiles = state.hands[seat]
        while tiles and state.cards[0, s.EXCHANGE_TILES] + state.cards[0, s.RETURN_TILE]:
            in_other_hands = max(in_other_hands, tile_gain(mine, lowest(tiles)))
            tiles &= tiles - 1
    out[0] = (state.players - 2) / 2
    out[1] = count(s.empty_cells(state)) / 15
    out[2] = count(state.face_down) / 40
    out[3] = 4 / (3 + state.quiet_limit)
    out[4] = min(seen[SEEN.card_counts], 2)
    out[5] = min(others_cards / (state.players - 1), 2)
    out[6] = phase == s.COLOURS_BY_CARD or phase >= s.SWAP_FIRST  # the mover is still to move afterwards
    out[7] = phase == s.EXCHANGE_FIRST or phase == s.SWAP_FIRST
    out[8] = a.is_banned(state.step_bans, 1)
    out[9] = a.is_banned(state.capture_bans, 1)
    write_gain(out, 10, in_other_hands)


@compiled
def _describe_outcome(state: State, seen: np.ndarray, mine: Needs, theirs: Needs, row: np.ndarray) -> None:
    row[AT.hands :] = 0
    for seat in range(state.players):
        out = row[AT.hands + 3 * min(seat, 2) :]
        shapes, colours = progress(state.hands[seat])
        secrets = 0.6 * min(seen[SEEN.secret_counts + seat], 6) if seat else 0.0
        nearer, further = max(shapes, colours) + secrets, min(shapes, colours) + secrets
        if nearer / 3 >= out[0]:
            out[0], out[1], out[2] = nearer / 3, further / 3, min(max(nearer - 4, 0), 2)
    row[AT.hands + 9] = state.colours[1] == NO_COLOUR
    describe_side(state, 0, 1, mine, row[AT.own_lines :])
    describe_side(state, 1, 0, theirs, row[AT.next_lines :])
    best = 0.0
    for seat in range(2, state.players):
        best = max(
            best, best_gain(state, needs_of(state, state.hands[seat], 0), possible_jumpers(state, seat))
        )
    write_gain(row, AT.other_lines, best)


@compiled
def _describe_tile(state: State, cell: int, row: np.ndarray) -> None:
    row[AT.tile] = has(possible_jumpers(state, 0), cell)
    row[AT.tile + 1] = has(possible_jumpers(state, 1), cell)
    row[AT.tile + 2] = has(state.face_down, cell)
    row[AT.tile + 3] = has(state.of_kind[SCIENTIFIX], cell)
    exits = count(AROUND[cell] & s.empty_cells(state))
    row[AT.surroundings], row[AT.surroundings + 1] = exits / 3, exits > 0


@compiled
def _describe_action(
    state: State, seen: np.ndarray, action: int, mine: Needs, theirs: Needs, row: np.ndarray
) -> None:
    """Each branch makes its change, describes the outcome, and takes the change back."""
    if action < a.FIRST_CELL:
        cell, direction = a.cell_of(action), a.direction_of(action)
        _describe_tile(state, cell, row)
        if a.is_jump(state, cell, direction):
            _describe_jump(state, seen, cell, direction, mine, theirs, row)
        else:
            row[AT.kind] = 1
            _describe_step(state, seen, cell, NEIGHBOUR[cell, direction], mine, theirs, row)
    elif action < a.FIRST_PAIR:
        _describe_cell_choice(state, seen, a.cell_of(action), mine, theirs, row)
    elif action < a.FIRST_CARD:
        row[AT.kind + 3] = 1
        colours, (first, second) = state.colours, a.seats_of(state, action)
        colours[first], colours[second] = colours[second], colours[first]
        _describe_outcome(state, seen, mine, theirs, row)
        colours[first], colours[second] = colours[second], colours[first]
    elif action < a.FIRST_TILE:
        row[AT.card + action - a.FIRST_CARD] = 1
    elif action < a.FIRST_BLIND:
        _describe_pick(state, seen, action - a.FIRST_TILE, mine, theirs, row)
    elif action < a.PASS:
        row[AT.kind + 3] = row[AT.victim] = 1
        row[AT.victim + 2] = action == a.FIRST_BLIND + 1
        write_gain(row, AT.gain, mine.face_down_gain)


@inlined
def _describe_step(
    state: State, seen: np.ndarray, cell: int, landing: int, mine: Needs, theirs: Needs, row: np.ndarray
) -> None:
    s.slide(state, cell, landing)
    if not state.step_back:
        state.step_from, state.step_to = cell, landing
    _describe_outcome(state, seen, mine, theirs, row)
    state.step_from = state.step_to = NOWHERE
    s.slide(state, landing, cell)


@inlined
def _describe_jump(
    state: State, seen: np.ndarray, cell: int, direction: int, mine: Needs, theirs: Needs, row: np.ndarray
) -> None:
    over, hand = NEIGHBOUR[cell, direction], state.hands[0]
    landing = NEIGHBOUR[over, direction]
    row[AT.kind + 1] = 1
    write_gain(row, AT.gain, gain(state, mine, over))
    row[AT.victim] = has(state.face_down, over)
    row[AT.victim + 1] = has(possible_jumpers(state, 0), over)
    row[AT.victim + 2] = has(possible_jumpers(state, 1), over)
    row[AT.victim + 3] = has(state.of_kind[CHANGE], over)
    write_gain(row, AT.victim + 4, gain(state, theirs, over))
    tile, face_up = s.lift(state, over)
    if face_up and tile < HAND_TILES:
        state.hands[0] |= 1 << tile
    s.slide(state, cell, landing)
    _describe_outcome(state, seen, needs_of(state, state.hands[0], 0), theirs, row)
    s.slide(state, landing, cell)
    s.lay(state, over, tile, face_up)
    state.hands[0] = hand


@inlined
def _describe_cell_choice(
    state: State, seen: np.ndarray, cell: int, mine: Needs, theirs: Needs, row: np.ndarray
) -> None:
    revealing = state.phase == s.TURN or state.phase == s.MOVE
    row[AT.kind + (2 if revealing else 3)] = 1
    _describe_tile(state, cell, row)
    if state.phase == s.SWAP_SECOND:
        s.swap_cells(state, state.selected, cell)
        _describe_outcome(state, seen, mine, theirs, row)
        s.swap_cells(state, state.selected, cell)
    elif state.phase == s.RETURN_CELL:
        holder = s.holder(state, state.picked)
        state.hands[holder] ^= 1 << state.picked
        s.lay(state, cell, state.picked, True)
        _describe_after_hands_change(state, seen, row)
        s.lift(state, cell)
        state.hands[holder] ^= 1 << state.picked
    else:
        write_gain(row, AT.gain, best_gain(state, mine, 1 << cell))
        write_gain(row, AT.victim + 4, best_gain(state, theirs, 1 << cell))
        exits = AROUND[cell] & s.empty_cells(state)
        if revealing and count(exits) == 1:  # most tiles will have to step there
            _describe_step(state, seen, cell, lowest(exits), mine, theirs, row)
        elif revealing and exits:
            tile, face_up = s.lift(state, cell)
            _describe_outcome(state, seen, mine, theirs, row)
            s.lay(state, cell, tile, face_up)


@inlined
def _describe_pick(
    state: State, seen: np.ndarray, tile: int, mine: Needs, theirs: Needs, row: np.ndarray
) -> None:
    holder = s.holder(state, tile)
    row[AT.kind + 3] = 1
    row[AT.victim + 1], row[AT.victim + 2] = holder == 0, holder == 1
    write_gain(row, AT.gain, tile_gain(mine, tile) * (holder != 0))
    write_gain(row, AT.victim + 4, tile_gain(theirs, tile) * (holder != 1))
    if state.phase == s.EXCHANGE_SECOND:
        s.exchange(state, state.picked, tile)
        _describe_after_hands_change(state, seen, row)
        s.exchange(state, state.picked, tile)
    else:
        state.hands[holder] ^= 1 << tile
        _describe_after_hands_change(state, seen, row)
        state.hands[holder] ^= 1 << tile


@inlined
def _describe_after_hands_change(state: State, seen: np.ndarray, row: np.ndarray) -> None:
    _describe_outcome(
        state, seen, needs_of(state, state.hands[0], 0), needs_of(state, state.hands[1], 0), row
    )
