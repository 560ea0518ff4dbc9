"""The named tasks, and their benchmark."""

import hashlib
import json
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch
from IPython.core.formatters import DisplayFormatter
from scipy import stats

import ludix
from helpers import DATA, ROOT
from ludix.arena.matches import Match
from ludix.networks import build_network
from ludix.scripting import read_flags
from ludix.single_agent import SeatVectorEnv

SMALL = "symbolix-small-v0"
CHANGES = {
    SMALL: ("SymbolixSmall", {"board": "small"}),
    "symbolix-medium-v0": ("SymbolixMedium", {"board": "medium"}),
    "symbolix-basic-v0": ("SymbolixBasic", {}),
    "symbolix-cards-v0": ("SymbolixCards", {"level": "advanced"}),
    "symbolix-secret-v0": ("SymbolixSecret", {"variant": "grand_secret", "secret_colours": True}),
    "symbolix-four-v0": ("SymbolixFour", {"players": 4, "level": "normal"}),
    "hexrot-basic-v0": ("HexRotBasic", {}),
    "hexrot-three-v0": ("HexRotThree", {"max_card": 3}),
}
each_task = pytest.mark.parametrize("name", CHANGES)


@pytest.fixture
def matches(monkeypatch):
    """Each match that is played from now on."""
    played, play = [], Match.play
    monkeypatch.setattr(Match, "play", lambda match, *rest: played.append(match) or play(match, *rest))
    return played


def what_is_fixed(name, monkeypatch):
    """A task's options and panel, its deals, and every move that the panel makes on the first few."""
    task, moves, play = ludix.TASKS[name], hashlib.sha256(), Match.play

    def play_and_note(match, progress):
        for game in match._replace(random=np.random.default_rng(0)).games():
            moves.update(json.dumps([game.agents.tolist(), game.actions.tolist()]).encode())
        return play(match, progress)

    with monkeypatch.context() as patch:
        patch.setattr(Match, "play", play_and_note)
        result = ludix.benchmark(name, "greedy", games=8)
    return {
        "options": dict(task.options),
        "panel": result.panel,
        "games": task.games,
        "scores": result.scores,
        "moves": moves.hexdigest(),
    }


@each_task
@pytest.mark.filterwarnings("error::ludix.agents.OtherOptionsWarning")
def test_a_version_never_changes(name, monkeypatch):
    """If this fails, leave the file as it is, and give the changed task a new version."""
    assert what_is_fixed(name, monkeypatch) == json.loads((DATA / "tasks.json").read_text())[name]


@each_task
def test_a_task_is_its_game_under_every_option_and_has_both_ids(name):
    (word, changes), task = CHANGES[name], ludix.TASKS[name]
    game = ludix.make_game(task.game, **changes)
    assert list(ludix.TASKS) == list(CHANGES) and task.options == game.options.as_dict()
    assert ludix.make_game(name) == ludix.make_env(f" {name.upper()}").game == game
    assert gymnasium.make(f"ludix/{word}-v0").unwrapped.game == game
    assert gymnasium.make_vec(f"ludix/{word}-v0", 2).game == game
    assert pettingzoo.make("aec", f"ludix/{word}-v0").unwrapped.game == game


QUICKLY = {"steps": 1, "parallel_games": 8, "eval_games": 0, "quiet": True}
USES = {
    "make_game": ludix.make_game,
    "make_env": lambda name, **options: ludix.make_env(name, render_mode="ansi", **options).game,
    "one seat": lambda name, **options: SeatVectorEnv(name, 2, opponent="greedy", **options).game,
    "train": lambda name, **options: ludix.train(name, **QUICKLY, **options).game,
    "evaluate": lambda name, **options: ludix.evaluate(name, "greedy", "random", games=2, **options),
    "compare": lambda name, **options: ludix.compare(name, "greedy", "random", games=2, **options).reports[0],
    "exploit": lambda name, **options: ludix.exploit(name, "greedy", games=2, **QUICKLY, **options),
    "benchmark": lambda name, **options: ludix.benchmark(name, "random", games=2, **options),
}


