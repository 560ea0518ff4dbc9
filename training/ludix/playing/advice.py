"""What an agent or the solver makes of a position, from what the seat to act knows."""

import functools
from typing import Any, NamedTuple

from ludix.agents import Agent, load_agent
from ludix.agents.perfect import PerfectAgent, solver_of
from ludix_core import Game, GameEnv


class Advice(NamedTuple):
    source: str
    exact: bool  # whether `moves` holds exact values, and not probabilities
    moves: dict[str, float]  # best first
    value: float | None  # for the seat to act

    def format(self, number: float) -> str:
        return f"{round(number, 2) + 0:+.2f}" if self.exact else f"{number:.0%}"

    def heading(self) -> str:
        return self.source if self.value is None else f"{self.source}: value {round(self.value, 2) + 0:+.2f}"


class Advisor:
    """It loads its agents only when they are first asked."""

    def __init__(self, game: Game, agent: Any) -> None:
        self.game, self._named = game, agent

    @functools.cached_property
    def agent(self) -> Agent:
        return load_agent(self._named, self.game)

    @functools.cached_property
    def has_solver(self) -> bool:
        try:
            solver_of(self.game)
        except ValueError:
            return False
        return True

    def opinion(self, env: GameEnv) -> Advice:
        favour, values = self.agent.advice(self.agent.turns_of(env))
        return Advice(
            self.agent.name, False, _by_move(env, favour[0]), None if values is None else float(values[0])
        )

    def solution(self, env: GameEnv) -> Advice:
        perfect = PerfectAgent("solver", self.game)
        moves = _by_move(env, perfect.action_values(perfect.turns_of(env))[0])
        return Advice(perfect.name, True, moves, max(moves.values()))

    def hint(self, env: GameEnv) -> str:
        return next(iter(self.opinion(env).moves))


def _by_move(env: GameEnv, numbers: Any) -> dict[str, float]:
    pairs = ((move, float(numbers[action])) for move, action in env.legal_moves().items())
    return dict(sorted(pairs, key=lambda pair: -pair[1]))
