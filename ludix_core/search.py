"""Information-set Monte Carlo tree search, for any game with `bots.appeal` and `bots.estimate`.

Each simulation draws again all that the searching seat cannot know. A node is what its seat to act
observes, so no seat in the tree acts on anything hidden from it, and chance needs no nodes of its own.
"""

import functools
from collections.abc import Callable
from types import ModuleType

import numpy as np

from ludix_core.chance import scramble
from ludix_core.compiling import compiled, compiled_for
from ludix_core.game import Game
from ludix_core.state import reward
from ludix_core.threads import in_slices

MOST_SIMULATIONS = 200_000
EXPLORATION = 1.0
UNIFORM_SHARE = 0.1  # of the prior, so that no action is ruled out
WIDEST_NODE = 64  # beyond it, the least appealing actions are dropped
DEEPEST_PATH = 128

_NODE = np.dtype(
    [
        ("key", np.uint64),
        ("first_edge", np.int64),
        ("edges", np.int32),
        ("visits", np.int32),
        ("total", np.float64),
    ]
)
_EDGE = np.dtype([("action", np.int32), ("visits", np.int32), ("prior", np.float32), ("total", np.float32)])
_STEP = np.dtype([("node", np.int64), ("edge", np.int64), ("seat", np.int64)])


def search(game: Game, states: np.ndarray, simulations: int, threads: int = 1) -> np.ndarray:
    """The action for the seat to act in each of `states`, whose streams give the search its chance."""
    run = _searcher(game.rules, game.observation, game.bots)
    actions = np.zeros(len(states), np.int64)

    def work(rows: slice) -> None:
        words = np.zeros(-(-game.layout.size * game.layout.dtype.itemsize // 8), np.uint64)
        run(
            states[rows],
            simulations,
            actions[rows],
            game.blank_states(1),
            words.view(game.layout.dtype)[: game.layout.size],
            words,
            np.empty(2 << (simulations + 1).bit_length(), _NODE),
            np.empty((simulations + 1) * WIDEST_NODE, _EDGE),
            np.empty(DEEPEST_PATH, _STEP),
            np.empty(game.action_count, np.int64),
            np.empty(game.action_count),
            np.empty(game.players),
        )

    in_slices(work, len(states), threads)
    return actions


@compiled
def _find_node(nodes: np.ndarray, words: np.ndarray) -> tuple[int, bool]:
    """The node of an observation, and whether it is new."""
    key = np.uint64(0)
    for index in range(len(words)):
        key += scramble(words[index] + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15))
    key |= np.uint64(1)  # 0 marks a free node
    slot = int(np.int64(key >> np.uint64(32))) % len(nodes)
    while nodes[slot].key != key:
        if nodes[slot].key == 0:
            node = nodes[slot]
            node.key, node.edges, node.visits, node.total = key, 0, 0, 0.0
            return slot, True
        slot = (slot + 1) % len(nodes)
    return slot, False


@compiled
def _write_edges(edges: np.ndarray, actions: np.ndarray, appeals: np.ndarray) -> None:
    """The most appealing of `actions`, best first."""
    total = 0.0
    for rank in range(len(edges)):
        best = rank
        for index in range(rank + 1, len(actions)):
            if appeals[index] > appeals[best]:
                best = index
        actions[rank], actions[best] = actions[best], actions[rank]
        appeals[rank], appeals[best] = appeals[best], appeals[rank]
        edge = edges[rank]
        edge.action, edge.visits, edge.total = actions[rank], 0, 0.0
        edge.prior = np.exp(appeals[rank] - appeals[0])
        total += edge.prior
    for edge in edges:
        edge.prior = (1 - UNIFORM_SHARE) * edge.prior / total + UNIFORM_SHARE / len(edges)


@compiled
def _select(node: np.void, edges: np.ndarray) -> int:
    """PUCT. An action not yet tried is taken to be as good as its node has been."""
    reach, usual = EXPLORATION * np.sqrt(node["visits"] + 1), node["total"] / max(node["visits"], 1)
    choice, best = 0, -np.inf
    for index in range(node["first_edge"], node["first_edge"] + node["edges"]):
        edge = edges[index]
        score = (edge.total + usual + reach * edge.prior) / (edge.visits + 1)
        if score > best:
            choice, best = index, score
    return choice


@functools.cache
def _searcher(rules: ModuleType, observation: ModuleType, bots: ModuleType) -> Callable[..., None]:
    @compiled_for(bots)
    def run_searches(
        roots: np.ndarray,
        simulations: int,
        choices: np.ndarray,
        scratch: np.ndarray,
        seen: np.ndarray,
        seen_words: np.ndarray,
        nodes: np.ndarray,
        edges: np.ndarray,
        path: np.ndarray,
        actions: np.ndarray,
        appeals: np.ndarray,
        values: np.ndarray,
    ) -> None:
        state = scratch[0]
        for game in range(len(roots)):
            root, edges_used = roots[game], 0
            choices[game] = rules.nth_action(root, 0)
            if rules.count_actions(root) == 1:
                continue
            for node in nodes:
                node.key = 0
            for _ in range(simulations):
                scratch[0] = root
                rules.resample(state, int(root.to_move))
                depth = 0
                while not state.over and depth < len(path):
                    observation.observe(state, int(state.to_move), seen)
                    slot, is_new = _find_node(nodes, seen_words)
                    if is_new and depth > 0:
                        break
                    node = nodes[slot]
                    if node.edges == 0:  # most nodes are never seen twice, so they expand only now
                        legal = rules.count_actions(state)
                        for rank in range(legal):
                            actions[rank] = rules.nth_action(state, rank)
                        bots.appeal(state, actions[:legal], appeals)
                        node.first_edge, node.edges = edges_used, min(legal, WIDEST_NODE)
                        edges_used += node.edges
                        _write_edges(edges[node.first_edge : edges_used], actions[:legal], appeals)
                    step = path[depth]
                    step.node, step.edge, step.seat = slot, _select(node, edges), state.to_move
                    rules.play(state, int(edges[step.edge].action))
                    depth += 1
                if state.over:
                    for seat in range(state.players):
                        values[seat] = reward(state, seat)
                else:
                    bots.estimate(state, values)
                for step in path[:depth]:
                    nodes[step.node].visits += 1
                    nodes[step.node].total += values[step.seat]
                    edges[step.edge].visits += 1
                    edges[step.edge].total += values[step.seat]
                root.stream = state.stream
            most_visited = 0
            for index in range(nodes[path[0].node].edges):
                if edges[index].visits > edges[most_visited].visits:
                    most_visited = index
            choices[game] = edges[most_visited].action

    return run_searches
