"""`evaluate`: from agents' names to a report."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ludix.agents import Agent
from ludix.agents.loading import load_agents
from ludix.agents.own_options import caveat_for, game_for
from ludix.agents.scripted import RandomAgent
from ludix.arena.matches import play_games
from ludix.arena.recording import require_replaceable, save_evaluation
from ludix.arena.report import AgentResult, Report, keeping
from ludix.arena.seating import games_in_a_deal, games_per_deal, seatings
from ludix.arena.statistics import fit_ratings, head_to_head, mean_scores, score_interval, shares
from ludix.progress import progress_bar
from ludix_core import Game, Record
from ludix_core.chance import checked_seed, spawn_seeds
from ludix_core.checks import whole_number
from ludix_core.files import AnchoredPath, PathLike, require_file_name
from ludix_core.records import require_short_names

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
        record: A file to save every game in. If it exists, it must be an evaluation's, and is replaced.
        network: For agents that are runs or checkpoints of a network of your own: its class, an instance,
            or "module:Class". Each such agent gets a copy.
        progress: Whether to show a progress bar in a terminal.
        **options: The game's options: see `SymbolixOptions` and `HexRotOptions`.
    """
    entrants, seed = entrants_of(agents), checked_seed(seed)
    game = game_for(game, options, sources_of(entrants))
    deals = deals_for(games, len(entrants), game.players, is_recorded=record is not None)
    loaded, names = load_entrants(entrants, game, temperature, network)
    if record is not None:
        require_file_name(record, "the games", (file for agent in loaded for file in agent.files))
        require_replaceable(record := AnchoredPath(record))
        require_short_names(names)
    records: list[Record] | None = None if record is None else []
    report = play_match(game, loaded, names, deals, seed, progress, records)
    if record is not None and records:
        with keeping(report):
            save_evaluation(records, record)
    return report


def entrants_of(agents: tuple[Any, ...], least: int = 2) -> Any:
    """Return the agents that were given one by one, in a list or in a dict, after counting them."""
    given = agents[0] if len(agents) == 1 and isinstance(agents[0], list | tuple | Mapping) else agents
    whole_number("the number of agents", len(given), least, MOST_AGENTS)
    return given


def sources_of(entrants: Any) -> list[Any]:
    """List what `entrants_of` gave, without any names."""
    return list(entrants.values() if isinstance(entrants, Mapping) else entrants)


def load_entrants(
    entrants: Any, game: Game, temperature: float, network: Any
) -> tuple[list[Agent], list[str]]:
    """Load what `entrants_of` gave, and return the agents and their names."""
    is_named = isinstance(entrants, Mapping)
    loaded = load_agents(sources_of(entrants), game, temperature, network)
    return loaded, [str(name) for name in entrants] if is_named else [agent.name for agent in loaded]


def deals_for(games: Any, agents: int, players: int, is_recorded: bool = False) -> int:
    """Return the deals on which each agent gets a user's number of `games`, refusing too many."""
    deals = math.ceil(whole_number("games", games, 1, MOST_GAMES) / games_per_deal(agents, players))
    total = deals * games_in_a_deal(agents, players)
    if total > (most := MOST_RECORDED_GAMES if is_recorded else MOST_GAMES):
        raise ValueError(
            f"that makes {total:,} games in all, and the limit{' when recording' * is_recorded} is {most:,}"
        )
    return deals


def play_match(
    game: Game,
    agents: list[Agent],
    names: list[str],
    deals: int,
    seed: int,
    progress: bool,
    records: list[Record] | None = None,
    rematch: int = 0,
) -> Report:
    """Play and report. Each `rematch` has the same deals and seats, and other chance for the agents."""
    random = np.random.default_rng(spawn_seeds(seed, 1, _SEATS_AND_AGENTS))
    seated = seatings(len(agents), game.players, deals, random)
    if rematch:
        random = np.random.default_rng(spawn_seeds(seed, 1, _SEATS_AND_AGENTS, rematch))
    seeds = spawn_seeds(seed, deals, _DEALS).repeat(seated.shape[1])
    with progress_bar("playing", progress) as report:
        rewards = play_games(
            game, agents, names, seated.reshape(len(seeds), -1), seeds, random, records, report
        )
    rewards = rewards.reshape(seated.shape)
    won = shares(rewards)
    by_deal, by_seat = (mean_scores(seated, won, axis) for axis in (0, 2))
    results = _results(game, agents, names, seated, rewards, won, by_deal)
    options, matrix = game.options.as_dict(), head_to_head(seated, won)
    return Report(game.name, options, seed, deals, len(seeds), results, by_deal, matrix, by_seat.T)


def _results(
    game: Game,
    agents: list[Agent],
    names: list[str],
    seated: np.ndarray,
    rewards: np.ndarray,
    won: np.ndarray,
    deal_scores: np.ndarray,
) -> list[AgentResult]:
    anchor = next((index for index, agent in enumerate(agents) if isinstance(agent, RandomAgent)), None)
    ratings, reaches = (column.tolist() for column in fit_ratings(seated, won, anchor))
    results = []
    for index, name in enumerate(names):
        own = rewards[seated == index]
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
                score_interval(deal_scores[:, index], seats=int((seated == index).sum(axis=2).max())),
                rating,
                rating_interval,
                caveat=caveat_for(name, agents[index].trained_on, game),
            )
        )
    return results
