import contextlib
import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import ludix
from ludix.networks import build_network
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


def trace(envs, seed, steps=40, **reset):
    """What each game shows at each step, when the learner plays its last legal action."""
    observations, info = envs.reset(seed=seed, **reset)
    columns = [observations.copy()]
    for _ in range(steps):
        actions = info["action_mask"].shape[1] - 1 - info["action_mask"][:, ::-1].argmax(axis=1)
        *outcome, info = envs.step(actions)
        columns += [each.reshape(len(actions), -1).copy() for each in (*outcome, info["seat"])]
    return np.hstack(columns)


@pytest.mark.filterwarnings("ignore::ludix.agents.OtherOptionsWarning")
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (IDS[0], {"opponent": ["random", "tactician", "search:5"], "players": 3, "level": "advanced"}),
        (IDS[0], {"opponent": ["expert", "search:5:expert"], "temperature": 1, "max_episode_steps": 9}),
        (IDS[1], {"opponent": ["greedy", "perfect", "pretrained"], "temperature": 1, "max_episode_steps": 3}),
    ],
)
def test_a_game_depends_on_its_own_seed_alone(env_id, options, mode):
    native, pair = (gymnasium.make_vec(env_id, size, autoreset_mode=mode, **options) for size in (3, 2))
    expected = trace(gymnasium.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **options), 5)
    assert np.array_equal(trace(native, 5), expected) and np.array_equal(
        trace(pair, [7, 5]), expected[[2, 0]]
    )
    assert np.array_equal(
        trace(native, [0, None, None])[2], trace(pair, [None, 1])[0]
    )  # both go on from seed 7
    assert len(np.unique(expected, axis=0)) == 3


def test_a_seed_deals_what_it_deals_in_the_aec_environment():
    aec = ludix.make_env("symbolix")
    aec.reset(seed=6)
    envs = gymnasium.make_vec(IDS[0], 2, seat=0)
    envs.reset(seed=5)
    assert envs.game.position(envs.snapshot()[1]) == aec.position()


def test_max_episode_steps_truncates():
    envs, agent = gymnasium.make_vec(IDS[0], 2, max_episode_steps=3), ludix.load_agent("random", "symbolix")
    envs.reset(seed=0)
    assert [envs.step(agent.act(envs))[3].tolist() for _ in range(8)] == [
        [step % 4 == 2] * 2 for step in range(8)
    ]


@pytest.mark.parametrize(
    "make",
    [
        lambda: ludix.make_env("symbolix"),
        lambda: gymnasium.make(IDS[0], seat=0).unwrapped,
        lambda: gymnasium.make_vec(IDS[0], 2, seat=0),
    ],
    ids=["aec", "one seat", "vector"],
)
def test_a_position_is_used_or_the_mistake_is_named(make):
    source, env = ludix.make_env("symbolix"), make()
    source.reset(seed=1)
    position = source.position()
    for key in ("position", "Position"):
        env.reset(seed=2, options={key: position, "options": 1})
        assert all(env.game.position(state) == position for state in env.snapshot())
    unnamed = {key: value for key, value in position.items() if key != "game"}
    for options, reason in [
        (position, "a key of its own"),
        (unnamed, "a key of its own"),
        ({"start": position}, "a key of its own"),
        ({"postion": position}, "did you mean 'position'"),
        ({"players": 3}, "an option of the game"),
        ({"board": "small"}, "an option of the game"),
        ([position], "must be a mapping"),
    ]:
        with pytest.raises(ValueError, match=reason):
            env.reset(options=options)


def test_by_default_there_is_always_an_action_to_sample():
    envs, endings = gymnasium.make_vec(IDS[1], 8, opponent="greedy", on_illegal="raise"), 0
    info = envs.reset(seed=0)[1]
    for _ in range(20):
        logits = torch.zeros(8, 30).masked_fill(torch.tensor(info["action_mask"]) == 0, -torch.inf)
        _, _, ended, _, info = envs.step(torch.distributions.Categorical(logits=logits).sample().numpy())
        assert info["action_mask"][ended].all() and np.array_equal(envs.action_masks(), info["action_mask"])
        endings += ended.sum()
    assert endings > 4


