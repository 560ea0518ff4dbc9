"""Symbolix under the core's game protocol."""

from collections.abc import Collection
from types import MappingProxyType
from typing import Any

import numpy as np

from ludix_core.game import Game
from ludix_core.layout import Symmetry
from ludix_core.pictures import Event
from ludix_core.state import Position, State
from symbolix_env import geometry
from symbolix_env.bots import players
from symbolix_env.chance.draws import SymbolixChance
from symbolix_env.display import drawing
from symbolix_env.display.clicks import SymbolixClicks
from symbolix_env.display.tile_art import PAINT
from symbolix_env.encoding import hands, observation
from symbolix_env.engine import dealing, rules
from symbolix_env.engine.actions import ACTION_COUNT
from symbolix_env.engine.state import MOVE
from symbolix_env.geometry import jumps
from symbolix_env.geometry.grid import symmetries
from symbolix_env.options import SymbolixOptions
from symbolix_env.sizes import SIZES
from symbolix_env.text import captions, explaining, notation, position, position_reader, terminal

_GREYS = (
    "#22262e",
    "#9aa3b2",
    "#5b6270",
    "#ffffff",
    "#7b8391",
    "#c8cdd6",
)  # for secret colours


class Symbolix(Game):
    """The game of Symbolix.

    Args:
        **options: The fields of `SymbolixOptions`.
    """

    name = "symbolix"
    options_type = SymbolixOptions
    rules = rules
    observation = observation
    bots = players
    images = geometry
    other_images = MappingProxyType({"jumps": jumps})
    chance_type = SymbolixChance
    options: SymbolixOptions

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.players, self.action_count = self.options.players, ACTION_COUNT

    def write_options(self, states: np.ndarray) -> None:
        options = self.options
        states["special_tiles"] = options.has_special_tiles
        states["grand_secret"] = options.variant == "grand_secret"
        states["strategy"] = options.variant == "strategy"
        states["board"] = list(SIZES).index(options.board)
        for name in ("secret_colours", "step_back", "cards_dealt", "quiet_limit"):
            states[name] = getattr(options, name)

    def notation(self, state: State, action: int) -> str:
        return notation.notation(state, action)

    def tidy_notation(self, text: str) -> str:
        return notation.tidy(super().tidy_notation(text))

    def why_illegal(self, state: State, action: int) -> str:
        return notation.why_illegal(state, action)

    def position(self, state: State) -> Position:
        return position.write_position(state)

    def read_position(self, whole: Position, state: State) -> None:
        position_reader.read_position(whole, state)

    def conceal(self, whole: Position, seat: int | None) -> Position:
        return position.conceal(whole, seat, self.options)

    def redraw(self, states: np.ndarray, games: np.ndarray, actions: np.ndarray) -> None:
        dealing.redraw(states, games, actions)

    def run_down_clock(self, states: np.ndarray, turns_left: np.ndarray) -> np.ndarray:
        quiet_turns = states["quiet_limit"] - turns_left
        changed = (states["phase"] <= MOVE) & (states["quiet_turns"] <= quiet_turns)
        states["quiet_turns"][changed] = quiet_turns[changed]
        return changed

    def symmetries(self) -> list[Symmetry]:
        return symmetries()

    def potential(self, observations: hands.Array) -> hands.Array:
        return hands.lead(observations)

    def text(self, view: Position) -> str:
        return terminal.describe(view, self.options)

    def svg(self, view: Position) -> str:
        return drawing.draw(view, self.options)

    def marked_svg(self, view: Position, marks: Collection[str], you: int | None) -> str:
        return drawing.draw(view, self.options, marks, you)

    def event(self, before: Position, move: str, after: Position) -> Event:
        return explaining.event(before, move, after)

    def ending(self, view: Position) -> str:
        return captions.ending(view, self.options)

    def seat_paints(self, view: Position) -> list[str]:
        return [PAINT.get(colour, _GREYS[seat]) for seat, colour in enumerate(view["colours"])]

    def legend(self, view: Position) -> list[str]:
        return explaining.legend(view)

    def rules_in_brief(self) -> list[str]:
        return explaining.rules_in_brief(self.options)

    def clicks(self, view: Position, moves: Collection[str]) -> SymbolixClicks:
        return SymbolixClicks(view, moves)
