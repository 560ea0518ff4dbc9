"""A search from end to end: check what is asked, plant the roots, simulate, and read the result."""

from typing import NamedTuple

import numpy as np

from ludix_core.checks import known_name, real_number, switch, whole_number
from ludix_core.compiling import compiled
from ludix_core.contracts import Evaluator
from ludix_core.game import Game
from ludix_core.history import observe
from ludix_core.native.threads import share_long_rows
from ludix_core.search import gumbel, puct
from ludix_core.search.evaluators import Guide, batched, heuristic_guide
from ludix_core.search.simulation import ANY_ACTION, NO_ACTION, simulator
from ludix_core.search.tree import ROOT, ROOT_KEY, Tree, add_node, allocate_forest, expand, tree_of

MOST_SIMULATIONS = 200_000
METHODS = {"puct": puct, "gumbel": gumbel}
# A Python guide wants many leaves at once, and a compiled one wants memory that stays in the cache.
_MOST_TREES, _NODES_IN_BATCHES, _NODES_IN_CACHE = 1024, 2**16, 2**9
_MOST_DESCENTS, _SIMULATIONS_A_DESCENT = 8, 32  # into one tree at once: more make larger but blinder batches


class SearchResult(NamedTuple):
    """What a search found, with one row for each game.

    Attributes:
        actions: The action to play, which is one of the most visited.
        visits: Each action's fraction of the simulations.
        values: The reward that the seat to act expects from the action to play.
        policy: The probabilities to train toward: the visits under PUCT, and Gumbel's improved policy.
        action_values: The reward that the seat to act expects from each action, or NaN if it was not tried.
        seat_values: The reward that each seat expects from the action to play, in turn order from the mover.
    """

    actions: np.ndarray
    visits: np.ndarray
    values: np.ndarray
    policy: np.ndarray
    action_values: np.ndarray
    seat_values: np.ndarray


def blank_result(game: Game, games: int) -> SearchResult:
    """Return a result with no visits and no values."""
    shares = np.zeros((games, game.action_count), np.float32)
    values, seat_values = np.full(games, np.nan), np.full((games, game.players), np.nan)
    return SearchResult(
        np.zeros(games, np.int64), shares, values, shares.copy(), shares + np.nan, seat_values
    )


def checked_budget(simulations: int) -> int:
    """Return a user's number of `simulations`, or raise `ValueError`."""
    return whole_number("the budget of search", simulations, 1, MOST_SIMULATIONS)


