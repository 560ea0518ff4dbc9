"""What each action of Symbolix does. `actions` says which are legal, and `dealing` sets games up."""

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import has
from ludix_core.state import NOBODY, State, end_game, seat_after
from symbolix_env.board import NEIGHBOUR, NOWHERE
from symbolix_env.engine import actions as a
from symbolix_env.engine import state as s
from symbolix_env.engine.actions import count_actions, is_legal, nth_action, update_legal, write_mask
from symbolix_env.engine.dealing import deal, draw_member, resample
from symbolix_env.engine.soundness import is_sound
from symbolix_env.engine.state import STATE
from symbolix_env.tiles import CHANGE, JOKER, KIND_OF, NO_TILE, SCIENTIFIX

__all__ = [
    "STATE",
    "count_actions",
    "deal",
    "is_legal",
    "is_sound",
    "nth_action",
    "play",
    "resample",
    "write_mask",
]


@compiled
def play(state: State, action: int) -> None:
    """Change `state` by `action`, which must be legal."""
    if action < a.FIRST_CELL:
        cell, direction = a.cell_of(action), a.direction_of(action)
        if a.is_jump(state, cell, direction):
            _jump(state, cell, direction)
        else:
            _step(state, cell, direction)
    elif action < a.FIRST_PAIR:
        if state.phase == s.TURN or state.phase == s.MOVE:
            _reveal(state, a.cell_of(action))
        else:
            _pick_cell(state, a.cell_of(action))
    elif action < a.FIRST_CARD:
        first, second = a.seats_of(state, action)
        _change_colours(state, first, second)
    elif action < a.FIRST_TILE:
        _play_card(state, action - a.FIRST_CARD)
    elif action < a.FIRST_BLIND:
        _pick_tile(state, action - a.FIRST_TILE)
    elif action < a.PASS:
        seat = seat_after(state, state.to_move, action - a.FIRST_BLIND)
        _pick_tile(state, draw_member(state, state.hands[seat] & ~state.shown))
    else:
        _end_turn(state, True)
    update_legal(state)
    if state.phase == s.USE_REVEALED and count_actions(state) == 0:
        _end_turn(state, False)
        update_legal(state)


@inlined
def _reveal(state: State, cell: int) -> None:
    s.turn_up(state, cell)
    state.quiet_turns = 0
    state.selected = state.last_from = state.last_to = cell
    state.phase = s.COLOURS_BY_REVEAL if has(state.of_kind[CHANGE], cell) else s.USE_REVEALED


@inlined
def _step(state: State, cell: int, direction: int) -> None:
    landing = NEIGHBOUR[cell, direction]
    s.slide(state, cell, landing)
    state.last_from, state.last_to = cell, landing
    _end_turn(state, state.phase != s.USE_REVEALED)
    if not state.step_back:
        state.step_from, state.step_to = cell, landing


@inlined
def _jump(state: State, cell: int, direction: int) -> None:
    mover, over = state.to_move, NEIGHBOUR[cell, direction]
    landing = NEIGHBOUR[over, direction]
    if not has(state.of_kind[JOKER], cell):
        state.colour_known_to[mover] = s.all_seats(state)
    s.slide(state, cell, landing)
    state.last_from, state.last_to = cell, landing
    state.quiet_turns = 0
    kind = KIND_OF[state.tiles[over]]
    if kind == SCIENTIFIX:
        s.turn_up(state, over)
        _end_turn(state, False)
    elif kind == CHANGE:
        s.lift(state, over)
        state.changes_captured += 1
        state.phase, state.selected = s.COLOURS_BY_CAPTURE, NOWHERE
    else:
        tile, _ = s.lift(state, over)
        state.hands[mover] |= 1 << tile
        if not state.grand_secret:
            s.show(state, tile)
        if s.hand_wins(state, state.hands[mover]):
            _win(state, mover)
        else:
            _end_turn(state, False)


@inlined
def _change_colours(state: State, first: int, second: int) -> None:
    colours, known_to = state.colours, state.colour_known_to
    colours[first], colours[second] = colours[second], colours[first]
    known_to[first], known_to[second] = known_to[second] | 1 << first, known_to[first] | 1 << second
    if state.phase == s.COLOURS_BY_CAPTURE:
        _end_turn(state, False)
    else:
        state.phase = s.USE_REVEALED if state.phase == s.COLOURS_BY_REVEAL else s.MOVE


@inlined
def _play_card(state: State, card: int) -> None:
    state.cards[state.to_move, card] -= 1
    state.played[card] += 1
    state.phase = s.PHASE_AFTER_CARD[card]
    if card == s.BAN_STEPS:
        state.step_bans |= 1 << state.to_move
    elif card == s.BAN_CAPTURES:
        state.capture_bans |= 1 << state.to_move


@inlined
def _pick_cell(state: State, cell: int) -> None:
    if state.phase == s.SWAP_FIRST:
        state.phase, state.selected = s.SWAP_SECOND, cell
        return
    if state.phase == s.SWAP_SECOND:
        s.swap_cells(state, state.selected, cell)
    else:
        state.hands[s.holder(state, state.picked)] &= ~(1 << state.picked)
        s.lay(state, cell, state.picked, True)
    state.phase, state.selected, state.picked = s.MOVE, NOWHERE, NO_TILE


@compiled
def _pick_tile(state: State, tile: int) -> None:
    s.show(state, tile)
    if state.phase != s.EXCHANGE_SECOND:
        state.phase = s.RETURN_CELL if state.phase == s.RETURN_PICK else s.EXCHANGE_SECOND
        state.picked = tile
        return
    s.exchange(state, state.picked, tile)
    state.phase, state.picked = s.MOVE, NO_TILE
    for offset in range(state.players):
        seat = seat_after(state, state.to_move, offset)
        if s.hand_wins(state, state.hands[seat]):
            _win(state, seat)
            return


@inlined
def _end_turn(state: State, quiet: bool) -> None:
    state.phase = s.TURN
    state.selected = state.step_from = state.step_to = NOWHERE
    state.to_move = seat_after(state, state.to_move, 1)
    state.step_bans &= ~(1 << state.to_move)
    state.capture_bans &= ~(1 << state.to_move)
    state.quiet_turns += quiet
    if state.quiet_turns >= state.quiet_limit:
        end_game(state, NOBODY)


@inlined
def _win(state: State, seat: int) -> None:
    state.phase, state.selected = s.TURN, NOWHERE
    end_game(state, seat)
