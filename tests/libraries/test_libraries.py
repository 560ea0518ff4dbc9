import json
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from documentation import blocks
from helpers import ROOT
from libraries.proof import digests, learning_of, script_of

HERE = Path(__file__).parent
ISOLATED = ["unshare", "--net", "--map-root-user", sys.executable, str(HERE / "loopback_only.py")]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def proof(*command):
    return json.loads(next(line for line in run(*command).splitlines() if line.startswith("found "))[6:])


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
    check_learnt(learning_of(library, steps))


def test_rllib_learns_from_wins_and_losses(isolated):
    check_learnt(proof(*isolated, sys.executable, HERE / "proof.py", "25000"))


def test_rllib_joins_a_cluster(isolated):
    program = f"""
import subprocess, sys, ray
cluster = ray.init("local", num_cpus=3, include_dashboard=False)
joining = [sys.executable, {str(HERE / "proof.py")!r}, "1", cluster["gcs_address"]]
sys.exit(subprocess.run(joining).returncode)
"""
    assert proof(*isolated, sys.executable, "-c", program)["losses"] > 0


GUIDE = ROOT / "docs" / "how-to" / "libraries.md"


def test_the_examples_in_the_docs_run():
    names = {}
    for block in blocks(GUIDE, "python"):
        if "from ray" not in block:
            exec(compile(block, GUIDE, "exec"), names)
    assert "model" in names


def test_so_does_that_of_rllib(isolated):
    [block] = [each for each in blocks(GUIDE, "python") if "from ray" in each]
    run(*isolated, sys.executable, "-c", f"import ludix\n{block}")


ON_SYMBOLIX = ["symbolix", "--players=3", "--level=advanced", "--steps=1", "--eval-games=3"]
each_script = pytest.mark.parametrize("library", ["sb3", "tianshou", "torchrl"])


@each_script
@pytest.mark.parametrize("network", [[], ["--network=small_runs:Own"], ["--network=symbolix_jumps"]], ids=str)
def test_a_script_runs_on_symbolix_and_ends_in_the_arena(library, network, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [library, *ON_SYMBOLIX, *network])
    runpy.run_path(script_of(library), run_name="__main__")
    assert "against tactician" in capsys.readouterr().out


@pytest.mark.parametrize(
    "flags", ["--runners=0", "--runners=0 --network=symbolix_jumps", "--runners=1 --network=small_runs:Own"]
)
def test_so_does_rllibs(flags, isolated, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    assert "against tactician" in run(
        *isolated, sys.executable, script_of("rllib"), *ON_SYMBOLIX, *flags.split()
    )


@each_script
def test_a_script_repeats_from_its_seed(library):
    first, again, other = digests(library)
    assert first == again != other


def test_rllibs_repeats_too(isolated):
    first, again, other = proof(*isolated, sys.executable, HERE / "proof.py", "digests")
    assert first == again != other


@pytest.mark.filterwarnings("ignore::ludix.single_agent.IllegalActionWarning")
def test_torchrl_opens_the_view_by_its_name():
    from torchrl.envs import GymEnv

    assert GymEnv("ludix/HexRot-v0", opponent="greedy").rollout(3)["observation"].shape[-1] == 128
