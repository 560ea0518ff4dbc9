"""What a release documented or stored keeps working. The files in data/releases are never rewritten."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pytest
import torch

import ludix
from helpers import DATA, ROOT
from ludix.learners.saving import as_tensors
from ludix.trainer.loop import Trainer
from release.behaviour import CASES, games_of
from release.interface import arguments_of, flags_of, resolve

RELEASES = DATA / "releases"
STOPPED = sorted(RELEASES.glob("*/stopped/*"))
each_run = pytest.mark.parametrize("stored", STOPPED, ids=lambda run: f"{run.parts[-3]} {run.name}")


def recorded(name):
    return [
        entry for path in RELEASES.glob(f"*/{name}.json") for entry in json.loads(path.read_text()).items()
    ]


def accepts_every_call(new, old):
    """Old arguments keep their names, defaults and positions, and no new one is required."""
    positional = [word for word in old if not word.startswith("**")]
    stars = [index for index, word in enumerate(positional) if word.startswith("*")]
    positional = positional[: stars[0]] if stars else positional

    def is_kept(word):
        return word == "*" or any(each == word or each.startswith(f"{word}=") for each in new)

    def name(word):
        return word.partition("=")[0]

    return (
        all(map(is_kept, old))
        and list(map(name, new[: len(positional)])) == list(map(name, positional))
        and all("=" in word or word.startswith("*") or word in old for word in new)
    )


@pytest.mark.parametrize(
    ("new", "accepted"),
    [
        ("a b=1 * c=2", True),
        ("a=0 b=1 d=3 * c=2 **more", True),
        ("a b=2 * c=2", False),
        ("b=1 a * c=2", False),
        ("a * b=1 c=2", False),
        ("a b=1 * c=2 d", False),
        ("a b=1", False),
    ],
)
def test_the_comparison_of_arguments(new, accepted):
    assert accepts_every_call(new.split(), ["a", "b=1", "*", "c=2"]) == accepted


def test_a_documented_name_keeps_its_place_and_arguments_or_has_an_upgrade_step():
    changelog, broken = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), []
    for name, old in recorded("names"):
        try:
            is_kept = accepts_every_call(arguments_of(resolve(name)) or [], old or []) or old is None
        except AttributeError:
            is_kept = False
        broken += [name] * (not is_kept and f"| `{name}`" not in changelog)
    assert len(recorded("names")) > 200 and not broken


def test_every_flag_is_still_there():
    for command, flags in recorded("flags"):
        assert flags and set(flags) <= set(flags_of(command))


@pytest.mark.parametrize("case", CASES)
def test_a_yardstick_makes_the_same_moves(case):
    [games] = {tuple(games) for each, games in recorded("games") if each == case}
    assert tuple(games_of(case)) == games


def resume(stored):
    return ludix.train(ludix.read_checkpoint(stored).game.name, out="run", resume=True, steps=128, quiet=True)


@each_run
def test_a_run_opens_whole_and_goes_on_training(stored):
    """The algorithm may change from release to release, so its last weights are not promised."""
    shutil.copytree(stored, "run")
    with mock.patch.object(Trainer, "run", autospec=True) as run:
        resume(stored)
    trainer, saved = run.call_args.args[0], ludix.read_checkpoint(stored / "resume.safetensors").tensors()
    found = as_tensors(trainer.plan.game, trainer._state())
    seated = found["rank0/league/seated"]
    seated[seated == trainer.league._names.index("self")] = -1
    implied = {"rank0/league/drawn", "rank0/lengths"}  # by who is seated, and by the league's own lengths
    for name in {name for name in saved if "/" in name} - implied:
        torch.testing.assert_close(found[name], saved[name], rtol=0, atol=0, equal_nan=True, msg=name)
    assert ludix.read_metrics(resumed := resume(stored))[:5] == ludix.read_metrics(stored)
    assert resumed.steps == 128


@each_run
def test_a_runs_weights_play_and_its_settings_start_another(stored):
    saved = ludix.read_checkpoint(stored)
    assert ludix.evaluate(saved.game, stored, "random", games=2).games
    again = ludix.train(saved.game.name, config=stored / "settings.toml", steps=16, quiet=True)
    assert again.game == saved.game and ludix.read_checkpoint(again).network == saved.network


@each_run
def test_a_run_notices_that_its_settings_were_edited(stored):
    settings = shutil.copytree(stored, Path("run")) / "settings.toml"
    settings.write_text(settings.read_text().replace("discount = 0.99", "discount = 0.5"))
    with pytest.raises(ValueError, match="saved with discount=0.99"):
        resume(stored)
