"""The tree of information-set Monte Carlo tree search: descend, expand and back up.

A node is what its seat to act observes. So no seat in the tree acts on anything hidden from it, and chance
needs no nodes of its own. Nothing here knows where priors and values come from.
"""

from typing import NamedTuple

import numpy as np

from ludix_core.chance import scramble
from ludix_core.compiling import compiled, generic, inlined
from ludix_core.contracts import Observation, Rules
from ludix_core.layout import Layout
from ludix_core.state import State

UNIFORM_SHARE = 0.1  # of the prior, so that no action is ruled out
DEEPEST_PATH = 128
_STEM_SLOT, _STEM_KEY = 0, 2  # the keys of observations are odd

# Why a descent stopped.
GAME_ENDED, NEW_NODE, UNEXPANDED_NODE, TOO_DEEP = range(4)

_NODE = np.dtype(
    [
        ("key", np.uint64),  # a hash of the observation; 0 marks a free slot
        ("first_edge", np.int64),
        ("edges", np.int32),  # 0 until the node is expanded
        ("visits", np.int32),
        ("total", np.float64),  # of the values backed up, for the seat to act
    ]
)
_EDGE = np.dtype(
    [
        ("action", np.int32),
        ("visits", np.int32),
        ("pending", np.int32),  # descents that have taken it and not yet backed up
        ("prior", np.float32),
        ("guess", np.float32),  # its value before any visit, or NaN if there is none
        ("total", np.float32),
    ]
)
_HEADER = np.dtype(
    [
        ("exploration", np.float64),
        ("widest_node", np.int64),
        ("edges_used", np.int64),
        ("root_edges", np.int64),
    ]
)
_STEP = np.dtype([("node", np.int64), ("edge", np.int64), ("seat", np.int64)])
_CURSOR = np.dtype([("depth", np.int64), ("node", np.int64)])


class TreePolicy(NamedTuple):
    """How a tree chooses among actions.

    Attributes:
        exploration: The constant of PUCT.
        widest_node: The most edges that a node keeps. The actions with the lowest priors are dropped.
    """

    exploration: float
    widest_node: int


class Tree(NamedTuple):
    """The memory of one search tree and one descent into it, which compiled code cannot allocate."""

    nodes: np.ndarray  # a hash table
    edges: np.ndarray  # each node's stand together, and the root's come first
    header: np.ndarray  # one record
    path: np.ndarray  # the steps of the descent so far
    cursor: np.ndarray  # one record, which says where the descent has got to
    observation: np.ndarray  # of the node that it has got to
    observation_words: np.ndarray  # the same memory as 64-bit words, for hashing


