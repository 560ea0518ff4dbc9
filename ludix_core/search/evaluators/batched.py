"""Leaves under a Python function. Each descent waits at its leaf, and the function answers them together."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ludix_core.compiling import generic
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
    output = function(forest.observation[rows, :observation_size], masks.copy())
    parts = [np.asarray(part, np.float32) for part in output] if isinstance(output, tuple | list) else []
    shapes = [part.shape for part in parts]
    if shapes not in ([masks.shape, each] for each in ((count,), (count, 1), (count, seats))):
        raise ValueError(
            f"a guide must return logits of shape {masks.shape}, and values of shape ({count},) or "
            f"({count}, {seats}), not {shapes or type(output).__name__}"
        )
    logits, values = parts[0], parts[1].reshape(count, -1)
    if not ((logits[masks.view(bool)] < np.inf).all() and np.isfinite(values).all()):
        raise ValueError("the guide of the search gives NaN or infinity")
    leaves.logits[rows], leaves.values[rows] = logits, np.nan
    leaves.values[rows, : values.shape[1]] = values
