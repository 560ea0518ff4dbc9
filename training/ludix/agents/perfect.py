"""Perfect play of a game that has an exact solver, and how far another agent is from it."""

from collections.abc import Callable

import numpy as np

from ludix.agents.base import Agent, checked_probabilities, network_of
from ludix.agents.turns import Turns
from ludix.games import GAMES
from ludix_core import Game
from ludix_core.contracts import ExactSolver


def solver_of(game: Game) -> ExactSolver:
    """Return the exact solver of `game`, or raise `ValueError` if there is none."""
    if (solver := game.solver()) is None:
        solved = [name for name, game_type in GAMES.items() if game_type.solver is not Game.solver]
        raise ValueError(f"only {' or '.join(solved)} has an exact solver, not {game.name}")
    return solver


def has_solver(game: Game) -> bool:
    """Tell whether `game` can be solved exactly under its options."""
    try:
        return game.solver() is not None
    except ValueError:
        return False


class PerfectAgent(Agent, may_remember=False):
    """The agent `perfect`, which follows the game's solver."""

    def __init__(self, name: str, game: Game) -> None:
        super().__init__(name, game)
        self.solver = solver_of(game)

    def _solver_for(self, turns: Turns) -> ExactSolver:
        return self.solver if turns.game == self.game else solver_of(turns.game)

    def action_values(self, turns: Turns) -> np.ndarray:
        """Return the exact value of each action in each game, with NaN for illegal actions."""
        return self._solver_for(turns).values_of_states(turns.checked_states())

    def probabilities(self, turns: Turns) -> np.ndarray:
        return self._solver_for(turns).perfect_policy(turns.checked_states(), turns.masks)

    def advice(self, turns: Turns) -> tuple[np.ndarray, np.ndarray]:
        return self.probabilities(turns), np.nanmax(self.action_values(turns), axis=1)


def exploitability_of(agent: Agent, game: Game, report: Callable[[float], None] = lambda done: None) -> float:
    """Return the exact exploitability of a loaded `agent` in `game`, telling `report` the share done."""
    solver, random = solver_of(game), np.random.default_rng(0)

    def observe(states: np.ndarray) -> np.ndarray:
        return Turns(game, states, random).observations

    def policy(states: np.ndarray) -> np.ndarray:
        turns = Turns(game, states, random)
        return checked_probabilities(agent, agent.probabilities(turns), turns)

    if network_of(agent) is not None:
        from ludix.agents.network import NetworkAgent
        from ludix.networks.modules import declared

        if type(agent) is NetworkAgent and (shortcut := declared(agent.network, "exact_exploitability")):
            return float(shortcut(game, observe, agent.temperature, report))
    return solver.exploitability(None if type(agent) is PerfectAgent else policy, agent.is_myopic(), report)
