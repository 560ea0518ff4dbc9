"""Any game as a PettingZoo AEC environment."""

import copy
import functools
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ludix_core.checks import brief, known_name, unknown, whole_number
from ludix_core.envs.move_log import NOT_KEPT, GameNumbers, Listener, Past, abandoned
from ludix_core.envs.resetting import reset_options
from ludix_core.envs.spaces import DeferredSpaces
from ludix_core.game import Game, Viewer
from ludix_core.history import History, replayed
from ludix_core.native.loops import GAME_OVER, REFUSED
from ludix_core.pictures import for_a_page, rasterise
from ludix_core.records.record import Record
from ludix_core.seeds import checked_seed, spawn_seeds
from ludix_core.state import Position, State, copy_of_one, reward
from ludix_core.whole_states import whole_layout, whole_states

RENDER_MODES = ("ansi", "human", "rgb_array")
ON_ILLEGAL = ("raise", "lose")
ENV_OPTIONS = ("render_mode", "view", "on_illegal", "max_cycles", "observation")
_ALL_HAVE_LEFT = "the game is over and every agent has left: call reset()"
USUAL_ACTION_TYPES = frozenset({int, np.int64, np.int32})
_FIRST_GAME = np.zeros(1, np.int64)
# Attributes for a copy to treat as a whole. The private ones among the first are never changed in place.
_UNCHANGING = frozenset({"game", "_seats", "_start", "_deferred_spaces", "_draw_planes"})
_FLAT = frozenset({"possible_agents", "observation_slices", "agents", "_actions"})
_FLAT |= {"rewards", "_cumulative_rewards", "terminations", "truncations"}
_SPACES = ("observation_spaces", "action_spaces")
_PLAIN_TYPES = frozenset({str, int, bool, float, type(None)})


class Outcome(NamedTuple):
    """One thing that an action may lead to.

    Attributes:
        probability: How likely it is, given what the mover knows.
        env: A copy of the environment in which it has happened.
    """

    probability: float
    env: "GameEnv"