@pytest.mark.parametrize("name", ["pretrained", "expert"])
def test_normalised_observations_are_refused_by_a_network_that_reads_the_game(name):
    env, network = gymnasium.make(IDS[0]), ludix.load_agent(name, "symbolix").network
    observation, info = env.reset(seed=0)
    mask = torch.tensor(info["action_mask"])[None]
    assert network(torch.tensor(observation)[None], mask)[1].isfinite()
    for changed in (gymnasium.wrappers.NormalizeObservation(env).reset(seed=0)[0], 2 * observation):
        with pytest.raises(ValueError, match="NormalizeObservation"):
            network(torch.tensor(changed)[None], mask)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*ERROR")
def test_forked_workers_follow_an_opponent_that_is_learning():
    network = build_network(ludix.make_game("hexrot"))
    envs = gymnasium.make_vec(IDS[1], 1, "async", {"context": "fork"}, opponent=network, seat=1)
    envs.reset(seed=0)
    network.scorer[0].weight.data.fill_(torch.nan)
    with pytest.raises(ValueError, match="gives NaN"):
        envs.reset(seed=0)
    envs.close(terminate=True)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*ERROR")
@pytest.mark.parametrize("remedy", [None, "frozen", "handed over"])
def test_a_worker_that_has_only_a_copy_of_a_learning_opponent_refuses_it(remedy):
    network = build_network(ludix.make_game("hexrot")).requires_grad_(remedy != "frozen")
    envs = gymnasium.vector.AsyncVectorEnv(
        [lambda: gymnasium.make(IDS[1], opponent=copy.deepcopy(network))], context="fork"
    )
    if remedy == "handed over":
        envs.call("set_opponent", "pretrained")
    with contextlib.nullcontext() if remedy else pytest.raises(ValueError, match="cannot follow"):
        assert envs.reset(seed=0)[1]["action_mask"].any()
    envs.close(terminate=True)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_np_random_governs_an_unseeded_reset(make):
    def dealt(seed):
        env = make(IDS[0]).unwrapped
        env.np_random = np.random.default_rng(seed)
        env.reset()
        return env.game.position(env.snapshot()[0])

    assert dealt(1) == dealt(1) != dealt(2)


def test_an_autoreset_mode_beside_sync_names_its_place():
    with pytest.raises(ValueError, match="vector_kwargs"):
        gymnasium.make_vec(IDS[1], 2, "sync", autoreset_mode="SameStep")


def finished_episode(**options):
    env = gymnasium.make("ludix/SymbolixSmall-v0", opponent="greedy", seat=1, **options).unwrapped
    env.reset(seed=0)
    played, is_over = [], False
    while not is_over:
        moves = env.legal_moves()
        assert sorted(moves.values()) == np.flatnonzero(env.action_masks()).tolist()
        played.append(max(moves))
        _, reward, is_over, _, _ = env.step(moves[played[-1]])
    return env, played, reward


def test_an_episode_is_played_by_name_and_has_a_whole_record():
    env, played, reward = finished_episode(history=True)
    record = env.as_aec().record()
    assert [move for seat, move in record.moves if seat == 1] == played and record.moves[0][0] == 0
    assert record.rewards[1] == reward and len(env.as_aec().history(1)) == len(record.moves)
    assert env.legal_moves() == {}


def test_a_record_of_moves_that_were_not_kept_is_refused():
    copy = finished_episode()[0].as_aec()
    for asking in (copy.record, lambda: copy.history(0)):
        with pytest.raises(ValueError, match="history=True"):
            asking()
    copy.reset(seed=0)
    assert not copy.record().moves


@pytest.mark.filterwarnings("ignore::ludix.single_agent.IllegalActionWarning")
def test_the_record_of_a_forfeit_names_the_offender():
    env = gymnasium.make("ludix/SymbolixSmall-v0", seat=1, history=True).unwrapped
    env.reset(seed=0)
    env.step(510)
    record = env.as_aec().record()
    assert record.result == {"offender": 1} and {seat for seat, _ in record.moves} == {0}


def test_a_vector_environment_names_each_games_moves():
    envs = SeatVectorEnv("symbolix-small-v0", 3, opponent="greedy")
    envs.reset(seed=0)
    named = [sorted(moves.values()) for moves in envs.legal_moves()]
    assert named == [np.flatnonzero(mask).tolist() for mask in envs.action_masks()]
