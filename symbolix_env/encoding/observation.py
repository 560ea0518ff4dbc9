"""What a seat sees of Symbolix, as a vector. Seats are counted from the observer."""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.layout import Layout, Part
from ludix_core.native.bits import count, has, lowest
from ludix_core.native.unpacking import VECTOR_BYTES, set_writer
from ludix_core.state import State, seat_after
from symbolix_env.board import CELLS, NOWHERE, NUMBER_OF_CELL
from symbolix_env.engine import state as s
from symbolix_env.engine.actions import write_cells
from symbolix_env.tiles import CHANGE_COPIES, COLOUR_OF, HAND_TILES, KIND_OF, KINDS, NO_COLOUR, NO_TILE

SEATS = s.MOST_SEATS
COUNTER_BITS = 14

# Its size is a whole number of cache lines, so that every row of a batch is aligned.
LAYOUT = Layout(
    np.uint8,
    Part("empty", (CELLS,), "empty cells"),
    Part("face_down", (CELLS,), "face-down tiles"),
    Part("own_colour", (CELLS,), "face-up tiles of the observer's colour"),
    Part("tile_colours", (NO_COLOUR, CELLS), "face-up tiles of each colour"),
    Part("tile_kinds", (KINDS, CELLS), "face-up tiles of each shape, then Scientifix, jokers and `change`"),
    Part("selected", (CELLS,), "the tile just revealed, or the first one picked for a swap"),
    Part("previous_step", (2, CELLS), "from and to of the step that may not be undone"),
    Part("hands", (SEATS, HAND_TILES), "the tiles that the observer sees in each hand"),
    Part("own_secrets", (HAND_TILES,), "the observer's tiles that the others have not seen"),
    Part("picked", (HAND_TILES,), "the hand tile picked for a card"),
    Part("seats", (SEATS,), "the seats in the game"),
    Part("to_move", (SEATS,), "the seat to act; none once the game is over"),
    Part("phase", (len(s.PHASES),), "what that seat has to decide"),
    Part("colours", (SEATS, NO_COLOUR), "each seat's colour, if the observer knows it"),
    Part("colour_known_to", (SEATS, SEATS), "with `secret_colours`, the seats that know each seat's card"),
    Part("secret_counts", (SEATS,), "how many secret tiles each hand holds", HAND_TILES),
    Part(
        "cards",
        (SEATS, s.CARD_KINDS),
        "the copies of each action card that the observer sees at each seat",
        2,
    ),
    Part("card_counts", (SEATS,), "how many action cards each seat holds", 2),
    Part("played", (s.CARD_KINDS,), "the copies of each action card played so far", 2),
    Part("bans", (2, SEATS), "the seats whose ban on steps, then on captures, is running"),
    Part("changes_captured", (CHANGE_COPIES,), "a 1 for each `change` tile that has left the game"),
    Part("turns_left", (COUNTER_BITS,), "quiet turns until a draw, in binary, lowest bit first"),
    Part("quiet_limit", (COUNTER_BITS,), "the option, in binary, lowest bit first"),
    Part("options", (6,), "special tiles, Grand Secret, Strategy, secret colours, step back, cards dealt", 2),
)
AT = LAYOUT.starts(__name__)
Starts = type(AT)
_SIZE = LAYOUT.size

HIDDEN = Layout(
    np.float32,
    Part("face_down_colours", (NO_COLOUR, CELLS), "face-down tiles of each colour"),
    Part("face_down_kinds", (KINDS, CELLS), "face-down tiles of each kind, in the order of `tile_kinds`"),
    Part("secret_tiles", (SEATS, HAND_TILES), "the tiles in each hand that only its holder has seen"),
    Part("true_colours", (SEATS, NO_COLOUR), "each seat's colour"),
    Part("true_cards", (SEATS, s.CARD_KINDS), "the copies of each action card at each seat, over 2"),
)
_COLOURS_AT, _KINDS_AT, _SECRETS_AT, _SEAT_COLOURS_AT, _CARDS_AT = (at.start for at in HIDDEN.slices.values())

_FIRST_CLEARED = AT.selected - AT.selected % VECTOR_BYTES  # an aligned store is half as dear
_write_same = set_writer([0] * (_SIZE - _FIRST_CLEARED))
_write_tiles = set_writer(range(HAND_TILES))
_write_counters = set_writer(range(CHANGE_COPIES + 2 * COUNTER_BITS))


