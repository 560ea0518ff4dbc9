"""Leaves under a Python function. Each descent waits at its leaf, and the function answers them together."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ludix_core.compiling import compiled, generic
from ludix_core.contracts import Rules
from ludix_core.native.loops import list_actions
from ludix_core.search.tree import Tree, expand
from ludix_core.state import seat_after

# From observations and masks to logits and values: the observer's, or each seat's from the observer on.
BatchFunction = Callable[[np.ndarray, np.ndarray], Any]


class Leaves(NamedTuple):
    """What goes to the function and what comes back, with a row for each descent."""

    masks: np.ndarray
    logits: np.ndarray
    values: np.ndarray  # in turn order from the mover, and NaN for a seat that it does not value

    @classmethod
    def for_forest(cls, forest: Tree) -> "Leaves":
        """Allocate them."""
        shape = (len(forest.path), len(forest.actions))
        return cls(np.zeros(shape, np.int8), np.empty(shape, np.float32), np.empty_like(forest.values))


@generic
def evaluate(tree: Tree, descent: int, leaves: Leaves, source: None, rules: Rules) -> bool:
    """Ask about the node, or, if the descent has waited, take the answer."""
    state = tree.state[0]
    if not tree.cursor[0].is_waiting:
        rules.write_mask(state, leaves.masks[descent])
        return False
    legal = list_actions(state, tree.actions, rules)
    for index in range(legal):
        tree.logits[index] = leaves.logits[descent, tree.actions[index]]
    expand(tree, legal)
    for offset, value in enumerate(leaves.values[descent]):
        if not np.isnan(value):
            tree.values[seat_after(state, state.to_move, offset)] = value
    return True


def answer(function: BatchFunction, forest: Tree, leaves: Leaves, observation_size: int) -> None:
    """Call `function` on the leaves at which descents wait, and check what it gives."""
    rows, seats = np.flatnonzero(forest.cursor["is_waiting"]), leaves.values.shape[1]
    masks, count = leaves.masks[rows], len(rows)
    output = function(forest.observation[rows, :observation_size], masks)
    parts = [np.asarray(part, np.float32) for part in output] if isinstance(output, tuple | list) else []
    shapes = [part.shape for part in parts]
    if shapes not in ([masks.shape, each] for each in ((count,), (count, 1), (count, seats))):
        raise ValueError(
            f"a guide must return logits of shape {masks.shape}, and values of shape ({count},) or "
            f"({count}, {seats}), not {shapes or type(output).__name__}"
        )
    logits, values = (np.require(part.reshape(count, -1), requirements=["C", "W"]) for part in parts)
    if not _take_answers(rows, logits, values, leaves):
        raise ValueError("the search's guide gives NaN or infinity, or no finite logit to any legal action")


@compiled
def _take_answers(rows: np.ndarray, logits: np.ndarray, values: np.ndarray, leaves: Leaves) -> bool:
    """Copy what the function gave into the leaves' `rows`, and tell whether all of it can be used."""
    for index, row in enumerate(rows):
        finite = unusable = 0
        for action, is_legal in enumerate(leaves.masks[row]):
            leaves.logits[row, action] = logit = logits[index, action]
            finite += is_legal & (logit > -np.inf)
            unusable += is_legal & ~(logit < np.inf)
        leaves.values[row] = np.nan
        for seat, value in enumerate(values[index]):
            leaves.values[row, seat] = value
            unusable += not np.isfinite(value)
        if unusable or not finite:
            return False
    return True
