"""Take one, two or three sticks; whoever takes the last wins."""

import numpy as np

from ludix_core.chance import draw_below
from ludix_core.compiling import compiled
from ludix_core.layout import Layout, Part
from ludix_core.state import begin_game, end_game, state_dtype

MOST_STICKS = 12
STATE = state_dtype([("most_sticks", np.int8), ("sticks", np.int8)])
LAYOUT = Layout(np.uint8, Part("sticks", (MOST_STICKS + 1,), "how many are left"))


@compiled
def deal(state):
    begin_game(state)
    state.sticks = 1 + draw_below(state, state.most_sticks)


@compiled
def count_actions(state):
    return min(3, state.sticks)


@compiled
def nth_action(state, rank):
    return rank


@compiled
def is_legal(state, action):
    return action < state.sticks


@compiled
def write_mask(state, mask):
    for action in range(3):
        mask[action] = is_legal(state, action)


@compiled
def play(state, action):
    state.sticks -= action + 1
    if state.sticks == 0:
        end_game(state, state.to_move)
    state.to_move = 1 - state.to_move


@compiled
def resample(state, seat):
    """Nothing is hidden."""


@compiled
def observe(state, seat, out):
    out[:] = 0
    out[state.sticks] = 1
