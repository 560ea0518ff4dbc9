"""Ludix in OpenSpiel. Importing it registers `ludix_symbolix`, `ludix_hexrot`, and each task by its name."""

from typing import Any

import numpy as np

from ludix.agents import load_agent
from ludix.extras import needs
from ludix_core.envs.move_log import GameNumbers, Listener, Past, abandoned
from ludix_core.state import copy_of_one

with needs("openspiel"):
    import pyspiel

    from ludix.spiel.games import SpielGame, load_game, register_games
    from ludix.spiel.nodes import Node
    from ludix.spiel.states import SpielState

__all__ = ["AgentBot", "SpielGame", "SpielState", "load_game"]

register_games()

_ONLY_ROW = np.zeros(1, np.int64)


class AgentBot(pyspiel.Bot):
    """A Ludix agent that plays as an OpenSpiel bot, for whichever player is to act.

    OpenSpiel tells a bot of no game's end, so an agent that remembers hears of each as abandoned.

    Args:
        agent: Anything that `load_agent` takes.
        game: What it is to play: OpenSpiel's game, or anything that `load_agent` takes as one.
        **loading: The other arguments of `load_agent`, such as `seed`.
    """

    def __init__(self, agent: Any, game: Any, **loading: Any) -> None:
        super().__init__()
        self.agent = load_agent(agent, game, **loading)
        self._numbers = GameNumbers(1)
        self._last_seen: Node | None = None

    def step(self, state: SpielState) -> int:
        """Return the agent's action in `state`, from only what the player to act has seen."""
        if not isinstance(state, SpielState) or state.current_player() < 0:
            raise ValueError("a bot can act only in a Ludix game in which a player is to act")
        if self._last_seen and self._last_seen not in state.node.path():
            self.restart()
        self._last_seen = state.node
        return self.agent.act(_GameInProgress(state.node, self._numbers))

    def restart(self) -> None:
        """Leave the present game."""
        self._numbers.end(_ONLY_ROW, abandoned(self.agent.game, 1))
        self._last_seen = None

    def restart_at(self, state: SpielState) -> None:
        """Leave the present game for the one in `state`."""
        self.restart()


class _GameInProgress:
    """As much of an environment as `Agent.act` reads."""

    def __init__(self, node: Node, numbers: GameNumbers) -> None:
        self.game, self.node, self.numbers = node.game, node, numbers

    def snapshot(self) -> np.ndarray:
        return copy_of_one(self.node.states)

    def past(self, games: None = None, listener: Listener | None = None) -> Past:
        if listener:
            self.numbers.follow(listener, _ONLY_ROW)
        return Past(self.numbers.numbers.copy(), lambda row: self.node.moves())
