import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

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


@pytest.mark.filterwarnings("ignore::ludix.single_agent.IllegalActionWarning")
def test_torchrl_opens_the_view_by_its_name():
    from torchrl.envs import GymEnv

    assert GymEnv("ludix/HexRot-v0", opponent="greedy").rollout(3)["observation"].shape[-1] == 128
