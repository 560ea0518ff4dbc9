"""A game's tree, with a node for each draw of chance as well as for each decision."""

import json
from typing import Any, Self

import numpy as np

from ludix_core import Game
from ludix_core.checks import keyed, listed, whole_number
from ludix_core.compiling import compiled
from ludix_core.explicit_chance import Draw
from ludix_core.state import describe_result, result_of

CHANCE, TERMINAL = -1, -4  # OpenSpiel's numbers for them


class Node:
    """A game after some steps, each an action or a draw's outcome. It never changes, so copies share it.

    Attributes:
        parent: The node before the last step, or None.
        step: That step.
        states: The engine's state as an array of one, or None during the deal. An action that waits for its
            draw has not changed it yet.
        draw: What chance decides next, or None if it is not chance's turn.
        player: The seat to act, `CHANCE` or `TERMINAL`.
    """

    __slots__ = ("_legal", "_lines", "draw", "game", "parent", "player", "states", "step")

    def __init__(self, game: Game, parent: "Node | None", step: int, states: Any, draw: Draw | None) -> None:
        self.game, self.parent, self.step, self.states, self.draw = game, parent, step, states, draw
        self._legal: list[int] | None = None
        self._lines: dict[int | None, str] = {}
        self.player = CHANCE if draw else _player_of(states)

    @classmethod
    def before_the_deal(cls, game: Game) -> Self:
        """Return the root of the whole tree of `game`."""
        return cls(game, None, 0, None, game.explicit_chance.next_in_deal(()))

    @classmethod
    def at(cls, game: Game, states: np.ndarray) -> Self:
        """Return a root at `states`, an array of one. What no seat has seen there is left to chance."""
        return cls(game, None, 0, states, None)

    def legal_steps(self) -> list[int]:
        """List the legal actions, or the possible outcomes, in ascending order. Do not change the list."""
        if self._legal is None and self.draw:
            self._legal = list(self.draw.odds)
        elif self._legal is None:
            self._legal = self._observe(max(self.player, 0), None).nonzero()[0].tolist()
        return self._legal

    def child(self, step: int) -> "Node":
        """Return the node after `step`, or raise `ValueError` if it cannot happen here."""
        game, chance, states = self.game, self.game.explicit_chance, self.states
        if step not in (self.draw.odds if self.draw else self.legal_steps()):
            raise ValueError(self._refusal(step))
        if states is None:
            dealt = [*self.steps(), step]
            draw = chance.next_in_deal(dealt)
            return Node(game, self, step, None if draw else chance.deal(dealt), draw)
        if self.draw:
            return Node(game, self, step, chance.after(states, self.step, step), None)
        draw = chance.draw_for(states, step)
        return Node(game, self, step, states if draw else chance.after(states, step, None), draw)

    def _refusal(self, step: int) -> str:
        if self.draw:
            return f"{step} is not among the outcomes of this draw ({self.draw.subject})"
        return "the game is over" if self.player == TERMINAL else self.game.refusal(self.states[0], step)

    def path(self) -> list["Node"]:
        """List the nodes from the root to this one."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]

    def steps(self) -> list[int]:
        """List the steps from the root."""
        return [node.step for node in self.path()[1:]]

    def moves(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the state before each finished action and after the last, and those actions."""
        path = self.path()
        settled = [index for index, node in enumerate(path) if node.player != CHANCE]
        states = self.game.blank_states(len(settled))
        for row, index in enumerate(settled):
            states[row : row + 1] = path[index].states
        return states, np.array([path[index + 1].step for index in settled[:-1]], np.int64)

    def write_observation(self, seat: int, out: np.ndarray) -> None:
        """Fill `out`, an array of `float32`, with what `seat` sees. During the deal that is all zero."""
        if self.states is None:
            out[:] = 0
        elif seat == self.player and self._legal is None:  # they are likely to be asked for next
            self._legal = self._observe(seat, out).nonzero()[0].tolist()
        else:
            self._observe(seat, out)

    def _observe(self, seat: int, out: np.ndarray | None) -> np.ndarray:
        """Write the observation of `seat` into any `out`, and return its mask."""
        layout, mask = self.game.layout, np.empty(self.game.action_count, np.int8)
        out = np.empty(layout.size, np.float32) if out is None else out
        self.game.loops.observe_one(self.states, seat, np.empty(layout.size, layout.dtype), out, mask)
        return mask.view(bool)

    def recall(self, seat: int | None) -> str:
        """Tell all that `seat` has seen, in order, with a line for each draw of the deal and each action.

        None stands for an onlooker.
        """
        path = self.path()
        for node in path:
            if seat not in node._lines:
                node._lines[seat] = node._what_happened(seat) + node._what_is_next()
        return "".join(node._lines[seat] for node in path)

    def _what_happened(self, seat: int | None) -> str:
        game, parent = self.game, self.parent
        if parent is None:
            title, viewer = ("an onlooker", "public") if seat is None else (f"seat {seat}", seat)
            start = "" if self.states is None else f", from {json.dumps(game.view(self.states[0], viewer))}"
            return f"as {title} saw it{start}"
        if parent.states is None:
            assert parent.draw is not None
            is_seen = parent.draw.secret_of in (None, seat)
            return f"\n{parent.draw.subject}: {parent.draw.names[self.step] if is_seen else '?'}"
        action, words = parent.step if parent.draw else self.step, ""
        if not parent.draw:
            words = " " + game.notation(parent.states[0], action)
        news = "" if self.draw else game.explicit_chance.news(parent.states, action, self.states, seat)
        return f"{words} ({news})" if news else words

    def _what_is_next(self) -> str:
        if self.player == TERMINAL:
            return "\n" + describe_result(result_of(self.states[0]))
        return "" if self.draw else f"\nseat {self.player}:"

    def as_json(self) -> dict[str, Any]:
        """Return the root's position, which is None before a deal, and the steps from it."""
        root = self.path()[0].states
        return {"start": None if root is None else self.game.position(root[0]), "steps": self.steps()}

    @classmethod
    def from_json(cls, game: Game, stored: Any) -> "Node":
        """Replay in `game` what `as_json` returned, or raise `ValueError` if `stored` is not that."""
        stored, chance = keyed("a state", stored, ("start", "steps")), game.explicit_chance
        start = stored["start"]
        node: Node = cls.before_the_deal(game) if start is None else cls.at(game, game.restore(start))
        for step in listed("steps", stored["steps"], chance.most_actions + chance.most_draws):
            node = node.child(whole_number("a step", step))
        return node

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Node.from_json, (self.game, self.as_json())


@compiled
def _player_of(states: np.ndarray) -> int:
    return TERMINAL if states[0].over else states[0].to_move
