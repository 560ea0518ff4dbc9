"""Leaves under a compiled network that values every action. A leaf is worth its best one."""

from typing import Any

from ludix_core.compiling import generic
from ludix_core.contracts import ActionValuer, Rules
from ludix_core.native.loops import list_actions
from ludix_core.search.tree import Tree, expand
from ludix_core.state import seat_after

PRIOR_TEMPERATURE = 0.08  # priors are a softmax of the actions' values over this


@generic
def evaluate(tree: Tree, descent: int, memory: Any, valuer: ActionValuer, rules: Rules) -> bool:
    """Expand the node, and value it for every seat."""
    (weights, work, from_mover), state, logits = memory, tree.state[0], tree.logits
    legal, best = list_actions(state, tree.actions, rules), 0
    valuer.action_values(weights, work, tree.observation, tree.actions[:legal], logits)
    for index in range(legal):
        logits[index] /= PRIOR_TEMPERATURE
        best = index if logits[index] > logits[best] else best
    expand(tree, legal)
    valuer.seat_values(work, tree.actions[best], from_mover)
    for offset in range(state.players):
        tree.values[seat_after(state, state.to_move, offset)] = from_mover[offset]
    return True
