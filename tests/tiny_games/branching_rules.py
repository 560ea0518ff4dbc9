"""A tree in which no two paths meet, with no chance. Masks, movers and winners are drawn once."""

import numpy as np

from ludix_core.compiling import compiled
from ludix_core.layout import Layout, Part
from ludix_core.state import begin_game, end_game, state_dtype
from tiny_games.tree_rules import observe as observe
from tiny_games.tree_rules import resample as resample

ACTIONS, NODES = 6, 259  # a game ends by its fourth action
_random = np.random.default_rng(0)
MASKS = (_random.random((NODES, ACTIONS)) < 0.8) | np.eye(ACTIONS, dtype=bool)[np.arange(NODES) % ACTIONS]
MOVERS = _random.integers(2, size=NODES)
# For each action, the next node, or 0 if the game ends; and then who wins, with -1 for a draw.
CHILDREN = np.arange(NODES * ACTIONS).reshape(NODES, ACTIONS) + 1
CHILDREN[(CHILDREN >= NODES) | (_random.random(CHILDREN.shape) < 0.1)] = 0
WINNERS = _random.integers(-1, 2, size=CHILDREN.shape)

STATE = state_dtype([("node", np.int16)])
LAYOUT = Layout(np.uint8, Part("node", (NODES,), "where the game is"))


@compiled
def deal(state):
    begin_game(state)
    state.node, state.to_move = 0, MOVERS[0]


@compiled
def count_actions(state):
    count = 0
    for action in range(ACTIONS):
        count += is_legal(state, action)
    return count


@compiled
def nth_action(state, rank):
    for action in range(ACTIONS):
        rank -= is_legal(state, action)
        if rank < 0:
            break
    return action


@compiled
def is_legal(state, action):
    return MASKS[state.node, action]


@compiled
def write_mask(state, mask):
    for action in range(ACTIONS):
        mask[action] = is_legal(state, action)


@compiled
def play(state, action):
    child = CHILDREN[state.node, action]
    if child:
        state.node, state.to_move = child, MOVERS[child]
    else:
        end_game(state, WINNERS[state.node, action])
