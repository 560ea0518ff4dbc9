"""Monte Carlo tree search for any game: a `tree` whose leaves an `Evaluator` judges.

Each simulation first draws again all that the searching seat cannot know.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from ludix_core.checks import whole_number
from ludix_core.compiling import compiled_for
from ludix_core.contracts import Evaluator, Observation, Rules
from ludix_core.game import Game
from ludix_core.native.loops import list_actions
from ludix_core.native.threads import share_long_rows
from ludix_core.search.tree import (
    GAME_ENDED,
    UNEXPANDED_NODE,
    Tree,
    TreePolicy,
    allocate_forest,
    back_up,
    clear,
    descend,
    expand,
    follow_best_edge,
    read_root,
    tree_of,
)
from ludix_core.state import reward

MOST_SIMULATIONS = 200_000
EXPLORATION, WIDEST_NODE = 1.0, 64


class SearchResult(NamedTuple):
    """What a search found, with one row for each game.

    Attributes:
        actions: The most visited action.
        visits: Each action's share of the simulations.
        values: The reward that the seat to act expects from the most visited action.
    """

    actions: np.ndarray
    visits: np.ndarray
    values: np.ndarray


def search(game: Game, states: np.ndarray, simulations: int, threads: int = 1) -> np.ndarray:
    """Choose an action in each of `states`, guided by the heuristics of the game's bots."""
    return search_with(evaluator_of(game), game, states, simulations, threads, skip_forced=True).actions


def search_with(
    evaluator: Evaluator,
    game: Game,
    states: np.ndarray,
    simulations: int,
    threads: int = 1,
    *,
    skip_forced: bool = False,
) -> SearchResult:
    """Search from each of `states` for its seat to act.

    Args:
        evaluator: A module of compiled functions that gives the priors and the values.
        game: The game that the states belong to.
        states: Unfinished games from the engine. The search draws its chance from their streams.
        simulations: The number of descents from each root.
        threads: How many threads share the games. It does not change the result.
        skip_forced: Whether to spend nothing on a state with one legal action. Its value is then NaN.
    """
    found = blank_result(game, states, simulations)
    grow_trees = _tree_grower(game.rules, game.observation, evaluator)

    def work(cancelled: np.ndarray, roots: np.ndarray, *rows: np.ndarray) -> None:
        forest = allocate_forest(game.layout, int(simulations) + 1, TreePolicy(EXPLORATION, WIDEST_NODE))
        grow_trees(
            roots, simulations, skip_forced, forest, _Leaf.for_game(game), SearchResult(*rows), cancelled
        )

    share_long_rows(work, (states, *found), threads)
    return found


def blank_result(game: Game, states: np.ndarray, simulations: int) -> SearchResult:
    """Check what a search was asked for, and allocate its result."""
    whole_number("the budget of search", simulations, 1, MOST_SIMULATIONS)
    if states.dtype != game.rules.STATE or states["over"].any():
        raise ValueError(f"search starts only from games of {game.name} that are not over")
    visits = np.zeros((len(states), game.action_count), np.float32)
    return SearchResult(np.zeros(len(states), np.int64), visits, np.full(len(states), np.nan))


def evaluator_of(game: Game) -> Evaluator:
    """Return the heuristics in the game's `bots`, or raise `ValueError` if it has none."""
    if hasattr(game.bots, "prior_logits") and hasattr(game.bots, "evaluate"):
        return cast(Evaluator, game.bots)
    raise ValueError(f"search needs `prior_logits` and `evaluate` in the bots of {game.name}")


class _Leaf(NamedTuple):
    """Room for the state that a descent plays in, and for what the evaluator says of it."""

    states: np.ndarray
    actions: np.ndarray
    logits: np.ndarray
    values: np.ndarray

    @classmethod
    def for_game(cls, game: Game) -> "_Leaf":
        actions = np.empty(game.action_count, np.int64)
        return cls(game.blank_states(1), actions, np.empty(game.action_count), np.empty(game.players))


@functools.cache
def _tree_grower(rules: Rules, observation: Observation, evaluator: Evaluator) -> Callable[..., None]:
    size = observation.LAYOUT.size

    @compiled_for(evaluator)
    def grow_trees(
        roots: np.ndarray,
        simulations: int,
        skip_forced: bool,
        forest: Tree,
        leaf: _Leaf,
        found: SearchResult,
        cancelled: np.ndarray,
    ) -> None:
        state, tree = leaf.states[0], tree_of(forest, 0, size)
        for game in range(len(roots)):
            root = roots[game]
            if skip_forced and rules.count_actions(root) == 1:
                found.actions[game] = rules.nth_action(root, 0)
                found.visits[game, found.actions[game]] = 1
                continue
            clear(tree)
            for _ in range(simulations):
                if cancelled[0]:
                    return
                leaf.states[0] = root
                rules.resample(state, int(root.to_move))
                stop = descend(tree, state, rules, observation)
                # Most nodes are never reached twice, so a node is expanded only on its second visit.
                while stop == UNEXPANDED_NODE:
                    actions = leaf.actions[: list_actions(state, leaf.actions, rules)]
                    evaluator.prior_logits(state, actions, leaf.logits)
                    expand(tree, actions, leaf.logits, np.nan)
                    rules.play(state, follow_best_edge(tree, state.to_move))
                    stop = descend(tree, state, rules, observation)
                if stop == GAME_ENDED:
                    for seat in range(state.players):
                        leaf.values[seat] = reward(state, seat)
                else:
                    evaluator.evaluate(state, leaf.values)
                back_up(tree, leaf.values)
                root.stream = state.stream
            found.actions[game], found.values[game] = read_root(tree, found.visits[game])

    return grow_trees
