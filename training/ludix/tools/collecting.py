"""`collect`: agents' games as a data set."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ludix.agents import Agent, load_agent
from ludix.agents.own_options import game_for
from ludix.agents.scripted import Bot, RandomAgent, strongest_bot
from ludix.arena.evaluation import MOST_GAMES, entrants_of, load_entrants, sources_of
from ludix.arena.matches import Match
from ludix.arena.seating import games_in_a_deal, seatings
from ludix.importing import NetworkLike
from ludix.memory import memory_limit
from ludix.progress import progress_bar
from ludix_core import Game
from ludix_core.checks import switch, whole_number
from ludix_core.records.transitions import bytes_a_decision, transitions
from ludix_core.seeds import Purpose, checked_seed, spawn_seeds

_TRIAL_GAMES = 64
_SHARE_OF_MEMORY, _BYTES_IF_UNKNOWN = 0.5, 32 * 10**9


def collect(
    game: str | Game,
    *agents: Any,
    games: int = 1000,
    seed: int = 0,
    states: bool = False,
    temperature: float = 0.0,
    network: NetworkLike | None = None,
    progress: bool = False,
    **options: Any,
) -> dict[str, np.ndarray]:
    """Play games with the seats rotated, and return arrays with one row for each transition, game by game.

    `observations` and `masks` are what the mover saw, `actions` what it did, and `seats` its seat. `returns`
    is that seat's final reward, `games` the game's index, and `agents` the mover's index among the agents.
    A data set that would take over half of the machine's memory is refused.

    Args:
        game: A game's or a task's name, or a `Game`.
        *agents: Anything that `load_agent` takes. With fewer agents than seats, the last fills the rest.
        games: How many games to play in all, each on a deal of its own.
        seed: The seed of the deals, the seating and the agents' RNGs.
        states: Whether to add `states`, the true `state()` before each action, for labels.
        temperature: Above 0, networks sample their actions.
        network: For agents that are runs or checkpoints of a network of your own: its class, an instance,
            or "module:Class".
        progress: Whether to show a progress bar in a terminal.
        **options: The game's options: see `SymbolixOptions` and `HexRotOptions`.
    """
    entrants, seed = entrants_of(agents, least=1), checked_seed(seed)
    game = game_for(game, options, sources_of(entrants))
    games = whole_number("games", games, 1, MOST_GAMES)
    loaded, names = load_entrants(entrants, game, temperature, network)
    row_bytes = bytes_a_decision(game, switch("states", states))
    _require_room(games, games * _likely_length(game, loaded) * row_bytes)
    with progress_bar("playing", progress) as report:
        played = list(_match(game, loaded, names, games, seed).games(report))
    _require_room(games, sum(len(each.actions) for each in played) * row_bytes)
    return transitions(game, played, states)


def _match(game: Game, agents: Sequence[Agent], names: Sequence[str], games: int, seed: int) -> Match:
    """Rotate the seats as the arena does, but give each game a deal of its own."""
    random = np.random.default_rng(spawn_seeds(seed, 1, Purpose.DATA_SET_SEATING))
    rounds = math.ceil(games / games_in_a_deal(len(agents), game.players))
    seated = seatings(len(agents), game.players, rounds, random).reshape(-1, game.players)[:games]
    return Match(game, agents, names, seated, spawn_seeds(seed, games, Purpose.DATA_SET_DEALS), random)


def _likely_length(game: Game, agents: Sequence[Agent]) -> float:
    """Measure a game's actions in a few quick ones, where the strongest bot stands in for any other agent."""
    stand_in = load_agent(strongest_bot(game), game)
    quick = [agent if type(agent) in (Bot, RandomAgent) else stand_in for agent in agents]
    trial = _match(game, quick, [each.name for each in quick], _TRIAL_GAMES, 0).games()
    return float(np.mean([len(each.actions) for each in trial]))


def _require_room(games: int, needed: float) -> None:
    memory = memory_limit()
    room = _SHARE_OF_MEMORY * (memory if math.isfinite(memory) else _BYTES_IF_UNKNOWN)
    if needed > room:
        raise ValueError(
            f"{games:,} games take about {needed / 1e9:,.1f} GB, and the limit here is {room / 1e9:,.1f} GB: "
            f"collect up to {int(0.8 * games * room / needed):,} at a time, with a new seed each time"
        )
