"""The position that an action leaves, before any chance, as a row of bytes that names no colour or shape.

A row sets the mover against one other seat, its rival. It holds a code for each cell, three marked cells,
and some values for the whole table. Every function takes the mover's view as a state, in which the mover is
seat 0, so nothing hidden can reach a row.
"""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.layout import Layout, Part
from ludix_core.native.bits import count, has, lowest
from ludix_core.state import State
from symbolix_env.board import CELLS, NEIGHBOUR, NOWHERE
from symbolix_env.engine import actions as a
from symbolix_env.engine import state as s
from symbolix_env.engine.rules import play
from symbolix_env.tiles import (
    ALL_SHAPES,
    CHANGE,
    CIRCLE_TILES,
    HAND_TILES,
    JOKER,
    JOKER_TILES,
    NO_COLOUR,
    NO_TILE,
    SCIENTIFIX,
    SYMBOLIX_TILES,
    TILES_OF_COLOUR,
    TO_WIN,
    colours_in,
    shapes_in,
)

# A cell's class is what it means to a jump. For a face-up tile, that is who may jump with it.
MOVERS, RIVALS, OTHER_SEATS, NOBODYS, ANYONES, EMPTY, FACE_DOWN, BEING_REVEALED = range(8)
CLASSES = 8
# What a tile would add to a hand. The first four are a bit for a new shape and a bit for a new colour.
NOTHING, NEW_SHAPE, NEW_COLOUR, BOTH, A_WIN = range(5)
USES = 5

# A cell's code refines its class. A coloured tile's is `CODES_OF_OWNER * class + use`, where the use is
# `USES * (use to the mover) + (use to the rival)`, or else says that it is a Scientifix.
SCIENTIFIX_USE, CODES_OF_OWNER = USES * USES, USES * USES + 1
FIRST_JOKER_CODE = ANYONES * CODES_OF_OWNER  # four follow, by whether it wins for each of the two hands
CHANGE_CODE, EMPTY_CODE, FACE_DOWN_CODE, BEING_REVEALED_CODE = range(
    FIRST_JOKER_CODE + 4, FIRST_JOKER_CODE + 8
)
# A cell off the board plays like a Scientifix of nobody's: nothing lands on it, or jumps over it or with it.
OFF_BOARD_CODE = NOBODYS * CODES_OF_OWNER + SCIENTIFIX_USE
CLASS_OF_CODE = np.array(
    [*np.repeat(range(ANYONES), CODES_OF_OWNER), *[ANYONES] * 4, NOBODYS, EMPTY, FACE_DOWN, BEING_REVEALED],
    np.uint8,
)
CODES = len(CLASS_OF_CODE)

STEP_FROM, STEP_TO, SELECTED = range(3)
MARKS, UNMARKED = 3, 255
ONE = 64  # the byte that stands for 1.0 among the table's values

ROW = Layout(
    np.uint8,
    Part("cells", (CELLS,), "each cell's code"),
    Part("marks", (MARKS,), "from and to of the step that may not be undone, and the selected cell"),
    Part(
        "progress",
        (3, 2, TO_WIN),
        "shapes and colours in unary: the mover's, the rival's, the best other's",
    ),
    Part("secrets", (2,), "the secret tiles of the rival, and the most that another seat has"),
    Part("unseen_classes", (ANYONES + 1,), "the share of each class among the unseen tiles"),
    Part("unseen_uses", (2, USES), "the share of each use among them, to the mover and to the rival"),
    Part("unseen_specials", (2,), "the shares of Scientifix and of `change` among them"),
    Part("board", (2,), "how many tiles are face down, and how many cells are empty"),
    Part("clock", (4,), "the quiet turns so far, and whether a draw is near, two turns away, or one"),
    Part("phase", (len(s.PHASES),), "what is to be decided next; in the first phase, by the next seat"),
    Part("by_chance", (3,), "a face-down tile was captured, or drawn blind from the rival or another seat"),
    Part("cards", (s.CARD_KINDS + 2,), "the mover's cards of each kind, the rival's count and another's"),
    Part("bans", (2, 2), "whether the mover, and any other seat, bans steps and bans captures"),
    Part("picked", (3 + ANYONES + 1 + 2 * USES,), "the picked hand tile's holder, class and two uses"),
    Part("table", (s.MOST_SEATS + 2,), "the number of seats, Grand Secret, and the two unknown colours"),
    Part("between", (s.MOST_SEATS - 2,), "in unary, how many seats play between the mover and the rival"),
)
AT = ROW.starts(__name__)
Starts = type(AT)
ROW_SIZE = ROW.size
FIRST_GLOBAL, GLOBALS = AT.progress, ROW.size - AT.progress


