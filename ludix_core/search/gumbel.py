"""The search of "Policy improvement by planning with Gumbel" (Danihelka and others, 2022).

The root samples some actions without replacement, and halves them in rounds. Every other node spreads its
visits as its improved policy would.
"""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.search.tree import ROOT, Tree

C_VISIT, C_SCALE = 50, 0.1  # the weight of values beside logits, for values scaled from 0 to 1
FEWEST_SAMPLED = 16  # a budget of over twice as many samples more


def noise(random: np.random.Generator, masks: np.ndarray) -> np.ndarray:
    """Draw Gumbel noise for each action of each row."""
    return random.gumbel(size=masks.shape)


@compiled
def choose(tree: Tree, slot: int) -> int:
    """Return the rank of the edge to follow from the node in `slot`."""
    node = tree.nodes[slot]
    edges, scores = tree.edges[node.first_edge : node.first_edge + node.edges], tree.logits
    _improve_logits(node.value, edges, scores)
    if slot == ROOT:
        return _best_with(_next_round(tree.header, len(edges)), edges, scores, tree.noise)
    _softmax(scores[: len(edges)])
    chosen = 0
    for rank, edge in enumerate(edges):
        scores[rank] -= edge.visits / node.visits  # the node's own value counts as one
        chosen = rank if scores[rank] > scores[chosen] else chosen
    return chosen


@inlined
def conclude(tree: Tree, policy: np.ndarray) -> int:
    """Write the root's improved `policy`, and return the best of the edges that lasted longest."""
    edges, scores = tree.edges[: tree.nodes[ROOT].edges], tree.logits
    _improve_logits(tree.nodes[ROOT].value, edges, scores)
    chosen = _best_with(tree.header[0].round + 1, edges, scores, tree.noise)
    _softmax(scores[: len(edges)])
    for rank, edge in enumerate(edges):
        policy[edge.action] = scores[rank]
    return chosen


@compiled
def _next_round(headers: np.ndarray, legal: int) -> int:
    """Take one step of sequential halving, and return its round, in which each contender gets a visit."""
    header = headers[0]
    sampled = min(legal, max(FEWEST_SAMPLED, header.simulations // 2))
    if header.contenders == 0:
        header.contenders, header.left_in_round, header.budget_at_halving = sampled, sampled, header.budget
    elif header.left_in_round == 0:
        # Each size of field has an equal share of the budget, and ends if one more round would overdraw it.
        spent = header.budget_at_halving - header.budget
        if (spent + header.contenders) * np.ceil(np.log2(sampled)) > header.simulations:
            header.contenders, header.budget_at_halving = max(2, header.contenders // 2), header.budget
        header.round, header.left_in_round = header.round + 1, header.contenders
    header.left_in_round -= 1
    return int(header.round)


@compiled
def _best_with(visits: int, edges: np.ndarray, scores: np.ndarray, noise: np.ndarray) -> int:
    """Return the rank of the edge with the best noisy score, among those with so many `visits`."""
    chosen, best = 0, -np.inf
    for rank, edge in enumerate(edges):
        score = scores[rank] + (0 if np.isnan(noise[edge.action]) else noise[edge.action])
        if edge.visits == visits and score > best:
            chosen, best = rank, score
    return chosen


@compiled
def _improve_logits(value: float, edges: np.ndarray, out: np.ndarray) -> None:
    """Write each edge's logit plus its completed value, scaled. `value` is their node's own."""
    visits, most, top = 0, 0, -np.inf
    for edge in edges:
        if edge.visits:
            visits, most, top = visits + edge.visits, max(most, edge.visits), max(top, edge.logit)
    weights = weighted = 0.0
    for edge in edges:
        if edge.visits:
            weight = np.exp(edge.logit - top)
            weights, weighted = weights + weight, weighted + weight * edge.total / edge.visits
    mixed = (value + visits * weighted / max(weights, 1)) / (visits + 1)
    # As in mctx, an illegal action counts as untried when the values are scaled.
    low, high = (mixed, mixed) if len(edges) < len(out) else (np.inf, -np.inf)
    for rank, edge in enumerate(edges):
        out[rank] = edge.total / edge.visits if edge.visits else mixed
        low, high = min(low, out[rank]), max(high, out[rank])
    scale = (C_VISIT + most) * C_SCALE / max(high - low, 1e-8)
    for rank, edge in enumerate(edges):
        out[rank] = edge.logit + scale * (out[rank] - low)


@compiled
def _softmax(scores: np.ndarray) -> None:
    top, total = -np.inf, 0.0
    for score in scores:
        top = max(top, score)
    for rank in range(len(scores)):
        scores[rank] = np.exp(scores[rank] - top)
        total += scores[rank]
    for rank in range(len(scores)):
        scores[rank] /= total
