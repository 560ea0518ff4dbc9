"""Tree search guided by a network: a compiled one inside the loop, or any other a batch of leaves at a time.

A compiled network values a leaf for every seat. Any other gives only the value for the seat to act. With two
seats that gives the other's too. With more, a simulation plays on through new nodes until every seat on its
path has had a leaf of its own, and each of those leaves counts against the budget.

A search may answer a `QUESTION` instead of choosing an action: what does one seat expect, whoever is to act?
"""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ludix_core.chance import next_below, scramble
from ludix_core.compiling import compiled, compiled_for, generic
from ludix_core.contracts import ActionValuer, Observation, Rules
from ludix_core.game import Game
from ludix_core.native.loops import list_actions
from ludix_core.native.threads import share_long_rows
from ludix_core.search.heuristic import SearchResult, blank_result
from ludix_core.search.tree import (
    GAME_ENDED,
    TOO_DEEP,
    Tree,
    TreePolicy,
    allocate_forest,
    back_up,
    clear,
    descend,
    expand,
    follow_best_edge,
    follow_stem,
    read_root,
    tree_of,
)
from ludix_core.state import NOBODY, State, reward, seat_after

# From observations and masks, each a row a leaf, to a logit for each action and the observer's value.
BatchEvaluator = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

# A value for every action tells the tree more than a policy does, so it can be narrower and explore less.
OVER_VALUES, OVER_POLICIES = TreePolicy(0.25, 12), TreePolicy(0.5, 32)
PRIOR_TEMPERATURE = 0.08  # priors are a softmax of the actions' values over this
_MOST_DESCENTS, _SIMULATIONS_A_DESCENT = 8, 32  # into one tree at once: more make larger but blinder batches
_MOST_TREES, _MOST_NODES = 256, 2**17  # at once

# The seat whose knowledge and reward count, and an action that it plays first, which may be `NO_ACTION`.
QUESTION = np.dtype([("seat", np.int64), ("action", np.int64)])
NO_ACTION = -1


class _Simulations(NamedTuple):
    """The simulations under way, one for each descent of a forest."""

    states: np.ndarray
    values: np.ndarray  # for each seat, or NaN until it has had a leaf
    is_under_way: np.ndarray
    budgets: np.ndarray  # what is left, for each tree
    questions: np.ndarray  # for each tree; the seat is `NOBODY` if it is to choose an action
    descents_a_tree: int
    actions: np.ndarray  # room for one leaf's legal actions
    logits: np.ndarray  # and for their logits
    from_mover: np.ndarray  # and for its values, in turn order from its mover


def _allocate(
    game: Game, simulations: int, policy: TreePolicy, trees: int, descents: int
) -> tuple[Tree, _Simulations]:
    count = trees * descents
    return allocate_forest(
        game.layout, int(simulations) + descents + 1, policy, trees, descents
    ), _Simulations(
        game.blank_states(count),
        np.empty((count, game.players)),
        np.zeros(count, bool),
        np.full(trees, simulations, np.int64),
        np.empty(trees, QUESTION),
        descents,
        np.empty(game.action_count, np.int64),
        np.empty(game.action_count),
        np.empty(game.players),
    )


def _checked_questions(game: Game, states: np.ndarray, questions: np.ndarray | None) -> np.ndarray:
    if questions is None:
        return np.array([(NOBODY, NO_ACTION)] * len(states), QUESTION)
    for state, (seat, action) in zip(states, questions.tolist(), strict=True):
        may_play = seat == state["to_move"] and 0 <= action < game.action_count
        if not 0 <= seat < game.players or not (
            action == NO_ACTION or (may_play and game.rules.is_legal(state, action))
        ):
            raise ValueError(f"search cannot answer for seat {seat} and action {action}")
    return questions


