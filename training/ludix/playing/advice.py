"""What an agent or the solver makes of a position, from what the seat to act knows."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

from ludix.agents import Agent, load_agent
from ludix.agents.loading import is_built_in
from ludix.agents.perfect import PerfectAgent, solver_of
from ludix_core import Game, GameEnv


class Advice(NamedTuple):
    """What one source makes of each legal move of a position."""

    source: str
    exact: bool  # whether `moves` holds exact values, and not probabilities
    moves: dict[str, float]  # best first
    value: float | None  # for the seat to act

    def format(self, number: float) -> str:
        """Write one move's `number`, as a signed value or as a percentage."""
        return f"{round(number, 2) + 0:+.2f}" if self.exact else f"{number:.0%}"

    def heading(self) -> str:
        """Name the source, with its value for the position if it has one."""
        return self.source if self.value is None else f"{self.source}: value {round(self.value, 2) + 0:+.2f}"


class Advisor:
    """The giver of hints and overlays. It loads its agents only when they are first asked."""

    def __init__(self, game: Game, agent: Any) -> None:
        self.game, self._named = game, agent

    @functools.cached_property
    def agent(self) -> Agent:
        """The agent that gives the hints."""
        return load_agent(self._named, self.game)

    def files(self) -> tuple[Path, ...]:
        """Return the user's files that the agent comes from. A built-in agent is not loaded for this."""
        return () if is_built_in(self._named, self.game) else self.agent.files

    @functools.cached_property
    def has_solver(self) -> bool:
        """Whether the game can be solved exactly under its options."""
        try:
            solver_of(self.game)
        except ValueError:
            return False
        return True

    def opinion(self, env: GameEnv) -> Advice:
        """Ask the agent about the position in `env`."""
        favour, values = self.agent.advice(self.agent.turns_of(env))
        return Advice(
            self.agent.name, False, _by_move(env, favour[0]), None if values is None else float(values[0])
        )

    def solution(self, env: GameEnv) -> Advice:
        """Ask the solver about the position in `env`."""
        perfect = PerfectAgent("solver", self.game)
        moves = _by_move(env, perfect.action_values(perfect.turns_of(env))[0])
        return Advice(perfect.name, True, moves, max(moves.values()))

    def hint(self, env: GameEnv) -> str:
        """Return the notation of the move that the agent favours most."""
        return next(iter(self.opinion(env).moves))


def _by_move(env: GameEnv, numbers: Any) -> dict[str, float]:
    pairs = ((move, float(numbers[action])) for move, action in env.legal_moves().items())
    return dict(sorted(pairs, key=lambda pair: -pair[1]))
