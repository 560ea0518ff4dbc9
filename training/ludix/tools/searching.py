"""`search`: what tree search finds in a position, with any guide."""

from typing import Any

from ludix.agents import load_agent
from ludix.agents.loading import guided_search
from ludix.agents.scripted import SearchAgent
from ludix.games import game_of
from ludix.importing import NetworkLike
from ludix_core.search.heuristic import SearchResult, blank_result


def search(
    env: Any,
    guide: Any = None,
    simulations: int = 400,
    *,
    seed: int | None = None,
    network: NetworkLike | None = None,
) -> SearchResult:
    """Search for the seat to act, using only what it knows, and return the visits and the values.

    Args:
        env: An environment or a batch. The result has one row for each game, and in a finished game of a
            batch it has no visits and a value of NaN.
        guide: A torch network, or anything that `load_agent` takes and that has one, such as "expert". With
            None, the heuristics of the game's bots guide the search.
        simulations: The budget for each game.
        seed: The seed of the search's chance. With None it is a fresh one.
        network: For a guide that is a checkpoint of a network of your own, as `load_agent` takes it.
    """
    if guide is None and network is not None:
        raise ValueError(
            "network goes with a checkpoint: to search with a network itself, pass it as the guide"
        )
    game = game_of(env)
    agent = (
        SearchAgent("search", game, simulations)
        if guide is None
        else guided_search("search", load_agent(guide, game, network=network), simulations)
    )
    agent.seed(seed)
    turns, is_playing = agent.unfinished_turns_of(env)
    found = blank_result(game, game.blank_states(len(is_playing)), simulations)
    for column, rows in zip(found, agent.search(game, turns.checked_states()), strict=True):
        column[is_playing] = rows
    return found
