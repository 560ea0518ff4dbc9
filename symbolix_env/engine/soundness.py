"""Whether a state that a user may have changed is still one of Symbolix.

It refuses all that `position_reader` does, and also fields that disagree with those they are derived from.
Each check may rely on those before it, so that no index is used before it is known to be in range.
"""

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count, has
from ludix_core.state import NOBODY, State, is_draw
from symbolix_env.board import AROUND, CELLS, NEIGHBOUR, NOWHERE
from symbolix_env.engine import state as s
from symbolix_env.engine.actions import count_actions, update_legal
from symbolix_env.tiles import (
    CHANGE_COPIES,
    CHANGE_TILE,
    HAND_TILES,
    KINDS,
    NO_COLOUR,
    NO_TILE,
)

_PHASE_COUNT = len(s.PHASES)


@compiled
def is_sound(state: State, twin: State) -> bool:
    """Tell whether `state` could be played on from. `twin` is a copy of it, which this changes."""
    return (
        _tiles_exist_once(state)
        and _board_agrees(state, twin)
        and _colours_are_sound(state)
        and _cards_are_sound(state)
        and _last_moves_are_sound(state)
        and _phase_is_sound(state)
        and _result_is_sound(state)
        and _legal_actions_agree(state, twin)
    )


@inlined
def _is_cell(state: State, cell: int) -> bool:
    return 0 <= cell < CELLS and has(s.cells_in_play(state), cell)


@compiled
def _tiles_exist_once(state: State) -> bool:
    on_board = face_up = in_hands = repeated = changes = 0
    for cell in range(CELLS):
        tile = state.tiles[cell]
        if not NO_TILE <= tile <= CHANGE_TILE:
            return False
        this = 1 << tile if NO_TILE < tile < CHANGE_TILE else 0
        changes += tile == CHANGE_TILE
        repeated |= on_board & this
        on_board |= this
        face_up |= 0 if has(state.face_down, cell) else this
    for seat in range(s.MOST_SEATS):
        hand = state.hands[seat]
        if hand >> (HAND_TILES if seat < state.players else 0):
            return False
        repeated |= (on_board | in_hands) & hand
        in_hands |= hand
    return (
        not repeated
        and not (on_board | in_hands) & ~s.tile_set(state)
        and 0 <= state.changes_captured <= CHANGE_COPIES * state.special_tiles - changes
        and state.shown & ~in_hands == face_up
        and (state.grand_secret or not in_hands & ~state.shown)
        and not (state.strategy and state.face_down)
    )


@compiled
def _board_agrees(state: State, twin: State) -> bool:
    twin.occupied = twin.face_down = 0
    twin.of_colour[:] = 0
    twin.of_kind[:] = 0
    for cell in range(CELLS):
        if state.tiles[cell] != NO_TILE:
            s.lay(twin, cell, state.tiles[cell], not has(state.face_down, cell))
    differences = twin.occupied ^ state.occupied | twin.face_down ^ state.face_down
    differences |= state.occupied & ~s.cells_in_play(state)
    for colour in range(NO_COLOUR + 1):
        differences |= twin.of_colour[colour] ^ state.of_colour[colour]
    for kind in range(KINDS):
        differences |= twin.of_kind[kind] ^ state.of_kind[kind]
    return not differences


@compiled
def _colours_are_sound(state: State) -> bool:
    everyone, taken = s.all_seats(state), 0
    for seat in range(state.players):
        colour, known_to = state.colours[seat], state.colour_known_to[seat]
        must_know = 1 << seat if state.secret_colours else everyone
        is_free = 0 <= colour < s.colour_count(state) and not has(taken, colour)
        if not is_free or known_to & ~everyone or must_know & ~known_to:
            return False
        taken |= 1 << colour
    return True


@compiled
def _cards_are_sound(state: State) -> bool:
    in_all = 0
    for card in range(s.CARD_KINDS):
        copies = 0 + state.played[card]
        for seat in range(s.MOST_SEATS):
            copies += state.cards[seat, card]
        if state.played[card] < 0 or copies > s.CARD_COPIES:
            return False
        in_all += copies
    for seat in range(s.MOST_SEATS):
        room = state.cards_dealt * (seat < state.players)
        for card in range(s.CARD_KINDS):
            room -= state.cards[seat, card]
            if state.cards[seat, card] < 0 or room < 0:
                return False
    return (
        in_all <= state.players * state.cards_dealt
        and not (state.step_bans | state.capture_bans) & ~s.all_seats(state)
        and count(state.step_bans) <= state.played[s.BAN_STEPS]
        and count(state.capture_bans) <= state.played[s.BAN_CAPTURES]
    )


@compiled
def _last_moves_are_sound(state: State) -> bool:
    origin, landing = state.step_from, state.step_to
    is_step = _is_cell(state, origin) and _is_cell(state, landing) and has(AROUND[origin], landing)
    if not (origin == landing == NOWHERE or (is_step and not state.step_back)):
        return False
    origin, landing = state.last_from, state.last_to
    if not (_is_cell(state, origin) and _is_cell(state, landing)):
        return origin == landing == NOWHERE
    for direction in range(6):
        over = NEIGHBOUR[origin, direction]
        if over != NOWHERE and (landing == over or landing == NEIGHBOUR[over, direction]):
            return True
    return origin == landing


@compiled
def _phase_is_sound(state: State) -> bool:
    phase, selected, picked = state.phase, state.selected, state.picked
    if not 0 <= phase < _PHASE_COUNT:
        return False
    follows_change = phase == s.COLOURS_BY_REVEAL or phase == s.COLOURS_BY_CAPTURE
    follows_card = not (follows_change or phase == s.TURN or phase == s.USE_REVEALED)
    if (follows_change and not state.special_tiles) or (follows_card and not state.cards_dealt):
        return False
    in_hands = hands_with_tiles = 0
    for seat in range(state.players):
        in_hands |= state.hands[seat]
        hands_with_tiles += state.hands[seat] != 0

    if phase == s.USE_REVEALED or phase == s.COLOURS_BY_REVEAL:
        return (
            picked == NO_TILE
            and _is_cell(state, selected)
            and has(state.occupied & ~state.face_down, selected)
        )
    if phase == s.SWAP_SECOND:
        return picked == NO_TILE and _is_cell(state, selected) and has(state.occupied, selected)
    if phase == s.RETURN_CELL or phase == s.EXCHANGE_SECOND:
        return selected == NOWHERE and 0 <= picked < HAND_TILES and has(in_hands & state.shown, picked)
    return (
        selected == NOWHERE
        and picked == NO_TILE
        and (phase != s.SWAP_FIRST or count(state.occupied) >= 2)
        and (phase != s.EXCHANGE_FIRST or hands_with_tiles >= 2)
    )


@compiled
def _result_is_sound(state: State) -> bool:
    if not 0 <= state.quiet_turns <= state.quiet_limit - (not state.over):
        return False
    if state.winner != NOBODY:
        return s.hand_wins(state, state.hands[state.winner])
    for seat in range(state.players):
        if s.hand_wins(state, state.hands[seat]):
            return False
    return not is_draw(state) or state.quiet_turns == state.quiet_limit


@compiled
def _legal_actions_agree(state: State, twin: State) -> bool:
    update_legal(twin)
    differences = 0
    for index in range(9):
        differences |= twin.legal[index] ^ state.legal[index]
    return not differences and (state.over or count_actions(state) > 0)
