"""`search`: what tree search finds in a position, with any guide."""

from typing import Any

from ludix.agents import load_agent
from ludix.agents.searching import SearchAgent
from ludix.games import game_of
from ludix.importing import NetworkLike
from ludix_core.search.driver import SearchResult, blank_result


def search(
    env: Any,
    guide: Any = None,
    simulations: int = 400,
    *,
    method: str = "puct",
    explore: bool = False,
    c_puct: float | None = None,
    seed: int | None = None,
    network: NetworkLike | None = None,
) -> SearchResult:
    """Search for the seat to act, using only what it knows, and return an action, a policy and values.

    Args:
        env: An environment or a batch. The result has one row for each game, and in a finished game of a
            batch it has no visits and values of NaN.
        guide: The leaf evaluator: a network, an agent that has one, such as "expert", or a
            function `f(observations, masks) -> (logits, values)` of NumPy batches. With None, the heuristics
            of the game's bots guide the search.
        simulations: The budget for each game.
        method: How it chooses what to try: "puct", or "gumbel", which suits small budgets.
        explore: Whether to add noise at the root, for self-play: Dirichlet's under PUCT, or else Gumbel's.
        c_puct: The weight of exploration under PUCT. By default it is the one that suits the guide.
        seed: The seed of the search's RNG. With None it is a fresh one.
        network: For a guide that is a checkpoint of a network of your own, as `load_agent` takes it.
    """
    if guide is None and network is not None:
        raise ValueError(
            "network goes with a checkpoint: to search with a network itself, pass it as the guide"
        )
    game = game_of(env)
    loaded = None if guide is None else load_agent(guide, game, network=network)
    agent = SearchAgent("search", game, simulations, loaded)
    agent.seed(seed)
    turns, is_playing = agent.unfinished_turns_of(env)
    searched = agent.search(game, turns.checked_states(), method=method, explore=explore, c_puct=c_puct)
    found = blank_result(game, len(is_playing))
    for column, rows in zip(found, searched, strict=True):
        column[is_playing] = rows
    return found
