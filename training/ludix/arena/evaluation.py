"""`evaluate`: from agents' names to a report."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ludix.agents import Agent
from ludix.agents.loading import load_agents, require_sampling
from ludix.agents.names import parse_name
from ludix.agents.own_options import caveat_for, game_for
from ludix.agents.scripted import Bot, RandomAgent
from ludix.arena.labels import facts_of, game_in_words
from ludix.arena.matches import Match, Outcomes
from ludix.arena.recording import require_replaceable, save_evaluation
from ludix.arena.report import AgentResult, Report, keeping
from ludix.arena.seating import games_in_a_deal, games_per_deal, seatings
from ludix.arena.statistics import (
    fit_ratings,
    head_to_head,
    mean_scores,
    score_interval,
    scores_after,
    shares,
)
from ludix.importing import NetworkLike
from ludix.progress import progress_bar
from ludix_core import Game, Record
from ludix_core.checks import brief, known_name, whole_number
from ludix_core.files import AnchoredPath, PathLike, require_file_name
from ludix_core.records.record import require_short_names
from ludix_core.seeds import Purpose, checked_seed, spawn_seeds

MOST_AGENTS, MOST_GAMES, MOST_RECORDED_GAMES = 200, 5_000_000, 10_000
# A deal of a tournament gives each agent many games, so a default number of games alone may be too few deals.
USUAL_GAMES, USUAL_DEALS = 1000, 100
ORDERS = ("random", "given")


def evaluate(
    game: str | Game,
    *agents: Any,
    games: int | None = None,
    seed: int = 0,
    order: str = "random",
    temperature: float = 0.0,
    record: PathLike | None = None,
    network: NetworkLike | None = None,
    progress: bool = False,
    **options: Any,
) -> Report:
    """Play agents against each other with the seats rotated, and report their scores and ratings.

    With fewer agents than seats, the last fills the rest. With more, they play a tournament.

    Args:
        game: A game's or a task's name, or a `Game`.
        *agents: Anything that `load_agent` takes: one by one, in a list, or in a dict that names them.
        games: How many games each agent plays, rounded up to whole deals. By default it plays 1,000, or
            more if that would be fewer than 100 deals.
        seed: The seed of the deals, the seating and the agents' RNGs.
        order: With "random", each deal has a new order of the agents round the table. With "given", they
            always follow each other as they are listed.
        temperature: Above 0, networks sample their actions.
        record: A file to save every game in. If it exists, it must be an evaluation's, and is replaced.
        network: For agents that are runs or checkpoints of a network of your own: its class, an instance,
            or "module:Class". Each such agent gets a copy.
        progress: Whether to show a progress bar in a terminal.
        **options: The game's options: see `SymbolixOptions` and `HexRotOptions`.
    """
    entrants, seed = entrants_of(agents), checked_seed(seed)
    game = game_for(game, options, sources_of(entrants))
    order, sizes = known_name("order", order, ORDERS), (len(entrants), game.players, record is not None)
    deals = deals_for(default_games(USUAL_GAMES, *sizes) if games is None else games, *sizes)
    loaded, names = load_entrants(entrants, game, temperature, network)
    match = rotated_match(game, loaded, names, deals, seed, order)
    if record is None:
        with progress_bar("playing", progress) as advance:
            return report_of(match, match.play(advance), deals, seed, order)

    require_file_name(record, "the games", (file for agent in loaded for file in agent.files))
    require_replaceable(record := AnchoredPath(record))
    require_short_names(names)
    with progress_bar("playing", progress) as advance:
        played = list(match.games(advance))
    rewards, lengths = [each.rewards for each in played], [len(each.actions) for each in played]
    report = report_of(match, Outcomes(np.array(rewards), np.array(lengths)), deals, seed, order)
    records = [
        Record.of_actions(game, start, actions, names=[names[index] for index in seated])
        for start, actions, _, seated in played
    ]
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
    entrants: Any, game: Game, temperature: float, network: NetworkLike | None
) -> tuple[list[Agent], list[str]]:
    """Load what `entrants_of` gave, and return the agents and their names."""
    is_named = isinstance(entrants, Mapping)
    loaded = load_agents(sources_of(entrants), game, temperature, network)
    require_sampling(loaded, temperature)
    return loaded, [str(name) for name in entrants] if is_named else [agent.name for agent in loaded]


def seeds_of(method: Any) -> list[Any]:
    """List the seeds of a user's `method`, which is an agent or a list of them."""
    seeds = list(method) if isinstance(method, list | tuple) else [method]
    whole_number("the number of a method's seeds", len(seeds), 1, MOST_AGENTS)
    return seeds


