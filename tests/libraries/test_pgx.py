"""`ludix.pgx` beside pgx's own checks and wrappers, and beside the batch."""

import dataclasses
import importlib
import pickle
import subprocess
import sys
import typing
from pathlib import Path
from xml.etree import ElementTree

import jax
import jax.numpy as jnp
import numpy as np
import pgx
import pytest
from pgx.experimental import auto_reset

import ludix
import ludix.pgx
from libraries.jax_games import HARDEST, assert_same, keys, played, random_actions, row_of, started
from ludix_core import Batch
from ludix_core.pictures import rasterise
from symbolix_env.engine.actions import FIRST_CELL

each_game = pytest.mark.parametrize("name", ["symbolix-small-v0", "hexrot"])
KEY = jax.random.key(0)


@pytest.mark.parametrize("name", ["symbolix-small-v0", "symbolix-four-v0", "hexrot"])
def test_pgxs_api_test_passes_but_for_its_closed_list_of_ids(name, monkeypatch):
    checks = importlib.import_module("pgx._src.api_test")
    monkeypatch.setattr(checks, "EnvId", typing.Literal[name])
    # pgx 2.6 samples along axis 1 of a single game's mask, which fails for its own games too.
    monkeypatch.setattr(checks, "act_randomly", lambda key, mask: jax.random.categorical(key, jnp.log(mask)))
    pgx.api_test(ludix.pgx.make(name), 2)


@pytest.mark.parametrize("name", ludix.TASKS)
def test_every_task_is_a_pgx_environment(name):
    env, game = ludix.pgx.make(name), ludix.make_game(name)
    state = env.init(jax.random.PRNGKey(0))
    assert isinstance(env, pgx.Env) and isinstance(state, pgx.State)
    assert (env.id, state.env_id, env.game, env.num_players) == (name, name, game, game.players)
    assert state.observation.shape == env.observation_shape == (game.layout.size,)
    assert state.legal_action_mask.shape == (env.num_actions,) == (game.action_count,)
    assert_same(pickle.loads(pickle.dumps(env)).init(KEY), state)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hexrot", {"max_card": 3, "visible_cards": 2, "copies": 5}),
        ("symbolix-basic-v0", {"observation": "jumps"}),
        ("symbolix-small-v0", {"observation": "planes"}),
        ("symbolix", {"variant": "strategy", "players": 3}),
        ("symbolix", HARDEST),
    ],
    ids=str,
)
def test_random_games_agree_with_the_batch(name, options):
    """Before each step the batch gets the state, its RNG seeded from the key, and the same redraw."""
    env, size = ludix.pgx.make(name, **options), 16
    game, images = env.game, env.game.images_for(options.get("observation", "flat"))
    batch, step = Batch(game, size, 0, autoreset=False), jax.jit(jax.vmap(env.step))
    state, rewarded = started(env, size), 0
    for turn in range(5000):
        actions, step_keys = random_actions(state, turn), keys(turn, size)
        before, playing = state.snapshot(), np.flatnonzero(~state.terminated)
        before["stream"] = [np.asarray(jax.random.bits(key, (2,))).view(np.uint64)[0] for key in step_keys]
        game.redraw(before, playing, actions)
        batch.restore(before)
        rewards, _ = batch.step(actions)
        state = step(state, actions, step_keys)

        seen = images.planes(batch.observations) if images else batch.observations
        np.testing.assert_array_equal(state.observation, seen)
        np.testing.assert_array_equal(state.legal_action_mask, batch.masks | batch.finished[:, None])
        np.testing.assert_array_equal(state.rewards, rewards)
        np.testing.assert_array_equal(state.current_player, batch.seats)
        np.testing.assert_array_equal(state.terminated, batch.finished)
        rewarded += rewards.any(axis=1).sum()
        if batch.finished.sum() >= size - 4:
            break
    assert rewarded > 0


def test_any_seat_observes_as_in_the_batch():
    env = ludix.pgx.make("symbolix", **HARDEST)
    state, batch = played(env, 8, 150), Batch(env.game, 8, 0, autoreset=False)
    batch.restore(state.snapshot())
    np.testing.assert_array_equal(jax.vmap(env.observe)(state), batch.observations)
    seats = np.arange(8) % env.num_players
    np.testing.assert_array_equal(jax.vmap(env.observe)(state, seats), batch.observe(seats)[0])
    with pytest.raises(Exception, match="player_id runs from 0 to 3, not 4"):
        jax.block_until_ready(env.observe(row_of(state, 0), 4))


