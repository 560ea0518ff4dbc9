"""Agents as the opponents in a `SeatedBatch`, for a league and for one seat's view alike."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ludix.agents import Agent
from ludix.agents.scripted import Bot, RandomAgent
from ludix.table import Table
from ludix_core.envs.seated import SeatedBatch
from ludix_core.native.seat_loops import ITSELF, NOT_COMPILED, RANDOM


class Pool(NamedTuple):
    """The opponents that a game's other seats draw from."""

    agents: Sequence[Agent | None]  # None is the learner itself
    shares: np.ndarray  # their cumulative chances, or NaN if all are equally likely


class Opponents:
    """Those who play against the learner in `batch`. Bots play in compiled code, and others at a table."""

    def __init__(self, batch: SeatedBatch) -> None:
        self.batch, self._pool_of = batch, np.zeros(len(batch), np.int64)
        self._pools: list[Pool] = []
        self._seed: int | None = None

    @functools.cached_property
    def random(self) -> np.random.Generator:
        """The agents' `turns.random`. It is slow to make, and compiled bots never need it."""
        return np.random.default_rng(None if self._seed is None else [self._seed, 1])

    def seed(self, seed: int) -> None:
        """Let `random` start again from `seed`."""
        self._seed = seed
        vars(self).pop("random", None)

    def seat(self, pool: Pool, games: Any = None) -> None:
        """Let the other seats of `games`, by default all, draw from `pool`, starting now."""
        games = self.batch.indices(games)
        pools, self._pool_of[games] = [*self._pools, pool], len(self._pools)
        in_use, self._pool_of = np.unique(self._pool_of, return_inverse=True)
        self._pools = [pools[index] for index in in_use]
        agents = [agent for pool in self._pools for agent in pool.agents]
        starts = np.cumsum([0, *(len(pool.agents) for pool in self._pools)])
        bounds = np.column_stack([starts[self._pool_of], starts[self._pool_of + 1]])
        shares = np.concatenate([pool.shares for pool in self._pools])
        self.batch.seat_opponents(_compiled_bots(agents), shares, bounds, games, self._reply)
        self._table = Table(self.batch, agents, self.batch.seating.seated)

    def _reply(self, games: np.ndarray) -> np.ndarray:
        return self._table.play(self.random, games, streams=self.batch.chance)


def _compiled_bots(agents: Sequence[Agent | None]) -> list[int]:
    """Return which compiled bot each of `agents` is. Unless all are, the table moves them all."""
    if all(agent is None or type(agent) in (Bot, RandomAgent) for agent in agents):
        return [ITSELF if agent is None else getattr(agent, "index", RANDOM) for agent in agents]
    return [ITSELF if agent is None else NOT_COMPILED for agent in agents]
