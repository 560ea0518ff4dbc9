"""What a seat sees of Symbolix, as a vector. Seats are counted from the observer."""

import numpy as np

from ludix_core.bits import bit_writer, count, has
from ludix_core.compiling import compiled, inlined
from ludix_core.layout import Layout, Part
from ludix_core.state import State, seat_after
from symbolix_env import state as s
from symbolix_env.board import CELL_AT_PLACE, CELLS, only, write_plane
from symbolix_env.tiles import COLOUR_OF, HAND_TILES, KIND_OF, KINDS, NO_COLOUR

SEATS = s.MOST_SEATS
COUNTER_BITS = 14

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
    Part("changes_captured", (1,), "`change` tiles that have left the game", 4),
    Part("turns_left", (COUNTER_BITS,), "quiet turns until a draw, in binary, lowest bit first"),
    Part("quiet_limit", (COUNTER_BITS,), "the option, in binary, lowest bit first"),
    Part("options", (6,), "special tiles, Grand Secret, Strategy, secret colours, step back, cards dealt", 2),
)
AT = LAYOUT.starts(__name__)
Starts = type(AT)
_SIZE = LAYOUT.size

# Like `write_plane`, these spill zeros past their part's end, so parts are written in order.
_write_tiles = bit_writer(range(64))
_write_counter = bit_writer(range(16))


@compiled
def observe(state: State, seat: int, out: np.ndarray) -> None:
    write_plane(out, AT.empty, s.empty_cells(state))
    write_plane(out, AT.face_down, state.face_down)
    write_plane(out, AT.own_colour, state.of_colour[state.colours[seat]])
    for colour in range(NO_COLOUR):
        write_plane(out, AT.tile_colours + colour * CELLS, state.of_colour[colour])
    for kind in range(KINDS):
        write_plane(out, AT.tile_kinds + kind * CELLS, state.of_kind[kind])
    write_plane(out, AT.selected, only(state.selected))
    write_plane(out, AT.previous_step, only(state.step_from))
    write_plane(out, AT.previous_step + CELLS, only(state.step_to))

    _write_tiles(out, AT.hands, state.hands[seat])
    for place in range(1, SEATS):
        hand = state.hands[seat_after(state, seat, place)] if place < state.players else 0
        _write_tiles(out, AT.hands + place * HAND_TILES, hand & state.shown)
    _write_tiles(out, AT.own_secrets, state.hands[seat] & ~state.shown)
    _write_tiles(out, AT.picked, only(state.picked))

    for index in range(AT.seats, _SIZE):
        out[index] = 0
    for place in range(state.players):
        _observe_seat(state, seat, place, out)
    if state.cards_dealt:
        for card in range(s.CARD_KINDS):
            out[AT.played + card] = state.played[card]
    out[AT.phase + state.phase] = not state.over
    out[AT.changes_captured] = state.changes_captured
    _write_counter(out, AT.turns_left, state.quiet_limit - state.quiet_turns)
    _write_counter(out, AT.quiet_limit, state.quiet_limit)
    out[AT.options] = state.special_tiles
    out[AT.options + 1] = state.grand_secret
    out[AT.options + 2] = state.strategy
    out[AT.options + 3] = state.secret_colours
    out[AT.options + 4] = state.step_back
    out[AT.options + 5] = state.cards_dealt


@inlined
def _observe_seat(state: State, observer: int, place: int, out: np.ndarray) -> None:
    seat = seat_after(state, observer, place) & 7  # the mask tells LLVM that no index is negative
    out[AT.seats + place] = 1
    out[AT.to_move + place] = seat == state.to_move and not state.over
    out[AT.colours + place * NO_COLOUR + state.colours[seat]] = has(state.colour_known_to[seat], observer)
    out[AT.secret_counts + place] = count(state.hands[seat] & ~state.shown)
    if state.secret_colours:
        for other in range(state.players):
            knows = has(state.colour_known_to[seat], seat_after(state, observer, other))
            out[AT.colour_known_to + place * SEATS + other] = knows
    if state.cards_dealt:
        held, visible = 0, place == 0 or state.strategy
        for card in range(s.CARD_KINDS):
            held += state.cards[seat, card]
            out[AT.cards + place * s.CARD_KINDS + card] = state.cards[seat, card] * visible
        out[AT.card_counts + place] = held
        out[AT.bans + place] = has(state.step_bans, seat)
        out[AT.bans + SEATS + place] = has(state.capture_bans, seat)


def hidden_values(state: State) -> np.ndarray:
    """Colour and kind planes of the face-down tiles, then each seat's secret tiles, colour and cards."""
    tiles = state["tiles"][CELL_AT_PLACE]
    face_down = (state["face_down"] >> CELL_AT_PLACE) & 1
    seated = np.arange(SEATS)[:, None] < state["players"]
    parts = (
        (COLOUR_OF[tiles] == np.arange(NO_COLOUR)[:, None]) * face_down,
        (KIND_OF[tiles] == np.arange(KINDS)[:, None]) * face_down,
        ((state["hands"] & ~state["shown"])[:, None] >> np.arange(HAND_TILES)) & 1,
        (state["colours"][:, None] == np.arange(NO_COLOUR)) * seated,
        state["cards"] / s.CARD_COPIES,
    )
    return np.concatenate([part.ravel() for part in parts], dtype=np.float32)