@each_game
def test_scan_and_nested_vmap_give_what_single_calls_give(name):
    env = ludix.pgx.make(name)

    def rollout(key):
        def step(state, key):
            return env.step(state, state.legal_action_mask.argmax(), key), None

        return jax.lax.scan(step, env.init(key), jax.random.split(key, 6))[0]

    grid = keys(0, 6).reshape(2, 3)
    nested = jax.jit(jax.vmap(jax.vmap(rollout), in_axes=1, out_axes=1))(grid)
    alone = env.init(grid[1, 2])
    for key in jax.random.split(grid[1, 2], 6):
        alone = env.step(alone, int(alone.legal_action_mask.argmax()), key)
    assert_same(row_of(nested, (1, 2)), alone)
    assert not np.array_equal(nested.observation[0, 0], nested.observation[1, 2])


@each_game
def test_a_step_leaves_its_state_as_it_was(name):
    env = ludix.pgx.make(name)
    state = started(env, 8)
    kept, actions = jax.tree.map(np.array, state), random_actions(state, 0)
    first, again = (jax.jit(jax.vmap(env.step))(state, actions, keys(1, 8)) for _ in range(2))
    assert_same(first, again)
    assert_same(state, kept)


@pytest.mark.parametrize("action", [0, -1, 511, 2**31 - 1])
@pytest.mark.parametrize("players", [2, 3])
def test_an_illegal_action_loses_and_a_finished_game_stays(action, players):
    env = ludix.pgx.make("symbolix", players=players)
    lost = env.step(env.init(KEY), action, KEY)
    assert lost.terminated and lost.legal_action_mask.all() and lost._step_count == 1
    assert lost.rewards.tolist() == [-1, *[1 / (players - 1)] * (players - 1)]
    assert_same(env.step(lost, FIRST_CELL, jax.random.key(1)), lost.replace(rewards=jnp.zeros(players)))


def test_a_game_that_a_wrapper_has_truncated_stays():
    env = ludix.pgx.make("hexrot")
    cut = env.init(KEY).replace(truncated=jnp.bool_(True))
    assert_same(env.step(cut, cut.legal_action_mask.argmax(), KEY), cut)


@each_game
@pytest.mark.parametrize("by_wrapper", [False, True])
def test_a_game_restarts_in_the_step_that_ends_it(name, by_wrapper):
    plain, size = ludix.pgx.make(name), 64
    restarting = (
        auto_reset(plain.step, plain.init) if by_wrapper else ludix.pgx.make(name, autoreset=True).step
    )
    step, plain_step = jax.jit(jax.vmap(restarting)), jax.jit(jax.vmap(plain.step))
    state, ends, deals = started(plain, size), np.zeros(size, int), set()
    for turn in range(300):
        actions, step_keys = random_actions(state, turn), keys(turn, size)
        same_keys = jax.vmap(jax.random.split)(step_keys)[:, 0] if by_wrapper else step_keys
        expected = plain_step(state.replace(terminated=jnp.zeros(size, bool)), actions, same_keys)
        state = step(state, actions, step_keys)
        ended = np.asarray(state.terminated)
        assert_same((state.rewards, ended), (expected.rewards, expected.terminated))
        assert_same(*(row_of(jax.device_get(each), ~ended) for each in (state, expected)))
        assert not np.asarray(state._step_count)[ended].any() and not state.snapshot()["over"].any()
        assert not state.legal_action_mask.all(axis=1).any()
        ends += ended
        deals |= {str(plain.game.position(each)) for each in state.snapshot()[ended]}
    assert ends.min() >= 1 and len(deals) > 0.5 * ends.sum()


@each_game
def test_changed_bytes_never_reach_the_engine(name):
    env = ludix.pgx.make(name)
    state = started(env, 2)
    data, checksum = state._sealed
    spoilt = [
        jax.tree.map(jnp.zeros_like, state),
        state.replace(_sealed=state._sealed._replace(checksum=checksum[::-1])),
        *(
            state.replace(_sealed=state._sealed._replace(data=data.at[1, at].add(1 << at % 8)))
            for at in (*range(0, data.shape[1], 7), data.shape[1] - 1)
        ),
    ]
    uses = (
        jax.jit(jax.vmap(lambda state: env.step(state, 0, KEY))),
        jax.jit(jax.vmap(lambda state: env.resample(state, KEY))),
        jax.jit(jax.vmap(env.observe)),
        ludix.pgx.State.to_svg,
    )
    for use in uses:
        jax.block_until_ready(use(state))
        for each in spoilt:
            with pytest.raises(Exception, match="is not a state of"):
                jax.block_until_ready(use(each))


def test_a_state_of_other_options_is_refused_even_under_another_label():
    env, other = ludix.pgx.make("symbolix"), ludix.pgx.make("symbolix", quiet_limit=50)
    with pytest.raises(ValueError, match="expected a state of .*quiet_limit=100.*, not one of"):
        env.step(other.init(KEY), FIRST_CELL, KEY)
    with pytest.raises(Exception, match="is not a state of"):
        jax.block_until_ready(env.step(dataclasses.replace(other.init(KEY), _game=env.game), FIRST_CELL, KEY))


