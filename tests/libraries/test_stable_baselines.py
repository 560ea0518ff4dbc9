"""Stable-Baselines3's contracts, and its models as agents."""

import pkgutil

import gymnasium
import numpy as np
import onnxruntime
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor, VecNormalize

import hexrot_env
import ludix
from ludix.agents.stable_baselines import SB3Network
from ludix.single_agent.sb3 import SeatVecEnv


@pytest.mark.parametrize("env_id", ["ludix/Symbolix-v0", "ludix/HexRot-v0"])
@pytest.mark.filterwarnings("ignore::ludix.single_agent.IllegalActionWarning")
def test_stable_baselines_checker(env_id):
    check_env(gymnasium.make(env_id, opponent="greedy"))


@pytest.mark.parametrize("copy", [True, False])
def test_the_vec_env_resets_in_the_same_step_and_leaves_the_last_observation_alone(copy):
    envs = VecMonitor(SeatVecEnv("hexrot", 8, opponent="greedy", on_illegal="raise", copy=copy))
    envs.seed(0)
    observations, to_move, paid = envs.reset(), envs.game.layout.slices["to_move"], set()
    assert is_masking_supported(envs)
    for _ in range(50):
        handed_out, kept = observations, observations.copy()
        observations, rewards, done, infos = envs.step(get_action_masks(envs).argmax(axis=1))
        assert np.array_equal(handed_out, kept) and observations[:, to_move][:, 0].all()
        for game in np.flatnonzero(done):
            assert (
                not infos[game]["terminal_observation"][to_move].any()
                and infos[game]["episode"]["r"] == rewards[game]
            )
            paid.add(rewards[game])
    assert -1 in paid


def test_plain_maskable_ppo_runs_in_subprocesses():
    envs = make_vec_env(
        "ludix:ludix/HexRot-v0", 2, env_kwargs={"on_illegal": "raise"}, vec_env_cls=SubprocVecEnv
    )
    try:
        envs.env_method("set_opponent", "greedy")
        model = MaskablePPO("MlpPolicy", envs, n_steps=128, n_epochs=1, seed=0).learn(256)
    finally:
        envs.close()
    assert min(episode["r"] for episode in model.ep_info_buffer) == -1


def test_the_vec_env_takes_options_seeds_and_a_time_limit_and_can_be_filmed():
    games = SeatVecEnv("symbolix", 2, render_mode="rgb_array", seat=0, max_episode_steps=1)
    envs, source = VecMonitor(games), ludix.make_env("symbolix")
    source.reset(seed=6)
    envs.seed(5), envs.reset()
    assert [games.game.position(state) == source.position() for state in games.snapshot()] == [False, True]
    envs.set_options({"position": source.position()}), envs.reset()
    assert all(games.game.position(state) == source.position() for state in games.snapshot())
    before = envs.render()
    _, _, done, infos = envs.step(games.action_masks().argmax(axis=1))
    assert done.all() and all(info["TimeLimit.truncated"] and info["episode"]["l"] == 1 for info in infos)
    assert before.dtype == np.uint8 and before.shape[2] == 3 and games.metadata["render_fps"] == 2
    envs.set_options(source.position())
    with pytest.raises(ValueError, match="a key of its own"):
        envs.reset()


@pytest.mark.parametrize(
    ("algorithm", "name", "options"),
    [
        ("sb3_contrib:MaskablePPO", "symbolix", {}),
        ("sb3_contrib:MaskablePPO", "symbolix", {"observation": "planes", "dtype": "uint8"}),
        ("sb3_contrib:MaskablePPO", "symbolix", {"observation": "jumps"}),
        ("sb3_contrib:MaskablePPO", "hexrot", {"normalised": True}),
        ("stable_baselines3:A2C", "hexrot", {}),
        ("stable_baselines3:DQN", "hexrot", {}),
        ("sb3_contrib:QRDQN", "hexrot", {}),
    ],
)
@pytest.mark.filterwarnings("ignore::ludix.single_agent.IllegalActionWarning")
def test_a_stable_baselines_model_is_an_agent_as_it_is(algorithm, name, options):
    games = SeatVecEnv(name, 200, **{key: value for key, value in options.items() if key != "normalised"})
    envs, is_masked = VecNormalize(games) if "normalised" in options else games, "Maskable" in algorithm
    sizes = {"buffer_size": 1000} if "DQN" in algorithm else {"n_steps": 8}
    model = pkgutil.resolve_name(algorithm)("MlpPolicy", envs, seed=0, **sizes).learn(1600)
    observations, masks = envs.reset(), games.action_masks()
    expected, _ = model.predict(
        observations, deterministic=True, **{"action_masks": masks} if is_masked else {}
    )
    actions, is_legal = ludix.load_agent(model, games).act(games), masks[range(200), expected]
    assert masks[range(200), actions].all() and is_legal.sum() > 10
    assert np.array_equal(actions[is_legal], expected[is_legal])
    assert ludix.evaluate(name, model, "random", games=4).games
    with pytest.raises(ValueError, match="this model takes observations of shape"):
        ludix.evaluate({"hexrot": "symbolix", "symbolix": "hexrot"}[name], model, "random")


