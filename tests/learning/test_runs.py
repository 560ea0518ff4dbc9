"""A run's folder, and what a run survives."""

import errno
import os
import runpy
import shlex
import signal
import types
from pathlib import Path

import pytest
import torch

import ludix
from helpers import ROOT
from ludix.learners.ppo import PPO
from ludix.trainer.metrics import MetricsLog
from ludix.trainer.store import Store
from small_runs import FLAGS, Own, start, train, weights


def test_the_folder_holds_everything(short_run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    names = {path.name for path in short_run.folder.iterdir()}
    assert names >= {"settings.toml", "metrics.jsonl", "curve.png", "latest.safetensors", "best.safetensors"}
    metrics = ludix.read_metrics(short_run)
    rated = [row for row in metrics if "score" in row]
    assert len(list(short_run.folder.glob("checkpoints/*"))) == len(rated) == 4
    assert ludix.read_checkpoint(short_run.best).training["score"] == max(row["score"] for row in rated)
    events = EventAccumulator(str(short_run.folder / "tensorboard")).Reload().Scalars("entropy")
    assert [event.value for event in events] == pytest.approx([row["entropy"] for row in metrics[1:]])


def test_the_recorded_command_and_the_saved_settings_each_repeat_the_run(cli):
    run = train("symbolix", level="advanced", special_tiles=False, step_back=True, seed=4)
    assert cli(*shlex.split(ludix.read_checkpoint(run).training["command"])[1:], "--out", "again")[0] == 0
    assert (
        weights("again")
        == weights(run)
        == weights(ludix.train("symbolix", config=run.folder / "settings.toml"))
    )
    assert weights(
        train("symbolix", level="advanced", special_tiles=False, step_back=True, seed=5)
    ) != weights(run)


def test_after_kills_and_signals_a_run_ends_with_the_same_weights():
    options = {
        "players": 3,
        "level": "advanced",
        "variant": "grand_secret",
        "steps": 15_360,
        "checkpoint_every": 1024,
    }
    flags = [
        "symbolix",
        "--out",
        "run",
        *(word for name, value in options.items() for word in (f"--{name}", value)),
    ]

    def saves():
        return len(list(Path("run").glob("checkpoints/step-*")))

    whole = train("symbolix", **options)
    endings = [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM]
    for number, ending in enumerate(endings):
        process, enough = start(*flags, *["--resume"] * bool(number)), saves() + 2
        process.wait_for(lambda: saves() >= enough)  # noqa: B023 (it is called at once)
        if number == 0:
            with pytest.raises(ValueError, match="another process"):
                ludix.train("symbolix", out="run", resume=True)
        process.send(ending)
        status, output = process.finish()
        assert "Traceback" not in output
        if ending != signal.SIGKILL:
            assert status == 128 + ending and "--resume" in output
            assert ludix.read_checkpoint("run").training["steps"] == ludix.read_metrics("run")[-1]["steps"]
    with Path("run/metrics.jsonl").open("a") as metrics:
        metrics.write('{"steps": 99')  # as a kill in the middle of a line leaves it
    resumed = ludix.train("symbolix", out="run", resume=True, quiet=True)
    assert weights(resumed) == weights(whole)
    assert [row["steps"] for row in ludix.read_metrics(resumed)] == list(range(0, 15_361, 256))
    assert not list(Path("run").rglob("*.partial"))


def test_a_run_killed_before_its_first_save_resumes_from_the_start():
    whole = train()
    Path("early").mkdir()
    assert weights(train(out="early", resume=True)) == weights(whole)


def test_a_new_run_overwrites_nothing_and_resuming_changes_only_what_may_change():
    first, second = train(), train(seed=1)
    assert (first.folder, second.folder) == (Path("runs/hexrot-1"), Path("runs/hexrot-2"))
    before = weights(first)
    with pytest.raises(ValueError, match="not empty"):
        train(out=first.folder)
    with pytest.raises(ValueError, match="max_card=2 and cannot resume with 3"):
        train(out=first.folder, resume=True, max_card=3)
    with pytest.raises(ValueError, match="for hexrot, not symbolix"):
        ludix.train("symbolix", out=first.folder, resume=True)
    with pytest.raises(ValueError, match="no run to resume"):
        train(out="typo", resume=True)
    assert weights(ludix.train("hexrot", out=first.folder, resume=True)) == before
    longer = ludix.train("hexrot", resume=True, steps=1024)
    assert (longer.folder, longer.steps) == (second.folder, 1024)


def test_a_run_bounded_by_time_stops():
    run = train(steps=None, minutes=0.005, checkpoint_every=10**9)
    assert run.seconds >= 0.3 > ludix.read_metrics(run)[-2]["seconds"] and run.stopped_by is None


@pytest.mark.parametrize("failing_write", range(8, 12))
def test_a_full_disk_leaves_the_last_checkpoint_intact(cli, monkeypatch, failing_write):
    writes, sync = iter(range(1000)), os.fsync

    def fill_up(descriptor):
        if next(writes) >= failing_write:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_up)
    status, _, errors = cli(
        "train", "hexrot", "--steps", 1024, "--checkpoint-every", 256, "--out", "run", "--quiet", *FLAGS
    )
    assert (
        status == 1
        and "No space left" in errors
        and "last good checkpoint" in errors
        and errors.count("\n") == 1
    )
    assert all(weights(path) for path in Path("run").rglob("*.safetensors"))
    monkeypatch.setattr(os, "fsync", sync)
    assert weights(ludix.train("hexrot", out="run", resume=True)) == weights(train(steps=1024))


