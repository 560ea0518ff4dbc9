"""What a seat sees of HexRot, as a vector. The observer comes first."""

import numpy as np

from hexrot_env.engine.rules import target_place
from hexrot_env.options import HIGHEST_CARD, LONGEST_ROW, MOST_COPIES, MOST_PASSES
from hexrot_env.piece import PLACES
from ludix_core.compiling import compiled
from ludix_core.layout import Layout, Part
from ludix_core.state import State

LAST_TURNS = 8

LAYOUT = Layout(
    np.float32,
    Part("targets", (2, PLACES), "the place of each seat's target, as seen from the support"),
    Part("cards", (2, LONGEST_ROW, HIGHEST_CARD), "each seat's row of cards, the next to be used first"),
    Part("to_move", (2,), "the seat to act; none once the game is over"),
    Part("shoe", (HIGHEST_CARD,), "the cards of each number in the shoe, over `copies`"),
    Part("next_card", (HIGHEST_CARD,), "the share of each number in the shoe"),
    Part("turns_left", (1,), "turns until the draw, over the turn limit"),
    Part("last_turns", (LAST_TURNS,), "which of 1 to 8 turns are left, if so few are"),
    Part(
        "options",
        (5,),
        "`max_card` / 4, `copies` / 20, `visible_cards` / 3, separate targets, `shoe_passes` / 10",
    ),
)
AT = LAYOUT.starts(__name__)
Starts = type(AT)
_SIZE = LAYOUT.size

HIDDEN = Layout(
    np.float32,
    Part("shoe_order", (HIGHEST_CARD * MOST_COPIES,), "the shoe from the top, each card over 4, then zeros"),
)


@compiled
def observe(state: State, seat: int, out: np.ndarray) -> None:
    """Fill `out` with what `seat` sees, as `LAYOUT` arranges it."""
    for index in range(_SIZE):
        out[index] = 0
    for side in range(2):
        out[AT.targets + side * PLACES + target_place(state, seat ^ side)] = 1
        for place in range(state.visible_cards):
            out[
                AT.cards + (side * LONGEST_ROW + place) * HIGHEST_CARD + state.rows[seat ^ side, place] - 1
            ] = 1
    out[AT.to_move + (seat ^ state.to_move)] = not state.over
    for card in range(HIGHEST_CARD):
        out[AT.shoe + card] = np.float32(state.in_shoe[card + 1]) / np.float32(state.copies)
        out[AT.next_card + card] = np.float32(state.in_shoe[card + 1]) / np.float32(max(state.shoe_size, 1))
    turns_left = state.turn_limit - state.turns_played
    out[AT.turns_left] = np.float32(turns_left) / np.float32(state.turn_limit)
    if 0 < turns_left <= LAST_TURNS:
        out[AT.last_turns + turns_left - 1] = 1
    out[AT.options] = state.max_card * (1 / HIGHEST_CARD)
    out[AT.options + 1] = state.copies * (1 / MOST_COPIES)
    out[AT.options + 2] = state.visible_cards * (1 / LONGEST_ROW)
    out[AT.options + 3] = state.separate_targets
    out[AT.options + 4] = state.shoe_passes * (1 / MOST_PASSES)


@compiled
def observe_hidden(state: State, out: np.ndarray) -> None:
    """Fill `out` with what no seat sees, as `HIDDEN` arranges it."""
    for place in range(len(out)):
        out[place] = 0
    for place in range(state.shoe_size):
        out[place] = state.shoe[state.shoe_size - 1 - place] / HIGHEST_CARD
