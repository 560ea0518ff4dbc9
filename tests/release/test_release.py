"""What a release documented or stored keeps working. The files in data/releases are never rewritten."""

import json
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch

import ludix
from helpers import DATA, ROOT
from ludix.learners.saving import as_tensors
from ludix.trainer.loop import Trainer
from release.behaviour import CASES, games_of
from release.interface import arguments_of, documented_names, flags_of, resolve
from small_runs import weights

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


def test_the_guard_reads_the_names_that_the_manual_shows():
    names = documented_names()
    assert {"ludix.train", "ludix_core.GameEnv.legal_moves", "symbolix_env.geometry"} <= names.keys()
    last_release = json.loads((max(RELEASES.iterdir()) / "names.json").read_text())
    assert len(last_release.keys() & names.keys()) > 0.95 * len(last_release)


def test_every_flag_is_still_there():
    for command, flags in recorded("flags"):
        whole = {flag for flag in flags if not flag.endswith("-")}  # the help wraps some names
        assert whole and whole <= set(flags_of(command))


@pytest.mark.parametrize("case", CASES)
def test_a_yardstick_makes_the_same_moves(case):
    [games] = {tuple(games) for each, games in recorded("games") if each == case}
    assert tuple(games_of(case)) == games


def resume(stored):
    return ludix.train(ludix.read_checkpoint(stored).game.name, out="run", resume=True, steps=128, quiet=True)


def opened(stored):
    """The trainer of a stored run before it has done anything, and the tensors that the release saved."""
    shutil.copytree(stored, "run")
    with mock.patch.object(Trainer, "run", autospec=True) as run:
        resume(stored)
    return run.call_args.args[0], ludix.read_checkpoint(stored / "resume.safetensors").tensors()


def rows_of(*columns):
    """The transitions in some columns, in no order."""
    return sorted(b"".join(np.asarray(part).tobytes() for part in row) for row in zip(*columns, strict=True))


@each_run
def test_a_run_opens_with_its_weights_its_optimiser_its_games_and_its_opponents(stored):
    trainer, saved = opened(stored)
    found = as_tensors(trainer.config.game, trainer._state()) | trainer.network.state_dict()
    assert all(name in found for name in saved if name.startswith("optimiser/") or "/" not in name)
    assert {"rank0/positions", "rank0/streams"} <= found.keys()
    for name in saved.keys() & found.keys() - {"rank0/league/seated"}:
        torch.testing.assert_close(found[name], saved[name], rtol=0, atol=0, equal_nan=True, msg=name)

    if named := ludix.read_checkpoint(stored).training.get("settings", {}).get("opponents"):
        agents = [name.lower() for name in named if name not in ("self", "past")]
        then = np.array([*["past"] * 2 * ("past" in named), *agents, "self"])[saved["rank0/league/seated"]]
        assert np.array_equal(np.array(trainer.league.names)[found["rank0/league/seated"]], then)


@each_run
def test_it_keeps_every_transition_that_it_had_not_learnt_from(stored):
    trainer, saved = opened(stored)
    old = {name.removeprefix("rank0/"): tensor.numpy() for name, tensor in saved.items()}
    rollout = trainer.learner.rollout.flattened()
    ready, pending = (rollout.take(np.flatnonzero(rows)) for rows in _ready_and_pending(rollout))
    if "samples" in old:
        known = ~np.isnan(old["targets"][:, 0])
        expected = rows_of(*(old[name][known] for name in ("samples", "actions", "targets")))
        assert rows_of(ready.observations, ready.actions[:, 0], ready.returns) == expected != []
        return
    waiting, movers = old["waiting"].ravel(), np.nonzero(old["waiting"])[1]
    kept = (old[name][waiting] for name in ("observations", "actions", "log_probabilities", "values"))
    found = (pending.observations, pending.actions[:, 0], pending.log_probabilities, pending.state_values)
    assert rows_of(*found, pending.seats) == rows_of(*kept, movers) != []
    if (is_ready := old.get("unlearnt_is_ready")) is not None:
        old["unlearnt_returns"] = old["unlearnt_advantages"] + old["unlearnt_values"]
        kept = (
            old[f"unlearnt_{name}"][is_ready] for name in ("observations", "actions", "others", "returns")
        )
        assert rows_of(ready.observations, ready.actions, ready.returns) == rows_of(*kept) != []


def _ready_and_pending(rollout):
    return rollout.has_return, (rollout.seats >= 0) & ~rollout.has_return


@each_run
def test_it_goes_on_training(stored):
    """The algorithm may change from release to release, so its last weights are not promised."""
    shutil.copytree(stored, "run")
    run = resume(stored)
    assert run.steps == 128 and ludix.read_metrics(run)[:5] == ludix.read_metrics(stored)
    assert weights(run) != weights(stored)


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
