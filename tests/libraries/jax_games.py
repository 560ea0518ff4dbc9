"""Batches of `ludix.pgx` states, for tests."""

import jax
import numpy as np

HARDEST = {"players": 4, "level": "advanced", "variant": "grand_secret", "secret_colours": True}


def keys(seed, size):
    return jax.random.split(jax.random.key(seed), size)


def started(env, size):
    return jax.jit(jax.vmap(env.init))(keys(10_000, size))


def random_actions(state, seed):
    masks = np.asarray(state.legal_action_mask)
    return ((1 + np.random.default_rng(seed).random(masks.shape)) * masks).argmax(axis=1)


def played(env, size, steps):
    state, step = started(env, size), jax.jit(jax.vmap(env.step))
    for turn in range(steps):
        state = step(state, random_actions(state, turn), keys(turn, size))
    return state


def row_of(states, index):
    return jax.tree.map(lambda array: array[index], states)


def assert_same(first, second):
    jax.tree.map(np.testing.assert_array_equal, first, second)
