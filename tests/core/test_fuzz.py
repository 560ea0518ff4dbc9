"""Whatever a reader is given, it gives a usable result or a `ValueError`. Bounds checks are on.

`FUZZ_EXAMPLES=20000 pytest tests/core/test_fuzz.py` searches for longer.
"""

import contextlib
import copy
import functools
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import ludix
from helpers import DATA, SOME_OPTIONS, is_over, random_game
from ludix.learners.settings import PPOSettings
from ludix.trainer.config import resolve
from ludix.trainer.request import read_settings_file
from symbolix_env.engine.state import CARDS, PHASES

WORDS = [
    *PHASES,
    *CARDS,
    "?",
    "??zorg",
    "zorg",
    "?change",
    "red-star",
    "?red-scientifix",
    "red",
    "e5",
    "a1",
    "e4-e5",
    "e3xe5",
    "reveal a1",
    "draw",
    "winner",
    "offender",
    "symbolix",
    "flat",
    "custom",
]
leaves = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-2, 9),
    st.sampled_from([127, 256, 2**63, -(10**50)]),
    st.floats(),
    st.sampled_from(WORDS),
    st.text(max_size=8),
)
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2),
    max_leaves=4,
)
sharing_a_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@functools.cache
def moments():
    """Games, each with a position: one in each phase that comes up, and the last."""
    found = {}
    for name, options in SOME_OPTIONS:
        for env in random_game(name, options, 0):
            found[env.game, env.position().get("phase"), is_over(env)] = (env.game, env.position())
    return list(found.values())


def mutated(data, whole):
    """With one or two parts, at any depth, replaced, dropped or doubled."""
    whole = copy.deepcopy(whole)
    for _ in range(data.draw(st.integers(1, 2))):
        part = whole
        while part:
            key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
            if isinstance(part[key], dict | list) and part[key] and data.draw(st.integers(0, 3)):
                part = part[key]
                continue
            change = data.draw(st.integers(0, 5))
            if change == 0:
                del part[key]
            elif change == 1 and isinstance(part, list):
                part.append(copy.deepcopy(part[key]))
            else:
                part[key] = data.draw(values)
            break
    return whole


@given(st.data())
def test_positions(data):
    game, position = data.draw(st.sampled_from(moments()))
    env = ludix.make_env(game.name, **game.options.as_dict())
    try:
        env.reset(seed=0, options={"position": mutated(data, position)})
    except ValueError:
        return
    agents = [ludix.load_agent(name, env, seed=0) for name in ("random", game.bots.NAMES[-1])]
    for step in range(12):
        assert game.text(env.view(0)) and env.resample(1, 0).view(1) == env.view(1)
        assert game.position(game.restore(env.position())[0]) == env.position()
        if is_over(env):
            break
        env.step(agents[step % 2].act(env))
    assert env.svg("all")


@given(st.data(), st.one_of(values, st.text(" abcei0159x-,rollefthpasvu", max_size=14)))
def test_notation(data, text):
    game, position = data.draw(st.sampled_from(moments()))
    state = game.restore(position)[0]
    with contextlib.suppress(ValueError):
        assert game.parse_move(state, text) in game.legal_moves(state).values()


@sharing_a_folder
@given(st.data(), st.sampled_from(["hexrot-2", "symbolix-advanced-grand_secret"]))
def test_records(data, name):
    lines = [json.loads(line) for line in (DATA / "playthroughs" / f"{name}.jsonl").read_text().splitlines()]
    lines = [*lines[:3], {"result": None, "rewards": [0] * len(lines[-1]["rewards"])}]
    content = "\n".join(map(json.dumps, mutated(data, lines))).encode()
    cut = data.draw(st.integers(0, 3 * len(content)))
    Path("game.jsonl").write_bytes(
        content[:cut] + data.draw(st.binary(max_size=2)) * (cut < len(content)) + content[cut:]
    )
    try:
        record = ludix.load_record("game.jsonl")
    except ValueError as error:
        assert "line" in str(error)
    else:
        assert len(record.views("all")) == len(record.moves) + 1


@sharing_a_folder
@given(
    st.dictionaries(
        st.sampled_from(
            [*PPOSettings.names(), "game", "players", "level", "device", "init", "format_version"]
        )
        | st.text(max_size=4),
        values,
        max_size=3,
    ),
    st.binary(max_size=2),
)
def test_settings(entries, noise):
    text = "".join(
        f"{key} = {json.dumps(value).replace('NaN', 'nan').replace('Infinity', 'inf')}\n"
        for key, value in entries.items()
    )
    Path("settings.toml").write_bytes(text.encode() + noise)
    game_type = type(ludix.make_game("symbolix"))
    try:
        config = resolve(game_type, read_settings_file("settings.toml", game_type))
    except ValueError as error:
        assert "settings.toml" in str(error)
    else:
        Path("again.toml").write_text(config.as_toml(), encoding="utf-8")
        assert resolve(game_type, read_settings_file("again.toml", game_type)) == config


@pytest.mark.filterwarnings("ignore:.*not trained on")
@sharing_a_folder
@given(st.data())
def test_checkpoint_metadata(data):
    source, plain = DATA / "formats" / "run-v1" / "latest.safetensors", ("format", "game")
    with safe_open(source, "numpy") as opened:
        metadata = {
            key: text if key in plain else json.loads(text) for key, text in sorted(opened.metadata().items())
        }
    metadata = {
        key: ascii(value).strip("'") if key in plain else json.dumps(value)
        for key, value in mutated(data, metadata).items()
    }
    save_file(load_file(source), "changed.safetensors", metadata)
    try:
        agent = ludix.load_agent("changed.safetensors", "hexrot")
    except ValueError as error:
        assert "changed.safetensors" in str(error)
    else:
        assert ludix.evaluate("hexrot", agent, "random", games=2).games == 2
