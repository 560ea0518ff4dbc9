import gc
import os

# Before Numba is imported, here and in every subprocess: a bad index must raise, not pass unseen.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

gc.set_threshold(100_000)  # collecting less often saves a tenth of compiling and importing

import hypothesis
import pytest

hypothesis.settings.register_profile(
    "ludix",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)),
)
hypothesis.settings.load_profile("ludix")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def without_curves(request, monkeypatch):
    """Drawing its curve takes longer than all the rest of a small run."""
    if "with_curves" not in request.fixturenames:
        monkeypatch.setattr("ludix.trainer.curve.plot_curves", lambda *_: None)


@pytest.fixture
def with_curves():
    """Lets a test's runs draw their curves."""


@pytest.fixture
def cli(capsys):
    """Runs `ludix ...` in this process, and gives its status, output and errors."""
    from ludix.cli import main

    def run(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        output, errors = capsys.readouterr()
        return status, output, "".join(line for line in errors.splitlines(True) if "compiling" not in line)

    return run


@pytest.fixture(scope="session")
def short_run(tmp_path_factory):
    """A few seconds of HexRot, with several checkpoints."""
    import ludix

    folder = tmp_path_factory.mktemp("runs") / "short"
    return ludix.train(
        "hexrot", out=folder, steps=300_000, checkpoint_every=100_000, eval_games=40, threads=1, quiet=True
    )