def allocate_forest(
    layout: Layout, most_nodes: int, policy: TreePolicy, trees: int = 1, descents: int = 1
) -> Tree:
    """Allocate some `trees` with some `descents` into each, as stacked arrays for `tree_of` to index."""
    words = np.zeros((trees * descents, -(-layout.size * layout.dtype.itemsize // 8)), np.uint64)
    headers = np.zeros((trees, 1), _HEADER)
    headers["exploration"], headers["widest_node"] = policy
    return Tree(
        np.empty((trees, 2 << most_nodes.bit_length()), _NODE),
        np.empty((trees, most_nodes * policy.widest_node), _EDGE),
        headers,
        np.empty((len(words), DEEPEST_PATH), _STEP),
        np.zeros((len(words), 1), _CURSOR),
        words.view(layout.dtype),
        words,
    )


@inlined
def tree_of(forest: Tree, descent: int, observation_size: int) -> Tree:
    """Pick one descent and its tree out of a forest. The descents into one tree have consecutive numbers."""
    tree = descent // (len(forest.path) // len(forest.nodes))
    return Tree(
        forest.nodes[tree],
        forest.edges[tree],
        forest.header[tree],
        forest.path[descent],
        forest.cursor[descent],
        forest.observation[descent][:observation_size],
        forest.observation_words[descent],
    )


@inlined
def clear(tree: Tree) -> None:
    """Empty the tree, ready for another root."""
    for node in tree.nodes:
        node.key = 0
    tree.cursor[0].depth = tree.header[0].edges_used = 0


@inlined
def follow_stem(tree: Tree, seat: int) -> None:
    """Start a descent through a root of one edge, which so averages every simulation for `seat`."""
    header, node, edge = tree.header[0], tree.nodes[_STEM_SLOT], tree.edges[0]
    if header.edges_used == 0:
        header.edges_used = header.root_edges = 1
        node.key, node.first_edge, node.edges, node.visits, node.total = _STEM_KEY, 0, 1, 1, 0.0
        edge.action, edge.visits, edge.pending, edge.prior, edge.guess, edge.total = 0, 0, 0, 1.0, 0.0, 0.0
    tree.cursor[0].node = _STEM_SLOT
    follow_best_edge(tree, seat)


@generic
def descend(tree: Tree, state: State, rules: Rules, observation: Observation) -> int:
    """Play down the tree in `state`, from where the descent had got to, and say why it stopped."""
    cursor = tree.cursor[0]
    while not state.over:
        if cursor.depth == len(tree.path):
            return TOO_DEEP
        observation.observe(state, int(state.to_move), tree.observation)
        cursor.node, is_new = _find_node(tree.nodes, tree.observation_words)
        if tree.nodes[cursor.node].edges == 0:
            return NEW_NODE if is_new and cursor.depth > 0 else UNEXPANDED_NODE
        rules.play(state, follow_best_edge(tree, state.to_move))
    return GAME_ENDED


@compiled
def _find_node(nodes: np.ndarray, words: np.ndarray) -> tuple[int, bool]:
    """Return the slot of an observation's node, and whether it had to be added."""
    key = np.uint64(0)
    for index in range(len(words)):
        key += scramble(words[index] + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15))
    key |= np.uint64(1)
    slot = int(np.int64(key >> np.uint64(32))) % len(nodes)
    while nodes[slot].key != key:
        if nodes[slot].key == 0:
            node = nodes[slot]
            node.key, node.edges, node.visits, node.total = key, 0, 0, 0.0
            return slot, True
        slot = (slot + 1) % len(nodes)
    return slot, False


@inlined
def follow_best_edge(tree: Tree, seat: int) -> int:
    """Choose an edge of the current node by PUCT, add it to the path, and return its action.

    An edge with no guess of its own starts as good as its node has been.
    """
    cursor = tree.cursor[0]
    node, step, best = tree.nodes[cursor.node], tree.path[cursor.depth], -np.inf
    exploration, mean = (
        tree.header[0].exploration * np.sqrt(node.visits + 1),
        node.total / max(node.visits, 1),
    )
    step.node, step.edge, step.seat = cursor.node, node.first_edge, seat
    for index in range(node.first_edge, node.first_edge + node.edges):
        edge = tree.edges[index]
        start, bonus = mean if np.isnan(edge.guess) else edge.guess, exploration * edge.prior
        if edge.pending:  # so that descents under way together spread out
            bonus *= (edge.visits + 1) / (edge.visits + 1 + edge.pending)
        score = (edge.total + start + bonus) / (edge.visits + 1)
        if score > best:
            step.edge, best = index, score
    cursor.depth += 1
    tree.edges[step.edge].pending += 1
    return int(tree.edges[step.edge].action)


@compiled
def expand(tree: Tree, actions: np.ndarray, logits: np.ndarray, value_of_logit: float) -> None:
    """Give the current node an edge for each of the likeliest `actions`. It reorders both arrays.

    If the logits are scaled values, `value_of_logit` turns them into the edges' guesses. Otherwise it is NaN.
    """
    header, node = tree.header[0], tree.nodes[tree.cursor[0].node]
    node.first_edge, node.edges = header.edges_used, min(len(actions), header.widest_node)
    if header.edges_used == 0:
        header.root_edges = node.edges
    header.edges_used += node.edges
    edges, total = tree.edges[node.first_edge : header.edges_used], 0.0
    for rank in range(len(edges)):
        best = rank
        for index in range(rank + 1, len(actions)):
            if logits[index] > logits[best]:
                best = index
        actions[rank], actions[best] = actions[best], actions[rank]
        logits[rank], logits[best] = logits[best], logits[rank]
        edge = edges[rank]
        edge.action, edge.visits, edge.pending, edge.total = actions[rank], 0, 0, 0.0
        edge.guess = logits[rank] * value_of_logit
        edge.prior = np.exp(logits[rank] - logits[0])
        total += edge.prior
    for edge in edges:
        edge.prior = (1 - UNIFORM_SHARE) * edge.prior / total + UNIFORM_SHARE / len(edges)


@inlined
def back_up(tree: Tree, values: np.ndarray) -> None:
    """End the descent, crediting each step of its path with the value for the seat that took it."""
    for step in tree.path[: tree.cursor[0].depth]:
        node, edge = tree.nodes[step.node], tree.edges[step.edge]
        node.visits += 1
        node.total += values[step.seat]
        edge.visits += 1
        edge.pending -= 1
        edge.total += values[step.seat]
    tree.cursor[0].depth = 0


@compiled
def read_root(tree: Tree, visits: np.ndarray) -> tuple[int, float]:
    """Write each action's share of the root's visits, and return the most visited action and its value."""
    edges, best, total = tree.edges[: tree.header[0].root_edges], tree.edges[0], 0
    for edge in edges:
        total += edge.visits
        if edge.visits > best.visits:
            best = edge
    for edge in edges:
        visits[edge.action] = edge.visits / total
    return best.action, best.total / best.visits
