"""A game written to the `Game` contract of 0.1.0, with `appeal` and `estimate`. It is never modernised."""

import sys

from ludix_core.chance import draw_below
from ludix_core.compiling import compiled
from tiny_games import Nim

NAMES = ("counter",)


@compiled
def choose(bot, state):
    return state.sticks % 4 - 1 if state.sticks % 4 else draw_below(state, 3)


@compiled
def appeal(state, actions, out):
    for index in range(len(actions)):
        out[index] = 0.5 * actions[index]


@compiled
def estimate(state, out):
    out[state.to_move] = 0.1 * draw_below(state, 3)
    out[1 - state.to_move] = -out[state.to_move]


class CountingNim(Nim):
    name = "counting-nim"
    bots = sys.modules[__name__]

    def position(self, state):
        return super().position(state) | {"game": self.name}