def test_indices_are_obeyed():
    games, asked = SeatVecEnv("hexrot", 16, seat=1), []
    games.env_method("set_opponent", lambda seen, masks: asked.append(len(masks)) or masks, indices=[3])
    games.set_attr("note", "mine", indices=3)
    games.reset()
    assert set(asked) == {1}
    assert games.env_method("has_wrapper_attr", "note") == [game == 3 for game in range(16)]
    [masks] = games.env_method("get_wrapper_attr", "action_masks", indices=5)
    assert np.array_equal(masks(), games.action_masks()[5])


def trained(envs):
    return MaskablePPO("MlpPolicy", envs, n_steps=16, n_epochs=1, seed=0).learn(1024)


def test_a_model_plays_through_its_normaliser_or_is_refused():
    model, batch = trained(VecNormalize(SeatVecEnv("hexrot", 32))), hexrot_env.batch(200, seed=0)
    seen = model.get_env().normalize_obs(batch.observations)
    expected = model.predict(seen, action_masks=batch.masks == 1, deterministic=True)[0]
    model.save("model.zip"), model.get_env().save("statistics.pkl")
    with pytest.raises(ValueError, match="VecNormalize.load"):
        ludix.load_agent(MaskablePPO.load("model.zip"), batch)
    loaded = MaskablePPO.load("model.zip", env=VecNormalize.load("statistics.pkl", SeatVecEnv("hexrot", 32)))
    with pytest.raises(ValueError, match="give its model, or .*SB3Network"):
        ludix.load_agent(model.policy, batch)
    for each in (model, SB3Network(model.policy, batch, model.get_env()), loaded):
        assert np.array_equal(ludix.load_agent(each, batch).act(batch), expected)
    ludix.export_onnx("model.onnx", batch, model)
    inputs = {"observations": batch.observations, "masks": batch.masks == 1}
    assert np.array_equal(onnxruntime.InferenceSession("model.onnx").run(None, inputs)[0].argmax(1), expected)


def test_a_model_that_learnt_behind_another_wrapper_is_refused():
    model = trained(gymnasium.wrappers.NormalizeObservation(gymnasium.make("ludix/HexRot-v0")))
    with pytest.raises(ValueError, match="a wrapper had changed"):
        ludix.load_agent(model, "hexrot")


def test_values_that_were_learnt_on_scaled_rewards_come_in_the_games_units():
    model, batch = (
        trained(VecNormalize(SeatVecEnv("hexrot", 32), norm_obs=False)),
        hexrot_env.batch(9, seed=0),
    )
    scaled = (
        model.policy.predict_values(model.policy.obs_to_tensor(batch.observations)[0]).detach().numpy()[:, 0]
    )
    agent, expected = ludix.load_agent(model, batch), model.get_env().unnormalize_reward(scaled)
    assert np.allclose(agent.advice(agent.turns_of(batch))[1], expected, atol=1e-5)
    assert not np.allclose(scaled, expected, atol=0.01)


def test_the_error_for_a_zip_gives_two_lines_that_work(cli):
    model = trained(SeatVecEnv("hexrot", 32))
    model.save("model.zip")
    status, _, errors = cli("eval", "hexrot", "model.zip", "greedy")
    exec(errors.partition("ONNX file: ")[2], {"ludix": ludix, "MaskablePPO": MaskablePPO, "game": "hexrot"})
    theirs, ours = (
        ludix.evaluate("hexrot", each, "greedy", games=200).agents[0] for each in (model, "model.onnx")
    )
    assert status == 1 and (ours.wins, ours.steps) == (theirs.wins, model.num_timesteps)
    with pytest.raises(ValueError, match="use ludix.export_onnx"):
        ludix.save_checkpoint("policy.safetensors", "hexrot", model.policy)