def search_with_values(
    valuer: ActionValuer,
    weights: Any,
    new_workspace: Callable[[], Any],
    game: Game,
    states: np.ndarray,
    simulations: int,
    threads: int = 1,
    questions: np.ndarray | None = None,
) -> SearchResult:
    """Search from each of `states`, with a compiled network that values every action of a leaf.

    With `questions`, one for each state, the result's values are the answers, and the rest means nothing.
    """
    found = blank_result(game, states, simulations)
    grow_trees = _tree_grower(game.rules, game.observation, valuer)

    def work(cancelled: np.ndarray, roots: np.ndarray, asked: np.ndarray, *rows: np.ndarray) -> None:
        memory = _allocate(game, simulations, OVER_VALUES, 1, 1)
        grow_trees(
            roots, asked, simulations, weights, new_workspace(), *memory, SearchResult(*rows), cancelled
        )

    share_long_rows(work, (states, _checked_questions(game, states, questions), *found), threads)
    return found


def search_in_batches(
    evaluate: BatchEvaluator,
    game: Game,
    states: np.ndarray,
    simulations: int,
    questions: np.ndarray | None = None,
) -> SearchResult:
    """Search from each of `states`, calling `evaluate` on the leaves of many trees and descents at once.

    It takes `questions` as `search_with_values` does.
    """
    found, loops = blank_result(game, states, simulations), _batch_loops(game.rules, game.observation)
    questions = _checked_questions(game, states, questions)
    descents = min(_MOST_DESCENTS, 1 + int(simulations) // _SIMULATIONS_A_DESCENT)
    trees = min(_MOST_TREES, 1 + _MOST_NODES // simulations)
    for first in range(0, len(states), trees):
        roots, rows = states[first : first + trees], slice(first, first + trees)
        forest, under_way = _allocate(game, simulations, OVER_POLICIES, len(roots), descents)
        forest.nodes["key"], under_way.questions[:] = 0, questions[rows]
        masks = np.zeros((len(under_way.states), game.action_count), np.int8)
        while loops.find_leaves(roots, forest, under_way, masks):
            leaves = np.flatnonzero(under_way.is_under_way)
            logits, values = evaluate(forest.observation[leaves, : game.layout.size], masks[leaves])
            if logits.shape != (len(leaves), game.action_count) or values.shape != leaves.shape:
                raise ValueError("a guide must give a logit for each action, and a value, for each leaf")
            if np.isnan(logits).any() or not np.isfinite(values).all():
                raise ValueError("the network that guides the search gives NaN or infinity")
            loops.take_leaves(forest, under_way, leaves, logits.astype(np.float64), values.astype(np.float64))
        _read_roots(forest, SearchResult(*(column[rows] for column in found)))
    return found


@generic
def _find_leaf(
    root: State, tree: Tree, under_way: _Simulations, descent: int, rules: Rules, observation: Observation
) -> bool:
    """Go on until the descent is at a leaf that needs the network. Return False if the budget is spent."""
    state, values = under_way.states[descent], under_way.values[descent]
    budget = under_way.budgets[descent // under_way.descents_a_tree :]
    question = under_way.questions[descent // under_way.descents_a_tree]
    while under_way.is_under_way[descent] or budget[0] > 0:
        if not under_way.is_under_way[descent]:
            root.stream, _ = next_below(root.stream, 1)
            under_way.states[descent] = root
            state.stream = scramble(root.stream)
            rules.resample(state, int(root.to_move) if question.seat == NOBODY else question.seat)
            if question.seat != NOBODY:
                follow_stem(tree, question.seat)
            if question.action != NO_ACTION:
                rules.play(state, question.action)
            values[:], under_way.is_under_way[descent] = np.nan, True
            budget[0] -= tree.header[0].edges_used > 0  # valuing the root itself is free
        stop = descend(tree, state, rules, observation)
        if stop == GAME_ENDED:
            for seat in range(state.players):
                values[seat] = reward(state, seat)
        elif stop != TOO_DEEP:
            return True
        _finish(tree, under_way, descent)
    return False


@generic
def _take_leaf(
    tree: Tree,
    under_way: _Simulations,
    descent: int,
    legal: int,
    value: float,
    value_of_logit: float,
    rules: Rules,
) -> None:
    """Expand a leaf from the `legal` actions and logits in `under_way`, then back up or play on."""
    state, values = under_way.states[descent], under_way.values[descent]
    budget = under_way.budgets[descent // under_way.descents_a_tree :]
    node = tree.nodes[tree.cursor[0].node]
    if node.edges == 0:  # another descent may have reached it in the same batch
        expand(tree, under_way.actions[:legal], under_way.logits, value_of_logit)
        node.visits, node.total = 1, value
    values[state.to_move] = value
    if state.players == 2:
        values[1 - state.to_move] = -value
    lacks_values = False
    for step in tree.path[: tree.cursor[0].depth]:
        lacks_values |= np.isnan(values[step.seat])
    if lacks_values and budget[0] > 0:
        budget[0] -= 1
        rules.play(state, follow_best_edge(tree, state.to_move))
    else:
        _finish(tree, under_way, descent)


@compiled
def _finish(tree: Tree, under_way: _Simulations, descent: int) -> None:
    values = under_way.values[descent]
    for step in tree.path[: tree.cursor[0].depth]:
        if np.isnan(values[step.seat]):  # the budget or the path ran out first
            values[step.seat] = tree.nodes[step.node].total / tree.nodes[step.node].visits
    back_up(tree, values)
    under_way.is_under_way[descent] = False


@compiled
def _read_roots(forest: Tree, found: SearchResult) -> None:
    for game in range(len(forest.nodes)):
        tree = tree_of(forest, game * (len(forest.path) // len(forest.nodes)), 0)
        found.actions[game], found.values[game] = read_root(tree, found.visits[game])


@functools.cache
def _tree_grower(rules: Rules, observation: Observation, valuer: ActionValuer) -> Callable[..., None]:
    size = observation.LAYOUT.size

    @compiled_for(rules)
    def grow_guided_trees(
        roots: np.ndarray,
        questions: np.ndarray,
        simulations: int,
        weights: Any,
        work: Any,
        forest: Tree,
        under_way: _Simulations,
        found: SearchResult,
        cancelled: np.ndarray,
    ) -> None:
        tree, leaf = tree_of(forest, 0, size), under_way.states[0]
        logits, from_mover = under_way.logits, under_way.from_mover
        for game, root in enumerate(roots):
            clear(tree)
            under_way.budgets[0] = simulations
            under_way.questions[0] = questions[game]
            while _find_leaf(root, tree, under_way, 0, rules, observation):
                if cancelled[0]:
                    return
                actions = under_way.actions[: list_actions(leaf, under_way.actions, rules)]
                valuer.action_values(weights, work, tree.observation, actions, logits)
                best = 0
                for index in range(len(actions)):
                    logits[index] /= PRIOR_TEMPERATURE
                    best = index if logits[index] > logits[best] else best
                valuer.seat_values(work, actions[best], from_mover)
                for offset in range(leaf.players):
                    under_way.values[0, seat_after(leaf, leaf.to_move, offset)] = from_mover[offset]
                _take_leaf(tree, under_way, 0, len(actions), from_mover[0], PRIOR_TEMPERATURE, rules)
            found.actions[game], found.values[game] = read_root(tree, found.visits[game])

    return grow_guided_trees


@functools.cache
def _batch_loops(rules: Rules, observation: Observation) -> SimpleNamespace:
    size = observation.LAYOUT.size

    @compiled_for(rules)
    def find_leaves(roots: np.ndarray, forest: Tree, under_way: _Simulations, masks: np.ndarray) -> int:
        leaves, descents = 0, under_way.descents_a_tree
        for descent in range(len(masks)):
            tree = tree_of(forest, descent, size)
            if _find_leaf(roots[descent // descents], tree, under_way, descent, rules, observation):
                rules.write_mask(under_way.states[descent], masks[descent])
                leaves += 1
        return leaves

    @compiled_for(rules)
    def take_leaves(
        forest: Tree, under_way: _Simulations, leaves: np.ndarray, logits: np.ndarray, values: np.ndarray
    ) -> None:
        for row, descent in enumerate(leaves):
            actions = under_way.actions[: list_actions(under_way.states[descent], under_way.actions, rules)]
            for index, action in enumerate(actions):
                under_way.logits[index] = logits[row, action]
            _take_leaf(
                tree_of(forest, descent, size), under_way, descent, len(actions), values[row], np.nan, rules
            )

    return SimpleNamespace(find_leaves=find_leaves, take_leaves=take_leaves)
