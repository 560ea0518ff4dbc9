import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test, state_test
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

import ludix
import symbolix_env
from helpers import SOME_OPTIONS, random_game, seen_by
from ludix_core import GameEnv

each_option = pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)
each_game = pytest.mark.parametrize("name", ["symbolix", "hexrot"])


def dealt(name="symbolix", **options):
    env = ludix.make_env(name, **options)
    env.reset(seed=0)
    return env


@each_option
@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice against dict observations
def test_pettingzoos_own_tests(name, options):
    api_test(ludix.make_env(name, **options), num_cycles=100)
    seed_test(lambda: ludix.make_env(name, **options), num_cycles=50)


@each_game
def test_pettingzoos_render_test(name):
    render_test(lambda render_mode: ludix.make_env(name, render_mode=render_mode))


@each_option
def test_every_moment_can_be_drawn(name, options):
    pictures = set()
    for number, env in enumerate(random_game(name, options, 4, render_mode="ansi")):
        assert all("Seat 1" in env.render(viewer) for viewer in (0, "public", "all"))
        if number % 25 == 0:
            pictures.add(ElementTree.canonicalize(env.svg("all")))
            assert env.state_space.contains(env.state())
    assert len(pictures) == number // 25 + 1
    assert "wins" in env._repr_svg_() or "drawn" in env._repr_svg_()


@each_game
def test_rgb_arrays_show_the_chosen_view(name):
    public, everything = (
        dealt(name, render_mode="rgb_array", view=view).render() for view in ("public", "all")
    )
    assert public.dtype == np.uint8 and public.shape[1:] == (1000, 3) and (public != everything).any()


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("symbolix", {"player": 3}, "did you mean 'players'"),
        ("symbolix", {"render_mod": "ansi"}, "did you mean 'render_mode'"),
        ("symbolix", {"players": 7}, "from 2 to 6"),
        ("symbolix", {"players": 2.0}, "whole number"),
        ("symbolix", {"level": "advnced"}, "did you mean 'advanced'"),
        ("symbolix", {"variant": "grand secret"}, "did you mean 'grand_secret'"),
        ("symbolix", {"variant": "strategy", "secret_colours": True}, "cannot go with"),
        ("symbolix", {"step_back": "no"}, "True or False"),
        ("symbolix", {"quiet_limit": 10_001}, "10,000"),
        ("symbolix", {"on_illegal": "loose"}, "did you mean 'lose'"),
        ("symbolix", {"view": 2}, "from 0 to 1"),
        ("hexrot", {"max_card": 5}, "from 2 to 4"),
        ("hexrot", {"visible_cards": 3, "copies": 6}, "at least 7"),
        ("hexrod", {}, "did you mean 'hexrot'"),
    ],
)
def test_a_bad_option_is_named(name, options, reason):
    with pytest.raises(ValueError, match=reason):
        ludix.make_env(name, **options)


@pytest.mark.parametrize(
    "action", [None, 366.0, "reveal a1", True, [366], 2**70, np.array([366, 367])], ids=repr
)
def test_a_malformed_action_is_refused(action):
    with pytest.raises(ValueError, match="action"):
        dealt().step(action)


@pytest.mark.parametrize("seed", [-1, 1.5, "0"])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(ValueError, match="seed"):
        dealt().reset(seed=seed)


def test_an_illegal_action_can_lose_instead():
    env = dealt(players=3, on_illegal="lose")
    env.step(366)
    env.step(0)
    assert list(env.rewards.values()) == [0.5, -1, 0.5] and all(env.terminations.values())
    assert env.position()["result"] == {"offender": 1} and not env.observe("player_1")["action_mask"].any()


def test_the_order_of_calls_is_checked():
    env = symbolix_env.env()
    assert env.unwrapped is env
    for call in (
        env.last,
        env.agent_iter,
        env.position,
        env.state,
        lambda: env.step(366),
        lambda: env.observe("player_0"),
    ):
        with pytest.raises(RuntimeError, match="reset"):
            call()
    env.reset()
    with pytest.raises(RuntimeError, match="call step"):
        list(env.agent_iter())
    *_, env = random_game("symbolix", {}, 0)
    with pytest.raises(ValueError, match="None"):
        env.step(366)
    rewards = []
    for _ in env.agent_iter():
        rewards.append(env.last()[1])
        env.step(None)
    assert sorted(rewards) == [-1, 1]
    with pytest.warns(UserWarning, match="reset"):
        env.step(None)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(366)


def test_arrays_handed_out_never_change_and_only_the_mover_has_a_mask():
    env = dealt()
    seen = env.observe("player_0")
    kept = copy.deepcopy(seen)
    assert not env.observe("player_1")["action_mask"].any()
    env.step(366)
    env.observe("player_0")
    assert all(np.array_equal(seen[key], kept[key]) for key in seen)


