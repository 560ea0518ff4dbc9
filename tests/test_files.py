"""Outputs are checked before the work, replace no input, and can be read again."""

import dataclasses
import errno
import io
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch

import ludix
from forking import Forked
from helpers import random_game
from ludix.checkpoints import save_checkpoint
from ludix.cli import main
from ludix.networks import build_network
from ludix_core.files import require_file_name
from ludix_core.records import reading
from ludix_core.records import record as records
from small_runs import FLAGS, Own, train, weights

HEXROT = ludix.make_game("hexrot")


def a_record(seed=0):
    *_, env = random_game("hexrot", {}, seed)
    return env.record()


@pytest.mark.parametrize(
    "command",
    [
        "replay game.jsonl --gif game.jsonl",
        "replay link.jsonl --gif run/../game.jsonl",
        "eval hexrot run/best.safetensors greedy --record run/best.safetensors",
        "eval hexrot search:5:run greedy --record run/metrics.jsonl",
        "eval hexrot my_policy:uniform greedy --record my_policy.py",
        "eval hexrot run --history --record run/resume.safetensors",
        "eval hexrot run --history --record plot.png --plot plot.png",
        "play hexrot --position position.json --record position.json",
        "play hexrot --opponent run --record run/latest.safetensors",
        "play hexrot --advisor run/best.safetensors --record run/best.safetensors",
    ],
)
def test_no_command_writes_over_one_of_its_inputs(cli, short_run, command, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "my_policy", raising=False)
    shutil.copytree(short_run.folder, "run")
    a_record().save("game.jsonl")
    Path("link.jsonl").symlink_to("game.jsonl")
    Path("position.json").write_text(a_record().dumps().split('"start": ')[1].split("\n")[0][:-1])
    Path("my_policy.py").write_text("def uniform(observations, masks):\n    return masks\n")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    status, _, errors = cli(*command.split())
    assert status == 1 and "would replace a file" in errors
    assert all(path.read_bytes() == content for path, content in before.items())


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="it needs a folder that even root cannot write")
def test_an_output_that_cannot_be_written_is_refused_before_any_game():
    with pytest.raises(ValueError, match="cannot save the games as /proc/games.jsonl"):
        ludix.evaluate("hexrot", lambda *_: pytest.fail("it played"), "random", record="/proc/games.jsonl")


def test_a_disk_that_fills_up_meanwhile_does_not_cost_the_report(cli, monkeypatch):
    def fill_up(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_up)
    status, output, errors = cli(
        "eval", "hexrot", "greedy", "random", "--games", 4, "--record", "games.jsonl"
    )
    assert status == 1 and "greedy" in output and "No space left" in errors and "games.jsonl" in errors


def test_a_tilde_is_the_home_folder(cli, monkeypatch, tmp_path):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    (home / "mine.toml").write_text("steps = 256")
    for command in (
        ["train", "hexrot", "--out=~/run", "--config=~/mine.toml", *FLAGS],
        ["train", "hexrot", "--out=~/run", "--resume", "--steps=512"],
        ["train", "hexrot", "--out=./~/run", "--init=~/run", "--steps=1", *FLAGS],
        ["eval", "hexrot", "~/run", "--history", "--games=2", "--record=~/games.jsonl", "--plot=~/plot.png"],
        ["replay", "~/games.jsonl", "--gif=~/game.gif"],
    ):
        assert cli(*command)[0] == 0
    assert {path.name for path in home.iterdir()} == {
        "mine.toml",
        "run",
        "games.jsonl",
        "plot.png",
        "game.gif",
    }
    assert [len(ludix.read_metrics(run)) for run in ("~/run", "./~/run")] == [3, 2]


