"""The table: agents seated at a batch of games, and the one loop that moves them."""

from collections.abc import Callable, Sequence

import numpy as np

from ludix.agents import Agent, Turns
from ludix.agents.base import listener_of
from ludix_core import Batch
from ludix_core.native.seat_loops import LEARNER
from ludix_core.native.streams import Streams

OUTSIDER = LEARNER  # in `seated`, a seat whose actions come from outside the table, such as a learner's


class Table:
    """Agents seated at the games of a batch.

    Args:
        batch: The games. It must not deal finished games again by itself.
        agents: The agents that take part. None among them stands for `OUTSIDER`.
        seated: For each game and seat, an index into `agents`, or `OUTSIDER`. The caller may change it.
        names: What to call the agents in errors. By default they go by their own names.
    """

    def __init__(
        self,
        batch: Batch,
        agents: Sequence[Agent | None],
        seated: np.ndarray,
        names: Sequence[str] | None = None,
    ) -> None:
        if batch.autoreset:
            raise ValueError("a table needs a batch with autoreset=False, or its games would never end")
        shape = (len(batch), batch.game.players)
        if seated.shape != shape or not OUTSIDER <= seated.min() <= seated.max() < len(agents):
            raise ValueError(f"seated must have shape {shape}, and hold indices of the {len(agents)} agents")
        self.batch, self.agents, self.seated = batch, agents, seated
        self.names = ["" if agent is None else agent.name for agent in agents] if names is None else names
        self._is_agent = np.array([agent is not None for agent in (*agents, None)])  # OUTSIDER is the last
        if any(agent is not None and agent.may_remember for agent in agents):
            batch.keep_history()

    def play(
        self,
        random: np.random.Generator,
        games: np.ndarray | None = None,
        watch: Callable[[np.ndarray, np.ndarray], None] | None = None,
        streams: Streams | None = None,
    ) -> np.ndarray:
        """Move the agents until each game is over or waits for an outsider, and return each seat's reward.

        Args:
            random: The agents' RNG.
            games: The indices of the games to play. By default all are played.
            watch: A function that is called as `watch(games, actions)` each time that an agent has moved.
            streams: Each game's own RNG, which built-in agents then use instead of `random`.
        """
        batch, rewards = self.batch, np.zeros(self.seated.shape, np.float32)
        games = np.arange(len(batch)) if games is None else games
        while True:
            movers = self.seated[games, batch.seats[games]]
            can_move = ~batch.finished[games] & self._is_agent[movers]
            games, movers = games[can_move], movers[can_move]
            if not len(games):
                return rewards
            for index, agent in enumerate(self.agents):
                if agent is not None and len(own := games[movers == index]):
                    seeds = None if streams is None else streams.draw(own)
                    if batch.move_log and (listener := listener_of(agent)):
                        batch.move_log.games.follow(listener, own)
                    actions = agent.choose(Turns.of_batch(batch, own, random, seeds))
                    rewards += self._step(self.names[index], actions, own)
                    if watch:
                        watch(own, actions)

    def _step(self, name: str, actions: np.ndarray, games: np.ndarray) -> np.ndarray:
        try:
            return self.batch.step(actions, games)[0]
        except ValueError as error:
            raise ValueError(f"the agent {name!r} broke the rules: {error}") from None
