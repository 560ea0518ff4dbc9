"""The settings that a network brings to PPO, and what overrides them."""

import functools
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

import ludix
from helpers import DATA
from ludix.learners.settings import PPOSettings
from ludix.networks import AfterstateNetwork, ConvolutionalNetwork, build_network

BRIEF = {"steps": 1, "eval_games": 0, "parallel_games": 8}


def train(**settings):
    return ludix.train("symbolix", quiet=True, **BRIEF | settings)


def usual(**changes):
    return PPOSettings(**changes | BRIEF)


@pytest.mark.parametrize(
    "given",
    [
        lambda: {"network": "cnn"},
        lambda: {"network": ConvolutionalNetwork},
        lambda: {"network": functools.partial(build_network, kind="cnn")},
        lambda: {"network": build_network("symbolix", kind="cnn")},
        lambda: {"init": train(network="cnn", entropy=1)},
    ],
    ids=["a kind", "a class", "a function", "an instance", "init"],
)
def test_a_network_brings_its_settings_however_it_is_given(given):
    assert train(**given()).settings == usual(**ConvolutionalNetwork.ppo_defaults) != usual()


def test_the_default_network_brings_its_own_and_another_gets_none_of_them():
    assert train().settings == usual(**AfterstateNetwork.ppo_defaults)
    assert train(init="pretrained").settings == train(network="symbolix_lines").settings == usual()


@pytest.mark.parametrize("network", [None, "cnn"])
def test_what_the_user_gives_wins_and_the_command_repeats_the_run(network, cli):
    Path("mine.toml").write_text(
        "horizon = 32\n"
    )  # each of these is the usual default, but not this network's
    run = train(network=network, config="mine.toml", entropy=0.03)
    assert (run.settings.horizon, run.settings.entropy) == (32, 0.03)
    assert run.settings.gae_lambda == run.network.ppo_defaults["gae_lambda"]
    command = ludix.read_checkpoint(run).training["command"]
    assert "--gae-lambda" not in command
    assert cli(*shlex.split(command)[1:], "--out", "again")[0] == 0
    assert Path("again/settings.toml").read_text() == (run.folder / "settings.toml").read_text()


def test_a_small_rollout_gets_fewer_minibatches_unless_they_are_given():
    assert train(parallel_games=2, horizon=8).settings.minibatches == 4
    with pytest.raises(ValueError, match="minibatches can be at most 4"):
        train(parallel_games=2, horizon=8, minibatches=8)


@pytest.mark.parametrize(
    ("text", "kind", "changes"),
    [
        ("format_version = 1", "symbolix_lines", {"clock_drills": 0}),
        ("format_version = 2", "symbolix_lines", {}),
        ('format_version = 2\nnetwork = "cnn"', "cnn", {}),
    ],
)
def test_an_old_settings_file_means_what_it_meant(text, kind, changes):
    Path("old.toml").write_text(text)
    run = train(config="old.toml")
    assert run.network.kind == kind and run.settings == usual(threads=1, **changes)


def test_an_old_settings_file_takes_the_network_of_init():
    Path("old.toml").write_text("format_version = 2")
    assert train(config="old.toml", init=train(network="cnn", width=8)).network.kind == "cnn"


def test_an_old_run_that_is_resumed_goes_on_naming_its_network():
    shutil.copytree(DATA / "releases/0.1.0/stopped/ppo", "run")
    run = ludix.train("symbolix", out="run", resume=True, steps=128, quiet=True)
    assert "--network symbolix_lines" in ludix.read_checkpoint(run).training["command"]
    assert train(config="run").network.kind == "symbolix_lines"


def test_letter_case_never_changes_a_setting():
    def run_of(spell):
        names = (spell(name) for name in ("cnn", "small", "tactician", "greedy"))
        text = 'format_version = 2\nnetwork = "{}"\nboard = "{}"\nopponents = ["{}", "{}"]\nwidth = 4'
        Path("old.toml").write_text(text.format(*names))
        return train(config="old.toml")

    plain, other = run_of(str.lower), run_of(lambda name: name if name == "greedy" else name.upper())
    assert (other.folder / "settings.toml").read_text() == (plain.folder / "settings.toml").read_text()


def defaults_in_help(cli, capsys, *words):
    with pytest.raises(SystemExit):
        cli("train", *words, "--help")
    settings = " ".join(capsys.readouterr().out.partition("settings of td:")[0].split())
    return dict(re.findall(r"--([a-z-]+) \S+ (?:(?! --).)*\(default: ([^)]*)\)", settings))


@pytest.mark.parametrize("words", ["symbolix", "symbolix-small-v0 --network cnn", "hexrot-three-v0"])
def test_the_help_gives_the_values_that_the_run_gets(words, cli, capsys):
    shown = defaults_in_help(cli, capsys, *words.split())
    assert cli("train", *words.split(), "--steps", 1, "--eval-games", 0, "--out", "run")[0] == 0
    used = tomllib.loads(Path("run/settings.toml").read_text()) | {"eval_games": 400}
    compared = {name: shown[flag] for name in used if (flag := name.replace("_", "-")) in shown}
    assert compared == {name: str(used[name]) for name in compared}
    assert {"value_weight", "width", "entropy", "horizon", "shaping"} <= compared.keys()


def test_with_no_game_it_gives_those_of_each(cli, capsys):
    assert defaults_in_help(cli, capsys)["value-weight"].startswith("300.0 in symbolix, 2.0 in hexrot")
