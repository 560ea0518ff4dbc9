"""Perfect play of HexRot, and how far another agent is from it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hexrot_env import HexRot
from hexrot_env import exploitability as exact
from hexrot_env.bots import winning_actions
from hexrot_env.solver import Solver, shared_solver
from ludix.agents.base import Agent, Turns
from ludix.agents.scripted import Bot, RandomAgent
from ludix_core import Game


def solver_of(game: Game) -> Solver:
    if not isinstance(game, HexRot):
        raise ValueError(f"only hexrot has an exact solver, not {game.name}")
    return shared_solver(game)


class PerfectAgent(Agent):
    """It wins at once if it can, and otherwise picks among the best actions with equal chance."""

    def __init__(self, name: str, game: Game) -> None:
        super().__init__(name, game)
        self.solver = solver_of(game)

    def action_values(self, turns: Turns) -> np.ndarray:
        """NaN for illegal actions."""
        solver = self.solver if turns.game == self.game else solver_of(turns.game)
        return solver.values_of_states(turns.imagined_states)

    def probabilities(self, turns: Turns) -> np.ndarray:
        values = self.action_values(turns) + winning_actions(turns.imagined_states, turns.masks)
        best = values >= np.nanmax(values, axis=1, keepdims=True) - 1e-12
        return best / best.sum(axis=1, keepdims=True)

    def advice(self, turns: Turns) -> tuple[np.ndarray, np.ndarray]:
        return self.probabilities(turns), np.nanmax(self.action_values(turns), axis=1)


def exploitability_of(agent: Agent, report: Callable[[float], None] = lambda done: None) -> float:
    solver, random = solver_of(agent.game), np.random.default_rng(0)

    def policy(states: np.ndarray) -> Any:
        return agent.probabilities(Turns(agent.game, states, random))

    if type(agent) is PerfectAgent:
        player = exact.following_solution(solver)
    elif type(agent) in (RandomAgent, Bot):
        player = exact.asked_once(solver, policy)
    else:
        player = exact.asked_everywhere(solver, policy)
    return exact.exploitability(solver, player, report)