@compiled
def observe(state: State, seat: int, out: np.ndarray) -> None:
    """Fill `out` with what `seat` sees, as `LAYOUT` arranges it."""
    _write_same(out, _FIRST_CLEARED, 0)  # most of what follows the board is 0
    write_cells(out, AT.empty, s.empty_cells(state))
    write_cells(out, AT.face_down, state.face_down)
    write_cells(out, AT.own_colour, state.of_colour[state.colours[seat]])
    for colour in range(NO_COLOUR):
        write_cells(out, AT.tile_colours + colour * CELLS, state.of_colour[colour])
    for kind in range(KINDS):
        write_cells(out, AT.tile_kinds + kind * CELLS, state.of_kind[kind])
    _mark_cell(out, AT.selected, state.selected)
    _mark_cell(out, AT.previous_step, state.step_from)
    _mark_cell(out, AT.previous_step + CELLS, state.step_to)
    if state.grand_secret:
        _write_tiles(out, AT.own_secrets, state.hands[seat] & ~state.shown)
    for offset in range(state.players):
        _observe_seat(state, seat, offset, out)
    if state.secret_colours:
        _observe_who_knows_colours(state, seat, out)
    if state.cards_dealt:
        _observe_cards(state, seat, out)
    out[AT.phase + state.phase] = not state.over
    changes, turns_left = (1 << state.changes_captured) - 1, state.quiet_limit - state.quiet_turns
    clock = turns_left | state.quiet_limit << COUNTER_BITS
    _write_counters(out, AT.changes_captured, changes | clock << CHANGE_COPIES)
    out[AT.options] = state.special_tiles
    out[AT.options + 1] = state.grand_secret
    out[AT.options + 2] = state.strategy
    out[AT.options + 3] = state.secret_colours
    out[AT.options + 4] = state.step_back
    out[AT.options + 5] = state.cards_dealt


@inlined
def _mark_cell(out: np.ndarray, plane: int, cell: int) -> None:
    out[np.uint64(plane + NUMBER_OF_CELL[cell])] = cell != NOWHERE  # without a branch


@inlined
def _observe_seat(state: State, observer: int, offset: int, out: np.ndarray) -> None:
    seat = seat_after(state, observer, offset) & 7  # the mask tells LLVM that no index is negative
    hand = state.hands[seat] & state.shown if offset else state.hands[seat]
    _write_tiles(out, AT.hands + offset * HAND_TILES, hand)
    out[AT.seats + offset] = 1
    out[AT.to_move + offset] = seat == state.to_move and not state.over
    out[AT.colours + offset * NO_COLOUR + state.colours[seat]] = has(state.colour_known_to[seat], observer)
    out[AT.secret_counts + offset] = count(state.hands[seat] & ~state.shown)


@compiled
def _observe_who_knows_colours(state: State, observer: int, out: np.ndarray) -> None:
    for offset in range(state.players):
        known_to = state.colour_known_to[seat_after(state, observer, offset)]
        for other in range(state.players):
            out[AT.colour_known_to + offset * SEATS + other] = has(
                known_to, seat_after(state, observer, other)
            )


@compiled
def _observe_cards(state: State, observer: int, out: np.ndarray) -> None:
    if state.picked != NO_TILE:
        out[AT.picked + state.picked] = 1
    for card in range(s.CARD_KINDS):
        out[AT.played + card] = state.played[card]
    for offset in range(state.players):
        seat = seat_after(state, observer, offset) & 7
        held, visible = 0, offset == 0 or state.strategy
        for card in range(s.CARD_KINDS):
            held += state.cards[seat, card]
            out[AT.cards + offset * s.CARD_KINDS + card] = state.cards[seat, card] * visible
        out[AT.card_counts + offset] = held
        out[AT.bans + offset] = has(state.step_bans, seat)
        out[AT.bans + SEATS + offset] = has(state.capture_bans, seat)


@compiled
def observe_hidden(state: State, out: np.ndarray) -> None:
    """Fill `out` with all that any seat may not see, as `HIDDEN` arranges it."""
    for index in range(len(out)):
        out[index] = 0
    cells = state.face_down
    while cells:
        tile, number = state.tiles[lowest(cells)], NUMBER_OF_CELL[lowest(cells)]
        out[_KINDS_AT + KIND_OF[tile] * CELLS + number] = 1
        if COLOUR_OF[tile] != NO_COLOUR:
            out[_COLOURS_AT + COLOUR_OF[tile] * CELLS + number] = 1
        cells &= cells - 1
    for seat in range(state.players):
        secrets = state.hands[seat] & ~state.shown
        while secrets:
            out[_SECRETS_AT + seat * HAND_TILES + lowest(secrets)] = 1
            secrets &= secrets - 1
        out[_SEAT_COLOURS_AT + seat * NO_COLOUR + state.colours[seat]] = 1
        for card in range(s.CARD_KINDS):
            out[_CARDS_AT + seat * s.CARD_KINDS + card] = state.cards[seat, card] / s.CARD_COPIES
