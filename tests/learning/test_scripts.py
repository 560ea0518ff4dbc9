import functools
import runpy
import sys

import pytest

import ludix
from helpers import ROOT
from ludix.scripting import Job


@pytest.mark.parametrize(
    ("extra", "module"),
    [("sb3", "sb3_contrib"), ("rllib", "ray"), ("tianshou", "tianshou"), ("torchrl", "tensordict")],
)
def test_a_missing_library_gives_the_command_that_installs_it(extra, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SystemExit, match=rf'^[^\n]*pip install "\.\[{extra}\]"$'):
        runpy.run_path(str(ROOT / "training" / f"{extra}_ppo.py"))


def test_dqn_learns_not_to_lose_and_its_environment_would_refuse_an_illegal_action():
    train, game = runpy.run_path(str(ROOT / "training" / "dqn.py"))["train"], ludix.make_game("hexrot")
    before, after = (
        ludix.evaluate(game, train(game, job), "greedy", games=600).agents[0].losses
        for job in (Job(minutes=0), Job(steps=100_000))
    )
    assert after < 60 and before > 200


@pytest.mark.parametrize("script", ["dqn", "selfplay"])
@pytest.mark.parametrize("network", ["cnn", "small_runs:Own"])
def test_a_script_takes_a_network(script, network, monkeypatch, capsys):
    flags = f"symbolix --players 3 --network {network} --steps 1 --eval-games 3"
    monkeypatch.setattr(ludix, "train", functools.partial(ludix.train, parallel_games=8, eval_games=0))
    monkeypatch.setattr("sys.argv", [script, *flags.split()])
    found = runpy.run_path(str(ROOT / "training" / f"{script}.py"), run_name="__main__")
    trained = found["run"].network if script == "selfplay" else found["train"](found["game"], found["job"])
    assert (
        type(trained).__name__ in ("Own", "ConvolutionalNetwork") and "tactician" in capsys.readouterr().out
    )