def load_groups(
    groups: list[list[Any]], game: Game, temperature: float, network: NetworkLike | None
) -> list[list[Agent]]:
    """Load the seeds of each of `groups`. One agent as two seeds is refused: it would narrow the interval."""
    loaded = iter(
        load_entrants([source for group in groups for source in group], game, temperature, network)[0]
    )
    found = [[next(loaded) for _ in group] for group in groups]
    for sources, agents in zip(groups, found, strict=True):
        seen: dict[Any, str] = {}
        for source, agent in zip(sources, agents, strict=True):
            bot = agent.name if isinstance(agent, Bot) else None
            if (identity := agent.weights_hash() or bot or parse_name(source) or id(source)) in seen:
                raise ValueError(
                    f"{brief(seen[identity])} and {brief(agent.name)} are the same agent, and cannot count "
                    "as two seeds: train each run with a seed of its own"
                )
            seen[identity] = agent.name
    return found


def default_games(usual: int, agents: int, players: int, is_recorded: bool) -> int:
    """Return the `usual` games for each agent, or more if that gives the intervals too few deals."""
    affordable = (MOST_RECORDED_GAMES if is_recorded else MOST_GAMES) // games_in_a_deal(agents, players)
    return max(usual, min(USUAL_DEALS, affordable) * games_per_deal(agents, players))


def deals_for(games: Any, agents: int, players: int, is_recorded: bool = False) -> int:
    """Return the deals on which each agent gets a user's number of `games`, refusing too many."""
    deals = math.ceil(whole_number("games", games, 1, MOST_GAMES) / games_per_deal(agents, players))
    total = deals * games_in_a_deal(agents, players)
    if total > (most := MOST_RECORDED_GAMES if is_recorded else MOST_GAMES):
        raise ValueError(
            f"that makes {total:,} games in all, and the limit{' when recording' * is_recorded} is {most:,}"
        )
    return deals


def rotated_match(
    game: Game,
    agents: list[Agent],
    names: list[str],
    deals: int,
    seed: int,
    order: str = "random",
    rematch: int = 0,
) -> Match:
    """Seat `agents` in each rotation of so many `deals`. A `rematch` differs only in the agents' RNGs."""
    random = np.random.default_rng(spawn_seeds(seed, 1, Purpose.ARENA_SEATING))
    seated = seatings(len(agents), game.players, deals, random if order == "random" else None)
    if rematch:
        random = np.random.default_rng(spawn_seeds(seed, 1, Purpose.ARENA_SEATING, rematch))
    seeds = spawn_seeds(seed, deals, Purpose.ARENA_DEALS).repeat(seated.shape[1])
    return Match(game, agents, names, seated.reshape(len(seeds), -1), seeds, random)


def report_of(match: Match, outcomes: Outcomes, deals: int, seed: int, order: str = "random") -> Report:
    """Report the `outcomes` of a `match` that was rotated on so many `deals`, from `seed`."""
    game = match.game
    seated, rewards = (each.reshape(deals, -1, game.players) for each in (match.seated, outcomes.rewards))
    won = shares(rewards)
    by_deal, by_seat = (mean_scores(seated, won, axis) for axis in (0, 2))
    return Report(
        game.name,
        game.options.as_dict(),
        seed,
        deals,
        len(match.seeds),
        _results(match, seated, rewards, by_deal),
        deal_scores=by_deal,
        matrix=head_to_head(seated, won),
        seat_scores=by_seat.T,
        scores_after=scores_after(seated, won),
        lengths=outcomes.lengths,
        order=order,
        setting=game_in_words(game),
    )


def _results(
    match: Match, seated: np.ndarray, rewards: np.ndarray, deal_scores: np.ndarray
) -> list[AgentResult]:
    anchor = next((index for index, agent in enumerate(match.agents) if isinstance(agent, RandomAgent)), None)
    ratings, reaches = (column.tolist() for column in fit_ratings(seated, shares(rewards), anchor))
    results = []
    for index, name in enumerate(match.names):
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
                caveat=caveat_for(name, match.agents[index].trained_on, match.game),
                **facts_of(match.agents[index]),
            )
        )
    return results
