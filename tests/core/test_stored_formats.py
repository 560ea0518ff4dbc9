"""Files that a release wrote. They are never rewritten: every later release must open them."""

import json
import shutil

import numpy as np
import pytest

import ludix
from helpers import DATA

FORMATS = DATA / "formats"


@pytest.mark.parametrize("path", sorted(FORMATS.glob("position-*.json")), ids=lambda path: path.stem)
def test_a_position(path):
    stored = json.loads(path.read_text())
    env = ludix.make_env(stored["position"]["game"], **stored["options"])
    env.reset(options={"position": stored["position"]})
    assert env.position().items() >= stored["position"].items() and env.legal_moves() == stored["legal_moves"]


@pytest.mark.parametrize("name", ["symbolix_lines", "hexrot_places", "flat"])
def test_a_checkpoint_thinks_as_it_did(name):
    path, stored = (
        FORMATS / f"checkpoint-v1-{name}.safetensors",
        json.loads((FORMATS / f"checkpoint-v1-{name}.json").read_text()),
    )
    env = ludix.make_env(
        ludix.read_checkpoint(path).game.name, **ludix.read_checkpoint(path).game.options.as_dict()
    )
    agent, values = ludix.load_agent(path, env), []
    for states in ludix.load_record(DATA / "playthroughs" / stored["game"]).states():
        env.start_from(states)
        if env.legal_moves():
            values.append(agent.advice(agent.turns_of(env))[1][0])
    assert np.allclose(values, stored["values"], atol=1e-3) and np.std(values) > 0.01


def test_a_run_resumes_with_its_settings_and_metrics():
    shutil.copytree(FORMATS / "run-v1", "run")
    before = ludix.read_metrics("run")
    run = ludix.train("hexrot", out="run", resume=True, steps=192, quiet=True)
    assert (run.settings.seed, run.settings.width, run.steps) == (3, 2, 192)
    assert ludix.read_metrics(run)[:-1] == before and len(before) == 3
    assert ludix.read_checkpoint("run/resume.safetensors").tensors()["optimiser/0/step"] == 3
