"""The protocol that a game fulfils to get the environments, records, search, PPO and the arena."""

import abc
import functools
import operator
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np

from ludix_core.checks import brief, known_name, real_number, unknown, whole_number
from ludix_core.clicks import Clicks
from ludix_core.contracts import Bots, ExactSolver, Images, Observation, Rules
from ludix_core.explicit_chance import ExplicitChance
from ludix_core.files import PathLike, parse_json, read_text
from ludix_core.layout import Layout, Symmetry
from ludix_core.native.loops import rule_loops
from ludix_core.options import Options
from ludix_core.pictures import Event, label, picture
from ludix_core.state import Position, State, describe_result

# Whose eyes: a seat's number, "public" or "all".
Viewer = int | str

_LONGEST_MOVE, _LARGEST_POSITION_FILE = 200, 2**16

# What a game may state of itself, and what each statement is true of.
_TRUE_OF = {
    "solver": ("rules", "write_options"),
    "chance_type": ("rules", "write_options"),
    "rules_in_brief": ("rules", "write_options"),
    "ending": ("rules",),
    "event": ("rules",),
    "potential": ("rules", "observation"),
    "symmetries": ("rules", "observation"),
    "images": ("observation",),
    "other_images": ("observation",),
    "redraw": ("rules.STATE", "rules.play"),
    "bots": ("rules.STATE", "rules.is_legal"),
    "why_illegal": ("rules.STATE", "rules.is_legal"),
}


