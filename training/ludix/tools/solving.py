"""`exploitability`: how much a perfect opponent that knows the agent would gain."""

from typing import Any

from ludix.agents.loading import load_agents, require_sampling
from ludix.agents.own_options import game_for
from ludix.agents.perfect import exploitability_of, solver_of
from ludix.importing import NetworkLike
from ludix.progress import progress_bar
from ludix_core import Game


def exploitability(
    game: str | Game,
    agent: Any,
    *,
    temperature: float = 0.0,
    network: NetworkLike | None = None,
    progress: bool = False,
    **options: Any,
) -> float:
    """Return the exact expected reward of a best response to an agent, averaged over both seats.

    Args:
        game: A game that has an exact solver, which today is HexRot, or its name.
        agent: Anything that `load_agent` takes and that can state its probabilities.
        temperature: Above 0, a network samples its actions.
        network: For a run or a checkpoint of a network of your own: its class, an instance or "module:Class".
        progress: Whether to show a progress bar in a terminal.
        **options: The game's options: see `HexRotOptions`.
    """
    game = game_for(game, options, [agent])
    solver_of(game)  # refuses before the agent loads
    [loaded] = load_agents([agent], game, temperature, network)
    require_sampling([loaded], temperature)
    with progress_bar("solving", progress) as report:
        return exploitability_of(loaded, game, report)
