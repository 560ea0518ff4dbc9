"""Self-play PPO in JAX, with Optax: python training/jax_ppo.py hexrot --minutes 2

One perceptron plays every seat, and predicts every seat's return. Each rollout and its update are one
compiled call. Shapes are T steps, N games, B samples, P players and A actions.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import ludix
from ludix.extras import needs
from ludix.scripting import Job, rate_against_bots, read_flags
from ludix_core import Game

with needs("jax", SystemExit):
    import jax
    import jax.numpy as jnp
    import optax
    from jax import Array

    import ludix.pgx

NUM_ENVS, NUM_STEPS, NUM_MINIBATCHES = 512, 16, 8
HIDDEN_SIZES = (128, 128)
LEARNING_RATE, MAX_GRAD_NORM = 5e-4, 0.5
GAMMA, GAE_LAMBDA = 0.99, 0.8
CLIP_COEF, ENT_COEF, VF_COEF = 0.2, 0.2, 0.5

Params = list[tuple[Array, Array]]  # each layer's weights and biases


class Transition(NamedTuple):
    """A step of one game. Values and rewards have an entry for each seat, from seat 0."""

    observation: Array
    mask: Array
    player: Array
    action: Array
    log_prob: Array
    values: Array
    rewards: Array
    terminated: Array


def init_params(key: Array, env: ludix.pgx.Env) -> Params:
    sizes = (*env.observation_shape, *HIDDEN_SIZES, env.num_actions + env.num_players)
    gains = [np.sqrt(2)] * len(HIDDEN_SIZES) + [0.01]  # the first policy is almost uniform
    layers = zip(jax.random.split(key, len(gains)), gains, itertools.pairwise(sizes), strict=True)
    return [
        (jax.nn.initializers.orthogonal(gain)(key, shape), jnp.zeros(shape[1])) for key, gain, shape in layers
    ]


def forward(params: Params, observations: Array, masks: Array) -> tuple[Array, Array]:
    """Return the log-probabilities [B, A], and the values [B, P] in turn order from the mover."""
    hidden = observations.astype(jnp.float32)
    for weights, biases in params[:-1]:
        hidden = jax.nn.relu(hidden @ weights + biases)
    weights, biases = params[-1]
    logits, values = jnp.split(hidden @ weights + biases, [masks.shape[1]], axis=1)
    return jax.nn.log_softmax(jnp.where(masks, logits, -1e9)), values


def pick(rows: Array, columns: Array) -> Array:
    """Return `rows[i, columns[i]]` for each i."""
    return rows[jnp.arange(len(rows)), columns]


def by_seat(values: Array, players: Array) -> Array:
    """Reorder values [B, P] that start at each row's mover, so that they start at seat 0."""
    return jax.vmap(jnp.roll)(values, players)


def sample(key: Array, log_probs: Array) -> Array:
    """Sample by the inverse CDF. `jax.random.categorical` draws a number for every action, which is slow."""
    probs = jnp.exp(log_probs)
    cdf = probs.cumsum(axis=1)
    threshold = jax.random.uniform(key, (len(cdf), 1), maxval=0.99999)
    return ((cdf > threshold * cdf[:, -1:]) & (probs > 0)).argmax(axis=1)


def collect(env: ludix.pgx.Env, params: Params, state: Any, key: Array) -> tuple[Any, Transition]:
    """Play T steps in every game, and return the last state and transitions of [T, N, ...]."""

    def step(state: Any, key: Array) -> tuple[Any, Transition]:
        action_key, step_key = jax.random.split(key)
        log_probs, values = forward(params, state.observation, state.legal_action_mask)
        actions = sample(action_key, log_probs)
        after = jax.vmap(env.step)(state, actions, jax.random.split(step_key, NUM_ENVS))
        return after, Transition(
            observation=state.observation,
            mask=state.legal_action_mask,
            player=state.current_player,
            action=actions,
            log_prob=pick(log_probs, actions),
            values=by_seat(values, state.current_player),
            rewards=after.rewards,
            terminated=after.terminated,
        )

    return jax.lax.scan(step, state, jax.random.split(key, NUM_STEPS))


