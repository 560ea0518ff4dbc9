"""A game that needs a memory.

Each seat is shown a secret symbol on its first turn, and must name it on its third. The only seat that is
right wins. So a seat that remembers scores 5/6 against `random`, and one that cannot scores 1/2.
"""

import numpy as np

from ludix_core.chance import draw_below
from ludix_core.compiling import compiled
from ludix_core.layout import Layout, Part
from ludix_core.state import NOBODY, begin_game, end_game, state_dtype

STATE = state_dtype([("symbols", np.int8, (2,)), ("turn", np.int8), ("is_first_right", np.bool_)])
LAYOUT = Layout(np.uint8, Part("turn", (6,), "the turn"), Part("symbol", (3,), "one's own, at first"))


@compiled
def deal(state):
    begin_game(state)
    state.turn, state.is_first_right = 0, False
    for seat in range(2):
        state.symbols[seat] = draw_below(state, 3)


@compiled
def resample(state, seat):
    for each in range(2):
        if each != seat or state.turn != seat:
            state.symbols[each] = draw_below(state, 3)
    state.is_first_right = False


@compiled
def count_actions(state):
    return 3 if state.turn >= 4 else 1


@compiled
def nth_action(state, rank):
    return rank


@compiled
def is_legal(state, action):
    return action < count_actions(state)


@compiled
def write_mask(state, mask):
    for action in range(3):
        mask[action] = is_legal(state, action)


@compiled
def play(state, action):
    is_right = action == state.symbols[state.to_move]
    if state.turn == 5:
        end_game(state, NOBODY if is_right == state.is_first_right else int(is_right))
    else:
        state.is_first_right = is_right
        state.turn, state.to_move = state.turn + 1, 1 - state.to_move


@compiled
def observe(state, seat, out):
    out[:] = 0
    out[state.turn] = 1
    out[6 + state.symbols[seat]] = state.turn == seat