@pytest.mark.parametrize("place", ["playing", "learning", "saving"])
def test_a_nan_leaves_the_last_checkpoint_intact(place):
    rows = []

    class Breaking(Own):
        def forward(self, observations, masks):
            logits, values = super().forward(observations, masks)
            is_learning = torch.is_grad_enabled()
            if len(rows) == 2 and is_learning and place == "saving":
                self.body[0].weight.data[:, 1:] = 3e38  # which is finite, but overflows
                return logits.detach() + 0 * self.value.bias, self.value.bias.expand(len(masks))
            is_broken = len(rows) == 2 and place == ("learning" if is_learning else "playing")
            return logits, values * torch.nan if is_broken else values

    with pytest.raises(ludix.TrainingError, match="NaN.*last good checkpoint"):
        train(out="run", steps=2048, minibatches=1, network=Breaking, callback=rows.append)
    saved = ludix.read_checkpoint("run")
    assert saved.training["steps"] == 256 and all(each.isfinite().all() for each in saved.tensors().values())


def test_a_users_own_network_trains_resumes_and_loads():
    run = train(network=Own)
    with pytest.raises(ValueError, match="user's network, 'Own'"):
        ludix.load_agent(run, "hexrot")
    longer = train(network=Own, out=run.folder, resume=True, steps=768)
    agent = ludix.load_agent(run, "hexrot", network=Own(run.game))
    assert torch.equal(agent.network.policy.weight, longer.network.policy.weight)
    assert not torch.equal(agent.network.policy.weight, run.network.policy.weight)
    assert ludix.evaluate("hexrot", agent, "random", games=10).games == 10


def test_a_run_can_start_from_anothers_weights(short_run):
    run = train(init=short_run, max_card=3)
    assert (
        weights(run.folder / "checkpoints" / "step-000000000000.safetensors")
        == weights(short_run)
        != weights(run)
    )
    assert ludix.read_checkpoint(run).training["started_from"]["steps"] == short_run.steps


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"init": "missing.safetensors"}, "no checkpoint"),
        ({"device": "cuda:63"}, "not available"),
        ({"device": "gpu"}, "unknown device"),
        ({"network": 3}, "torch module"),
        ({"minutes": 1}, "not both"),
        ({"learning_rat": 1}, "did you mean 'learning_rate'"),
        ({"entropy": float("nan")}, "entropy must be a number"),
    ],
)
def test_a_refused_run_leaves_its_folder_free(settings, reason):
    with pytest.raises(ValueError, match=reason):
        train(out="run", **settings)
    assert train(out="run").steps == 512


def test_settings_files_as_people_save_them():
    Path("réglages.toml").write_bytes(
        "\ufeff# mine\r\n\r\n Max-Card = 3\r\nminutes = 5\r\nseed=7\r\n".encode()
    )
    run = train(config="réglages.toml", seed=8)
    assert (run.game.options.max_card, run.settings.seed, run.settings.minutes, run.steps) == (
        3,
        8,
        None,
        512,
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("horizen = 9", "did you mean 'horizon'"),
        ("seed = ", "line 1|end of document"),
        ("[ppo]\nclip = 0.1", "top level"),
        ("seed = 'one'", "seed must be a whole number"),
        ("format_version = 4", "newer"),
        ("seed = " + "[" * 5000 + "]" * 5000, "nested"),
        ("#" * 20_000, "limit"),
    ],
    ids=range(7),
)
def test_a_bad_settings_file_is_named_with_the_cause(text, reason):
    Path("bad.toml").write_text(text)
    with pytest.raises(ValueError, match=f"bad.toml.*({reason})"):
        train(config="bad.toml")


def test_the_log_keeps_a_bounded_number_of_rows_in_memory(tmp_path):
    log = MetricsLog(tmp_path, 0)
    for steps in range(5000):
        log.add({"steps": steps, "entropy": 1.0} | ({"score": 0.5} if steps % 251 == 0 else {}))
    assert sum("score" in row for row in log.plotted) == 20
    assert len(log.plotted) <= 2000 and len(ludix.read_metrics(tmp_path)) == 5000


def test_the_self_play_script(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["selfplay.py", "hexrot", "--steps", "150000", "--eval-games", "200"])
    runpy.run_path(str(ROOT / "training" / "selfplay.py"), run_name="__main__")
    assert float(capsys.readouterr().out.split("against greedy")[1].split("%")[0]) > 80


def test_checkpoints_take_little_of_a_timed_run(monkeypatch):
    clock = [0.0]

    def lasting(seconds, method):
        return lambda *arguments: clock.append(clock[-1] + seconds) or method(*arguments)

    monkeypatch.setattr("ludix.trainer.loop.time", types.SimpleNamespace(monotonic=lambda: clock[-1]))
    monkeypatch.setattr(PPO, "update", lasting(1, PPO.update))
    monkeypatch.setattr(Store, "save", lasting(2, Store.save))
    run = train(steps=None, minutes=1, checkpoint_every=None)
    assert run.steps // 256 >= 54 and len(list(run.folder.glob("checkpoints/*"))) >= 4