class Game(abc.ABC):
    """One game under fixed options. A subclass gets the environments, records, training and the arena.

    It holds no game in progress, so any number of environments can share it. Its methods take `state`, one
    record of the rules' `STATE`, and do in Python what need not be fast.

    Args:
        **options: The values of the fields of `options_type`.

    Attributes:
        name: The game's name in commands and files, in lower case.
        options_type: The `Options` dataclass that declares its options.
        rules: The module of its compiled `Rules`.
        observation: The module of its compiled `Observation`.
        bots: The module of its compiled `Bots`, or None.
        images: The module that draws its observations as `Images`, or None.
        other_images: Any more `Images`, each by the name that the option `observation` gives it.
        chance_type: Its subclass of `ExplicitChance`, or None.
        players: The number of seats.
        action_count: The number of actions, legal or not.
        options: The checked options.
        layout: The `Layout` of an observation.
    """

    name: ClassVar[str]
    options_type: ClassVar[type[Options]]
    rules: Rules
    observation: Observation
    bots: Bots | None = None
    images: Images | None = None
    other_images: Mapping[str, Images] = MappingProxyType({})
    chance_type: ClassVar[type[ExplicitChance] | None] = None

    players: int
    action_count: int

    def __init_subclass__(cls, **others: Any) -> None:
        """Give a variant the defaults, in place of what it would inherit that is true only of its parent."""
        super().__init_subclass__(**others)
        for name, grounds in _TRUE_OF.items():
            author = next(each for each in cls.__mro__ if name in vars(each))
            if not (hasattr(author, "rules") and hasattr(author, "observation")):
                continue  # `Game` or a mixin, which speaks of no particular rules
            if operator.attrgetter(*grounds)(author) != operator.attrgetter(*grounds)(cls):
                setattr(cls, name, vars(Game)[name])

    def __init__(self, **options: Any) -> None:
        self.options: Any = self.options_type.parse(options)
        self.layout: Layout = self.observation.LAYOUT
        self.loops = rule_loops(self.rules, self.observation)

    @classmethod
    def with_extras(cls, options: Mapping[str, Any], extras: Sequence[str]) -> tuple[Self, dict[str, Any]]:
        """Build the game from `options`, and hand back the ones whose names are among `extras` instead."""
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
        """Write the options into `states`, which are blank."""

    @abc.abstractmethod
    def notation(self, state: State, action: int) -> str:
        """Return how `action` is written in `state`, whether or not it is legal there."""

    @abc.abstractmethod
    def position(self, state: State) -> Position:
        """Return all of `state` but its RNG state, as plain JSON values."""

    @abc.abstractmethod
    def read_position(self, whole: Position, state: State) -> None:
        """Fill a blank `state` from `whole`, a user's position, or raise `ValueError` with the cause."""

    @abc.abstractmethod
    def conceal(self, whole: Position, seat: int | None) -> Position:
        """Return the position `whole` without what `seat` cannot know. None stands for an onlooker."""

    @abc.abstractmethod
    def text(self, view: Position) -> str:
        """Describe `view` for a terminal."""

    def svg(self, view: Position) -> str:
        """Render `view` in SVG. By default it is a picture of the text."""
        lines = self.text(view).splitlines()
        words = (label(16, 24 + 22 * row, line, 15) for row, line in enumerate(lines))
        return picture(640, 26 + 22 * len(lines), self.name, words)

    def marked_svg(self, view: Position, marks: Collection[str], you: int | None) -> str:
        """Render `view` for the board, with the `marks` of the latest events, and seat `you` as one's own.

        By default it is the plain `svg`.
        """
        return self.svg(view)

    def event(self, before: Position, move: str, after: Position) -> Event:
        """Say what `move` did, from one viewer's views `before` and `after` it. By default nothing."""
        return Event()

    def ending(self, view: Position) -> str:
        """Say in a sentence how the finished game in `view` ended, and why. By default it gives no cause."""
        return describe_result(view["result"])

    def seat_paints(self, view: Position) -> list[str]:
        """List the colour of each seat in `view`, as SVG writes it, for graphs. By default they have none."""
        return []

    def legend(self, view: Position) -> list[str]:
        """List sentences that explain the things in `view` that a newcomer may not know. By default none."""
        return []

    def rules_in_brief(self) -> list[str]:
        """List a few sentences that teach the rules under these options. By default there are none."""
        return []

    def clicks(self, view: Position, moves: Collection[str]) -> Clicks:
        """Say how each of the legal `moves` is clicked on the picture of `view`.

        By default a move is one click, on an element whose `data-pick` is the move's notation.
        """
        return Clicks(view, moves)

    def solver(self) -> ExactSolver | None:
        """Return the game's exact solver, or None if it has none, which is the default.

        A game whose solver cannot handle its current options raises `ValueError` with the reason.
        """
        return None

    @functools.cached_property
    def explicit_chance(self) -> ExplicitChance:
        """The game's chance, draw by draw. A game that has no `chance_type` raises `ValueError`."""
        if self.chance_type is None:
            raise ValueError(f"{self.name} does not list the outcomes of its chance: it has no chance_type")
        return self.chance_type(self)

    def redraw(self, states: np.ndarray, games: np.ndarray, actions: np.ndarray) -> None:
        """Sample again, from each state's RNG, whatever its action is about to uncover that no seat knows.

        That makes chance follow the key in `ludix.pgx`. The default calls the rules' `resample`, which would
        also change a seat's secrets, so it raises `ValueError` if it meets any.

        Args:
            states: The states to change.
            games: The indices of those that are about to be played.
            actions: One for each of `states`. Those of `games` exist, and may be illegal.
        """
        seeds = states["stream"][games]
        by_seat = [states.take(games) for _ in range(self.players)]
        for seat, copies in enumerate(by_seat):
            self.loops.resample(copies, np.full(len(games), seat), seeds)
        # Seats that know the same get the same result from one seed.
        if any(copies.tobytes() != by_seat[0].tobytes() for copies in by_seat[1:]):
            raise ValueError(
                f"the seats of {self.name} have secrets, so its class needs a `redraw` of its own"
            )
        as_bytes = f"V{states.itemsize}"  # or NumPy would copy field by field
        states.view(as_bytes)[games] = by_seat[0].view(as_bytes)

    def run_down_clock(self, states: np.ndarray, turns_left: np.ndarray) -> np.ndarray:
        """Bring each of `states` to `turns_left` turns from a draw by stalling, and say which changed.

        Self-play explores, and so never stalls for long, but an agent that always plays its best action can.
        Learners use this to meet the clock. By default a game has no such clock, and nothing changes.
        """
        return np.zeros(len(states), bool)

    def symmetries(self) -> list[Symmetry]:
        """List the transformations that leave the rules unchanged: first the identity, by default alone."""
        return [Symmetry(np.arange(self.layout.size), np.arange(self.action_count))]

    def potential(self, observations: Any) -> Any:
        """Return each observer's progress toward a win, for reward shaping, from rows of flat `observations`.

        They are a NumPy array, or a torch tensor when an agent is exported.
        It is 0 in a finished game. By default a game has no such measure, and this raises `ValueError`.
        """
        raise ValueError(f"{self.name} has no measure of progress toward a win, so shaping must be 0")

    def checked_shaping(self, weight: Any) -> float:
        """Return a user's `weight` for shaping, which must be 0 if the game has no `potential`."""
        weight = real_number("shaping", weight, 0, 100)
        if weight:
            self.potential(np.zeros((0, self.layout.size), self.layout.dtype))
        return weight

    def images_for(self, observation: Any) -> Images | None:
        """Return what draws the kind of `observation` that a user named: None for "flat"."""
        kinds = self._image_kinds()
        if not kinds and isinstance(observation, str) and observation in ("planes", "jumps"):
            raise ValueError(f'{self.name} has no planes: its observation is "flat"')
        return kinds.get(known_name("observation", observation, ("flat", *kinds)))

    def images_by_shape(self) -> dict[tuple[int, ...], Images | None]:
        """Return what draws each kind of observation, by its shape: None for the flat one."""
        return {(self.layout.size,): None} | {
            each.HIGHEST.shape: each for each in self._image_kinds().values()
        }

    def _image_kinds(self) -> dict[str, Images]:
        return ({"planes": self.images} if self.images else {}) | dict(self.other_images)

    def hidden_values(self, state: State) -> np.ndarray:
        """Return what seat 0's observation lacks of `state`, as values from 0 to 1.

        By default they are what the observation module's `observe_hidden` writes, or none if it has none.
        """
        observation: Any = self.observation
        if not hasattr(observation, "observe_hidden"):
            return np.zeros(0, np.float32)
        values = np.empty(observation.HIDDEN.size, np.float32)
        observation.observe_hidden(state, values)
        return values

    def why_illegal(self, state: State, action: int) -> str:
        """Say why `action` is illegal in `state`, using nothing that the seat to act cannot see."""
        return "its entry in the action mask is 0"

    def tidy_notation(self, text: str) -> str:
        """Rewrite `text`, a move as somebody typed it, as `notation` would write it."""
        return " ".join(text.lower().split())

    def blank_states(self, how_many: int) -> np.ndarray:
        """Return an array of `how_many` states that hold the options and have not been dealt."""
        return self._blank.repeat(how_many)

    @functools.cached_property
    def _blank(self) -> np.ndarray:
        states = np.zeros(1, self.rules.STATE)
        states["players"] = self.players
        self.write_options(states)
        return states

    def restore(self, position: Any) -> np.ndarray:
        """Check a user's `position`, and return it as an array of one state."""
        if not isinstance(position, Mapping):
            raise ValueError(f"a position must be a mapping of names to values, not {brief(position)}")
        named = position.get("game", self.name)
        if not isinstance(named, str) or named.strip().lower() != self.name:
            raise ValueError(f"this position is of the game {brief(named)}, not of {self.name!r}")
        states = self.blank_states(1)
        self.read_position(dict(position), states[0])
        return states

    def checked_state(self, state: State) -> np.ndarray:
        """Check a `state` that a user may have changed as a position is, and return it as an array of one."""
        try:
            position = self.position(state)
        except (LookupError, ArithmeticError) as error:
            raise ValueError(f"this is not a state of {self.name}: {error}") from None
        states = self.restore(position)
        states["stream"] = state["stream"]
        return states

    def load_position(self, path: PathLike) -> Position:
        """Read and check the position in the JSON file at `path`."""
        text = read_text(path, _LARGEST_POSITION_FILE)
        try:
            return self.position(self.restore(parse_json(text))[0])
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def checked_viewer(self, viewer: Any) -> Viewer:
        """Return `viewer` as a seat's number, "public" or "all", or raise `ValueError`."""
        if isinstance(viewer, str):
            return known_name("view", viewer, ("public", "all"))
        return whole_number("the seat", viewer, 0, self.players - 1)

    def view(self, state: State, viewer: Viewer) -> Position:
        """Return the position of `state` as `viewer` sees it: a seat, "public" or "all"."""
        viewer, position = self.checked_viewer(viewer), self.position(state)
        if viewer == "all":
            return position
        return self.conceal(position, viewer if isinstance(viewer, int) else None)

    def is_privy(self, state: State, viewer: Viewer, seat: int) -> bool:
        """Tell whether `viewer` may be shown all that `seat` knows of `state`: its own, or nothing secret."""
        return viewer in ("all", seat) or self.view(state, seat) == self.view(state, "public")

    def legal_moves(self, state: State) -> dict[str, int]:
        """Map the notation of each legal move in `state` to its action."""
        mask = np.zeros(self.action_count, np.int8)
        if not state["over"]:
            self.rules.write_mask(state, mask)
        return {self.notation(state, action): action for action in np.flatnonzero(mask).tolist()}

    def parse_move(self, state: State, text: Any) -> int:
        """Return the legal action in `state` that `text` names, in any letter case and spacing."""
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
        raise unknown("or illegal move", move, legal, most_listed=12)

    def refusal(self, state: State, action: int) -> str:
        """Write the error message for an `action` that is illegal in `state`."""
        if not 0 <= action < self.action_count:
            return f"action {brief(action)} does not exist: actions run from 0 to {self.action_count - 1}"
        return (
            f"action {action} ({self.notation(state, action)}) is illegal for seat {state['to_move']}: "
            f"{self.why_illegal(state, action)}. Was it chosen without the action mask?"
        )


def _rebuild(game_type: type[Game], options: dict[str, Any]) -> Game:
    return game_type(**options)
