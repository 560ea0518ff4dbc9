import json
import pkgutil
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import ludix
from documentation import blocks
from helpers import ROOT

HERE = Path(__file__).parent
ISOLATED = ["unshare", "--net", "--map-root-user", sys.executable, str(HERE / "loopback_only.py")]


def proof(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(next(line for line in done.stdout.splitlines() if line.startswith('{"before"')))


def check_learnt(found):
    assert found["after"][0] > max(0.7, found["before"][1] + 0.2)
    assert found["wins"] > 100 and 0.5 < found["losses"] / found["wins"] < 2


@pytest.fixture
def isolated(monkeypatch):
    """Ray asks cloud metadata addresses when it starts, so it runs only with loopback alone."""
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip(
            "no network namespace with loopback alone can be made here, and Ray must not run outside one"
        )
    with tempfile.TemporaryDirectory() as folder:  # short, for Ray's sockets
        monkeypatch.setenv("RAY_TMPDIR", folder)
        monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        yield ISOLATED


@pytest.mark.parametrize(("library", "steps"), [("sb3", 80_000), ("tianshou", 30_000), ("torchrl", 80_000)])
def test_it_learns_from_wins_and_losses(library, steps):
    check_learnt(proof(sys.executable, HERE / "proof.py", library, str(steps)))


def test_rllib_learns_from_wins_and_losses(isolated):
    check_learnt(proof(*isolated, sys.executable, HERE / "proof.py", "rllib", "25000"))


def test_rllib_joins_a_cluster(isolated):
    program = f"""
import subprocess, sys, ray
cluster = ray.init("local", num_cpus=3, include_dashboard=False)
joining = [sys.executable, {str(HERE / "proof.py")!r}, "rllib", "1", cluster["gcs_address"]]
sys.exit(subprocess.run(joining).returncode)
"""
    assert proof(*isolated, sys.executable, "-c", program)["losses"] > 0


@pytest.mark.parametrize("env_id", ["ludix/Symbolix-v0", "ludix/HexRot-v0"])
@pytest.mark.filterwarnings("ignore::ludix.single_agent.IllegalActionWarning")
def test_stable_baselines_checker(env_id):
    from stable_baselines3.common.env_checker import check_env

    check_env(gymnasium.make(env_id, opponent="greedy"))


@pytest.mark.parametrize("copy", [True, False])
def test_the_vec_env_resets_in_the_same_step_and_leaves_the_last_observation_alone(copy):
    from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
    from stable_baselines3.common.vec_env import VecMonitor

    from ludix.single_agent.sb3 import SeatVecEnv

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
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv

    envs = make_vec_env(
        "ludix:ludix/HexRot-v0", 2, env_kwargs={"on_illegal": "raise"}, vec_env_cls=SubprocVecEnv
    )
    try:
        envs.env_method("set_opponent", "greedy")
        model = MaskablePPO("MlpPolicy", envs, n_steps=128, n_epochs=1, seed=0).learn(256)
    finally:
        envs.close()
    assert min(episode["r"] for episode in model.ep_info_buffer) == -1


def test_the_examples_in_the_docs_run(isolated):
    program = "\n".join(blocks(ROOT / "docs" / "libraries.md", "python"))
    subprocess.run([*isolated, sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("library", ["sb3", "tianshou", "torchrl", "rllib"])
@pytest.mark.parametrize("network", [[], ["--network", "small_runs:Own"]], ids=["default", "own"])
def test_a_script_runs_on_symbolix_and_ends_in_the_arena(library, network, request, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    prefix = request.getfixturevalue("isolated") if library == "rllib" else []
    script = [sys.executable, ROOT / "training" / f"{library}_ppo.py"]
    flags = ["symbolix", "--players", "3", "--level", "advanced", "--steps", "1", "--eval-games", "3"]
    done = subprocess.run([*prefix, *script, *flags, *network], capture_output=True, text=True)
    assert done.returncode == 0 and "against tactician" in done.stdout, done.stderr


@pytest.mark.parametrize("library", ["sb3", "tianshou", "torchrl", "rllib"])
def test_a_script_repeats(library, request):
    prefix = request.getfixturevalue("isolated") if library == "rllib" else []
    program = f"""
import hashlib, runpy, hexrot_env, ludix, ludix.scripting
train = runpy.run_path({str(ROOT / "training" / f"{library}_ppo.py")!r})["train"]
batch = hexrot_env.batch(2000, seed=0)
for seed in (0, 0, 1)[: {2 if library == "rllib" else 3}]:
    trained = train(batch.game, ludix.scripting.Job(steps=5000, seed=seed))
    agent = ludix.load_agent(trained, batch, temperature=1, seed=0)
    print("digest", hashlib.sha256(agent.probabilities(agent.turns_of(batch))).hexdigest())
"""
    done = subprocess.run([*prefix, sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    first, again, *other = (line for line in done.stdout.splitlines() if line.startswith("digest"))
    assert first == again and first not in other


def test_the_vec_env_takes_options_seeds_and_a_time_limit_and_can_be_filmed():
    from stable_baselines3.common.vec_env import VecMonitor

    from ludix.single_agent.sb3 import SeatVecEnv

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


@pytest.mark.filterwarnings("ignore::ludix.single_agent.IllegalActionWarning")
def test_torchrl_opens_the_view_by_its_name():
    from torchrl.envs import GymEnv

    assert GymEnv("ludix/HexRot-v0", opponent="greedy").rollout(3)["observation"].shape[-1] == 128


@pytest.mark.parametrize(
    ("algorithm", "name", "options"),
    [
        ("sb3_contrib:MaskablePPO", "symbolix", {}),
        ("sb3_contrib:MaskablePPO", "symbolix", {"observation": "planes", "dtype": "uint8"}),
        ("sb3_contrib:MaskablePPO", "hexrot", {"normalised": True}),
        ("stable_baselines3:A2C", "hexrot", {}),
        ("stable_baselines3:DQN", "hexrot", {}),
        ("sb3_contrib:QRDQN", "hexrot", {}),
    ],
)
@pytest.mark.filterwarnings("ignore::ludix.single_agent.IllegalActionWarning")
def test_a_stable_baselines_model_is_an_agent_as_it_is(algorithm, name, options):
    from stable_baselines3.common.vec_env import VecNormalize

    from ludix.single_agent.sb3 import SeatVecEnv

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
    assert ludix.evaluate(name, model, model.policy, "random", games=4).games
    with pytest.raises(ValueError, match="this model takes observations of shape"):
        ludix.evaluate({"hexrot": "symbolix", "symbolix": "hexrot"}[name], model, "random")
