"""What worked with a release keeps working. The files in data/releases are never rewritten."""

import functools
import json
import shutil
from pathlib import Path

import pytest
import torch

import ludix
from helpers import DATA
from release.behaviour import games_of
from release.interface import arguments_of, flags_of, import_module

RELEASES = sorted((DATA / "releases").iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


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


@each_release
def test_every_public_name_is_in_its_place_with_its_arguments(release):
    broken = []
    for place, old in recorded(release, "names").items():
        module, name = place.split(":")
        try:
            new = arguments_of(functools.reduce(getattr, name.split("."), import_module(module)))
        except (ImportError, AttributeError) as error:
            broken.append(f"{place}: {error}")
            continue
        if old is not None and not accepts_every_call(new or [], old):
            broken.append(f"{place}: took {old}, and takes {new}")
    assert not broken, "\n".join(broken)


@each_release
def test_every_flag_is_still_there(release):
    for command, flags in recorded(release, "flags").items():
        assert flags and set(flags) <= set(flags_of(command))


@pytest.mark.parametrize(
    ("case", "games"),
    [pytest.param(*entry, id=entry[0]) for each in RELEASES for entry in recorded(each, "games").items()],
)
def test_an_agent_makes_the_same_moves(case, games):
    # 0.1.0 also recorded a board from a Gymnasium view, whose seeds broke Gymnasium's contract.
    assert games_of(case) == [game for game in games if "\n" not in game]


@each_release
def test_a_run_resumes_to_the_weights_that_the_release_reached(release):
    shutil.copytree(release / "run", "run")
    run = ludix.train("symbolix", out="run", resume=True, steps=128, quiet=True)
    expected = ludix.read_checkpoint(release / "resumed.safetensors").tensors()
    # Adam turns rounding noise into whole steps of the logits' bias, which the softmax ignores.
    del expected["scorer.4.bias"]
    for name, weights in expected.items():
        assert torch.allclose(run.network.state_dict()[name], weights, atol=1e-4), name


@each_release
def test_a_run_notices_that_its_settings_were_edited(release):
    settings = shutil.copytree(release / "run", Path("run")) / "settings.toml"
    settings.write_text(settings.read_text().replace("discount = 0.99", "discount = 0.5"))
    with pytest.raises(ValueError, match="saved with discount=0.99"):
        ludix.train("symbolix", out="run", resume=True, steps=128, quiet=True)
