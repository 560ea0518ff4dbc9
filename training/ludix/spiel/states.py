"""OpenSpiel's state and observer, over a node of the game's tree."""

import json
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pyspiel

from ludix.spiel.imagining import imagine
from ludix.spiel.nodes import CHANCE, TERMINAL, Node
from ludix_core import Game
from ludix_core.checks import brief, whole_number
from ludix_core.history import History, UnstatedError
from ludix_core.state import reward


class SpielState(pyspiel.State):
    """A game in progress, in OpenSpiel's terms. `SpielGame.new_initial_state` makes one.

    Args:
        game: The `SpielGame`.
        node: Its place in the game's tree.
    """

    has_past = True  # a bare position, as a solver asks about, has none
    _known_next: Node | None = None  # which spares `reaching` the engine's work

    def __init__(self, game: pyspiel.Game, node: Node) -> None:
        super().__init__(game)
        self.node, self.first_player = node, game.first_player

    @classmethod
    def reaching(cls, game: pyspiel.Game, node: Node) -> Self:
        """Return the state at `node`, whose history is the path to it."""
        root, *path = node.path()
        state = cls(game, root)
        for following in path:
            state._known_next = following
            state.apply_action(following.step)
        state._known_next = None
        return state

    def _apply_action(self, action: int) -> None:
        self.node = self._known_next or self.node.child(action)

    def current_player(self) -> int:
        """Return the player to act, or OpenSpiel's number for chance or for the end."""
        player = self.node.player
        return (player + self.first_player) % self.node.game.players if player >= 0 else player

    def seat_of(self, player: int | None) -> int:
        """Return the seat of OpenSpiel's `player`, who by default is the one to act."""
        players, player = self.node.game.players, self.current_player() if player is None else player
        if player not in range(players):
            raise pyspiel.SpielError(f"expected player >= 0 and player < {players}, not {brief(player)}")
        return (int(player) - self.first_player) % players

    def is_terminal(self) -> bool:
        """Tell whether the game is over."""
        return self.node.player == TERMINAL

    def is_chance_node(self) -> bool:
        """Tell whether chance is to decide something."""
        return self.node.player == CHANCE

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.legal_steps()

    def legal_actions(self, player: int | None = None) -> list[int]:
        """List the legal actions or outcomes, of the player to act unless another is named."""
        # OpenSpiel's own would call back into Python five times.
        return list(self.node.legal_steps()) if player is None else super().legal_actions(player)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """List each possible outcome with its probability."""
        if self.node.draw is None:
            raise ValueError("this is not a chance node")
        return list(self.node.draw.odds.items())

    def _action_to_string(self, player: int, action: int) -> str:
        game, draw, states = self.node.game, self.node.draw, self.node.states
        if player == CHANCE:
            return (
                f"{draw.subject}: {draw.names[action]}"
                if draw and action in draw.odds
                else f"outcome {action}"
            )
        action = whole_number("an action", action, 0, game.action_count - 1)
        return f"action {action}" if states is None else game.notation(states[0], action)

    def returns(self) -> list[float]:
        """Return each player's reward, which is 0 until the end."""
        players = range(self.node.game.players)
        if self.node.player != TERMINAL:
            return [0.0 for _ in players]
        return [reward(self.node.states[0], self.seat_of(player)) for player in players]

    def observation_tensor(self, player: int | None = None) -> list[float]:
        """Return Ludix's flat observation for `player`, who by default is the one to act."""
        tensor = np.empty(self.node.game.layout.size, np.float32)
        self.node.write_observation(self.seat_of(player), tensor)
        return tensor.tolist()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """Return a state that `player` cannot tell from this one, from what it saw and `sampler` alone."""
        node, seat = self.node, self.seat_of(player)
        if not node.game.explicit_chance.has_secrets:
            return self.clone()
        if node.states is None:
            raise ValueError("a state cannot be resampled before the deal is complete")
        history, random = (
            History(node.game, *node.moves(), seat),
            np.random.default_rng(int(sampler() * 2**53)),
        )
        state = self.reaching(self.get_game(), imagine(history, random, node.step if node.draw else None))
        state.has_past = self.has_past
        return state

    def position(self) -> dict[str, Any]:
        """Return all that is decided so far, as a Ludix view, without any action that awaits its draw."""
        if self.node.states is None:
            raise ValueError("there is no position before the deal is complete")
        return self.node.game.explicit_chance.decided(self.node.states)

    def serialize(self) -> str:
        """Write the state as JSON for `SpielGame.deserialize_state`. OpenSpiel would pickle it."""
        return json.dumps(self.node.as_json())

    def __str__(self) -> str:
        node = self.node
        if node.states is None:
            return "\n".join(["Dealing.", *map(str, node.steps())])
        waiting = (
            f"\nChance is to decide {node.game.notation(node.states[0], node.step)}." if node.draw else ""
        )
        return node.game.text(self.position()) + waiting


class Observer:
    """What a seat or an onlooker sees of a state, or has seen so far, under OpenSpiel's observer protocol."""

    def __init__(self, game: Game, is_public: bool, recalls: bool) -> None:
        self.game, self.is_public, self.recalls = game, is_public, recalls
        self.tensor = None if is_public else np.zeros(game.layout.size, np.float32)
        self.dict = {} if is_public else game.layout.split(self.tensor)

    def set_from(self, state: SpielState, player: int) -> None:
        """Fill `tensor`, and so the named parts in `dict`, with what `player` sees of `state`."""
        if self.tensor is not None:
            state.node.write_observation(state.seat_of(player), self.tensor)

    def string_from(self, state: SpielState, player: int) -> str:
        """Tell what `player` sees of `state`, or with perfect recall all that it has seen."""
        node, seat = state.node, None if self.is_public else state.seat_of(player)
        if self.recalls and not state.has_past:
            raise UnstatedError("this is a bare position, with no history and so no information state")
        if self.recalls:
            return node.recall(seat)
        if node.states is None:
            return "Dealing."
        return self.game.text(self.game.view(node.states[0], "public" if seat is None else seat))


class SecretsObserver:
    """OpenSpiel's private observation: the parts of a seat's view that are not an onlooker's, as JSON."""

    def __init__(self) -> None:
        self.tensor, self.dict = None, dict[str, np.ndarray]()

    def set_from(self, state: SpielState, player: int) -> None:
        """Do nothing, since there is no tensor."""

    def string_from(self, state: SpielState, player: int) -> str:
        """Tell what only `player` sees of `state`, or return an empty string if that is nothing."""
        node, seat = state.node, state.seat_of(player)
        if node.states is None:
            return ""
        own, public = (node.game.view(node.states[0], viewer) for viewer in (seat, "public"))
        secrets = {name: part for name, part in own.items() if part != public[name]}
        return json.dumps(secrets) if secrets else ""
