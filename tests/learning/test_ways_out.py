"""However a run ends, it saves first, and what ended it goes on."""

import contextlib
import os
import signal
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch

import ludix
from forking import Forked
from small_runs import FLAGS, metric, train, weights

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


def scores(run):
    return {row["steps"]: row["score"] for row in ludix.read_metrics(run) if "score" in row}


@pytest.mark.parametrize("stop", ["callback", "signal", "signal at a checkpoint", "kill in a rating"])
def test_a_stop_is_saved_before_any_rating_and_changes_neither_the_scores_nor_the_best(stop, monkeypatch):
    settings = {"steps": 2048, "checkpoint_every": 512, "eval_games": 2}
    score_at = {0: 0.1, 512: 0.2, 768: 1.0, 1024: 0.9, 1536: 0.3, 2048: 0.4}  # 768 is not a checkpoint
    out, kill_at = "whole", None

    def evaluate(*agents, **others):
        steps = saved_steps(out)
        if steps == kill_at:
            raise KeyboardInterrupt
        return mock.Mock(agents=[mock.Mock(score=score_at[steps], score_interval=(0, 1))])

    monkeypatch.setattr("ludix.trainer.store.evaluate", evaluate)
    whole, out = train(out=out, **settings), "run"
    callback, stopped_at = {
        "callback": (lambda row: row["steps"] < 768, 768),
        "signal": (at(512, lambda: signal.raise_signal(signal.SIGINT)), 768),
        "signal at a checkpoint": (at(768, lambda: signal.raise_signal(signal.SIGINT)), 1024),
        "kill in a rating": (None, 1024),
    }[stop]
    kill_at = None if callback else 1024
    with contextlib.suppress(KeyboardInterrupt):
        train(out=out, callback=callback, **settings)
    assert saved_steps() == stopped_at and scores("run") == {0: 0.1, 512: 0.2}

    kill_at = None
    resumed = train(out=out, resume=True, **settings)
    assert scores(resumed) == scores(whole) and metric(resumed, "steps") == metric(whole, "steps")
    assert (
        weights(resumed.best)
        == weights(whole.best)
        == weights("whole/checkpoints/step-000000001024.safetensors")
    )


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
