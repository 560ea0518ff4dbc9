"""PUCT, as in AlphaZero: an action's mean value, plus a bonus that grows with its prior."""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.search.tree import ROOT, Tree

UNIFORM_SHARE = 0.1  # of a prior, so that no action is ruled out
NOISE_SHARE = 0.25  # of the root's priors, when it explores
CONCENTRATION = 10.0  # of Dirichlet noise, shared among the legal actions
OWED_A_VISIT = 0.5  # a root action with no value is tried if its prior is worth this many simulations


def noise(random: np.random.Generator, masks: np.ndarray) -> np.ndarray:
    """Draw Dirichlet noise over the legal actions of each row."""
    weights = random.gamma(CONCENTRATION * masks / masks.sum(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


@inlined
def choose(tree: Tree, slot: int) -> int:
    """Return the rank of the edge to follow from the node in `slot`.

    An untried action starts from its own value if the evaluator gave one, and else from its node's mean.
    """
    header, node = tree.header[0], tree.nodes[slot]
    edges = tree.edges[node.first_edge : node.first_edge + node.edges]
    if node.width == 0:
        _set_priors(edges, tree.noise[: len(tree.noise) * (slot == ROOT)])
        node.width = len(edges) if slot == ROOT else _widen(edges, 0)
    exploration, mean = header.c_puct * np.sqrt(node.visits + 1), node.total / max(node.visits, 1)
    has_values = not np.isnan(header.value_of_logit)
    least_owed = OWED_A_VISIT / header.simulations if slot == ROOT and not has_values else np.inf
    chosen, best = 0, -np.inf
    for rank in range(node.width):
        edge = edges[rank]
        start = edge.logit * header.value_of_logit if has_values else mean
        bonus = exploration * edge.prior
        if edge.pending:  # so that descents under way together spread out
            bonus *= (edge.visits + 1) / (edge.visits + 1 + edge.pending)
        elif edge.visits == 0 and edge.prior >= least_owed:
            bonus += 1e6
        score = (edge.total + start + bonus) / (edge.visits + 1)
        if score > best:
            chosen, best = rank, score
    # Only the likeliest untried action can come next, so a node widens when that one is taken.
    if chosen + 1 == node.width < len(edges):
        node.width = _widen(edges, node.width)
    return chosen


@compiled
def _set_priors(edges: np.ndarray, noise: np.ndarray) -> None:
    top, total = -np.inf, 0.0
    for edge in edges:
        top = max(top, edge.logit)
    for edge in edges:
        edge.prior = np.exp(np.float32(edge.logit - top))
        total += edge.prior
    for edge in edges:
        edge.prior = (1 - UNIFORM_SHARE) * edge.prior / total + UNIFORM_SHARE / len(edges)
        if len(noise) and not np.isnan(noise[edge.action]):
            edge.prior += NOISE_SHARE * (noise[edge.action] - edge.prior)


@compiled
def _widen(edges: np.ndarray, width: int) -> int:
    """Bring the likeliest edge beyond `width` forward, and return the new width."""
    first, best = edges[width], edges[width]
    for edge in edges[width + 1 :]:
        if edge.logit > best.logit:
            best = edge
    first.action, best.action = best.action, first.action
    first.logit, best.logit = best.logit, first.logit
    first.prior, best.prior = best.prior, first.prior
    return width + 1


@inlined
def conclude(tree: Tree, policy: np.ndarray) -> int:
    """Write the root's visits as the `policy`, and return the most visited edge. Ties go to the better."""
    edges, chosen, visits = tree.edges[: tree.nodes[ROOT].edges], 0, 0
    for rank, edge in enumerate(edges):
        visits += edge.visits
        if (edge.visits, edge.total) > (edges[chosen].visits, edges[chosen].total):
            chosen = rank
    for edge in edges:
        policy[edge.action] = edge.visits / visits
    return chosen
