"""The memory of a search, and how a tree grows in it.

A node is what its seat to act observes. So no seat in the tree acts on anything hidden from it, and chance
needs no nodes of its own. Nothing here knows how actions are chosen, or where values come from.
"""

from typing import NamedTuple

import numpy as np

from ludix_core.chance import scramble
from ludix_core.compiling import compiled, inlined
from ludix_core.layout import Layout

ROOT, ROOT_KEY = 0, 2  # no descent comes back to the root, since the keys of observations are odd
DEEPEST_PATH = 128
_EDGES_A_NODE = 80  # on average: a tree that runs out of them stops deepening
_LOWEST_LOGIT = -1e9  # finite, so that differences of logits are numbers

_NODE = np.dtype(
    [
        ("key", np.uint64),  # a hash of the observation; 0 marks a free slot
        ("total", np.float64),  # of its own value and those backed up, for the seat to act
        ("value", np.float32),  # the evaluator's
        ("visits", np.int32),
        ("first_edge", np.int32),
        ("edges", np.int32),  # 0 until the node is expanded
        ("width", np.int32),  # how many of them PUCT chooses among so far
    ]
)
_EDGE = np.dtype(
    [
        ("total", np.float64),
        ("action", np.int32),
        ("visits", np.int32),
        ("pending", np.int32),  # descents that have taken it and not yet backed up
        ("logit", np.float32),
        ("prior", np.float32),
    ]
)
_HEADER = np.dtype(
    [
        ("simulations", np.int64),
        ("budget", np.int64),  # what is left of them
        ("edges_used", np.int64),
        ("c_puct", np.float64),
        ("value_of_logit", np.float64),  # NaN unless the logits are the actions' values, scaled
        ("is_gumbel", np.int64),
        # Where sequential halving has got to:
        ("contenders", np.int64),
        ("round", np.int64),
        ("left_in_round", np.int64),
        ("budget_at_halving", np.int64),
    ]
)
_STEP = np.dtype([("node", np.int64), ("edge", np.int64), ("seat", np.int64)])
_CURSOR = np.dtype(
    [("depth", np.int32), ("node", np.int32), ("is_under_way", np.bool_), ("is_waiting", np.bool_)]
)


class Tree(NamedTuple):
    """One tree and one descent into it. A forest has the same fields, with a row for each."""

    header: np.ndarray  # one record
    nodes: np.ndarray  # a hash table
    edges: np.ndarray  # each node's stand together, and the root's come first
    noise: np.ndarray  # for each action at the root
    seat_totals: np.ndarray  # of every seat's values, for each of the root's edges
    cursor: np.ndarray  # one record, which says where the descent has got to
    path: np.ndarray
    state: np.ndarray  # one record, in which the descent plays
    values: np.ndarray  # for each seat, or NaN until a leaf has given it one
    observation: np.ndarray
    observation_words: np.ndarray  # the same memory as 64-bit words, for hashing
    actions: np.ndarray  # room for one node's legal actions
    logits: np.ndarray  # and for a number for each


def allocate_forest(
    root: np.ndarray, layout: Layout, actions: int, simulations: int, trees: int, descents_a_tree: int
) -> Tree:
    """Allocate a forest for states like `root`, which compiled code cannot do."""
    nodes, descents, seats = simulations + 2, trees * descents_a_tree, root["players"]
    words = np.zeros((descents, -(-layout.size * layout.dtype.itemsize // 8)), np.uint64)
    return Tree(
        np.empty((trees, 1), _HEADER),
        np.empty((trees, 2 << nodes.bit_length()), _NODE),
        np.empty((trees, nodes * min(actions, _EDGES_A_NODE) + 2 * actions), _EDGE),
        np.empty((trees, actions)),
        np.empty((trees, actions, seats)),
        np.zeros((descents, 1), _CURSOR),
        np.empty((descents, DEEPEST_PATH), _STEP),
        np.zeros((descents, 1), root.dtype),
        np.empty((descents, seats)),
        words.view(layout.dtype),
        words,
        np.empty(actions, np.int64),
        np.empty(actions),
    )


@inlined
def tree_of(forest: Tree, tree: int, descent: int, observation_size: int) -> Tree:
    """Pick a tree and a descent out of a forest."""
    return Tree(
        forest.header[tree],
        forest.nodes[tree],
        forest.edges[tree],
        forest.noise[tree],
        forest.seat_totals[tree],
        forest.cursor[descent],
        forest.path[descent],
        forest.state[descent],
        forest.values[descent],
        forest.observation[descent][:observation_size],
        forest.observation_words[descent],
        forest.actions,
        forest.logits,
    )


@compiled
def find_node(nodes: np.ndarray, words: np.ndarray) -> int:
    """Return the slot of an observation's node, which is added if it is new."""
    key = np.uint64(0)
    for index in range(len(words)):
        key += scramble(words[index] + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15))
    key |= np.uint64(1)
    last = len(nodes) - 1
    slot = int(np.int64(key >> np.uint64(32))) & last
    while nodes[slot].key not in (key, np.uint64(0)):
        slot = (slot + 1) & last
    if nodes[slot].key != key:
        add_node(nodes, slot, key)
    return slot


@inlined
def add_node(nodes: np.ndarray, slot: int, key: np.uint64) -> None:
    """Put a node with no visits and no edges in `slot`."""
    node = nodes[slot]
    node.key, node.total, node.value, node.visits, node.edges, node.width = key, 0.0, 0.0, 0, 0, 0


@inlined
def has_room(tree: Tree) -> bool:
    """Tell whether one more node can be expanded, however many actions it has."""
    return tree.header[0].edges_used + len(tree.actions) <= len(tree.edges)


@inlined
def expand(tree: Tree, count: int) -> None:
    """Give the descent's node an edge for each of the first `count` of the tree's actions and logits."""
    header, node = tree.header[0], tree.nodes[tree.cursor[0].node]
    if node.edges == 0 and has_room(tree):  # another descent may have reached it in the same batch
        node.first_edge, node.edges = header.edges_used, count
        header.edges_used += count
        for index in range(count):
            edge = tree.edges[node.first_edge + index]
            edge.action, edge.logit = tree.actions[index], max(tree.logits[index], _LOWEST_LOGIT)
            edge.total, edge.visits, edge.pending = 0.0, 0, 0


@inlined
def back_up(tree: Tree) -> None:
    """End the descent, crediting each step of its path with the value for the seat that took it."""
    cursor, values, known, unknown = tree.cursor[0], tree.values, 0.0, 0
    for value in values:
        known, unknown = (known, unknown + 1) if np.isnan(value) else (known + value, unknown)
    for seat in range(len(values)):
        if np.isnan(values[seat]):
            values[seat] = -known / unknown  # rewards sum to zero
        if cursor.depth:
            tree.seat_totals[tree.path[0].edge, seat] += values[seat]
    for step in tree.path[: cursor.depth]:
        node, edge = tree.nodes[step.node], tree.edges[step.edge]
        node.visits += 1
        node.total += values[step.seat]
        edge.visits += 1
        edge.pending -= 1
        edge.total += values[step.seat]
    cursor.is_under_way = False
