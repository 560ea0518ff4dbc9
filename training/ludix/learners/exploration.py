"""Choosing the actions of one time step from an actor's scores, in compiled code."""

import numpy as np

from ludix.learners.rollout import Rollout
from ludix.networks.policy import Scores
from ludix_core.compiling import compiled, inlined
from ludix_core.native.unpacking import list_legal


def sample_from_policy(scores: Scores, step: Rollout, random: np.random.Generator) -> None:
    """Sample each game's action from the policy π, and write it into `step`, with V = Σ π(a) Q(a).

    If `step` lists K > 1 actions, up to K - 1 more are sampled to stand for all the others. Their importance
    weights w make Σ w(a) exp(logit(a)) the softmax's denominator, so an update need score only those K.
    Exact actions are left out of that softmax, since their logits are not learnt.
    """
    games, actions = step.masks.shape
    values = scores.values.reshape(games, -1, scores.values.shape[-1])  # [N, A or 1, S]
    is_exact = np.zeros((games, actions), bool) if scores.is_exact is None else scores.is_exact
    buffers = (np.empty(actions, np.int64), np.empty(actions))
    _sample_from_policy(scores.logits, values, is_exact, random.random((games, 2)), step, *buffers)


def sample_from_values(
    scores: Scores, step: Rollout, temperature: float, epsilon: float, random: np.random.Generator
) -> None:
    """Sample each game's action, and write it into `step`, with V = Q of the mover's best action.

    π(a) = (1 - epsilon) softmax(Q / temperature)(a) + epsilon / the number of legal actions
    """
    games, actions = step.masks.shape
    buffers = (np.empty(actions, np.int64), np.empty(actions))
    _sample_from_values(scores.values, temperature, epsilon, random.random((games,)), step, *buffers)


@compiled
def _sample_from_policy(
    logits: np.ndarray,
    values: np.ndarray,
    is_exact: np.ndarray,
    uniforms: np.ndarray,
    step: Rollout,
    legal_buffer: np.ndarray,
    policy_buffer: np.ndarray,
) -> None:
    last_column = values.shape[1] - 1  # 0 for a position's value, which then serves every action
    for game in range(len(logits)):
        legal = legal_buffer[: list_legal(step.masks[game], legal_buffer)]
        policy = policy_buffer[: len(legal)]
        for index, action in enumerate(legal):
            policy[index] = logits[game, action]
        _softmax(policy)
        chosen = _index_at(policy, uniforms[game, 0])
        taken, probability = legal[chosen], policy[chosen]

        for seat in range(values.shape[2]):
            mean = 0.0
            for index, action in enumerate(legal):
                mean += policy[index] * values[game, min(action, last_column), seat]
            step.state_values[game, seat] = mean
            step.action_values[game, seat] = values[game, min(taken, last_column), seat]

        step.actions[game], step.log_weights[game] = -1, 0
        step.actions[game, 0], step.is_exact[game] = taken, is_exact[game, taken]
        step.log_probabilities[game] = np.log(probability)
        if step.actions.shape[1] > 1:
            rest = 0.0
            for index, action in enumerate(legal):
                if action == taken or is_exact[game, action] or is_exact[game, taken]:
                    policy[index] = 0
                rest += policy[index]
            step.log_probabilities[game] = np.log(probability / (probability + rest))
            _sample_others(legal, policy, rest, uniforms[game, 1], step.actions[game], step.log_weights[game])


@inlined
def _sample_others(
    legal: np.ndarray,
    policy: np.ndarray,
    rest: float,
    uniform: float,
    listed: np.ndarray,
    log_weights: np.ndarray,
) -> None:
    """Systematic sampling: evenly spaced draws, each for a part of `rest`. A sure policy needs fewer."""
    draws = int(np.ceil((len(listed) - 1) * min(rest, 1.0))) if rest > 0 else 0
    column, weight = 0, 0.0
    for draw in range(draws):
        index = _index_at(policy, rest * (draw + uniform) / draws)
        if listed[column] != legal[index]:
            column, weight = column + 1, 0.0
        weight += rest / draws / policy[index]
        listed[column], log_weights[column] = legal[index], np.log(weight)


@compiled
def _sample_from_values(
    values: np.ndarray,
    temperature: float,
    epsilon: float,
    uniforms: np.ndarray,
    step: Rollout,
    legal_buffer: np.ndarray,
    policy_buffer: np.ndarray,
) -> None:
    for game in range(len(values)):
        legal = legal_buffer[: list_legal(step.masks[game], legal_buffer)]
        policy, best = policy_buffer[: len(legal)], legal[0]
        for index, action in enumerate(legal):
            policy[index] = values[game, action, 0] / temperature
            if values[game, action, 0] > values[game, best, 0]:
                best = action
        _softmax(policy)
        for index in range(len(legal)):
            policy[index] = (1 - epsilon) * policy[index] + epsilon / len(legal)
        chosen = _index_at(policy, uniforms[game])

        step.actions[game, 0], step.log_probabilities[game] = legal[chosen], np.log(policy[chosen])
        for seat in range(values.shape[2]):
            step.action_values[game, seat] = values[game, legal[chosen], seat]
            step.state_values[game, seat] = values[game, best, seat]


@inlined
def _softmax(logits: np.ndarray) -> None:
    """Turn `logits` into probabilities, in place."""
    highest, total = -np.inf, 0.0
    for logit in logits:
        highest = max(highest, logit)
    for index in range(len(logits)):
        logits[index] = np.exp(logits[index] - highest)
        total += logits[index]
    for index in range(len(logits)):
        logits[index] /= total


@inlined
def _index_at(probabilities: np.ndarray, quantile: float) -> int:
    """Return where the running sum passes `quantile`. Rounding never makes that an index of probability 0."""
    found = 0
    for index, probability in enumerate(probabilities):
        if probability > 0 and quantile >= 0:
            found = index
        quantile -= probability
    return found