@compiled
def encode_afterstate(view: State, action: int, rival: int, scratch: np.ndarray, row: np.ndarray) -> None:
    """Play `action` up to its first chance, on a copy of `view` in `scratch`, and encode what it leaves."""
    scratch[0] = view
    after = scratch[0]
    if a.FIRST_BLIND <= action < a.PASS:
        _encode(after, rival, row)
        row[AT.by_chance + 1 + (action != a.FIRST_BLIND + rival)] = ONE
    elif not (a.is_legal(view, action) or a.FIRST_CARD <= action < a.FIRST_TILE):
        # A card can depend on secret tiles, which the view lacks. Anything else is a mask that does not fit.
        _encode(after, rival, row)
    elif is_reveal(view, action):
        after.phase, after.quiet_turns = s.USE_REVEALED, 0
        after.step_from = after.step_to = NOWHERE
        _encode(after, rival, row)
        row[a.cell_of(action)] = BEING_REVEALED_CODE
    elif _captures_face_down(view, action):
        after.hands[0] = 0  # so that the victim's stand-in can neither win nor stay in the hand
        play(after, action)
        after.hands[0], after.shown = view.hands[0], view.shown
        _encode(after, rival, row)
        row[AT.by_chance] = ONE
    else:
        play(after, action)
        _encode(after, rival, row)


@inlined
def is_reveal(view: State, action: int) -> bool:
    """Tell whether `action` is legal and reveals a tile, rather than picking a cell for a card."""
    return a.FIRST_CELL <= action < a.FIRST_PAIR and view.phase <= s.MOVE and a.is_legal(view, action)


@inlined
def is_step(view: State, action: int) -> bool:
    """Tell whether `action` is legal and moves a tile to the next cell."""
    return (
        action < a.FIRST_CELL
        and a.is_legal(view, action)
        and not a.is_jump(view, a.cell_of(action), a.direction_of(action))
    )


@inlined
def _captures_face_down(view: State, action: int) -> bool:
    return action < a.FIRST_CELL and has(view.face_down, NEIGHBOUR[a.cell_of(action), a.direction_of(action)])


@compiled
def _encode(state: State, rival: int, row: np.ndarray) -> None:
    row[:] = 0
    own, rivals = _tiles_by_use(state, state.hands[0]), _tiles_by_use(state, state.hands[rival])
    owners = _tiles_by_owner(state, rival)
    _encode_cells(state, owners, own, rivals, row)
    for mark, cell in enumerate((state.step_from, state.step_to, state.selected)):
        row[AT.marks + mark] = UNMARKED if cell == NOWHERE else cell
    _encode_hands(state, rival, row)
    _encode_unseen(state, owners, own, rivals, row)
    _encode_turn(state, rival, row)
    if state.picked != NO_TILE:
        picked = row[AT.picked :]
        picked[_role(s.holder(state, state.picked), rival)] = picked[3 + _index_of(state.picked, owners)] = (
            ONE
        )
        picked[4 + ANYONES + _index_of(state.picked, own)] = ONE
        picked[4 + ANYONES + USES + _index_of(state.picked, rivals)] = ONE


@inlined
def _role(seat: int, rival: int) -> int:
    return MOVERS if seat == 0 else RIVALS if seat == rival else OTHER_SEATS


@inlined
def _tiles_by_use(state: State, hand: int) -> tuple[int, ...]:
    """Return a set of tiles for each use that they could have to `hand`."""
    new_shape = SYMBOLIX_TILES & ~(shapes_in(hand) * CIRCLE_TILES) | JOKER_TILES
    new_colour = SYMBOLIX_TILES & ~(colours_in(hand) * ALL_SHAPES) | JOKER_TILES
    shapes, colours = s.standing(state, hand)
    wins = new_shape * (shapes + 1 >= TO_WIN) | new_colour * (colours + 1 >= TO_WIN)
    new_shape, new_colour = new_shape & ~wins, new_colour & ~wins
    nothing = ~(new_shape | new_colour | wins)
    return nothing, new_shape & ~new_colour, new_colour & ~new_shape, new_shape & new_colour, wins


@inlined
def _tiles_by_owner(state: State, rival: int) -> tuple[int, ...]:
    """Return a set of tiles for each class that a face-up tile can have. An unknown colour is nobody's."""
    others = 0
    for seat in range(1, state.players):
        others |= _tiles_of_seat(state, seat) * (seat != rival)
    own, rivals = _tiles_of_seat(state, 0), _tiles_of_seat(state, rival)
    return own, rivals, others, ~(own | rivals | others | JOKER_TILES), JOKER_TILES


