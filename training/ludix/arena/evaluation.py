"""`evaluate`: from agents' names to a report."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ludix.agents import Agent
from ludix.agents.loading import load_agents
from ludix.agents.scripted import RandomAgent
from ludix.arena.matches import play_games
from ludix.arena.report import AgentResult, Report, keeping
from ludix.arena.seating import games_per_deal, seatings
from ludix.arena.statistics import fit_ratings, score_interval, shares
from ludix.games import make_game
from ludix.progress import progress_bar
from ludix_core import Game, Record
from ludix_core.chance import checked_seed, spawn_seeds
from ludix_core.checks import whole_number
from ludix_core.files import PathLike, require_file_name
from ludix_core.records import require_short_names, save_records

MOST_AGENTS, MOST_GAMES, MOST_RECORDED_GAMES = 200, 5_000_000, 10_000
# Purposes of seeds. A batch uses 0 and 1, so the arena's deals are never those of training.
_DEALS, _SEATS_AND_AGENTS = 2, 3


def evaluate(
    game: str | Game,
    *agents: Any,
    games: int = 1000,
    seed: int = 0,
    temperature: float = 0.0,
    record: PathLike | None = None,
    network: Any = None,
    progress: bool = False,
    **options: Any,
) -> Report:
    """Play agents against each other with the seats rotated, and report their scores and ratings.

    With fewer agents than seats, the last fills the rest. With more, they play a tournament.

    Args:
        game: A game's name, or a `Game`.
        *agents: Anything that `load_agent` takes: one by one, in a list, or in a dict that names them.
        games: How many games each agent plays, rounded up to whole deals.
        seed: The seed of the deals, the seating and the agents' chance.
        temperature: Above 0, networks sample their actions.
        record: A file to save every game in.
        network: For agents that are runs or checkpoints of a network of your own: its class, an instance,
            or "module:Class". Each such agent gets a copy.
        progress: Whether to show a progress bar in a terminal.
        **options: The game's options: see `SymbolixOptions` and `HexRotOptions`.
    """
    game = make_game(game, **options)
    given: Any = agents[0] if len(agents) == 1 and isinstance(agents[0], list | tuple | Mapping) else agents
    count = whole_number("the number of agents", len(given), 2, MOST_AGENTS)
    seed = checked_seed(seed)
    deals = math.ceil(whole_number("games", games, 1, MOST_GAMES) / games_per_deal(count, game.players))
    total = deals * game.players * (count if count > game.players else 1)
    if total > (most := MOST_GAMES if record is None else MOST_RECORDED_GAMES):
        raise ValueError(
            f"that makes {total:,} games in all, and the limit{' when recording' * bool(record)} is {most:,}"
        )
    loaded = load_agents(
        list(given.values() if isinstance(given, Mapping) else given), game, temperature, network
    )
    names = [str(name) for name in given] if isinstance(given, Mapping) else [agent.name for agent in loaded]
    if record is not None:
        require_file_name(record, "the games", (file for agent in loaded for file in agent.files))
        require_short_names(names)

    random = np.random.default_rng(spawn_seeds(seed, 1, _SEATS_AND_AGENTS))
    seated = seatings(count, game.players, deals, random)
    seeds = spawn_seeds(seed, deals, _DEALS).repeat(seated.shape[1])
    records: list[Record] | None = None if record is None else []
    with progress_bar("playing", progress) as report:
        rewards = play_games(game, loaded, names, seated.reshape(total, -1), seeds, random, records, report)
    results = _results(loaded, names, seated, rewards.reshape(seated.shape))
    found = Report(game.name, game.options.as_dict(), seed, deals, total, results)
    if record is not None and records:
        with keeping(found):
            save_records(records, record)
    return found


def _results(
    agents: list[Agent], names: list[str], seated: np.ndarray, rewards: np.ndarray
) -> list[AgentResult]:
    won = shares(rewards)
    anchor = next((index for index, agent in enumerate(agents) if isinstance(agent, RandomAgent)), None)
    ratings, reaches = (column.tolist() for column in fit_ratings(seated, won, anchor))
    results = []
    for index, name in enumerate(names):
        own, deal_scores = (
            rewards[seated == index],
            won[seated == index].reshape(len(seated), -1).mean(axis=1),
        )
        wins, draws, losses = (int(outcome.sum()) for outcome in (own > 0, own == 0, own < 0))
        score, rating = (wins + draws / seated.shape[2]) / len(own), ratings[index]
        rating_interval = (rating - reaches[index], rating + reaches[index])
        results.append(
            AgentResult(
                name,
                len(own),
                wins,
                draws,
                losses,
                score,
                score_interval(deal_scores, seats=int((seated == index).sum(axis=2).max())),
                rating,
                rating_interval,
            )
        )
    return results
