"""What each column of an action's row of features holds."""

import collections
import enum
from typing import Any

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.layout import Layout, Part
from ludix_core.state import State
from symbolix_env.engine.captures import Needs, needs_under, strength_table
from symbolix_env.engine.state import CARD_KINDS

# Equal to the bots' table, but apart from it: theirs may be tuned, and this one is frozen.
_STRENGTH = strength_table(further_weight=0.25, win=20.0)
GAIN_COLUMNS = 2  # a column whose name ends in GAIN is the first of the two that `write_gain` fills


def _plain_numbers(columns: type[enum.IntEnum]) -> Any:
    """Turn an enumeration into a named tuple, since Numba 0.61 cannot index an array with its members."""
    numbers = {column.name: column.value for column in columns}
    return collections.namedtuple(columns.__name__, numbers)(**numbers)


@_plain_numbers
class Table(enum.IntEnum):
    """The columns that are the same for every action of a position."""

    EXTRA_SEATS = 0
    EMPTY_CELLS = 1
    FACE_DOWN_TILES = 2
    NEARNESS_OF_DRAW = 3
    OWN_CARDS = 4
    OTHERS_CARDS = 5
    MOVE_STILL_TO_COME = 6
    FIRST_OF_TWO_PICKS = 7
    NEXT_SEAT_CANNOT_STEP = 8
    NEXT_SEAT_CANNOT_CAPTURE = 9
    OTHER_HANDS_GAIN = 10  # of the best tile there, if the mover has a card that reaches it


@_plain_numbers
class Kind(enum.IntEnum):
    """The columns that say what sort of action it is."""

    STEP = 0
    JUMP = 1
    REVEAL = 2
    CHOICE = 3  # for a card or a colour change


@_plain_numbers
class Tile(enum.IntEnum):
    """The columns for the tile that is acted on."""

    MOVERS = 0
    NEXT_SEATS = 1
    FACE_DOWN = 2
    SCIENTIFIX = 3


@_plain_numbers
class Surroundings(enum.IntEnum):
    """The columns for the cells around that tile."""

    EXITS = 0
    HAS_EXIT = 1


@_plain_numbers
class Victim(enum.IntEnum):
    """The columns for the tile that is captured or picked."""

    FACE_DOWN = 0
    MOVERS = 1
    NEXT_SEATS = 2
    CHANGE = 3
    NEXT_SEATS_GAIN = 4


@_plain_numbers
class Hand(enum.IntEnum):
    """The columns for one hand. The mover's comes first, then the next seat's, then the best other one."""

    NEARER_GOAL = 0
    FURTHER_GOAL = 1
    ABOUT_TO_WIN = 2


NEXT_COLOUR_UNKNOWN = 3 * len(Hand)  # the column after the three hands


@_plain_numbers
class Lines(enum.IntEnum):
    """The columns for one seat's lines. A launch or a landing is a cell that would complete a line."""

    LAUNCHES_IN_REACH = 0
    DOUBLE_LAUNCHES_IN_REACH = 1
    LANDINGS_TO_CLEAR = 2
    LANDINGS_TO_REVEAL = 3
    DOUBLE_LANDINGS_TO_CLEAR = 4
    GAPS_TO_FILL = 5
    LAUNCHES_TO_REVEAL = 6
    JUMPERS = 7
    BLOCKED_JUMPERS = 8
    SCIENTIFIX_JUMPERS = 9
    CONTACTS = 10
    WANTED_TILES = 11
    CHANCE_OF_JUMPER = 12
    JUMPERS_ON_LANDINGS = 13
    OPEN_LINES = 14
    CAPTURES_RIVALS_JUMPER = 15
    CAPTURES_CHANGE = 16
    # The rest describe the best open line.
    BEST_GAIN = 17
    VICTIM_FACE_DOWN = 19
    JUMPER_EXITS = 20
    VICTIM_EXITS = 21
    LANDING_BLOCKERS = 22
    JUMPER_IS_JOKER = 23
    FORK_GAIN = 24  # what is left after the best parry
    FORK_WITH_SAME_JUMPER_GAIN = 26


SIDE_FEATURES = Lines.FORK_WITH_SAME_JUMPER_GAIN + GAIN_COLUMNS

FEATURES = Layout(
    np.float32,
    Part("table", (Table.OTHER_HANDS_GAIN + GAIN_COLUMNS,), "the phase, the seats, the cards and the clock"),
    Part("kind", (len(Kind),), "the sort of action"),
    Part("card", (CARD_KINDS,), "the card played"),
    Part("tile", (len(Tile),), "the tile acted on"),
    Part("surroundings", (len(Surroundings),), "its empty neighbours"),
    Part("gain", (GAIN_COLUMNS,), "the gain of the tile captured or picked, or of a jump from this cell"),
    Part("victim", (Victim.NEXT_SEATS_GAIN + GAIN_COLUMNS,), "the tile captured or picked"),
    Part("hands", (NEXT_COLOUR_UNKNOWN + 1,), "the progress of the mover, the next seat and the best other"),
    Part("own_lines", (SIDE_FEATURES,), "the mover's lines"),
    Part("next_lines", (SIDE_FEATURES,), "the next seat's lines"),
    Part("other_lines", (GAIN_COLUMNS,), "the best capture of any other seat"),
)
AT = FEATURES.starts(__name__)
Starts = type(AT)
WIDTH = FEATURES.size


@inlined
def write_gain(out: np.ndarray, at: int, gained: float) -> None:
    """Write a gain as two values: ordinary progress, and roughly the chance of a win."""
    out[at], out[at + 1] = min(gained, 1.5), gained / 14


@compiled
def needs_of_seat(state: State, seat: int) -> Needs:
    """Work out what each tile would gain the hand of `seat`, from what the mover has seen."""
    return needs_under(_STRENGTH, state, state.hands[seat], 0)
