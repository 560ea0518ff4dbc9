"""Three seats, with chance, and an evaluator whose priors favour the wrong action at every node.

Seat 0 can:

0. leave it to seat 1, who lets seat 0 win (action 0), passes to seat 2 (action 1), or draws (action 2);
1. bet on a hidden die, winning on 4 of its 6 faces, and otherwise losing to seat 2;
2. bet on a roll still to come, winning on 2 of 6, and otherwise losing to seat 1.

Seat 2 lets seat 1 win, unless it finds action 2 and wins itself. So seat 1 draws, and seat 0's actions are
worth 0, 0.5 and 0.
"""

import numpy as np

from ludix_core.chance import draw_below
from ludix_core.compiling import compiled
from ludix_core.layout import Layout, Part
from ludix_core.state import NOBODY, begin_game, end_game, state_dtype

STATE = state_dtype([("die", np.int8)])
LAYOUT = Layout(np.uint8, Part("to_move", (3,), "the seat to act"))
NAMES = ()


@compiled
def deal(state):
    begin_game(state)
    resample(state, 0)


@compiled
def resample(state, seat):
    state.die = draw_below(state, 6)


@compiled
def count_actions(state):
    return 3


@compiled
def nth_action(state, rank):
    return rank


@compiled
def is_legal(state, action):
    return True


@compiled
def write_mask(state, mask):
    mask[:] = 1


@compiled
def play(state, action):
    if state.to_move == 2:
        end_game(state, 2 if action == 2 else 1)
    elif state.to_move == 1 and action != 1:
        end_game(state, 0 if action == 0 else NOBODY)
    elif state.to_move == 1 or action == 0:
        state.to_move += 1
    elif action == 1:
        end_game(state, 0 if state.die < 4 else 2)
    else:
        end_game(state, 0 if draw_below(state, 6) < 2 else 1)


@compiled
def observe(state, seat, out):
    out[:] = 0
    out[state.to_move] = 1


@compiled
def prior_logits(state, actions, out):
    for index in range(len(actions)):
        out[index] = 2.0 * (actions[index] == 0)


@compiled
def evaluate(state, out):
    out[:] = 0
