"""Gumbel's search beside its authors' own, on a game in which both grow the same tree."""

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pytest

import ludix
from ludix_core import Batch
from tiny_games import branching_rules as rules
from tiny_games.branching import Branching

ROOTS = np.arange(43)  # the first three levels
_random = np.random.default_rng(1)
LOGITS = _random.normal(size=rules.MASKS.shape).astype(np.float32)
VALUES = _random.uniform(-1, 1, rules.NODES).astype(np.float32)


def guide(observations, masks):
    nodes = observations.argmax(axis=1)
    return LOGITS[nodes], VALUES[nodes]


def their_search(simulations):
    children, movers, winners, values = map(
        jnp.asarray, (rules.CHILDREN, rules.MOVERS, rules.WINNERS, VALUES)
    )
    logits = jnp.where(rules.MASKS, LOGITS, -1e9)

    def step(params, key, actions, nodes):
        child, winner, mover = children[nodes, actions], winners[nodes, actions], movers[nodes]
        reward = jnp.where((child == 0) & (winner >= 0), jnp.where(winner == mover, 1.0, -1.0), 0.0)
        discount = jnp.where(child == 0, 0.0, jnp.where(movers[child] == mover, 1.0, -1.0))
        output = mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=logits[child], value=values[child]
        )
        return output, child

    root = mctx.RootFnOutput(prior_logits=logits[ROOTS], value=values[ROOTS], embedding=jnp.asarray(ROOTS))
    illegal, considered = ~jnp.asarray(rules.MASKS[ROOTS]), max(16, simulations // 2)
    return mctx.gumbel_muzero_policy(
        None,
        jax.random.key(0),
        root,
        step,
        simulations,
        illegal,
        max_num_considered_actions=considered,
        gumbel_scale=0,
    )


@pytest.mark.parametrize("simulations", [2, 7, 16, 50, 200])
def test_the_visits_the_policy_and_the_action_are_those_of_mctx(simulations):
    batch = Batch(Branching(), len(ROOTS), seed=0)
    batch.set_positions([{"node": node} for node in ROOTS.tolist()])
    ours, theirs = ludix.search(batch, guide, simulations, method="gumbel"), their_search(simulations)
    summary = theirs.search_tree.summary()
    np.testing.assert_array_equal((ours.visits * simulations).round(), summary.visit_counts)
    np.testing.assert_allclose(ours.policy, theirs.action_weights, atol=1e-3)
    np.testing.assert_array_equal(ours.actions, theirs.action)
    is_tried = ours.visits > 0
    np.testing.assert_allclose(ours.action_values[is_tried], summary.qvalues[is_tried], atol=1e-4)
