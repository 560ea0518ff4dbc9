"""Who judges the moves in a review: a game's solver, or search with a network."""

from typing import Any, Protocol

import numpy as np

from ludix.agents import Agent, load_agent
from ludix.agents.loading import under_search
from ludix.agents.perfect import PerfectAgent, has_solver, solver_of
from ludix.importing import NetworkLike
from ludix_core import Game
from ludix_core.history import observe
from ludix_core.search.simulation import NO_ACTION
from ludix_core.seeds import checked_seed


class Judge(Protocol):
    """A source of values and best actions, in unfinished games."""

    name: str
    game: Game

    def best_actions(self, states: np.ndarray) -> np.ndarray:
        """Return the best action in each of `states`, from what the seat to act knows."""

    def expect(self, states: np.ndarray, seats: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Return the reward that each of `seats` expects if it plays its action, which may be `NO_ACTION`."""


def judge_for(game: Game, source: Any, seed: int | None, network: NetworkLike | None) -> Judge:
    """Make a judge of the agent `source`. None stands for the solver if there is one, and else `master`."""
    if source is None:
        source = "perfect" if has_solver(game) else "master"
    agent, random = load_agent(source, game, network=network), np.random.default_rng(checked_seed(seed))
    return _Solving(game) if isinstance(agent, PerfectAgent) else _Searching(agent, game, random)


class _Solving:
    def __init__(self, game: Game) -> None:
        self.name, self.game, self.solver = "the solver", game, solver_of(game)

    def best_actions(self, states: np.ndarray) -> np.ndarray:
        masks = observe(self.game, states, states["to_move"].astype(np.int64))[1]
        return self.solver.perfect_policy(states, masks).argmax(axis=1)

    def expect(self, states: np.ndarray, seats: np.ndarray, actions: np.ndarray) -> np.ndarray:
        values = self.solver.values_of_states(states)
        for_mover = np.where(
            actions == NO_ACTION, np.nanmax(values, axis=1), values[np.arange(len(states)), actions]
        )
        return np.where(seats == states["to_move"], for_mover, -for_mover)


class _Searching:
    def __init__(self, agent: Agent, game: Game, random: np.random.Generator) -> None:
        self.agent = under_search(agent)
        self.name, self.game = self.agent.name, game
        # One seed for every search, so that two moves of a position are compared under like chance.
        self._seed = random.integers(2**64, dtype=np.uint64)

    def _as_known_to(self, states: np.ndarray, seats: np.ndarray) -> np.ndarray:
        imagined = states.take(np.arange(len(states)))
        self.game.loops.resample(imagined, seats, np.full(len(states), self._seed))
        return imagined

    def best_actions(self, states: np.ndarray) -> np.ndarray:
        return self.agent.search(
            self.game, self._as_known_to(states, states["to_move"].astype(np.int64))
        ).actions

    def expect(self, states: np.ndarray, seats: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return self.agent.search(
            self.game, self._as_known_to(states, seats), question=(seats, actions)
        ).values