@inlined
def _tiles_of_seat(state: State, seat: int) -> int:
    return 0 if state.colours[seat] == NO_COLOUR else TILES_OF_COLOUR[state.colours[seat]]


@inlined
def _index_of(tile: int, five_sets: tuple[int, ...]) -> int:
    """Return which of five sets holds `tile`, without a branch. The result is always below 5."""
    _, second, third, fourth, fifth = five_sets
    return min(has(second, tile) + 2 * has(third, tile) + 3 * has(fourth, tile) + 4 * has(fifth, tile), 4)


@inlined
def _encode_cells(
    state: State, owners: tuple[int, ...], own: tuple[int, ...], rivals: tuple[int, ...], row: np.ndarray
) -> None:
    empty = s.empty_cells(state)
    for cell in range(CELLS):
        bare = EMPTY_CODE if has(empty, cell) else OFF_BOARD_CODE
        row[cell] = FACE_DOWN_CODE if has(state.face_down, cell) else bare
    face_up = state.occupied & ~state.face_down
    while face_up:
        cell = lowest(face_up)
        face_up &= face_up - 1
        tile = state.tiles[cell]
        to_mover, to_rival = _index_of(tile, own), _index_of(tile, rivals)
        if has(state.of_kind[JOKER], cell):
            row[cell] = FIRST_JOKER_CODE + 2 * (to_mover == A_WIN) + (to_rival == A_WIN)
        elif has(state.of_kind[CHANGE], cell):
            row[cell] = CHANGE_CODE
        else:
            use = SCIENTIFIX_USE if has(state.of_kind[SCIENTIFIX], cell) else USES * to_mover + to_rival
            row[cell] = CODES_OF_OWNER * min(_index_of(tile, owners), NOBODYS) + use


@inlined
def _encode_hands(state: State, rival: int, row: np.ndarray) -> None:
    for seat in range(state.players):
        shapes, colours = s.standing(state, state.hands[seat])
        unary = row[AT.progress + 2 * TO_WIN * _role(seat, rival) :]
        for index in range(TO_WIN):
            unary[index] |= ONE * (shapes > index)
            unary[TO_WIN + index] |= ONE * (colours > index)
        if seat > 0:
            secrets, cards = AT.secrets + (seat != rival), AT.cards + s.CARD_KINDS + (seat != rival)
            row[secrets] = max(row[secrets], count(state.hands[seat] >> HAND_TILES) * ONE // 2)
            row[cards] = max(row[cards], state.cards[seat, 0] * ONE)
    for card in range(s.CARD_KINDS):
        row[AT.cards + card] = state.cards[0, card] * ONE


@inlined
def _encode_unseen(
    state: State, owners: tuple[int, ...], own: tuple[int, ...], rivals: tuple[int, ...], row: np.ndarray
) -> None:
    unseen, changes = s.unseen_tiles(state, 0), max(s.unseen_changes(state), 0)
    share = 3 * ONE / max(1, count(unseen) + changes)  # of one tile; tripled, since most shares are small
    for index in range(USES):
        row[AT.unseen_classes + index] = share * count(unseen & owners[index])
        row[AT.unseen_uses + index] = share * count(unseen & own[index])
        row[AT.unseen_uses + USES + index] = share * count(unseen & rivals[index])
    row[AT.unseen_specials], row[AT.unseen_specials + 1] = (
        share * count(unseen >> HAND_TILES),
        share * changes,
    )


@inlined
def _encode_turn(state: State, rival: int, row: np.ndarray) -> None:
    turns_left = max(state.quiet_limit - state.quiet_turns, 1)
    row[AT.board], row[AT.board + 1] = 2 * count(state.face_down), 4 * count(s.empty_cells(state))
    row[AT.clock], row[AT.clock + 1] = ONE * (state.quiet_turns > 0), 2 * ONE // turns_left
    row[AT.clock + 2], row[AT.clock + 3] = ONE * (turns_left == 2), ONE * (turns_left == 1)
    row[AT.phase + state.phase] = ONE
    for index, bans in enumerate((state.step_bans, state.capture_bans)):
        row[AT.bans + index], row[AT.bans + 2 + index] = ONE * (bans & 1), ONE * (bans > 1)
    row[AT.table + state.players - 2] = ONE
    row[AT.table + s.MOST_SEATS - 1] = ONE * state.grand_secret
    row[AT.table + s.MOST_SEATS] = ONE * (state.colours[0] == NO_COLOUR)
    row[AT.table + s.MOST_SEATS + 1] = ONE * (state.colours[rival] == NO_COLOUR)
    for index in range(rival - 1):
        row[AT.between + index] = ONE
