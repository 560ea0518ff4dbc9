"""One simulation: resample what the searching seat cannot know, descend to a leaf, and back up its values.

An evaluator may value only the seat to act. With more than two seats, a simulation then plays on until every
seat on its path has had a leaf of its own, and each of those leaves counts against the budget.
"""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from ludix_core.chance import next_below, scramble
from ludix_core.compiling import compiled_for, generic, inlined
from ludix_core.contracts import Observation, Rules
from ludix_core.search import gumbel, puct
from ludix_core.search.tree import ROOT, Tree, back_up, find_node, tree_of
from ludix_core.state import State, reward

# What a root may be held to, beside one action: nothing, or leaving the move to a node of its own.
ANY_ACTION, NO_ACTION = -2, -1


@functools.cache
def simulator(
    rules: Rules, observation: Observation, evaluator: ModuleType, source: Any
) -> Callable[..., int]:
    """Compile the loop of simulations, for one of the `evaluators` and the module that it draws on."""
    size = observation.LAYOUT.size

    @compiled_for(rules)
    def simulate(
        roots: np.ndarray, seats: np.ndarray, forest: Tree, memory: Any, cancelled: np.ndarray
    ) -> int:
        """Go on until every descent has run out of budget or waits at a leaf. Return how many wait."""
        descents, waiting = len(forest.path) // len(forest.nodes), 0
        for may_descend in (False, True):  # so that descents learn from all the leaves of the last batch
            for descent in range(len(roots) * descents):
                game = descent // descents
                tree = tree_of(forest, game, descent, size)
                cursor, state = tree.cursor[0], tree.state[0]
                if descent % descents and tree.nodes[ROOT].edges == 0:
                    continue
                while cursor.is_waiting or (
                    may_descend and _find_leaf(roots[game], seats[game], tree, rules, observation)
                ):
                    mover = state.to_move  # an evaluator may play on
                    cursor.is_waiting = not evaluator.evaluate(tree, descent, memory, source, rules)
                    if cancelled[0]:
                        return 0
                    if cursor.is_waiting:
                        waiting += 1
                        break
                    _take_leaf(tree, mover)
        return waiting

    return simulate


@generic
def _find_leaf(root: State, seat: int, tree: Tree, rules: Rules, observation: Observation) -> bool:
    """Go on until the descent is at a node with no edges. Return False if the budget is spent first."""
    header, cursor, state = tree.header[0], tree.cursor[0], tree.state[0]
    while cursor.is_under_way or header.budget > 0:
        if not cursor.is_under_way:
            root.stream, _ = next_below(root.stream, 1)
            tree.state[0] = root
            state.stream = scramble(root.stream)
            rules.resample(state, seat)
            tree.values[:], cursor.node, cursor.depth, cursor.is_under_way = np.nan, ROOT, 0, True
        if tree.nodes[cursor.node].edges == 0:
            if cursor.node == ROOT:  # whose own leaf is free
                observation.observe(state, seat, tree.observation)
            return True
        action = _follow_edge(tree, seat if cursor.node == ROOT else state.to_move)
        if action != NO_ACTION:
            rules.play(state, action)
        if state.over:
            for each in range(state.players):
                tree.values[each] = reward(state, each)
        if state.over or cursor.depth == len(tree.path):
            back_up(tree)
        else:
            observation.observe(state, int(state.to_move), tree.observation)
            cursor.node = find_node(tree.nodes, tree.observation_words)
    return False


@inlined
def _follow_edge(tree: Tree, seat: int) -> int:
    """Choose an edge of the descent's node, add it to the path, and return its action."""
    header, cursor = tree.header[0], tree.cursor[0]
    rank = gumbel.choose(tree, cursor.node) if header.is_gumbel else puct.choose(tree, cursor.node)
    step = tree.path[cursor.depth]
    step.node, step.edge, step.seat = cursor.node, tree.nodes[cursor.node].first_edge + rank, seat
    header.budget -= cursor.depth == 0
    cursor.depth += 1
    tree.edges[step.edge].pending += 1
    return int(tree.edges[step.edge].action)


@inlined
def _take_leaf(tree: Tree, mover: int) -> None:
    """Keep what the evaluator said of a leaf. Then back up, unless the descent should play on."""
    header, cursor, values = tree.header[0], tree.cursor[0], tree.values
    node = tree.nodes[cursor.node]
    if np.isnan(values[mover]):  # it gave only priors, which costs nothing
        return
    if node.visits == 0:
        node.visits, node.value, node.total = 1, values[mover], values[mover]
    if len(values) > 2 and node.edges and header.budget > 0:
        for step in tree.path[: cursor.depth]:
            if np.isnan(values[step.seat]):
                header.budget -= 1
                return
    back_up(tree)
