import csv
import json
import warnings
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import ludix
from helpers import SOME_OPTIONS
from ludix.agents import OtherOptionsWarning
from ludix.agents.pretrained import EXPERTS, FOLDER, expert_checkpoint
from ludix.arena.seating import seatings


def uniform(observations, masks):
    return masks / masks.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("agents", "players"), [(2, 2), (2, 4), (3, 3), (3, 2), (7, 6), (9, 4)])
def test_in_each_deal_every_agent_takes_every_seat_equally_often(agents, players):
    seated = seatings(agents, players, 50, np.random.default_rng(0))
    counts = (seated[..., None] == np.arange(agents)).sum(axis=1)
    assert (counts == counts[:1, :1]).all() and counts.min() > 0


def test_a_deal_is_played_in_each_rotation_and_the_counts_are_the_records():
    report = ludix.evaluate("symbolix", "tactician", "greedy", players=3, games=20, record="games.jsonl")
    records = ludix.load_records("games.jsonl")
    assert (report.games, report.deals, len({str(record.start) for record in records})) == (21, 7, 7)
    assert sorted(record.names.index("tactician") for record in records[:3]) == [0, 1, 2]
    for agent in report.agents:
        rewards = [
            r
            for record in records
            for name, r in zip(record.names, record.rewards, strict=True)
            if name == agent.name
        ]
        assert (agent.games, agent.wins, agent.draws) == (len(rewards), rewards.count(1), rewards.count(0))


def test_a_draw_is_an_equal_share():
    report = ludix.evaluate(
        "symbolix", "random", "random", players=4, variant="strategy", quiet_limit=1, games=200
    )
    first = report.agents[0]
    assert first.draws > 150 and first.score == (first.wins + first.draws / 4) / 200


def test_the_same_seed_gives_the_same_result():
    def result(seed):
        return ludix.evaluate(
            "symbolix", "search:10", uniform, "greedy", games=8, seed=seed, record=f"{seed}.jsonl"
        ), Path(f"{seed}.jsonl").read_text()

    assert result(1) == result(1) != result(2)


def test_ratings_are_anchored_ordered_and_finite_when_an_agent_wins_everything():
    report = ludix.evaluate("symbolix", "tactician", "random", "greedy", games=40)
    tactician, random, greedy = report.agents
    assert (random.wins, random.rating, random.rating_interval) == (0, 0, (0, 0))
    assert 0 < greedy.rating < tactician.rating < tactician.rating_interval[1] < 5000
    assert ludix.evaluate("hexrot", "perfect", "greedy", games=40).agents[1].rating == 0


def test_the_three_outputs_agree_and_names_stay_text(cli, short_run):
    name = "=[red]1+1,\x1b.safetensors"
    Path(name).write_bytes(short_run.latest.read_bytes())
    words = ("eval", "hexrot", name, "greedy", "--games", 50)
    agent = json.loads(cli(*words, "--json")[1])["agents"][0]
    row = next(csv.DictReader(cli(*words, "--csv")[1].splitlines()))
    table = cli(*words)[1]
    assert (
        agent["name"] == name and row["name"] == "'=[red]1+1,\\x1b.safetensors" and row["name"][1:] in table
    )
    assert [float(row[key]) for key in ("score_low", "score_high")] == agent["score_interval"]
    assert f"{agent['score']:.1%}" in table and agent["wins"] + agent["draws"] + agent["losses"] == 50


def test_a_runs_history_is_rated_and_plotted(cli, short_run):
    status, output, _ = cli(
        "eval", "hexrot", short_run.folder, "--history", "--json", "--plot", "history.svg"
    )
    *own, random, greedy = json.loads(output)["agents"]
    assert status == 0 and own[0]["steps"] == 0 and own[-1]["steps"] == short_run.steps
    assert (
        own[-1]["rating_interval"][0] > max(own[0]["rating_interval"][1], greedy["rating"])
        and random["rating"] == 0
    )
    assert "<svg" in Path("history.svg").read_text()


def test_a_users_function_is_found_by_module_and_name(cli):
    Path("my_agent.py").write_text(
        "def act(observations, masks):\n    assert observations.dtype == 'float32'\n    return masks\n"
    )
    assert cli("eval", "symbolix", "my_agent:act", "random", "--games", 2)[0] == 0


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda seen, masks: masks.argmax(axis=1), "of shape"),
        (lambda seen, masks: np.ones(masks.shape), "apply the masks"),
        (lambda seen, masks: masks * np.nan, "NaN"),
        (lambda seen, masks: -masks, "negative"),
        (lambda seen, masks: "left", "array of numbers"),
    ],
)
def test_a_bad_function_is_told_what_is_wrong(function, reason):
    with pytest.raises(ValueError, match=reason):
        ludix.evaluate("hexrot", function, "random", games=2)


def test_a_checkpoint_plays_its_best_action_unless_given_a_temperature(short_run):
    env = ludix.make_env("hexrot")
    env.reset(seed=1)
    cold, hot = (ludix.load_agent(short_run, env, temperature=t, seed=0) for t in (0, 50))
    favour = cold.advice(cold.turns_of(env))[0][0]
    assert {cold.act(env) for _ in range(20)} == {favour.argmax()}
    assert {hot.act(env) for _ in range(300)} == set(env.legal_moves().values())


def rewritten(source, tensors=lambda found: found, **metadata):
    with safe_open(source, "pt") as opened:
        save_file(tensors(load_file(source)), "changed.safetensors", opened.metadata() | metadata)
    return "changed.safetensors"


