"""Playing given deals with given seatings, in batches."""

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ludix.agents import Agent
from ludix.table import Table
from ludix_core import Batch, Game, Record
from ludix_core.transitions import Played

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
    if records is None:
        tables = _tables_played(game, agents, names, seated, seeds, random, report, history=False)
        return np.concatenate([rewards for _, rewards in tables])
    played = list(games_played(game, agents, names, seated, seeds, random, report))
    for start, actions, _, sitting in played:
        records.append(Record.of_actions(game, start, actions, names=[names[index] for index in sitting]))
    return np.array([each.rewards for each in played])


def games_played(
    game: Game,
    agents: Sequence[Agent],
    names: Sequence[str],
    seated: np.ndarray,
    seeds: np.ndarray,
    random: np.random.Generator,
    report: Callable[[float], None] = lambda done: None,
) -> Iterator[Played]:
    """Play as `play_games` does, and yield each game with its moves."""
    for table, rewards in _tables_played(game, agents, names, seated, seeds, random, report, history=True):
        log = table.batch.keep_history()
        for row in range(len(rewards)):
            start, actions = log.moves(row)
            yield Played(start, actions.copy(), rewards[row], table.seated[row])


def _tables_played(
    game: Game,
    agents: Sequence[Agent],
    names: Sequence[str],
    seated: np.ndarray,
    seeds: np.ndarray,
    random: np.random.Generator,
    report: Callable[[float], None],
    history: bool,
) -> Iterator[tuple[Table, np.ndarray]]:
    def count_ended(in_earlier_batches: int, batch: Batch, games: np.ndarray, actions: np.ndarray) -> None:
        report((in_earlier_batches + int(batch.finished.sum())) / len(seated))

    for start in range(0, len(seated), GAMES_AT_ONCE):
        rows = slice(start, start + GAMES_AT_ONCE)
        batch = Batch(game, len(seeds[rows]), 0, autoreset=False, history=history)
        batch.reset(seeds[rows])
        table = Table(batch, agents, seated[rows], names)
        yield table, table.play(random, watch=functools.partial(count_ended, start, batch))