def test_the_limit_on_records_is_for_one_game_and_holds_for_writing_too(monkeypatch):
    record = a_record()
    monkeypatch.setattr(records, "MOST_BYTES", len(record.dumps()))
    records.save_records([record] * 3, "games.jsonl")
    assert ludix.load_records("games.jsonl") == [record] * 3
    for unreadable in ([dataclasses.replace(record, names=(name, "")) for name in ("long", "x" * 10**5)], []):
        with pytest.raises(ValueError, match="may take|no games"):
            records.save_records(unreadable, "games.jsonl")
    monkeypatch.setattr(reading, "MOST_BYTES", records.MOST_BYTES - 1)
    with pytest.raises(ValueError, match="larger than the limit"):
        ludix.load_record("games.jsonl", 3)


def test_opening_one_game_replays_no_other(monkeypatch):
    games, read = [a_record(seed) for seed in range(5)], []
    records.save_records(games, "games.jsonl")
    parse = reading.parse_json
    monkeypatch.setattr(reading, "parse_json", lambda line: read.append(line) or parse(line))
    assert ludix.load_record("games.jsonl", 4) == games[3] and read == games[3].dumps().splitlines()


@pytest.mark.parametrize("training", [None, {}, {"steps": np.int64(0), "loss": torch.tensor(0.5)}], ids=repr)
def test_a_checkpoint_that_was_written_can_be_read(training):
    network = Own(HEXROT)
    network.register_buffer("attention_mask", torch.tensor([0, -torch.inf]))
    save_checkpoint("mine.safetensors", HEXROT, network, training)
    assert ludix.read_checkpoint("mine.safetensors").training["steps"] == 0
    assert ludix.load_agent("mine.safetensors", HEXROT, network=network).network is network


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"training": {"steps": 1.5}}, "steps must be"),
        ({"training": {"notes": "x" * 2**20}}, "header"),
        ({"training": {1: 1, "1": 1}}, "twice"),
        ({"training": {"when": object()}}, "JSON"),
        ({"training": [1]}, "mapping"),
        ({"extras": {"moments": torch.zeros(1)}}, "slash"),
        (
            {"network": build_network(HEXROT).requires_grad_(False)._apply(lambda each: each / 0)},
            "not finite",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_checkpoint_that_could_not_be_read_is_not_written(arguments, reason):
    with pytest.raises(ValueError, match=reason):
        save_checkpoint("mine.safetensors", HEXROT, **{"network": build_network(HEXROT)} | arguments)
    assert not list(Path().iterdir())


@pytest.mark.usefixtures("with_curves")
def test_a_run_waits_for_readers_and_no_picture_ends_it(monkeypatch):
    replace, refusals = Path.replace, iter(range(10**6))

    def as_on_windows(partial, target):
        if target.name == "curve.png" or next(refusals) % 2 == 0:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(partial, target)

    expected = weights(train())
    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr("ludix_core.files.SECONDS_FOR_READERS", 0.2)
    with pytest.warns(UserWarning, match="curve.png was not drawn"):
        assert weights(train(out="run")) == expected
    assert not list(Path("run").rglob("*.partial"))


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_no_console_encoding_loses_a_result(short_run, encoding):
    shutil.copy(short_run.latest, "λ.safetensors")

    def program():
        sys.stdin, sys.stdout = io.StringIO(), io.TextIOWrapper(io.FileIO(1, "w", closefd=False), encoding)
        print(ludix.evaluate("hexrot", "greedy", "random", games=2))
        ludix.play("hexrot", "greedy")
        assert main(["eval", "hexrot", "λ.safetensors", "greedy", "--games", "2"]) == 0
        main(["train", "--help"])

    status, output = Forked(program).finish()
    assert status == 0 and output.count("95% intervals") == 2 and "\\u03bb.safetensors" in output, output


def test_a_folder_that_refuses_new_files_is_tried_once(monkeypatch):
    refusing = mock.Mock(side_effect=PermissionError(errno.EACCES, "Access is denied"))
    monkeypatch.setattr(os, "open", refusing)
    with pytest.raises(ValueError, match="Access is denied"):
        require_file_name("games.jsonl", "the games")
    assert refusing.call_count == 1