@pytest.mark.parametrize("use", USES)
def test_its_name_goes_wherever_a_games_does_and_an_option_may_only_repeat_it(use):
    options = USES[use](SMALL, board=" Small", players=2).options
    assert (options if isinstance(options, dict) else options.as_dict()) == ludix.TASKS[SMALL].options
    with pytest.raises(ValueError, match=f"the task {SMALL} has players=2, not 3"):
        USES[use](SMALL, players=3)


@pytest.mark.parametrize(
    "words", ["train", "eval greedy random", "exploit greedy", "play", "eval run --history"]
)
def test_each_command_refuses_a_flag_that_contradicts_it(words, cli):
    ludix.train(SMALL, out="run", **QUICKLY)
    command, *rest = words.split()
    status, _, errors = cli(command, SMALL, *rest, "--board", "full")
    assert status == 1 and "has board=small, not full" in errors


def test_it_decides_the_options_that_a_run_would_supply(cli):
    run = ludix.train("symbolix", players=3, **QUICKLY)
    with pytest.warns(ludix.agents.OtherOptionsWarning):
        assert ludix.load_agent(run, SMALL).game == ludix.make_game(SMALL)
    report = json.loads(cli("eval", SMALL, run.folder, "--history", "--games", 2, "--json")[1])
    assert report["options"] == ludix.TASKS[SMALL].options


def test_a_script_takes_it(monkeypatch):
    monkeypatch.setattr("sys.argv", ["script.py", "hexrot-three-v0", "--steps", "5"])
    assert read_flags("")[0] == ludix.make_game("hexrot", max_card=3)


def test_a_settings_file_may_name_it_and_may_not_contradict_it():
    Path("task.toml").write_text(f'game = "{SMALL}"')
    Path("three.toml").write_text("players = 3")
    assert ludix.train("symbolix", config="task.toml", **QUICKLY).game == ludix.make_game(SMALL)
    for attempt in (
        lambda: ludix.train("symbolix", config="task.toml", players=3, **QUICKLY),
        lambda: ludix.train(SMALL, config="three.toml", **QUICKLY),
        lambda: ludix.exploit(SMALL, "greedy", config="three.toml", **QUICKLY),
    ):
        with pytest.raises(ValueError, match=r"\.toml: the task .* has players=2, not 3"):
            attempt()


def test_the_score_is_the_mean_over_the_panel(cli):
    result = ludix.benchmark(SMALL, "tactician", games=400)
    assert list(result.scores) == ["random", "greedy", "tactician", "expert"]
    assert result.scores["random"] > result.scores["greedy"] > 0.6 > 0.45 > result.scores["expert"]
    assert result.score == pytest.approx(np.mean(list(result.scores.values())))
    assert result.score_interval[0] < result.score < result.score_interval[1] < result.score + 0.04
    assert result.score_intervals["tactician"][0] < 0.5 < result.score_intervals["tactician"][1]
    printed = json.loads(cli("benchmark", SMALL, "tactician", "--games", 400, "--json")[1])
    assert printed == json.loads(json.dumps(result.as_dict()))
    assert (printed["version"], printed["options"]["board"], printed["seed"]) == (
        ludix.__version__,
        "small",
        0,
    )
    assert f"{result.score:.1%}" in str(result) and "This is a trial" in str(result)


def test_a_notebook_shows_results_as_their_tables():
    for result in (USES["benchmark"](SMALL), USES["evaluate"](SMALL)):
        assert DisplayFormatter().format(result)[0] == {"text/plain": str(result)}


def test_its_deals_are_its_own_and_the_agent_meets_three_of_one_opponent(matches):
    ludix.benchmark("symbolix-four-v0", "random", games=8)
    assert [match.names[1] for match in matches] == list(ludix.TASKS["symbolix-four-v0"].panel)
    assert all((match.seated == 0).sum(axis=0).tolist() == [2] * 4 for match in matches)
    [deals] = {frozenset(match.seeds.tolist()) for match in matches}
    ludix.evaluate("symbolix-four-v0", "random", "random", games=400)
    assert len(deals) == 2 and not deals & set(matches[-1].seeds.tolist())


