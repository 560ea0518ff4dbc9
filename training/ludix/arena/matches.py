"""Playing given deals with given seatings, in batches."""

from collections.abc import Callable, Sequence

import numpy as np

from ludix.agents import Agent, Turns
from ludix_core import Batch, Game, Record

GAMES_AT_ONCE = 2048


def play_games(
    game: Game,
    agents: Sequence[Agent],
    names: Sequence[str],
    seated: np.ndarray,
    seeds: np.ndarray,
    random: np.random.Generator,
    records: list[Record] | None = None,
    report: Callable[[float], None] = lambda done: None,
) -> np.ndarray:
    """`seated` gives the agent in each seat of each game. Gives each seat's reward."""
    rewards = np.zeros(seated.shape, np.float32)
    for start in range(0, len(seated), GAMES_AT_ONCE):
        rows = slice(start, start + GAMES_AT_ONCE)
        batch = Batch(game, len(seeds[rows]), 0, autoreset=False)
        batch.reset(seeds[rows])
        starts = batch.snapshot()
        history: list[list[int]] = [[] for _ in starts]
        while len(playing := np.flatnonzero(~batch.finished)):
            report((start + len(batch) - len(playing)) / len(seated))
            movers = seated[rows][playing, batch.seats[playing]]
            for index in np.unique(movers):
                games = playing[movers == index]
                actions = agents[index].choose(Turns.of_batch(batch, games, random))
                try:
                    rewards[rows] += batch.step(actions, games)[0]
                except ValueError as error:
                    raise ValueError(f"the agent {names[index]!r} broke the rules: {error}") from None
                if records is not None:
                    for row, action in zip(games, actions, strict=True):
                        history[row].append(action)
        if records is not None:
            for row, table in enumerate(seated[rows]):
                at_table = [names[index] for index in table]
                records.append(Record.of_actions(game, starts[row : row + 1], history[row], names=at_table))
    return rewards
