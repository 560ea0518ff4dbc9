"""A fixed tree with two actions at each node. The `root` option picks the puzzle."""

import numpy as np

from ludix_core.compiling import compiled
from ludix_core.layout import Layout, Part
from ludix_core.state import begin_game, end_game, state_dtype

DRAW, WIN_0, WIN_1, WIN_2 = -1, -2, -3, -4
# The seat to act, and where actions 0 and 1 lead.
NODES = np.array(
    [
        # 0: seat 0 wins by acting twice. A learner that flips the sign at each step takes the draw.
        (0, DRAW, 1),
        (0, WIN_0, WIN_1),
        # 2: seat 0 must take the draw, which it learns only if a loser's last decision gets the reward.
        (0, 3, DRAW),
        (1, WIN_0, WIN_1),
        # 4: three seats. Seat 2 takes its win at node 7, so seat 1 draws at node 5, so seat 0 goes to
        # node 6, from which it wins whatever the others do, on the last action of either.
        (0, 5, 6),
        (1, 7, DRAW),
        (1, WIN_0, 8),
        (2, WIN_1, WIN_2),
        (2, WIN_0, WIN_0),
    ]
)
STATE = state_dtype([("root", np.int8), ("node", np.int8)])
LAYOUT = Layout(np.uint8, Part("node", (len(NODES),), "where the game is"))


@compiled
def deal(state):
    begin_game(state)
    state.node = state.root


@compiled
def count_actions(state):
    return 2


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
    target = NODES[state.node, 1 + action]
    if target < 0:
        end_game(state, -target - 2)
    else:
        state.node, state.to_move = target, NODES[target, 0]


@compiled
def resample(state, seat):
    """Nothing is hidden."""


@compiled
def observe(state, seat, out):
    out[:] = 0
    out[state.node] = 1
