"""`exploitability`: how much a perfect opponent that knows the agent would gain."""

from typing import Any

from ludix.agents import load_agent
from ludix.agents.perfect import exploitability_of, solver_of
from ludix.games import make_game
from ludix.progress import progress_bar
from ludix_core import Game


def exploitability(
    game: str | Game, agent: Any, *, temperature: float = 0.0, progress: bool = False, **options: Any
) -> float:
    """The exact expected reward of a best response to `agent`, averaged over both seats. HexRot only."""
    game = make_game(game, **options)
    solver_of(game)  # refuses before the agent loads
    with progress_bar("solving", progress) as report:
        return exploitability_of(load_agent(agent, game, temperature=temperature), report)
