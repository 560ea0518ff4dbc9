"""Playing given deals with given seatings, in batches."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ludix.agents import Agent
from ludix.table import Table
from ludix_core import Batch, Game
from ludix_core.records.transitions import PlayedGame

GAMES_AT_ONCE = 2048

Progress = Callable[[float], None]  # which is told the share played so far


class Outcomes(NamedTuple):
    """How some games went."""

    rewards: np.ndarray  # for each game and seat
    lengths: np.ndarray  # the actions in each game


class Match(NamedTuple):
    """Games to be played, once: who sits where in each, and its deal."""

    game: Game
    agents: Sequence[Agent]
    names: Sequence[str]
    seated: np.ndarray  # for each game and seat, an index into `agents`
    seeds: np.ndarray  # of each game's deal
    random: np.random.Generator  # the agents' chance

    def play(self, progress: Progress = lambda done: None) -> Outcomes:
        """Play, and return how each game went."""
        by_batch = [outcomes for _, outcomes in self._tables(progress, history=False)]
        return Outcomes(*map(np.concatenate, zip(*by_batch, strict=True)))

    def games(self, progress: Progress = lambda done: None) -> Iterator[PlayedGame]:
        """Play, and yield each game with its moves."""
        for table, (rewards, _) in self._tables(progress, history=True):
            log = table.batch.keep_history()
            for row in range(len(rewards)):
                start, actions = log.moves(row)
                yield PlayedGame(start, actions.copy(), rewards[row], table.seated[row])

    def _tables(self, progress: Progress, history: bool) -> Iterator[tuple[Table, Outcomes]]:
        lengths = np.zeros(len(self.seeds), np.int64)

        def count(first_game: int, batch: Batch, games: np.ndarray, actions: np.ndarray) -> None:
            lengths[first_game + games] += 1
            progress((first_game + int(batch.finished.sum())) / len(self.seeds))

        for start in range(0, len(self.seeds), GAMES_AT_ONCE):
            rows = slice(start, start + GAMES_AT_ONCE)
            batch = Batch(self.game, len(self.seeds[rows]), 0, autoreset=False, history=history)
            batch.reset(self.seeds[rows])
            table = Table(batch, self.agents, self.seated[rows], self.names)
            rewards = table.play(self.random, watch=functools.partial(count, start, batch))
            yield table, Outcomes(rewards, lengths[rows])