def test_a_temperature_is_the_agents_alone(matches):
    ludix.benchmark(SMALL, "expert", games=2, temperature=1.5)
    assert [agent.temperature for agent in matches[-1].agents] == [1.5, 0]


def test_several_runs_are_seeds_of_one_method():
    alone = [ludix.benchmark(SMALL, name, games=200) for name in ("tactician", "expert", "search:20")]
    result, scores = ludix.benchmark(SMALL, ["tactician", "expert", "search:20"], games=200), []
    for run, own in zip(result.runs, alone, strict=True):
        assert (run.score, run.scores) == (pytest.approx(own.score), pytest.approx(own.scores))
        scores.append(run.score)
    assert result.score == pytest.approx(np.mean(scores))
    assert result.score_interval == pytest.approx(stats.ttest_1samp(scores, 0).confidence_interval())
    alike = [ludix.load_agent(name, SMALL) for name in ("search:20", "search:20")]  # but not one object
    assert ludix.benchmark(SMALL, alike, games=200).score_interval == pytest.approx(alone[2].score_interval)


class Remembering(ludix.Agent):
    def probabilities(self, turns):
        return turns.masks * (1 + turns.games[:, None] % 2)


def test_hexrot_adds_the_exact_exploitability_where_the_agent_allows_it():
    result = ludix.benchmark("hexrot-basic-v0", "greedy", "random", games=2)
    expected = [ludix.exploitability("hexrot", name) for name in ("greedy", "random")]
    assert [run.exploitability for run in result.runs] == expected
    assert result.exploitability == pytest.approx(np.mean(expected)) and "exploitability" in str(result)
    for agent in ("search:5", Remembering):
        assert ludix.benchmark("hexrot-basic-v0", "greedy", agent, games=2).exploitability is None


@pytest.mark.parametrize("temperature", [0, 0.02])
def test_the_hexrot_networks_short_cut_gives_what_asking_it_everywhere_gives(temperature):
    torch.manual_seed(0)
    game = ludix.make_game("hexrot", max_card=3, copies=3, shoe_passes=1)
    agent = ludix.load_agent(build_network(game), game, temperature=temperature)

    class Asked(ludix.Agent):
        def probabilities(self, turns):
            return agent.probabilities(turns)

    assert ludix.exploitability(game, agent) == pytest.approx(ludix.exploitability(game, Asked), abs=1e-6)


def test_every_report_says_which_weights_played(short_run, cli):
    reports = [
        json.loads(cli(*words.split(), "--games", 2, "--json")[1])
        for words in (
            f"eval hexrot {short_run.folder} greedy",
            f"benchmark hexrot-basic-v0 {short_run.folder}",
        )
    ]
    solved = json.loads(cli("solve", "hexrot", "--exploit", short_run.folder, "--json")[1])
    assert all(each["version"] == ludix.__version__ and each["options"] for each in (*reports, solved))
    first = next(iter(sorted(short_run.folder.glob("checkpoints/*"))))
    latest, earlier, searching, bot = ludix.evaluate(
        "hexrot", short_run.network, first, f"search:2:{short_run.folder}", "greedy", games=2
    ).agents
    own = [reports[0]["agents"][0], reports[1]["runs"][0], solved, vars(latest), vars(searching)]
    [digest] = {each["weights_hash"] for each in own}
    assert len(digest) == 64 and earlier.weights_hash not in (digest, None) and bot.weights_hash is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("symbolix greedy", "unknown task 'symbolix'"),
        ("symbolix-small greedy", f"did you mean '{SMALL}'"),
        (f"{SMALL} greedy --games 2001", "from 1 to 2,000"),
        (f"{SMALL} greedy --seed 1", "unknown flag"),
        (f"{SMALL} perfect", "exact solver"),
    ],
)
def test_bad_input_gets_one_line(words, cause, cli):
    status, output, errors = cli("benchmark", *words.split())
    assert status and not output and cause in errors and errors.count("\n") == 1


def test_the_citation_is_of_this_version_and_names_no_person_or_licence():
    citation = (ROOT / "CITATION.cff").read_text()
    assert f"\nversion: {ludix.__version__}\n" in citation
    assert "license" not in citation and "-names" not in citation
