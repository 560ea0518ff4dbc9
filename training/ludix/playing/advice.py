"""What an agent or the solver makes of a position, from what the seat to act knows."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

from ludix.agents import Agent, load_agent
from ludix.agents.base import network_of
from ludix.agents.loading import ladder, under_search
from ludix.agents.names import BuiltIn, parse_name
from ludix.agents.perfect import PerfectAgent, has_solver
from ludix.agents.pretrained import default_agent
from ludix.agents.searching import SearchAgent
from ludix.reviewing.results import signed
from ludix_core import Game, GameEnv

_MOVES_ADVISED = 8


class Advice(NamedTuple):
    """What one source makes of each legal move of a position."""

    source: str
    exact: bool  # whether `moves` holds exact values, and not probabilities
    moves: dict[str, float]  # best first
    value: float | None  # for the seat to act

    def format(self, number: float) -> str:
        """Write one move's `number`, as a signed value or as a percentage."""
        return signed(number) if self.exact else f"{number:.0%}"

    def best_moves(self) -> list[tuple[str, str]]:
        """List the first few moves, each with its number written out."""
        return [(move, self.format(number)) for move, number in list(self.moves.items())[:_MOVES_ADVISED]]

    def heading(self) -> str:
        """Name the source, with its value for the position if it has one."""
        return self.source if self.value is None else f"{self.source}: value {signed(self.value)}"


class Advisor:
    """The giver of hints and overlays. It loads its agents only when they are first asked."""

    def __init__(self, game: Game, agent: Any) -> None:
        self.game, self.source = game, agent
        self._is_built_in = agent is None or isinstance(parse_name(agent), BuiltIn)

    @functools.cached_property
    def agent(self) -> Agent:
        """The agent that gives the hints."""
        return load_agent(default_agent(self.game) if self.source is None else self.source, self.game)

    @functools.cached_property
    def _searcher(self) -> Agent:
        """The agent if it searches, its network under search if that can be, or else the best at hand."""
        if isinstance(self.agent, SearchAgent):
            return self.agent
        if network_of(self.agent) is not None:
            try:
                return load_agent(under_search(self.agent), self.game, seed=0)
            except ValueError:
                if not self._built_in_searchers:
                    raise
        return load_agent(self._built_in_searchers[-1], self.game, seed=0)

    @functools.cached_property
    def _built_in_searchers(self) -> list[str]:
        return [name for name in ladder(self.game) if name in ("search", "master")]

    @property
    def caveat(self) -> str:
        """The caveat of the agent, once it has been loaded."""
        return self.agent.caveat if "agent" in vars(self) else ""

    def files(self) -> tuple[Path, ...]:
        """Return the user's files that the agent comes from. A built-in agent is not loaded for this."""
        return () if self._is_built_in else self.agent.files

    @functools.cached_property
    def has_solver(self) -> bool:
        """Whether the game can be solved exactly under its options."""
        return has_solver(self.game)

    @property
    def can_search(self) -> bool:
        """Whether there is a network or a heuristic to search with."""
        return bool(self._built_in_searchers) or (
            not self._is_built_in and network_of(self.agent) is not None
        )

    def opinion(self, env: GameEnv) -> Advice:
        """Ask the agent about the position in `env`."""
        return _ask(self.agent, env)

    def policy(self, env: GameEnv) -> Advice:
        """Ask as `opinion` does, but if the agent searches with a network, ask that network alone."""
        if isinstance(self.agent, SearchAgent) and self.agent.network is not None:
            return _ask(self.agent.guide, env)
        return self.opinion(env)

    def search(self, env: GameEnv) -> Advice:
        """Search from the position in `env`, and give each move's share of the visits."""
        return _ask(self._searcher, env)

    def solution(self, env: GameEnv) -> Advice:
        """Ask the solver about the position in `env`."""
        perfect = PerfectAgent("solver", self.game)
        moves = _by_move(env, perfect.action_values(perfect.turns_of(env))[0])
        return Advice(perfect.name, True, moves, max(moves.values()))

    def hint(self, env: GameEnv) -> str:
        """Return the notation of the move that the agent favours most."""
        return next(iter(self.opinion(env).moves))


def _ask(agent: Agent, env: GameEnv) -> Advice:
    favour, values = agent.advice(agent.turns_of(env))
    return Advice(agent.name, False, _by_move(env, favour[0]), None if values is None else float(values[0]))


def _by_move(env: GameEnv, numbers: Any) -> dict[str, float]:
    pairs = ((move, float(numbers[action])) for move, action in env.legal_moves().items())
    return dict(sorted(pairs, key=lambda pair: -pair[1]))
