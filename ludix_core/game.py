"""The protocol that a game fulfils to get the environments, records, search, PPO and the arena."""

import abc
import functools
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np

from ludix_core.checks import brief, known_name, unknown, whole_number
from ludix_core.files import PathLike, parse_json, read_text
from ludix_core.layout import Layout
from ludix_core.loops import rule_loops
from ludix_core.options import Options
from ludix_core.pictures import label, picture
from ludix_core.state import State

# Plain JSON values: a whole position, or the part of one that somebody sees.
Position = dict[str, Any]
# Whose eyes: a seat's number, "public" or "all".
Viewer = int | str

_LONGEST_MOVE, _LARGEST_POSITION_FILE = 200, 2**16


class Game(abc.ABC):
    """One game under fixed options. It holds no game in progress, so any number of them can share it.

    Three modules of compiled functions over one `state` record do the work:

    - `rules`: `STATE`, the dtype; `deal(state)`; `is_legal(state, action)`; `play(state, action)`;
      `count_actions(state)` and `nth_action(state, rank)`, over the legal ones; `write_mask(state, out)`;
      and `resample(state, seat)`, whose outcome depends only on what the seat knows and on the stream.
    - `observation`: `LAYOUT`, and `observe(state, seat, out)`, which writes all of `out`.
    - `bots`, if any: `NAMES` and `choose(index, state)`; and for search, `appeal(state, actions, out)`,
      which gives log-odds for actions, and `estimate(state, out)`, which guesses each seat's reward.
    """

    name: ClassVar[str]
    options_type: ClassVar[type[Options]]
    rules: ModuleType
    observation: ModuleType
    bots: ModuleType | None = None

    players: int
    action_count: int

    def __init__(self, **options: Any) -> None:
        self.options: Any = self.options_type.parse(options)
        self.layout: Layout = self.observation.LAYOUT
        self.loops = rule_loops(self.rules, self.observation)

    @classmethod
    def with_extras(cls, options: Mapping[str, Any], extras: Sequence[str]) -> tuple[Self, dict[str, Any]]:
        """Build the game from `options`, and hand back those that are among `extras` instead."""
        names = cls.options_type.names()
        for name in options:
            if name not in names and name not in extras:
                raise unknown("option", name, [*names, *extras])
        game = cls(**{name: value for name, value in options.items() if name in names})
        return game, {name: value for name, value in options.items() if name not in names}

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self.options.as_dict().items())
        return f"{type(self).__name__}({options})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.options.as_dict())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.options == self.options

    def __hash__(self) -> int:
        return hash((self.name, self.options))

    @abc.abstractmethod
    def write_options(self, states: np.ndarray) -> None:
        """Put the options into blank states."""

    @abc.abstractmethod
    def notation(self, state: State, action: int) -> str:
        """How `action` is written in `state`, whether or not it is legal there."""

    @abc.abstractmethod
    def position(self, state: State) -> Position:
        """The whole state but for its random stream."""

    @abc.abstractmethod
    def read_position(self, whole: Position, state: State) -> None:
        """Fill a blank state from a user's position, or raise `ValueError`."""

    @abc.abstractmethod
    def conceal(self, whole: Position, seat: int | None) -> Position:
        """A position without what `seat` cannot know; None stands for an onlooker."""

    @abc.abstractmethod
    def text(self, view: Position) -> str:
        """A view, for a terminal."""

    def svg(self, view: Position) -> str:
        """A view, as a picture; by default, of its text."""
        lines = self.text(view).splitlines()
        words = (label(16, 24 + 22 * row, line, 15) for row, line in enumerate(lines))
        return picture(640, 26 + 22 * len(lines), self.name, words)

    def hidden_values(self, state: State) -> np.ndarray:
        """What completes seat 0's observation into the whole state, as values from 0 to 1."""
        return np.zeros(0, np.float32)

    def why_illegal(self, state: State, action: int) -> str:
        return "its entry in the action mask is 0"

    def tidy_notation(self, text: str) -> str:
        return " ".join(text.lower().split())

    def blank_states(self, how_many: int) -> np.ndarray:
        return self._blank.repeat(how_many)

    @functools.cached_property
    def _blank(self) -> np.ndarray:
        states = np.zeros(1, self.rules.STATE)
        states["players"] = self.players
        self.write_options(states)
        return states

    def restore(self, position: Any) -> np.ndarray:
        """A user's position, as an array of one state."""
        if not isinstance(position, Mapping):
            raise ValueError(f"a position must be a mapping of names to values, not {brief(position)}")
        named = position.get("game", self.name)
        if not isinstance(named, str) or named.strip().lower() != self.name:
            raise ValueError(f"this position is of the game {brief(named)}, not of {self.name!r}")
        states = self.blank_states(1)
        self.read_position(dict(position), states[0])
        return states

    def load_position(self, path: PathLike) -> Position:
        """The checked position in a JSON file."""
        text = read_text(path, _LARGEST_POSITION_FILE)
        try:
            return self.position(self.restore(parse_json(text))[0])
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def checked_viewer(self, viewer: Any) -> Viewer:
        if isinstance(viewer, str):
            return known_name("view", viewer, ("public", "all"))
        return whole_number("the seat", viewer, 0, self.players - 1)

    def view(self, state: State, viewer: Viewer) -> Position:
        viewer, position = self.checked_viewer(viewer), self.position(state)
        if viewer == "all":
            return position
        return self.conceal(position, viewer if isinstance(viewer, int) else None)

    def legal_moves(self, state: State) -> dict[str, int]:
        mask = np.zeros(self.action_count, np.int8)
        if not state["over"]:
            self.rules.write_mask(state, mask)
        return {self.notation(state, action): action for action in np.flatnonzero(mask).tolist()}

    def parse_move(self, state: State, text: Any) -> int:
        """The legal action that `text` names, in any letter case and spacing."""
        if not isinstance(text, str) or len(text) > _LONGEST_MOVE:
            raise ValueError(f"a move is text of up to {_LONGEST_MOVE} characters, not {brief(text)}")
        if state["over"]:
            raise ValueError(f"{brief(text)} cannot be played: the game is over")
        move, legal = self.tidy_notation(text), self.legal_moves(state)
        if move in legal:
            return legal[move]
        for action in range(self.action_count):
            if self.notation(state, action) == move:
                raise ValueError(f"{move!r} is illegal: {self.why_illegal(state, action)}")
        return legal[known_name("or illegal move", move, legal)]

    def refusal(self, state: State, action: int) -> str:
        """The message for an action that the mask leaves out."""
        if not 0 <= action < self.action_count:
            return f"action {brief(action)} does not exist: actions run from 0 to {self.action_count - 1}"
        return (
            f"action {action} ({self.notation(state, action)}) is illegal for seat {state['to_move']}: "
            f"{self.why_illegal(state, action)}. Was it chosen without the action mask?"
        )


def _rebuild(game_type: type[Game], options: dict[str, Any]) -> Game:
    return game_type(**options)
