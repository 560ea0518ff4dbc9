"""Leaves under a game's own heuristics, which give priors and values separately."""

from ludix_core.compiling import generic
from ludix_core.contracts import Evaluator, Rules
from ludix_core.native.loops import list_actions
from ludix_core.search.tree import Tree, expand, has_room


@generic
def evaluate(tree: Tree, descent: int, memory: None, heuristics: Evaluator, rules: Rules) -> bool:
    """Value a node on its first visit, and expand it on its second, which most nodes never get."""
    state = tree.state[0]
    if tree.nodes[tree.cursor[0].node].visits == 0 or not has_room(tree):
        heuristics.evaluate(state, tree.values)
    else:
        legal = list_actions(state, tree.actions, rules)
        heuristics.prior_logits(state, tree.actions[:legal], tree.logits)
        expand(tree, legal)
    return True
