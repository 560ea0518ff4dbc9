"""`collect`: agents' games as a data set."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ludix.agents import Agent, load_agent
from ludix.agents.own_options import game_for
from ludix.agents.scripted import Bot, RandomAgent, strongest_bot
from ludix.arena.evaluation import MOST_GAMES, entrants_of, load_entrants, sources_of
from ludix.arena.matches import games_played
from ludix.arena.seating import games_in_a_deal, seatings
from ludix.memory import memory_limit
from ludix.progress import progress_bar
from ludix_core import Game
from ludix_core.chance import checked_seed, spawn_seeds
from ludix_core.checks import whole_number
from ludix_core.transitions import bytes_a_decision, transitions

_DEALS, _SEATS_AND_AGENTS = 6, 7  # purposes of seeds, so that no deal is one of training or of the arena
_TRIAL_GAMES = 64
_SHARE_OF_MEMORY, _BYTES_IF_UNKNOWN = 0.5, 32 * 10**9


def collect(
    game: str | Game,
    *agents: Any,
    games: int = 1000,
    seed: int = 0,
    temperature: float = 0.0,
    network: Any = None,
    progress: bool = False,
    **options: Any,
) -> dict[str, np.ndarray]:
    """Play games with the seats rotated, and return arrays with one row for each decision, game by game.

    `observations` and `masks` are what the mover saw, `actions` what it did, and `seats` its seat. `returns`
    is that seat's final reward, `games` the game's index, and `agents` the mover's index among the agents.
    A data set that would take over half of the machine's memory is refused.

    Args:
        game: A game's name, or a `Game`.
        *agents: Anything that `load_agent` takes. With fewer agents than seats, the last fills the rest.
        games: How many games to play in all, each on a deal of its own.
        seed: The seed of the deals, the seating and the agents' chance.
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
    _require_room(game, games, games * _likely_length(game, loaded))
    with progress_bar("playing", progress) as report:
        played = list(games_played(game, loaded, names, *_schedule(game, len(loaded), games, seed), report))
    _require_room(game, games, sum(len(each.actions) for each in played))
    return transitions(game, played)


def _schedule(game: Game, agents: int, games: int, seed: int) -> tuple[np.ndarray, np.ndarray, Any]:
    """Return who sits where in each game, each game's seed, and the agents' chance."""
    random = np.random.default_rng(spawn_seeds(seed, 1, _SEATS_AND_AGENTS))
    seated = seatings(agents, game.players, math.ceil(games / games_in_a_deal(agents, game.players)), random)
    return seated.reshape(-1, game.players)[:games], spawn_seeds(seed, games, _DEALS), random


def _likely_length(game: Game, agents: Sequence[Agent]) -> float:
    """Measure a game's actions in a few quick ones, where the strongest bot stands in for any other agent."""
    stand_in = load_agent(strongest_bot(game), game)
    quick = [agent if type(agent) in (Bot, RandomAgent) else stand_in for agent in agents]
    trial = games_played(
        game, quick, [each.name for each in quick], *_schedule(game, len(quick), _TRIAL_GAMES, 0)
    )
    return float(np.mean([len(each.actions) for each in trial]))


def _require_room(game: Game, games: int, decisions: float) -> None:
    needed, memory = decisions * bytes_a_decision(game), memory_limit()
    room = _SHARE_OF_MEMORY * (memory if math.isfinite(memory) else _BYTES_IF_UNKNOWN)
    if needed > room:
        raise ValueError(
            f"{games:,} games take about {needed / 1e9:,.1f} GB, and the limit here is {room / 1e9:,.1f} GB: "
            f"collect up to {int(0.8 * games * room / needed):,} at a time, with a new seed each time"
        )