def search_with(
    evaluator: Evaluator | Guide,
    game: Game,
    states: np.ndarray,
    simulations: int,
    threads: int = 1,
    *,
    skip_forced: bool = False,
    method: str = "puct",
    explore: bool = False,
    c_puct: float | None = None,
    question: tuple[np.ndarray, np.ndarray] | None = None,
) -> SearchResult:
    """Search from each of `states` for its seat to act.

    Args:
        evaluator: A module of compiled functions that gives the priors and the values.
        game: The game that the states belong to.
        states: Unfinished games from the engine. The search samples from their RNGs.
        simulations: The number of descents from each root.
        threads: How many threads share the games. It does not change the result.
        skip_forced: Whether to spend nothing on a state with one legal action. Its value is then NaN.
        method: As for `ludix.search`.
        explore: As for `ludix.search`.
        c_puct: As for `ludix.search`.
        question: A seat and an action for each state. The result's `values` then say what that seat expects,
            from what it knows, if every simulation starts with that action. With -1 the mover chooses.
    """
    guide = evaluator if isinstance(evaluator, Guide) else heuristic_guide(evaluator)
    simulations, method = checked_budget(simulations), known_name("method", method, METHODS)
    if c_puct is not None and method != "puct":
        raise ValueError(f'c_puct goes with method="puct", and {method} has no use for it')
    c_puct = guide.c_puct if c_puct is None else real_number("c_puct", c_puct, 0, 1000)
    if states.dtype != game.rules.STATE or states["over"].any():
        raise ValueError(f"search starts only from games of {game.name} that are not over")
    found, movers = blank_result(game, len(states)), states["to_move"].astype(np.int64)
    masks = observe(game, states, movers)[1]
    seats, held_to = _checked_question(game, movers, masks, question)
    noise = np.full(masks.shape, np.nan)
    if switch("explore", explore):
        noise = METHODS[method].noise(np.random.default_rng(states["stream"]), masks)
    is_skipped = (masks.sum(axis=1) == 1) & bool(skip_forced)
    simulate = simulator(game.rules, game.observation, guide.evaluator, guide.source)

    def work(cancelled: np.ndarray, games: np.ndarray) -> None:
        trees = min(
            _MOST_TREES, 1 + (_NODES_IN_BATCHES if guide.function else _NODES_IN_CACHE) // simulations
        )
        # Sequential halving needs each result before its next choice.
        descents = 1 + simulations // _SIMULATIONS_A_DESCENT if guide.function and method == "puct" else 1
        forest = allocate_forest(
            states[0],
            game.layout,
            game.action_count,
            simulations,
            min(trees, len(games)),
            min(descents, _MOST_DESCENTS),
        )
        memory, header = guide.new_memory(forest), np.zeros((), forest.header.dtype)
        header["simulations"], header["budget"], header["is_gumbel"] = (
            simulations,
            simulations,
            method == "gumbel",
        )
        header["c_puct"], header["value_of_logit"] = c_puct, guide.value_of_logit
        for first in range(0, len(games), trees):
            rows = games[first : first + trees]
            roots, forest.header[:], forest.noise[: len(rows)] = states.take(rows), header, noise[rows]
            _plant(forest, held_to[rows])
            while simulate(roots, seats[rows], forest, memory, cancelled) and guide.function:
                batched.answer(guide.function, forest, memory, game.layout.size)
            if cancelled[0]:
                return
            states["stream"][rows] = roots["stream"]
            _read(forest, rows, seats, found)

    if len(searched := np.flatnonzero(~is_skipped)) and guide.function:
        work(np.zeros(1, bool), searched)  # in this thread, which hears Ctrl-C and has torch's settings
    elif len(searched):
        share_long_rows(work, [searched], threads)
    found.actions[is_skipped] = masks[is_skipped].argmax(axis=1)
    found.visits[is_skipped] = found.policy[is_skipped] = masks[is_skipped]
    return found


def _checked_question(
    game: Game, movers: np.ndarray, masks: np.ndarray, question: tuple[np.ndarray, np.ndarray] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the seat for which each root is searched, and the action that it is held to."""
    if question is None:
        return movers, np.full(len(movers), ANY_ACTION)
    seats, actions = (np.asarray(each, np.int64) for each in question)
    for mover, mask, seat, action in zip(movers, masks, seats, actions, strict=True):
        if not 0 <= seat < game.players or not (
            action == NO_ACTION or (seat == mover and action in np.flatnonzero(mask))
        ):
            raise ValueError(f"search cannot answer for seat {seat} and action {action}")
    return seats, actions


@compiled
def _plant(forest: Tree, held_to: np.ndarray) -> None:
    """Empty the first trees, and give each a root. One that is held to an action gets only that edge."""
    for index, action in enumerate(held_to):
        tree = tree_of(forest, index, 0, 0)
        for node in tree.nodes:
            node.key = 0
        add_node(tree.nodes, ROOT, np.uint64(ROOT_KEY))
        tree.seat_totals[:] = 0
        if action != ANY_ACTION:
            tree.cursor[0].node, tree.actions[0], tree.logits[0] = ROOT, action, 0.0
            expand(tree, 1)


@compiled
def _read(forest: Tree, rows: np.ndarray, seats: np.ndarray, found: SearchResult) -> None:
    for index, row in enumerate(rows):
        tree, policy = tree_of(forest, index, 0, 0), found.policy[row]
        best = gumbel.conclude(tree, policy) if tree.header[0].is_gumbel else puct.conclude(tree, policy)
        edges, players, visits = tree.edges[: tree.nodes[ROOT].edges], len(tree.values), 0
        for edge in edges:
            visits += edge.visits
        for edge in edges:
            found.visits[row, edge.action] = edge.visits / visits
            found.action_values[row, edge.action] = edge.total / edge.visits  # NaN with no visits
        for offset in range(players):
            total = tree.seat_totals[best, (seats[row] + offset) % players]
            found.seat_values[row, offset] = total / edges[best].visits
        found.actions[row], found.values[row] = edges[best].action, found.seat_values[row, 0]