def test_a_snapshot_that_was_tampered_with_is_refused():
    env = dealt()
    states = env.snapshot()
    states["to_move"] = 99
    with pytest.raises(ValueError, match="to_move"):
        env.start_from(states)


def samples(env):
    return [env.action_space("player_0").sample() for _ in range(8)] + [
        env.observation_space("player_1").sample()["action_mask"].tobytes()
    ]


def test_a_deep_copy_samples_as_the_original_would_have_and_leaves_it_alone():
    env, untouched = dealt(), dealt()
    for each in (env, untouched):
        each.action_space("player_0").seed(1), each.observation_space("player_1").seed(2)
    early, late, expected = copy.deepcopy(env), copy.deepcopy(copy.deepcopy(env)), samples(untouched)
    assert samples(early) == samples(env) == samples(late) == expected
    assert samples(copy.deepcopy(early)) == samples(env) == samples(untouched) != expected
    unseeded = dealt()
    assert samples(copy.deepcopy(unseeded)) != samples(copy.deepcopy(unseeded))


def test_a_deep_copy_shares_nothing_mutable():
    def mutable_parts(value):
        inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if not isinstance(value, str | int | float | slice | None):
            yield id(value)
        for each in inside:
            yield from mutable_parts(each)

    env = dealt()
    env.notes, env.infos["player_0"]["seen"] = [{"mine": []}], [1]
    names = [name for name in vars(env) if name[0] != "_" and name != "game"]
    for twin in (copy.deepcopy(env), env.resample(0)):
        ours, theirs = ([getattr(each, name) for name in names] for each in (env, twin))
        assert ours[-1] == theirs[-1] and not set(mutable_parts(ours)) & set(mutable_parts(theirs))


def test_threads_can_observe_one_environment_at_once():
    env = dealt()
    env.step(366)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda seat: {seen_by(env, seat) for _ in range(20_000)}, (0, 1, 0, 1))
        assert list(found) == [{seen_by(env, seat)} for seat in (0, 1, 0, 1)]


@each_game
def test_the_names_that_pettingzoos_own_games_have(name):
    module = getattr(ludix, f"{name}_v0")
    assert module is sys.modules[f"{name}_env.{name}_v0"] and isinstance(module.env(), module.raw_env)
    assert (
        module.raw_env.metadata == ludix.make_env(name).metadata
        and "ansi" in module.raw_env.metadata["render_modes"]
    )
    with pytest.warns(UserWarning, match="render_mode"):
        assert dealt(name).render() is None


@each_game
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoos_state_test_passes_if_illegal_actions_lose(name):
    env, other = (ludix.make_env(name, on_illegal="lose") for _ in range(2))
    state_test(env, turn_based_aec_to_parallel(other))


@each_game
def test_the_parallel_converter_plays_a_whole_game(name):
    env, random = turn_based_aec_to_parallel(ludix.make_env(name)), np.random.default_rng(0)
    observations, _ = env.reset(seed=0)
    history = []
    while env.agents:
        actions = {
            agent: random.choice(np.flatnonzero(seen["action_mask"]) if seen["action_mask"].any() else 1)
            for agent, seen in observations.items()
        }
        observations, rewards, _, _, infos = env.step(actions)
        history.append((infos, copy.deepcopy(infos)))
    assert rewards == dict(zip(env.possible_agents, env.unwrapped.record().rewards, strict=True))
    assert len(history) > 1 and all(infos == kept for infos, kept in history)


def test_max_cycles_truncates():
    env = dealt(max_cycles=2)
    for _ in range(4):
        env.step(next(iter(env.legal_moves().values())))
    assert env.last()[1:4] == (0, False, True) and not env.last()[0]["action_mask"].any()
    env.step(None), env.step(None)
    assert not env.agents


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo has a registry from 1.27")
def test_pettingzoos_registry_has_both_games():
    assert pettingzoo.make("aec", "ludix/Symbolix-v0", players=3, max_cycles=9).max_num_agents == 3
    assert pettingzoo.make("aec", "ludix/HexRot-v0").game.name == "hexrot"


def test_environments_bots_and_the_arena_need_no_torch():
    program = """
import sys, ludix
ludix.evaluate("hexrot", "greedy", "random", games=2)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("flags", ["truncations", "terminations"])
def test_a_wrapper_can_end_the_game(flags):
    env, turns = dealt(players=3), 0
    env.step(366)
    getattr(env, flags).update(dict.fromkeys(env.agents, True))
    for _ in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        assert (terminated or truncated) and reward == 0 and not observation["action_mask"].any()
        env.step(None)
        turns += 1
    assert turns == 3


def test_last_goes_through_observe_and_each_space_is_one_object():
    class Blindfolded(GameEnv):
        def observe(self, agent):
            return "nothing"

    env = Blindfolded(ludix.make_game("hexrot"))
    env.reset()
    assert env.last()[0] == "nothing" and env.state_space is env.state_space