def test_mistakes_get_a_message():
    env = ludix.pgx.make("hexrot")
    state = env.init(KEY)
    for message, mistake in {
        "needs a key": lambda: env.step(state, 0),
        r"action must be one integer, not float32\[\]": lambda: env.step(state, 0.0, KEY),
        r"action must be one integer, not int32\[2\]": lambda: env.step(state, [0, 1], KEY),
        "use jax.vmap": lambda: env.step(started(env, 2), 0, KEY),
        "not 'start'": lambda: env.observe("start"),
        "has no planes": lambda: ludix.pgx.make("hexrot", observation="planes"),
        "autoreset": lambda: ludix.pgx.make("hexrot", autoreset="no"),
        "unknown option 'threads'": lambda: ludix.pgx.make("hexrot", threads=2),
        "has players=2": lambda: ludix.pgx.make("symbolix-basic-v0", players=3),
        "only color_theme": lambda: state.to_svg(color_theme="dark"),
    }.items():
        with pytest.raises(ValueError, match=message):
            mistake()


def test_a_snapshot_goes_both_ways_and_is_checked():
    env = ludix.pgx.make("symbolix-small-v0")
    state = played(env, 16, 60)
    assert 0 < state.terminated.sum() < 16
    restored = env.restore(snapshot := state.snapshot())
    assert_same(restored, state.replace(rewards=jnp.zeros((16, 2)), _step_count=jnp.zeros(16, int)))
    snapshot["tiles"][3, 0] = 99
    with pytest.raises(ValueError, match="row 3"):
        env.restore(snapshot)


def test_a_state_draws_itself_and_shows_nothing_hidden():
    env = ludix.pgx.make("symbolix-secret-v0")
    states = played(env, 5, 120)
    twins = jax.vmap(lambda state, key: env.resample(env.resample(state, key, 0), key, 1))(states, keys(1, 5))
    assert states._repr_html_() == twins._repr_html_() and states.to_svg("all") != twins.to_svg("all")
    state = row_of(states, 0)
    assert env.game.svg(env.game.view(state.snapshot()[0], 1)) in state.to_svg(1)

    height, width, _ = rasterise(state.to_svg()).shape
    assert rasterise(states.to_svg()).shape == (2 * height, 3 * width, 3)
    assert rasterise(state.to_svg(scale=2)).shape == (2 * height, 2 * width, 3)
    assert "The first 4 of 5 games" in states._repr_html_()
    states.save_svg("games.svg")
    assert Path("games.svg").read_text() == states.to_svg() and len(ElementTree.parse("games.svg").getroot())


def test_gradients_pass_by_the_games():
    env = ludix.pgx.make("hexrot")

    def value(weight):
        state = env.init(KEY)
        return weight * env.step(state, (weight * state.legal_action_mask).argmax(), KEY).observation.sum()

    assert jax.grad(value)(2.0) == value(1.0) > 0


def test_the_callback_for_accelerators_gives_the_same(monkeypatch):
    env = ludix.pgx.make("symbolix-small-v0", observation="jumps")

    def two_steps():
        def run(key):
            state = env.resample(env.step(env.init(key), FIRST_CELL + 21, key), key)
            return env.step(state, state.legal_action_mask.argmax(), key), env.observe(state, 1)

        return jax.jit(jax.vmap(jax.vmap(run)))

    grid = keys(0, 6).reshape(2, 3)
    assert "xla_buffer_python" in two_steps().lower(grid).as_text()
    in_place = two_steps()(grid)
    monkeypatch.setattr("jax.lax.platform_dependent", lambda *inputs, cpu, default: default(*inputs))
    assert "xla_buffer_python" not in two_steps().lower(grid).as_text()
    assert_same(two_steps()(grid), in_place)


def test_it_runs_under_pmap_and_with_64_bits_and_never_imports_torch():
    program = """
import sys, ludix
ludix.evaluate("hexrot", ludix.fixed_batch(lambda _, masks: masks, 4), "greedy", games=2)
assert "jax" not in sys.modules
import jax
jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_enable_x64", True)
import ludix.pgx
env = ludix.pgx.make("hexrot")
def run(key):
    def step(state, key):
        return env.step(state, state.legal_action_mask.argmax(), key), None
    return jax.lax.scan(step, env.init(key), jax.random.split(key, 3))[0].observation
keys = jax.random.split(jax.random.key(0), (2, 4))
assert (jax.pmap(jax.vmap(run))(keys) == jax.vmap(jax.vmap(run))(keys)).all()
assert "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
