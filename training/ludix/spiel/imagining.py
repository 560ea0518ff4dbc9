"""From a game as one seat saw it to a whole history that would have looked the same."""

import contextlib

import numpy as np

from ludix.spiel.nodes import Node
from ludix_core import Game
from ludix_core.history import History, observe

# The least likely thing that a seat can have to guess is five colours, once in 120 tries.
_MOST_TRIES = 10_000


def imagine(history: History, random: np.random.Generator, pending: int | None = None) -> Node:
    """Draw a history that fits all that the seat of `history` saw, from that and `random` alone.

    Such a game's end is drawn by `resample`. It is drawn again if it does not explain the earlier moves, such
    as a pass by a seat whose colour could have jumped, or a last action that is `pending` until its draw.
    """
    game, seat, actions = history.game, history.seat, history.actions.tolist()
    for attempt in range(_MOST_TRIES):
        states = history.resampled(random.integers(2**64, size=len(actions) + 1, dtype=np.uint64))
        start, outcomes = game.explicit_chance.retrace(states, actions, seat, random)
        if attempt % 2 and actions and states["over"][-1]:
            # A secret hand that wins would often have won sooner, so also draw it as it was before the end.
            start, outcomes[:-1] = game.explicit_chance.retrace(states[:-1], actions[:-1], seat, random)
        node = start_at(game, start)
        with contextlib.suppress(ValueError):
            for action, outcome in zip(actions, outcomes, strict=True):
                node = node.child(action) if outcome is None else node.child(action).child(outcome)
            if np.array_equal(
                observe(game, node.moves()[0], np.full(len(states), seat))[0], history.observations
            ):
                return node if pending is None else node.child(pending)
    raise RuntimeError(f"found no game that fits what seat {seat} saw, in {_MOST_TRIES:,} tries")


def start_at(game: Game, states: np.ndarray) -> Node:
    """Return the node at `states`, an array of one: after the deal that gives it, or else as a root."""
    node, chance = Node.before_the_deal(game), game.explicit_chance
    for outcome in chance.read_deal(states):
        if node.states is not None or outcome not in node.legal_steps():
            return Node.at(game, states)
        node = node.child(outcome)
    is_dealt = node.states is not None and chance.decided(node.states) == chance.decided(states)
    return node if is_dealt else Node.at(game, states)
