"""Outside the checkout, in a new virtual environment: from a wheel, and from a git URL."""

import importlib.metadata
import json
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


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The `bin` of a new environment. It borrows torch, which is slow to install, and nothing else."""
    venv.create(folder := tmp_path_factory.mktemp("env"), with_pip=True)
    [packages], torch = folder.glob("lib/*/site-packages"), importlib.metadata.distribution("torch")
    for name in {path.parts[0] for path in torch.files} - {".."}:
        (packages / name).symlink_to(torch.locate_file(name))
    yield folder / "bin"
    shutil.rmtree(folder)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_trains_and_evaluates(source, scripts, tmp_path):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        for name in run("git", "ls-files", cwd=ROOT).splitlines():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "source" / name)
        run(sys.executable, "-m", "build", "--outdir", "dist", "source")
        shutil.rmtree(tmp_path / "source")
        [requirement] = (tmp_path / "dist").glob("*.whl")

    python, ludix, pins = scripts / "python", scripts / "ludix", ROOT / "requirements" / "base.txt"
    run(python, "-m", "pip", "uninstall", "--yes", "ludix")
    run(python, "-m", "pip", "install", "--no-compile", "--constraint", pins, requirement)

    def installed_files():
        return {
            path
            for path in scripts.parent.rglob("*")
            if "__pycache__" not in path.parts or ".nb" in path.suffix
        }

    before = installed_files()
    assert "against tactician" in run(ludix, "train", "symbolix", "--steps", "1", "--eval-games", "4")
    report = json.loads(run(ludix, "eval", "symbolix", "pretrained", "greedy", "--games", "100", "--json"))
    assert report["agents"][0]["score"] > 0.9
    program = (
        "import importlib.util as u, ludix.playing.widget as w; print(u.find_spec('training'), w.__file__)"
    )
    assert run(python, "-c", program).startswith(f"None {scripts.parent}")
    assert installed_files() == before, "it must work where the installation is read-only"