def lambda_returns(rollout: Transition, last_values: Array) -> Array:
    """Return every seat's G = r + gamma * (V' + lambda * (G' - V')), as [T, N, P]."""

    def step(bootstrap: Array, now: Transition) -> tuple[Array, Array]:
        returns = now.rewards + GAMMA * jnp.where(now.terminated[:, None], 0, bootstrap)
        return now.values + GAE_LAMBDA * (returns - now.values), returns

    return jax.lax.scan(step, last_values, rollout, reverse=True)[1]


def loss(params: Params, batch: Transition, returns: Array) -> Array:
    log_probs, values = forward(params, batch.observation, batch.mask)
    advantages = pick(returns - batch.values, batch.player)  # the mover's
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    ratio = jnp.exp(pick(log_probs, batch.action) - batch.log_prob)
    clipped_ratio = ratio.clip(1 - CLIP_COEF, 1 + CLIP_COEF)
    policy_loss = -jnp.minimum(ratio * advantages, clipped_ratio * advantages).mean()
    value_loss = jnp.square(by_seat(values, batch.player) - returns).mean()
    entropy = -(jnp.exp(log_probs) * log_probs).sum(axis=1).mean()
    return policy_loss + VF_COEF * value_loss - ENT_COEF * entropy


def train(game: Game, job: Job) -> Params:
    env = ludix.pgx.make(game, autoreset=True)
    optimiser = optax.chain(optax.clip_by_global_norm(MAX_GRAD_NORM), optax.adam(LEARNING_RATE))

    def descend(learner: Any, minibatch: Any) -> tuple[Any, None]:
        params, optimiser_state = learner
        updates, optimiser_state = optimiser.update(jax.grad(loss)(params, *minibatch), optimiser_state)
        return (optax.apply_updates(params, updates), optimiser_state), None

    @jax.jit
    def update(learner: Any, state: Any, key: Array) -> tuple[Any, Any]:
        params, _ = learner
        collect_key, shuffle_key = jax.random.split(key)
        state, rollout = collect(env, params, state, collect_key)
        _, last_values = forward(params, state.observation, state.legal_action_mask)
        returns = lambda_returns(rollout, by_seat(last_values, state.current_player))
        order = jax.random.permutation(shuffle_key, NUM_STEPS * NUM_ENVS).reshape(NUM_MINIBATCHES, -1)
        minibatches = jax.tree.map(lambda each: jax.lax.collapse(each, 0, 2)[order], (rollout, returns))
        return jax.lax.scan(descend, learner, minibatches)[0], state

    key, params_key, deal_key = jax.random.split(jax.random.key(job.seed), 3)
    params = init_params(params_key, env)
    learner = (params, optimiser.init(params))
    state = jax.vmap(env.init)(jax.random.split(deal_key, NUM_ENVS))
    steps, goes_on = 0, job.timer()
    while goes_on(steps):
        key, update_key = jax.random.split(key)
        learner, state = jax.block_until_ready(update(learner, state, update_key))
        steps += NUM_STEPS * NUM_ENVS
    print(f"Trained for {steps:,} steps.")
    return learner[0]


def as_agent(params: Params) -> Callable[..., Any]:
    """Return a Ludix agent that plays the most likely action."""

    @jax.jit
    def jax_ppo(observations: Array, masks: Array) -> Array:
        log_probs, _ = forward(params, observations, masks)
        return jax.nn.one_hot(log_probs.argmax(axis=1), masks.shape[1])

    return ludix.fixed_batch(jax_ppo, 256)


if __name__ == "__main__":
    game, job, _ = read_flags(__doc__)
    if job.network is not None or job.threads is not None:
        raise SystemExit("error: --network and --threads are for torch, and this script has its own network")
    rate_against_bots(game, as_agent(train(game, job)), job.eval_games)
