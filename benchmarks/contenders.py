"""Each contender: random legal play, with an observation and a mask at every step.

A `Contender.run()` plays for a moment, and gives the number of steps that it made. If only part
of its time counts, it gives that too, as `Timed`.
"""

import copy
import random
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import ludix
from ludix_core import Batch
from ludix_core.native.threads import in_slices


class Timed(NamedTuple):
    steps: int
    seconds: float


class Contender(NamedTuple):
    name: str
    observation: str
    actions: int
    run: Callable[[], int | Timed]


def _sized(array: Any) -> str:
    return f"{array.size:,} {array.dtype}"


def _at_all_stages(batch: Batch) -> Batch:
    """Play on at random, so that games are at all stages, and some end in every step."""
    for _ in range(300):
        batch.step(batch.random_actions())
    return batch


def ludix_batch(
    name: str, game: str, size: int, threads: int = 1, history: bool = False, **options: Any
) -> Contender:
    batch = _at_all_stages(Batch(ludix.make_game(game, **options), size, 0, threads=threads, history=history))
    rounds = max(1, 100_000 // size)

    def run() -> int:
        for _ in range(rounds):
            batch.step(batch.random_actions())
        return rounds * size

    return Contender(name, _sized(batch.observations[0]), batch.masks.shape[1], run)


def forking(game: str, size: int, **options: Any) -> list[Contender]:
    """`restore`, `resample` and `state`, for which a step is one game of the batch."""
    batch = _at_all_stages(Batch(ludix.make_game(game, **options), size, 0))
    snapshot = batch.snapshot()

    def contender(name: str, call: Callable[[], object]) -> Contender:
        return Contender(name, "", 0, lambda: size * len([call() is None for _ in range(10)]))

    return [
        contender("restore", lambda: batch.restore(snapshot)),
        contender("resample", lambda: batch.resample(batch.seats)),
        contender("state", batch.state),
    ]


def only_filling(name: str, game: str, size: int, threads: int = 1) -> Contender:
    """Write each byte of the batch's buffers, with no game behind them."""
    batch = Batch(ludix.make_game(game), size, 0)
    buffers, rounds = [batch.observations.view(np.uint8), batch.masks], max(1, 100_000 // size)

    def fill(rows: slice) -> None:
        for buffer in buffers:
            buffer[rows].fill(1)

    def run() -> int:
        for _ in range(rounds):
            in_slices(fill, size, threads)
        return rounds * size

    return Contender(name, _sized(batch.observations[0]), batch.masks.shape[1], run)


def aec_loop(name: str, env: Any) -> Contender:
    env.reset(seed=0)
    seen, chance = env.last()[0], random.Random(0)

    def run() -> int:
        steps = 0
        while steps < 1000:
            env.reset()
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    env.step(chance.choice(observation["action_mask"].nonzero()[0]))
                    steps += 1
        return steps

    return Contender(name, _sized(seen["observation"]), len(seen["action_mask"]), run)


def copying(name: str) -> Contender:
    env = ludix.make_env("symbolix")
    env.reset(seed=0)
    agent = ludix.load_agent("random", env, seed=0)
    for _ in range(100):
        env.step(agent.act(env))
    return Contender(name, "", 0, lambda: len([copy.deepcopy(env) is env for _ in range(2000)]))


def open_spiel(name: str, with_mask: bool) -> Contender:
    """By its quickest route from Python: one tensor filled in place, and a mask made from its list.

    Without a mask it picks from that list, which is less work than any other contender does.
    """
    import pyspiel
    from open_spiel.python.observation import make_observation

    game, chance = pyspiel.load_game(name), random.Random(0)
    observer, actions = make_observation(game), game.num_distinct_actions()

    def run() -> int:
        steps = 0
        while steps < 1000:
            state = game.new_initial_state()
            while not state.is_terminal():
                observer.set_from(state, state.current_player())
                legal = state.legal_actions()
                if with_mask:
                    mask = np.zeros(actions, np.int8)
                    mask[legal] = 1
                    legal = mask.nonzero()[0]
                state.apply_action(chance.choice(legal))
                steps += 1
        return steps

    return Contender(
        f"OpenSpiel {name}{'' if with_mask else ', no mask'}", _sized(observer.tensor), actions, run
    )


def open_spiel_in_python(name: str, as_lists: bool) -> Contender:
    """A game that is written in Python. Chance nodes take time, and do not count as steps.

    The tensor is filled in place, or with `as_lists` returned as a list, as OpenSpiel's learners ask for it.
    """
    import pyspiel
    from open_spiel.python.games import block_dominoes, tic_tac_toe  # noqa: F401
    from open_spiel.python.observation import make_observation

    import ludix.openspiel  # noqa: F401

    game, chance = pyspiel.load_game(name), random.Random(0)
    observer = make_observation(game)

    def run() -> int:
        steps = 0
        while steps < 200:
            state = game.new_initial_state()
            while not state.is_terminal():
                if state.is_chance_node():
                    state.apply_action(chance.choices(*zip(*state.chance_outcomes(), strict=True))[0])
                    continue
                if as_lists:
                    state.observation_tensor(state.current_player())
                else:
                    observer.set_from(state, state.current_player())
                state.apply_action(chance.choice(state.legal_actions()))
                steps += 1
        return steps

    return Contender(
        name + ", as lists" * as_lists, _sized(observer.tensor), game.num_distinct_actions(), run
    )


def pgx_batch(name: str, size: int) -> Contender:
    """One compiled call picks the actions, steps, and restarts finished games."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)
    step_each = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def step(states: Any, key: Any) -> tuple[Any, Any]:
        key, for_actions, for_games = jax.random.split(key, 3)
        # One random number a game: pgx's own `act_randomly` draws one for each action, which is slower.
        counts = states.legal_action_mask.cumsum(axis=1)
        ranks = jax.random.uniform(for_actions, (size, 1)) * counts[:, -1:]
        return step_each(states, (counts > ranks).argmax(axis=1), jax.random.split(for_games, size)), key

    carried = [jax.vmap(env.init)(jax.random.split(jax.random.key(0), size)), jax.random.key(1)]

    def run() -> int:
        for _ in range(30):
            carried[:] = step(*carried)
        jax.block_until_ready(carried)
        return 30 * size

    return Contender(f"pgx {name}", _sized(carried[0].observation[0]), env.num_actions, run)


def _any_legal_in_jax(key: Any, masks: Any) -> Any:
    """Draw a legal action for each game: first a word of 32 actions, and then a bit of it.

    For every contender this is quicker than a cumulative sum over all the actions.
    """
    import jax
    import jax.numpy as jnp

    size, shifts = len(masks), jnp.arange(32, dtype=jnp.uint32)
    flags = jnp.pad(masks, ((0, 0), (0, -masks.shape[1] % 32))).reshape(size, -1, 32)
    words = (flags.astype(jnp.uint32) << shifts).sum(axis=2)
    counts = jax.lax.population_count(words).astype(jnp.int32)
    totals = counts.cumsum(axis=1)
    rank = (jax.random.uniform(key, (size, 1)) * totals[:, -1:]).astype(jnp.int32)
    word = (totals <= rank).sum(axis=1, keepdims=True)
    rank -= jnp.take_along_axis(totals - counts, word, axis=1)
    up_to_each_bit = jax.lax.population_count(jnp.take_along_axis(words, word, axis=1) << shifts[::-1])
    return 32 * word[:, 0] + (up_to_each_bit.astype(jnp.int32) <= rank).sum(axis=1)


def jax_rollout(name: str, env: Any, step: Callable[..., Any], size: int) -> Contender:
    """A compiled `scan` of 32 random steps. `step` is that of `env`, and restarts finished games."""
    import jax

    def random_step(states: Any, key: Any) -> tuple[Any, None]:
        for_actions, for_games = jax.random.split(key)
        actions = _any_legal_in_jax(for_actions, states.legal_action_mask)
        return jax.vmap(step)(states, actions, jax.random.split(for_games, size)), None

    @jax.jit
    def rollout(states: Any, key: Any) -> tuple[Any, Any]:
        key, for_steps = jax.random.split(key)
        return jax.lax.scan(random_step, states, jax.random.split(for_steps, 32))[0], key

    carried = [jax.vmap(env.init)(jax.random.split(jax.random.key(0), size)), jax.random.key(1)]

    def run() -> int:
        carried[:] = jax.block_until_ready(rollout(*carried))
        return 32 * size

    for _ in range(10):  # so that games are at all stages
        run()
    return Contender(name, _sized(carried[0].observation[0]), env.num_actions, run)


def _any_legal(masks: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """A policy in NumPy. Like any other, it leaves the processor's caches full of its own arrays."""
    return ((1 + chance.random(masks.shape, np.float32)) * masks).argmax(axis=-1)


def only_stepping(name: str, seen: Any, masks: Callable[[], Any], step: Callable[[Any], Any]) -> Contender:
    """Time `step` alone, with a NumPy policy over `masks()` between the steps."""
    chance, size = np.random.default_rng(0), len(masks())

    def run() -> Timed:
        actions = _any_legal(masks(), chance)
        began = time.perf_counter()
        step(actions)
        return Timed(size, time.perf_counter() - began)

    for _ in range(100):  # so that games are at all stages
        run()
    return Contender(name, _sized(seen), masks().shape[1], run)


def batch_step(name: str, size: int) -> Contender:
    batch = Batch(ludix.make_game("symbolix"), size, 0)
    return only_stepping(name, batch.observations[0], lambda: batch.masks, batch.step)


def vector_view(name: str, size: int, **options: Any) -> Contender:
    envs: Any = gymnasium.make_vec("ludix/Symbolix-v0", size, opponent="greedy", **options)
    return only_stepping(name, envs.reset(seed=0)[0][0], envs.action_masks, envs.step)


def sb3_view(name: str, size: int, **options: Any) -> Contender:
    from ludix.single_agent.sb3 import SeatVecEnv

    envs = SeatVecEnv("symbolix", size, opponent="greedy", **options)
    envs.seed(0)
    return only_stepping(name, envs.reset()[0], envs.action_masks, envs.step)


def pgx_step(name: str, size: int) -> Contender:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)
    step_each = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def step(states: Any, key: Any, actions: Any) -> tuple[Any, Any]:
        key, for_games = jax.random.split(key)
        return step_each(states, actions, jax.random.split(for_games, size)), key

    carried = [jax.vmap(env.init)(jax.random.split(jax.random.key(0), size)), jax.random.key(1)]

    def advance(actions: np.ndarray) -> None:
        carried[:] = jax.block_until_ready(step(*carried, actions))

    seen = carried[0].observation[0]
    return only_stepping(
        f"pgx {name}, step alone", seen, lambda: np.asarray(carried[0].legal_action_mask), advance
    )


def single_view(name: str, env_id: str, **options: Any) -> Contender:
    """Time `step` and `reset`, through the wrappers that `gymnasium.make` adds."""
    env: Any = gymnasium.make(env_id, **options)
    seen, chance, actions = env.reset(seed=0)[0], random.Random(0), int(env.action_space.n)

    def run() -> Timed:
        steps, began = 0, time.perf_counter()
        _, info = env.reset()
        seconds, is_over = time.perf_counter() - began, False
        while not is_over:
            action = chance.choice(info["action_mask"].nonzero()[0] if info else range(actions))
            began = time.perf_counter()
            _, _, terminated, truncated, info = env.step(action)
            steps, seconds, is_over = (
                steps + 1,
                seconds + time.perf_counter() - began,
                terminated or truncated,
            )
        return Timed(steps, seconds)

    return Contender(name, _sized(seen), actions, run)


def ludix_search(name: str, game: str, size: int, simulations: int, method: str) -> Contender:
    """Search under a guide that does no work. A step is one simulation."""
    batch = _at_all_stages(Batch(ludix.make_game(game), size, 0))

    def guide(observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(masks.shape, np.float32), np.zeros(len(masks), np.float32)

    def run() -> int:
        batch.step(ludix.search(batch, guide, simulations, method=method, explore=True).actions)
        return size * simulations

    return Contender(name, _sized(batch.observations[0]), batch.masks.shape[1], run)


def mctx_search(name: str, size: int, simulations: int) -> Contender:
    """The same for Gumbel's search in mctx. One compiled call searches a pgx game and plays on."""
    import jax
    import jax.numpy as jnp
    import mctx
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)

    def guide(states: Any) -> dict[str, Any]:
        return {"prior_logits": jnp.where(states.legal_action_mask, 0.0, -1e9), "value": jnp.zeros(size)}

    def expand(params: None, key: Any, actions: Any, states: Any) -> tuple[Any, Any]:
        after = jax.vmap(env.step)(states, actions)
        rewards = after.rewards[jnp.arange(size), states.current_player]
        discounts = jnp.where(after.terminated, 0.0, -1.0)
        return mctx.RecurrentFnOutput(reward=rewards, discount=discounts, **guide(after)), after

    @jax.jit
    def step(states: Any, key: Any) -> tuple[Any, Any]:
        key, for_search, for_games = jax.random.split(key, 3)
        root = mctx.RootFnOutput(embedding=states, **guide(states))
        found = mctx.gumbel_muzero_policy(
            None, for_search, root, expand, simulations, ~states.legal_action_mask
        )
        step_each = jax.vmap(auto_reset(env.step, env.init))
        return step_each(states, found.action, jax.random.split(for_games, size)), key

    carried = [jax.vmap(env.init)(jax.random.split(jax.random.key(0), size)), jax.random.key(1)]

    def run() -> int:
        carried[:] = jax.block_until_ready(step(*carried))
        return size * simulations

    return Contender(f"mctx on pgx {name}", _sized(carried[0].observation[0]), env.num_actions, run)
