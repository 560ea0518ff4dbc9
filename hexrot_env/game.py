"""HexRot under the core's game protocol."""

from collections.abc import Collection
from typing import Any

import numpy as np

from hexrot_env import bots, observation
from hexrot_env.chance import HexRotChance
from hexrot_env.display import drawing
from hexrot_env.display.clicks import HexRotClicks
from hexrot_env.engine import rules
from hexrot_env.options import HexRotOptions
from hexrot_env.piece import FIRST_ACTION
from hexrot_env.solving.solution import shared_solution
from hexrot_env.text import captions, explaining, notation, position, terminal
from ludix_core.contracts import ExactSolver
from ludix_core.game import Game
from ludix_core.pictures import Event
from ludix_core.state import Position, State


class HexRot(Game):
    """The game of HexRot.

    Args:
        **options: The fields of `HexRotOptions`.
    """

    name = "hexrot"
    options_type = HexRotOptions
    rules = rules
    observation = observation
    bots = bots
    chance_type = HexRotChance
    options: HexRotOptions
    players = 2

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.action_count = int(FIRST_ACTION[self.options.max_card + 1])

    def write_options(self, states: np.ndarray) -> None:
        for name in (*self.options.names(), "turn_limit"):
            states[name] = getattr(self.options, name)

    def notation(self, state: State, action: int) -> str:
        return notation.notation(state, action)

    def tidy_notation(self, text: str) -> str:
        return notation.tidy(super().tidy_notation(text))

    def why_illegal(self, state: State, action: int) -> str:
        return notation.why_illegal(state, action)

    def position(self, state: State) -> Position:
        return position.write_position(state)

    def read_position(self, whole: Position, state: State) -> None:
        position.read_position(whole, state)

    def conceal(self, whole: Position, seat: int | None) -> Position:
        return position.conceal(whole)

    def redraw(self, states: np.ndarray, games: np.ndarray, actions: np.ndarray) -> None:
        rules.redraw(states, games)

    def text(self, view: Position) -> str:
        return terminal.describe(view, self.options)

    def svg(self, view: Position) -> str:
        return drawing.draw(view, self.options)

    def marked_svg(self, view: Position, marks: Collection[str], you: int | None) -> str:
        return drawing.draw(view, self.options, you)

    def event(self, before: Position, move: str, after: Position) -> Event:
        return explaining.event(before, after)

    def ending(self, view: Position) -> str:
        return captions.ending(view)

    def rules_in_brief(self) -> list[str]:
        return explaining.rules_in_brief(self.options)

    def clicks(self, view: Position, moves: Collection[str]) -> HexRotClicks:
        return HexRotClicks(view, moves)

    def solver(self) -> ExactSolver:
        return shared_solution(self)