def written(content):
    Path("file.safetensors").write_bytes(content)
    return "file.safetensors"


@pytest.mark.parametrize(
    ("game", "agent", "reason"),
    [
        ("symbolix", lambda good: good, "checkpoint of hexrot, not of symbolix"),
        ("hexrot", lambda good: written(good.read_bytes()[:-100]), "truncated"),
        ("hexrot", lambda good: written(good.read_bytes()[:50]), "truncated"),
        ("hexrot", lambda good: written(b""), "truncated"),
        ("hexrot", lambda good: written(b"PK\x03\x04 a zip of pickles"), "never opens pickles"),
        ("hexrot", lambda good: rewritten(good, version="2"), "newer"),
        ("hexrot", lambda good: rewritten(good, format="pt"), "not a Ludix checkpoint"),
        (
            "hexrot",
            lambda good: rewritten(good, network='{"kind": "hexrot_places", "width": 999999}'),
            "width",
        ),
        (
            "hexrot",
            lambda good: rewritten(good, network='{"kind": "hexrot_places", "width": 8}'),
            "does not fit",
        ),
        (
            "hexrot",
            lambda good: rewritten(good, lambda found: {k: v / 0 for k, v in found.items()}),
            "not finite",
        ),
        ("hexrot", lambda good: "runs/missing", "no checkpoint or run's folder at runs/missing"),
        ("hexrot", lambda good: ".", "not a run's folder"),
        ("hexrot", lambda good: "gredy", "did you mean 'greedy'"),
        ("hexrot", lambda good: "tactician", "plays symbolix"),
        ("hexrot", lambda good: "search:lots", "budget"),
        ("hexrot", lambda good: "nowhere:act", "No module named"),
        ("symbolix", lambda good: "perfect", "only hexrot"),
    ],
)
def test_a_bad_agent_gets_one_line(cli, short_run, game, agent, reason):
    status, output, errors = cli("eval", game, agent(short_run.latest), "random")
    assert (status, output, errors.count("\n")) == (1, "", 1) and reason in errors


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("evl", "did you mean 'eval'"),
        ("eval hexrot random", "number of agents"),
        ("eval hexrot random random --gmes 3", "did you mean '--games'"),
        ("eval hexrot random random --games many", "whole number"),
        ("eval hexrot random random --games 1e12", "5,000,000"),
        ("eval hexrot random random --players 3", "--players is an option of symbolix"),
        ("eval hexrot random random --record nowhere/games.jsonl", "folder that exists"),
        ("train", "required"),
    ],
)
def test_a_bad_command_gets_one_line(cli, words, reason):
    status, _, errors = cli(*words.split())
    assert status in (1, 2) and errors.count("\n") == 1 and reason in errors


def test_flags_can_be_typed_loosely(cli):
    words = "eval Symbolix --LEVEL=Normal Greedy --step_back true random --special-tiles no --games 2 --json"
    options = json.loads(cli(*words.split())[1])["options"]
    assert (options["level"], options["step_back"], options["special_tiles"]) == ("normal", True, False)


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)
def test_pretrained_plays_well_under_any_options_and_says_when_they_are_new_to_it(name, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = ludix.evaluate(name, "pretrained", "random", games=60, **options).agents[0]
    assert result.wins > 4 * result.losses or result.score > 0.6
    assert sum(warning.category is OtherOptionsWarning for warning in caught) == bool(options)


def test_each_pretrained_file_is_small_says_how_it_was_made_and_is_chosen_for_its_options():
    paths = sorted(FOLDER.glob("*.safetensors"))
    assert len(paths) == 6 and sum(path.stat().st_size for path in paths) < 10_000_000
    for saved in map(ludix.read_checkpoint, paths):
        assert (
            f"--seed {saved.training['seed']}" in saved.training["command"]
            and saved.training["steps"] > 10**6
        )
        with warnings.catch_warnings():
            warnings.simplefilter("error", OtherOptionsWarning)
            result = ludix.evaluate(saved.game, "pretrained", "greedy", games=600).agents[0]
        assert result.score_interval[0] > 1.5 / saved.game.players


@pytest.mark.filterwarnings("ignore::ludix.agents.OtherOptionsWarning")
@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)
def test_expert_and_master_play_under_any_options(name, options):
    result = ludix.evaluate(name, "expert", "random", games=60, **options).agents[0]
    assert result.wins > 4 * result.losses or result.score > 0.6
    env = ludix.make_env(name, **options)
    env.reset(seed=0)
    assert ludix.load_agent("master", env).act(env) in env.legal_moves().values()


def test_each_expert_says_how_it_was_made_is_chosen_for_its_options_and_is_strong():
    assert sum(path.stat().st_size for path in FOLDER.rglob("*.safetensors")) < 10_000_000
    shipped = [ludix.read_checkpoint(path) for path in sorted(EXPERTS.iterdir())]
    assert len(shipped) == 7
    for saved in shipped:
        assert "--algorithm td" in saved.training["command"] and saved.training["steps"] > 10**6
        assert expert_checkpoint(saved.game).path == saved.path
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", OtherOptionsWarning)
            rival = "pretrained" if saved.game.players == 2 else "tactician"
            result = ludix.evaluate(saved.game, "expert", rival, games=300).agents[0]
        assert result.score_interval[0] > 1 / saved.game.players
