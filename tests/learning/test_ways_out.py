"""However a run ends, it saves first, and what ended it goes on."""

import os
import signal
import sys
from pathlib import Path

import pytest
import torch

import ludix
from forking import Forked
from small_runs import FLAGS, train, weights

UNSCHEDULED = {"steps": 2048, "checkpoint_every": 10**9}


def saved_steps(run="run"):
    return ludix.read_checkpoint(Path(run) / "resume.safetensors").training["steps"]


def at(steps, happening):
    return lambda row: happening() if row["steps"] == steps else None


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda each: each.name)
def test_a_signal_saves_and_then_ends_a_sweep(ending):
    def sweep():
        for out in ("first", "second"):
            train(out=out, callback=at(512, lambda: signal.raise_signal(ending)), **UNSCHEDULED)

    train()  # which loads all that the child needs
    status, output = Forked(sweep).finish()
    assert output.endswith("KeyboardInterrupt\n") if ending == signal.SIGINT else status == -ending
    assert saved_steps("first") == 768 and not Path("second").exists()
    assert f"stopped by {ending.name}" in output and "--out first --resume" in output


def test_a_programs_own_handler_hears_the_signal_after_the_save():
    heard = []
    usual = signal.signal(signal.SIGTERM, lambda *_: heard.append(saved_steps()))
    try:
        run = train(out="run", callback=at(512, lambda: signal.raise_signal(signal.SIGTERM)), **UNSCHEDULED)
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert heard == [768] and run.stopped_by == signal.SIGTERM


def test_an_exit_in_a_callback_comes_after_the_save():
    with pytest.raises(SystemExit, match="3"):
        train(out="run", callback=at(512, lambda: sys.exit(3)), **UNSCHEDULED)
    assert saved_steps() == 512


def test_a_change_of_folder_in_mid_run_moves_nothing(tmp_path):
    Path("elsewhere").mkdir()
    run = train(out="run", callback=at(256, lambda: os.chdir("elsewhere")))
    assert run.folder == tmp_path / "run" and saved_steps(run) == 512 and not list(Path().iterdir())


@pytest.mark.parametrize("algorithm", ["ppo", "td"])
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_opponents_error_loses_only_the_update_that_it_came_in(algorithm, error, capsys):
    rows, is_broken = [], True

    def opponent(observations, masks):
        if is_broken and len(rows) == 4:
            raise error("out of ideas")
        return masks

    settings = UNSCHEDULED | {"algorithm": algorithm, "opponents": opponent}
    with pytest.raises(error, match="out of ideas"):
        train(out="run", callback=rows.append, **settings)
    assert (
        saved_steps() == 768 and ludix.read_metrics("run") == rows and "--resume" in capsys.readouterr().err
    )
    is_broken = False
    assert weights(train(out="run", resume=True, **settings)) == weights(train(**settings))


@pytest.mark.parametrize(
    "mistake", ["--init missing", "--network cnn", "--device cuda:63", "--opponent gredy", "--out expert"]
)
def test_a_refusal_leaves_nothing_for_a_bare_resume_to_start(cli, mistake):
    assert cli("train", "hexrot", *FLAGS, *mistake.split())[0] == 1 and not list(Path().iterdir())
    assert "no run of hexrot" in cli("train", "hexrot", "--resume")[2]


def test_training_leaves_the_programs_generators_alone(monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: pytest.fail("it seeded the GPUs"))
    before = torch.get_rng_state()
    train()
    assert torch.equal(torch.get_rng_state(), before)