class GameEnv(AECEnv):
    """One game at a time, as a PettingZoo AEC environment.

    Its agents are `player_0`, `player_1` and so on. It checks the order of calls itself, since PettingZoo's
    wrapper for that is slow.

    Args:
        game: The game and its options.
        render_mode: "ansi" to return text, "human" to print it after each step, or "rgb_array" for a picture.
        view: Whose eyes `render` uses: "public", a seat's number, or "all".
        on_illegal: "raise" to refuse an illegal action and change nothing, or "lose" to end the game with a
            loss for the seat that played it.
        max_cycles: Truncate the game after this many actions for each seat, on average. By default it is
            never truncated.
        observation: "flat" for a vector. Symbolix also has the images "planes" and "jumps".
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        game: Game,
        *,
        render_mode: str | None = None,
        view: Viewer = "public",
        on_illegal: str = "raise",
        max_cycles: int | None = None,
        observation: str = "flat",
    ) -> None:
        self.game = game
        self.render_mode = (
            None if render_mode is None else known_name("render_mode", render_mode, RENDER_MODES)
        )
        self.viewer = game.checked_viewer(view)
        self.on_illegal = known_name("on_illegal", on_illegal, ON_ILLEGAL)
        # PettingZoo's name for a limit from outside the rules. A cycle is one action for each seat.
        cycles = sys.maxsize if max_cycles is None else whole_number("max_cycles", max_cycles, 1)
        self._most_actions = cycles * game.players
        self.metadata = {"name": f"{game.name}_v0"} | _deep_copy(self.metadata, {})
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        images = game.images_for(observation)
        self._draw_planes = images.planes if images else None
        channels = enumerate(images.PLANE_NAMES if images else ())
        self.observation_slices = {name: slice(at, at + 1) for at, name in channels} or dict(
            game.layout.slices
        )
        highest = images.HIGHEST if images else game.layout.highest
        self.observation_spaces = {agent: _observation_space(game, highest) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(game.action_count) for agent in self.possible_agents}
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._states = game.blank_states(1)
        self._start: np.ndarray | None = None
        self._actions: list[int] = []
        self._playing = False
        self._number: GameNumbers | None = None  # until an agent asks which game this is
        self._deferred_spaces: dict[str, DeferredSpaces] = {}

    @classmethod
    def of(cls, game_type: type[Game], **options: Any) -> Self:
        """Build an environment for `game_type`, from `options` that mix the game's with this class's own."""
        game, own = game_type.with_extras(options, ENV_OPTIONS)
        return cls(game, **own)

    @functools.cached_property
    def observation_spaces(self) -> dict[str, spaces.Dict]:
        """Each agent's observation space. A deep copy makes its own when they are first used."""
        return self._deferred_spaces["observation_spaces"].build()

    @functools.cached_property
    def action_spaces(self) -> dict[str, spaces.Discrete]:
        """Each agent's action space. A deep copy makes its own when they are first used."""
        return self._deferred_spaces["action_spaces"].build()

    def observation_space(self, agent: str) -> spaces.Dict:
        """Return the space of `agent`'s observations: a dict of `observation` and `action_mask`."""
        return self.observation_spaces[self.possible_agents[self._seat(agent)]]

    def action_space(self, agent: str) -> spaces.Discrete:
        """Return the space of `agent`'s actions, legal or not."""
        return self.action_spaces[self.possible_agents[self._seat(agent)]]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a new game.

        Args:
            seed: The seed of the deal and of all later chance. With None, chance goes on from the last game.
            options: A mapping whose key "position", if given, is a position to start from instead of a deal.
        """
        position = reset_options(self.game, options).get("position")
        carries_on = seed is None and self._start is not None
        stream = self._states["stream"][0] if carries_on else checked_seed(seed)
        states = self.game.blank_states(1) if position is None else self.game.restore(position)
        states["stream"] = stream
        if position is None:
            self.game.loops.deal(states, _FIRST_GAME)
        self._begin(states)
        if self.render_mode == "human":
            self.render()

    def start_from(self, states: np.ndarray | Record) -> None:
        """Start from `states`, chance included: a `snapshot` of one game, or the start of a `Record`.

        It is checked as a position is.
        """
        if isinstance(states, Record):
            if states.game != self.game:
                raise ValueError(f"the record is of {states.game}, and the environment of {self.game}")
            states = next(states.states())
        if getattr(states, "dtype", None) != self.game.rules.STATE or states.shape != (1,):
            raise ValueError(f"expected the snapshot of one game of {self.game.name}")
        self._begin(self.game.checked_state(states[0]))

    def inherit_moves(self, start: np.ndarray, actions: np.ndarray) -> None:
        """Put the `actions` that led from `start` to the current state in the record."""
        legal = actions[:-1] if self._state["offender"] >= 0 else actions
        self._start, self._actions = copy_of_one(start), legal.tolist()

    def _begin(self, states: np.ndarray) -> None:
        self._tell_of_end(None)
        self.lacks_earlier_moves = False
        self._states, self._start, self._actions = copy_of_one(states), copy_of_one(states), []
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[states["to_move"][0]]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict(self.rewards)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict(self.terminations)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._playing = True
        if states["over"][0]:
            self._finish()

    def step(self, action: Any) -> None:
        """Play `action` for the seat to act. Once the game is over, each agent steps once with None."""
        agent = self.agent_selection if self._playing else None
        if agent is None or self.truncations[agent] or self.terminations[agent]:
            self._step_after_the_end(action)
            return
        action = int(action) if type(action) in USUAL_ACTION_TYPES else whole_number("an action", action)
        game = self.game
        seat = game.loops.try_action(self._states, action) if 0 <= action < game.action_count else REFUSED
        if seat == REFUSED:
            self._refuse(action)
        else:
            self._actions.append(action)
        # New dicts, since PettingZoo's parallel converter writes into them.
        self.infos = {}
        for agent in self.agents:
            self.infos[agent] = {}
        if seat > GAME_OVER:
            self.agent_selection = self.agents[seat]
            if len(self._actions) >= self._most_actions:
                self._truncate()
        else:
            self._finish()
        if self.render_mode == "human":
            self.render()

    def _refuse(self, action: int) -> None:
        state = self._states[0]
        if self.on_illegal == "raise":
            raise ValueError(self.game.refusal(state, action))
        state["over"], state["offender"] = True, state["to_move"]

    def _truncate(self) -> None:
        self._playing = False
        self.truncations = {
            each: self.truncations[each] or not self.terminations[each] for each in self.agents
        }
        self._tell_of_end(None)

    def _finish(self) -> None:
        self._playing = False
        self.rewards = {agent: reward(self._states[0], seat) for agent, seat in self._seats.items()}
        self._cumulative_rewards = dict(self.rewards)
        self.terminations = dict.fromkeys(self.agents, True)
        self._tell_of_end(list(self.rewards.values()))

    def _tell_of_end(self, rewards: list[float] | None) -> None:
        if number := self._number:
            self._number = None
            number.end(_FIRST_GAME, np.array([rewards], np.float32) if rewards else abandoned(self.game, 1))

    def _step_after_the_end(self, action: Any) -> None:
        self._require_reset()
        if self._playing:  # a wrapper has set the flags, and the game cannot go on without any of its seats
            self._truncate()
        if action is not None and not self.agents:
            raise RuntimeError(_ALL_HAVE_LEFT)
        if action is not None:
            raise ValueError(f"the game is over, so the only action is None, not {brief(action)}")
        if self.agents:
            self._was_dead_step(None)
        else:
            warnings.warn(_ALL_HAVE_LEFT, stacklevel=3)

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """Return new arrays of what `agent` sees, and its action mask, all zero unless it is to act."""
        if not self._playing:
            self._require_reset()
        game, seat = self.game, self._seat(agent)
        values, mask = np.empty(game.layout.size, np.float32), np.empty(game.action_count, np.int8)
        compact = np.empty(game.layout.size, game.layout.dtype)  # its own, since threads may observe at once
        game.loops.observe_one(self._states, seat, compact, values, mask)
        if not self._playing or self.truncations[agent] or self.terminations[agent]:
            mask[:] = 0
        if self._draw_planes:
            values = np.asarray(self._draw_planes(compact), np.float32)
        return {"observation": values, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Return the observation, reward, termination, truncation and info of the agent to act.

        The observation is None if `observe` is False.
        """
        if not self._playing:
            self._require_reset()
            if not self.agents:
                raise RuntimeError(_ALL_HAVE_LEFT)
        agent = self.agent_selection
        observation = self.observe(agent) if observe else None
        return (
            observation,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """Yield the agent to act until every agent has left the game, or at most `max_iter` times."""
        self._require_reset()
        return self._turns(max_iter)

    def _turns(self, turns_left: int) -> Iterator[str]:
        while self.agents and turns_left > 0:
            turns_left -= 1
            infos, agents_left = self.infos, len(self.agents)
            yield self.agent_selection
            if self.infos is infos and len(self.agents) == agents_left:
                raise RuntimeError("call step() or reset() in each round of an agent_iter() loop")

    def state(self) -> np.ndarray:
        """Return the whole state for a central critic: seat 0's flat observation, then what is hidden."""
        self._require_reset()
        return whole_states(self.game, self._states, _FIRST_GAME)[0]

    @property
    def state_slices(self) -> dict[str, slice]:
        """The slice of each part of `state`, by name."""
        return dict(whole_layout(self.game).slices)

    @functools.cached_property
    def state_space(self) -> spaces.Box:
        """The space of the vectors that `state` returns."""
        return spaces.Box(0, whole_layout(self.game).highest)

    def legal_moves(self) -> dict[str, int]:
        """Map the notation of each legal move to its action, for the seat to act."""
        return self.game.legal_moves(self._state)

    def parse_move(self, text: str) -> int:
        """Return the legal action that `text` names, in any letter case and spacing."""
        return self.game.parse_move(self._state, text)

    def position(self) -> Position:
        """Return the whole game, hidden parts too, as plain JSON values."""
        return self.game.position(self._state)

    def view(self, viewer: Viewer | None = None) -> Position:
        """Return the position as `viewer` sees it: a seat, "public" or "all". The default is `render`'s."""
        return self.game.view(self._state, self.viewer if viewer is None else viewer)

    def snapshot(self) -> np.ndarray:
        """Return a copy of the engine's state, as an array of one, for `start_from`."""
        self._require_reset()
        return copy_of_one(self._states)

    def resample(self, seat: int, seed: int | None = None) -> Self:
        """Return a copy in which all that `seat` cannot know is sampled again from `seed`.

        The copy's record starts here.
        """
        seat = whole_number("the seat", seat, 0, self.game.players - 1)
        return self._imagined(self.snapshot(), seat, checked_seed(seed))

    def outcomes(self, action: Any, seed: int | None = None) -> list[Outcome]:
        """List all that the mover may see after a legal `action`, each with its exact probability.

        In each copy, what the mover still cannot know is sampled again from `seed`, as by `resample`.
        """
        game, state, action = self.game, self._state, whole_number("an action", action)
        if not self._playing:
            raise ValueError("the game is over, so no action has outcomes")
        if not (0 <= action < game.action_count and game.rules.is_legal(state, action)):
            raise ValueError(game.refusal(state, action))
        mover, seed, outcomes = int(state["to_move"]), checked_seed(seed), []
        found = list(game.explicit_chance.outcomes(self.resample(mover, seed)._states, action))
        for (probability, states), own_seed in zip(found, spawn_seeds(seed, len(found)), strict=True):
            outcomes.append(Outcome(probability, twin := self._imagined(states, mover, own_seed)))
            if not twin._playing:
                twin.agent_selection = self.agent_selection  # as `step` leaves it
        return outcomes

    def _imagined(self, states: np.ndarray, seat: int, seed: int) -> Self:
        self.game.loops.resample(states, np.array([seat]), np.array([seed], np.uint64))
        twin = self.__deepcopy__({})
        twin._begin(states)
        return twin

    def record(self) -> Record:
        """Return the record of the game since the last reset."""
        return Record.of_actions(self.game, *self._moves(), int(self._state["offender"]))

    def _moves(self) -> tuple[np.ndarray, list[int]]:
        start = self._require_reset()
        if self.lacks_earlier_moves and not self._actions:
            raise ValueError(NOT_KEPT)
        return start, self._actions

    def history(self, seat: int) -> History:
        """Return the moves since the last reset, as `seat` saw them."""
        seat = whole_number("the seat", seat, 0, self.game.players - 1)
        start, actions = self._moves()
        return History(self.game, replayed(self.game, start, actions), np.array(actions), seat)

    def past(self, games: None = None, listener: Listener | None = None) -> Past:
        """Return the past of the game, as a batch does of `games`. Any `listener` will be told of its end."""
        if games is not None:
            raise ValueError("an environment holds one game, so games must be None")
        start, actions, moves = self._require_reset(), self._actions, len(self._actions)
        self._number = self._number or GameNumbers(1)
        if listener:
            self._number.follow(listener, _FIRST_GAME)
        return Past(
            self._number.numbers.copy(),
            lambda row: (replayed(self.game, start, actions[:moves]), np.array(actions[:moves])),
        )

    def svg(self, viewer: Viewer | None = None) -> str:
        """Return a picture of the game as `viewer` sees it, in SVG."""
        return self.game.svg(self.view(viewer))

    def render(self, viewer: Viewer | None = None) -> str | np.ndarray | None:
        """Show the game as `viewer` sees it, in the environment's `render_mode`."""
        if self.render_mode is None:
            warn_of_no_render_mode(RENDER_MODES)
            return None
        if self.render_mode == "rgb_array":
            return rasterise(self.svg(viewer))
        text = self.game.text(self.view(viewer))
        if self.render_mode == "ansi":
            return text
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding), end="\n\n")
        return None

    def __repr__(self) -> str:
        return f"<GameEnv of {self.game!r}>"

    def _repr_svg_(self) -> str | None:
        return None if self._start is None else for_a_page(self.svg())

    def close(self) -> None:
        """Tell any agent that follows an unfinished game that it is abandoned."""
        self._tell_of_end(None)

    @property
    def _state(self) -> State:
        self._require_reset()
        return self._states[0]

    def _require_reset(self) -> np.ndarray:
        if self._start is None:
            raise RuntimeError("no game has been dealt: call reset() first")
        return self._start

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise unknown("agent", agent, self.possible_agents) from None

    def __copy__(self) -> Self:
        """Return a game of its own. It shares the spaces, which are slow to copy."""
        twin = object.__new__(type(self))
        fields = twin.__dict__
        fields.update(self.__dict__)
        twin._states = copy_of_one(self._states)
        twin._actions, twin._number = self._actions.copy(), None
        if self._start is not None:
            for name in ("agents", "rewards", "_cumulative_rewards", "terminations", "truncations"):
                fields[name] = fields[name].copy()
            twin.infos = {agent: info.copy() for agent, info in self.infos.items()}
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Return a game of its own that shares nothing mutable. Its spaces are copied only once used."""
        twin = memo[id(self)] = object.__new__(type(self))
        fields, deferred = twin.__dict__, dict(self._deferred_spaces)
        for name, value in self.__dict__.items():
            if type(value) in _PLAIN_TYPES or name in _UNCHANGING:
                fields[name] = value
            elif name in _FLAT:
                fields[name] = value.copy()
            elif name in _SPACES:
                deferred[name] = DeferredSpaces(value)
            else:
                fields[name] = copy_of_one(value) if name == "_states" else _deep_copy(value, memo)
        twin._deferred_spaces = deferred
        return twin

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.__dict__.update(fields)
        # An unpickled array has a dtype of its own, which makes each compiled call ten times dearer.
        self._states = self._states.view(self.game.rules.STATE).copy()


def warn_of_no_render_mode(modes: Iterable[str]) -> None:
    """Warn the caller of `render` that it shows nothing, and name the `modes` that would."""
    warnings.warn(f"render() shows nothing without a render_mode: one of {', '.join(modes)}", stacklevel=3)


def _deep_copy(value: Any, memo: dict[int, Any]) -> Any:
    """Do as `copy.deepcopy` does, but quickly for the small dicts and lists that an environment holds."""
    if type(value) is dict and id(value) not in memo:
        twin = memo[id(value)] = value.copy()
        for key, entry in value.items():
            if type(entry) not in _PLAIN_TYPES:
                twin[key] = _deep_copy(entry, memo)
        return twin
    if type(value) is list and _PLAIN_TYPES.issuperset(map(type, value)):
        return value.copy()
    return copy.deepcopy(value, memo)


def _observation_space(game: Game, highest: np.ndarray) -> spaces.Dict:
    mask = spaces.Box(0, 1, (game.action_count,), np.int8)
    return spaces.Dict({"observation": spaces.Box(0, highest), "action_mask": mask})
