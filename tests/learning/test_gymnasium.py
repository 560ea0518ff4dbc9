import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import ludix
from ludix.single_agent import IllegalActionWarning, SeatVectorEnv

IDS = ["ludix/Symbolix-v0", "ludix/HexRot-v0"]


def legal(masks, random):
    return (random.random(masks.shape) * masks).argmax(axis=-1)


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.filterwarnings("ignore::ludix.single_agent.IllegalActionWarning")
def test_gymnasiums_checker(env_id):
    check_env(gymnasium.make(env_id, opponent="greedy").unwrapped)


@pytest.mark.parametrize(
    ("env_id", "options"), [(IDS[0], {"players": 4, "level": "advanced"}), (IDS[1], {"seat": 1})]
)
def test_the_final_reward_arrives_whoever_ends_the_game(env_id, options):
    env, random, rewards, seats = (
        gymnasium.make(env_id, opponent="greedy", **options),
        np.random.default_rng(0),
        [],
        set(),
    )
    for seed in range(25):
        (observation, info), ended = env.reset(seed=seed), False
        while not ended:
            aec = env.unwrapped.as_aec()
            assert aec.agent_selection == f"player_{info['seat']}" and np.array_equal(
                observation, aec.last()[0]["observation"]
            )
            assert np.array_equal(env.get_wrapper_attr("action_masks")(), info["action_mask"])
            observation, reward, ended, truncated, info = env.step(legal(info["action_mask"], random))
            assert not truncated and (ended or reward == 0)
        assert reward == pytest.approx(env.unwrapped.as_aec().rewards[f"player_{info['seat']}"])
        rewards.append(reward), seats.add(info["seat"])
    assert min(rewards) < 0 and seats == ({1} if "seat" in options else {0, 1, 2, 3})


def test_reset_never_gives_a_finished_game():
    # Most of these games are drawn on the first turn, before seat 1 can act.
    env = gymnasium.make(IDS[0], seat=1, variant="strategy", quiet_limit=1)
    assert all(env.reset(seed=seed)[1]["action_mask"].any() for seed in range(30))


def test_an_illegal_action_loses_with_one_warning_and_a_flag():
    env = gymnasium.make(IDS[0], seat=0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(3):
            assert not env.reset(seed=seed)[1]["illegal_action"]
            _, reward, ended, _, info = env.step(510)
            assert (reward, ended, info["illegal_action"]) == (-1, True, True)
    [message] = [str(each.message) for each in caught if each.category is IllegalActionWarning]
    assert "pass" in message and "action_masks()" in message
    strict = gymnasium.make(IDS[0], on_illegal="raise")
    strict.reset(seed=0)
    with pytest.raises(ValueError, match="pass"):
        strict.step(510)


def test_opponents_can_be_replaced_and_drawn_from_a_pool():
    calls = []

    def spy(name):
        return lambda observations, masks: calls.append(name) or masks

    env = gymnasium.make(IDS[1], opponent=spy("first"), seat=1).unwrapped
    env.reset(seed=0)
    env.set_opponent([spy("second"), spy("third")])
    for _ in range(20):
        env.reset()
    assert calls[0] == "first" and set(calls[1:]) == {"second", "third"}


def test_it_starts_from_a_position_pickles_and_lets_an_agent_act():
    env = gymnasium.make(IDS[0], seat=0, opponent="tactician").unwrapped
    env.reset(seed=0)
    position = env.as_aec().position()
    env.reset(seed=9, options={"position": position})
    twin, action = pickle.loads(pickle.dumps(env)), ludix.load_agent("greedy", env).act(env)
    assert env.as_aec().position() == position and np.array_equal(env.step(action)[0], twin.step(action)[0])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_subprocess_vector_environments_agree_with_one_process(context):
    outcomes = []
    for mode, settings in (("sync", {}), ("async", {"context": context})):
        envs, random = (
            gymnasium.make_vec(IDS[1], 2, mode, settings, opponent="greedy"),
            np.random.default_rng(0),
        )
        info = envs.reset(seed=0)[1]
        envs.call("set_opponent", "random")
        outcomes.append([])
        for _ in range(60):
            observations, rewards, _, _, info = envs.step(legal(info["action_mask"], random))
            outcomes[-1].append((observations.tobytes(), rewards.tolist()))
        envs.close()
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_native_vector_environment_obeys_its_autoreset_mode(mode):
    envs = gymnasium.make_vec(IDS[1], 16, opponent="greedy", autoreset_mode=mode, on_illegal="raise")
    assert isinstance(envs.unwrapped, SeatVectorEnv) and envs.metadata["autoreset_mode"] is mode
    (observations, info), random, ended = envs.reset(seed=0), np.random.default_rng(0), np.zeros(16, bool)
    to_move, paid = envs.game.layout.slices["to_move"], []
    for _ in range(60):
        kept, handed_out, just_ended = observations.copy(), observations, ended
        observations, rewards, ended, _, info = envs.step(legal(info["action_mask"], random))
        assert (
            np.array_equal(kept, handed_out)
            and observations in envs.observation_space
            and not rewards[~ended].any()
        )
        paid += rewards[ended].tolist()
        shows_an_ending = ~observations[:, to_move].any(axis=1)
        assert np.array_equal(shows_an_ending, ended & (mode is not AutoresetMode.SAME_STEP))
        if mode is AutoresetMode.NEXT_STEP:
            assert not ended[just_ended].any()
        elif mode is AutoresetMode.SAME_STEP and ended.any():
            assert (
                np.array_equal(info["_final_obs"], ended)
                and not np.stack(info["final_obs"][ended])[:, to_move].any()
            )
        elif mode is AutoresetMode.DISABLED and ended.any():
            with pytest.raises(RuntimeError, match="reset_mask"):
                envs.step(np.zeros(16, int))
            fresh, info = envs.reset(options={"reset_mask": ended})
            assert (
                np.array_equal(fresh[~ended], observations[~ended]) and info["action_mask"].any(axis=1).all()
            )
    assert {-1, 1} <= set(paid)


@pytest.mark.parametrize("seed", [3, [1, 2, 3, 4]])
def test_the_vector_environment_is_seeded_and_works_with_gymnasiums_wrappers(seed):
    def returns():
        envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(
            gymnasium.make_vec(IDS[1], 4, opponent="greedy")
        )
        info, random = envs.reset(seed=seed)[1], np.random.default_rng(0)
        for _ in range(40):
            info = envs.step(legal(info["action_mask"], random))[4]
        return list(envs.return_queue), list(envs.length_queue)

    assert returns() == returns() and -1 in returns()[0]
