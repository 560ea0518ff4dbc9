"""Outside the checkout, each in a new virtual environment: from a wheel, and from a git URL."""

import json
import os
import shutil
import subprocess
import sys
import venv

import pytest

from helpers import ROOT


def run(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_trains_and_evaluates(source, tmp_path):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        for name in run("git", "ls-files", cwd=ROOT).splitlines():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "source" / name)
        run(sys.executable, "-m", "build", "--outdir", "dist", "source")
        shutil.rmtree(tmp_path / "source")
        [requirement] = (tmp_path / "dist").glob("*.whl")
    venv.create(tmp_path / "env", with_pip=True)
    python, ludix = tmp_path / "env" / "bin" / "python", tmp_path / "env" / "bin" / "ludix"
    run(python, "-m", "pip", "install", "--constraint", ROOT / "requirements" / "base.txt", requirement)

    def installed_files():
        return {
            path
            for path in (tmp_path / "env").rglob("*")
            if "__pycache__" not in path.parts or ".nb" in path.suffix
        }

    before, environment = installed_files(), os.environ | {"LUDIX_CACHE_DIR": str(tmp_path / "cache")}
    assert "against tactician" in run(
        ludix, "train", "symbolix", "--steps", "1", "--eval-games", "4", env=environment
    )
    report = json.loads(
        run(ludix, "eval", "symbolix", "pretrained", "greedy", "--games", "100", "--json", env=environment)
    )
    assert report["agents"][0]["score"] > 0.9
    program = (
        "import importlib.util as u, ludix.playing.widget as w; print(u.find_spec('training'), w.__file__)"
    )
    assert run(python, "-c", program, env=environment).startswith(f"None {tmp_path}")
    assert installed_files() == before, "it must work where the installation is read-only"
    shutil.rmtree(tmp_path / "env")
