"""Playing given deals with given seatings, in batches."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from ludix.agents import Agent
from ludix.table import Table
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
    """Play a game for each row of `seated`, dealt from its seed, and return each seat's reward.

    If `records` is a list, each game's record is added to it. `report` is told the share played so far.
    """

    def count_ended(in_earlier_batches: int, in_this_one: int) -> None:
        report((in_earlier_batches + in_this_one) / len(seated))

    rewards = np.zeros(seated.shape, np.float32)
    for start in range(0, len(seated), GAMES_AT_ONCE):
        rows = slice(start, start + GAMES_AT_ONCE)
        batch = Batch(game, len(seeds[rows]), 0, autoreset=False)
        batch.reset(seeds[rows])
        table = Table(batch, agents, seated[rows], names)
        rewards[rows] = _play_out(table, random, records, functools.partial(count_ended, start))
    return rewards


def _play_out(
    table: Table,
    random: np.random.Generator,
    records: list[Record] | None,
    count_ended: Callable[[int], None],
) -> np.ndarray:
    batch, starts = table.batch, table.batch.snapshot()
    histories: list[list[int]] = [[] for _ in starts]

    def watch(games: np.ndarray, actions: np.ndarray) -> None:
        count_ended(int(batch.finished.sum()))
        if records is not None:
            for row, action in zip(games, actions, strict=True):
                histories[row].append(action)

    rewards = table.play(random, watch=watch)
    if records is not None:
        for row, history in enumerate(histories):
            names = [table.names[index] for index in table.seated[row]]
            records.append(Record.of_actions(batch.game, starts[row : row + 1], history, names=names))
    return rewards
