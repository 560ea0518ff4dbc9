"""OpenSpiel's bots and policies as Ludix's agents.

They are given a state whose history is imagined from what the seat saw, so none can read a secret.
"""

import functools
import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyspiel

from ludix.agents.base import Agent
from ludix.agents.turns import Turns
from ludix.spiel.games import SpielGame, load_game
from ludix.spiel.imagining import imagine
from ludix.spiel.nodes import Node
from ludix.spiel.states import SpielState
from ludix_core import Game
from ludix_core.history import UnstatedError


def agent_of(name: str, game: Game, source: Any) -> Agent:
    """Make an agent of `source`, a bot or a policy, or raise `ValueError` if it is of another game."""
    own = getattr(source, "game", None) or getattr(source, "_game", None)
    if isinstance(own, pyspiel.Game) and not isinstance(own, SpielGame):
        raise ValueError(f"the agent {name!r} was made for {own}, not for {game}")
    if isinstance(own, SpielGame):
        Agent(name, own.game).require_game(game)
    return (BotAgent if isinstance(source, pyspiel.Bot) else PolicyAgent)(name, game, source)


def _state_at(node: Node, player: int) -> SpielState:
    """Return the state at `node`, in the game whose first player is such that `player` is now to act."""
    return SpielState.reaching(_spiel_game(node.game, (player - node.player) % node.game.players), node)


@functools.lru_cache(maxsize=32)
def _spiel_game(game: Game, first_player: int) -> SpielGame:
    return load_game(game, first_player=first_player)


class SpielAgent(Agent):
    """What the agents of bots and policies share."""

    def __init__(self, name: str, game: Game, source: Any) -> None:
        super().__init__(name, game)
        self.source = source

    def players_of(self, node: Node) -> Sequence[int]:
        """List the players that the source may act for, given a `node` to try it at."""
        raise NotImplementedError

    def states_of(self, turns: Turns) -> Iterator[SpielState]:
        """Yield a state for each of `turns`. In each, the source has a player that it acts for."""
        for row, uniform in enumerate(turns.uniforms()):
            random = np.random.default_rng(int(uniform * 2**53))
            try:
                node, has_past = imagine(turns.history(row), random), True
            except UnstatedError:
                node, has_past = Node.at(turns.game, turns.checked_states()[row : row + 1]), False
            players = self.players_of(node)
            state = _state_at(node, node.player if node.player in players else players[0])
            state.has_past = has_past
            yield state


class PolicyAgent(SpielAgent):
    """An OpenSpiel policy."""

    def players_of(self, node: Node) -> Sequence[int]:
        players = getattr(self.source, "player_ids", None)  # one number, a list or nothing
        return range(node.game.players) if players is None else np.atleast_1d(players).tolist()

    def probabilities(self, turns: Turns) -> np.ndarray:
        rows = np.zeros(turns.masks.shape)
        for row, state in zip(rows, self.states_of(turns), strict=True):
            stated = self.source.action_probabilities(state)
            row[list(stated)] = list(stated.values())
        return rows


class BotAgent(SpielAgent):
    """An OpenSpiel bot. It plays many games at once, so it is brought to each state before it is asked."""

    _bound_to: Sequence[int] = ()

    def players_of(self, node: Node) -> Sequence[int]:
        bot, players = self.source, range(node.game.players)
        if hasattr(bot, "player_id"):
            return [bot.player_id() if callable(bot.player_id) else bot.player_id]
        if type(bot) is not pyspiel.Bot or not bot.provides_policy():
            return players
        # A bot from C++ does not say whose it is. In another's turn its policy is empty, and `step` crashes.
        if not self._bound_to:
            states = [_state_at(node, each) for each in players]
            self._bound_to = [
                each for each in players if self._brought_to(states[each]).get_policy(states[each])
            ]
        return self._bound_to

    def choose(self, turns: Turns) -> np.ndarray:
        # The `step` of a subclass in C++ lets go of the interpreter's lock, which a Python state needs.
        step = pyspiel.Bot.step if self._is_native else type(self.source).step
        return np.array([step(self._brought_to(state), state) for state in self.states_of(turns)])

    @property
    def _is_native(self) -> bool:
        return type(self.source) is getattr(pyspiel, type(self.source).__name__, None)

    def _brought_to(self, state: SpielState) -> pyspiel.Bot:
        bot = self.source
        if self._is_native or inspect.isfunction(type(bot).restart_at):
            bot.restart_at(state)
            return bot
        bot.restart()
        can_be_forced = bot.provides_force_action()
        if can_be_forced or inspect.isfunction(type(bot).inform_action):
            earlier = SpielState.reaching(state.get_game(), state.node.path()[0])
            for action in state.history():
                if earlier.current_player() != state.current_player():
                    bot.inform_action(earlier, earlier.current_player(), action)
                elif can_be_forced:
                    bot.force_action(earlier, action)
                earlier.apply_action(action)
        return bot
