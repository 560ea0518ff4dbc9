"""What a user names is what is used."""

import functools
import json
import shutil
from pathlib import Path

import gymnasium
import pytest

import ludix
from helpers import random_game
from ludix.agents import OtherOptionsWarning
from ludix.networks import build_network, make_network
from small_runs import FLAGS, Own, train, weights


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    return train(max_card=3, out=tmp_path_factory.mktemp("runs") / "three")


@pytest.mark.filterwarnings("error::ludix.agents.OtherOptionsWarning")
@pytest.mark.parametrize(
    "max_card_of",
    [
        lambda run: ludix.evaluate("hexrot", "random", run, games=2).options["max_card"],
        lambda run: ludix.evaluate("hexrot", f"search:2:{run.best}", "random", games=2).options["max_card"],
        lambda run: ludix.compare("hexrot", run, "random", games=2).reports[0].options["max_card"],
        lambda run: ludix.exploit("hexrot", run, steps=1, games=2, quiet=True).options["max_card"],
        lambda run: ludix.load_agent(run, "hexrot").game.options.max_card,
        lambda run: train(init=run).game.options.max_card,
        lambda run: train(opponents=["self", run]).game.options.max_card,
        lambda run: gymnasium.make("ludix/HexRot-v0", opponent=run).unwrapped.game.options.max_card,
    ],
    ids=["evaluate", "search", "compare", "exploit", "load", "init", "league", "view"],
)
def test_a_run_supplies_the_options_that_are_left_out(three, max_card_of):
    assert max_card_of(three) == 3


def test_runs_that_disagree_are_refused_and_a_report_shows_who_is_outside_its_options(three, short_run):
    with pytest.raises(ValueError, match="max_card=3, and .* has max_card=2: give max_card"):
        ludix.evaluate("hexrot", three, short_run)
    with pytest.warns(OtherOptionsWarning):
        report = ludix.evaluate("hexrot", three, short_run, games=2, max_card=2)
    assert [bool(agent.caveat) for agent in report.agents] == [True, False]
    for shown in (" ".join(str(report).split()), report.as_csv(), json.dumps(report.as_dict())):
        assert "max_card=2 (trained on 3)" in shown


@pytest.mark.parametrize("name", ["pretrained", "Expert", "master", "greedy", "search", "past"])
def test_a_built_in_name_is_never_a_folder(name, three):
    with pytest.raises(ValueError, match="name of a built-in agent"):
        train(out=name)
    shutil.copytree(three, name)
    for folder in (f"./{name}", Path(name)):
        assert ludix.load_agent(folder, "hexrot").game == three.game == train(init=folder).game
    with pytest.raises(ValueError, match="built-in agent"):
        ludix.evaluate_history(name)
    if name != "past":
        assert ludix.load_agent(name, "hexrot").game != three.game
    if name in ("pretrained", "Expert"):
        assert ludix.read_checkpoint(train(init=name)).training["started_from"]["steps"] > 10**6


def test_exploit_keeps_all_that_it_was_given():
    Path("mine.toml").write_text("steps = 1024\nparallel_games = 32\nhorizon = 8\nseed = 5\nmax_card = 3")
    given = {"config": "mine.toml", "games": 6, "temperature": 0.5, "quiet": True}
    whole = ludix.exploit("hexrot", "pretrained", out="whole", **given)
    with pytest.raises(ludix.TrainingError, match="no match was played"):
        ludix.exploit("hexrot", "pretrained", out="run", callback=lambda row: row["steps"] < 512, **given)
    resumed = ludix.exploit("hexrot", "pretrained", out="run", resume=True, quiet=True)
    assert weights("run") == weights("whole") and ludix.read_checkpoint("run").training["steps"] == 1024
    assert {(each.games, each.seed, each.options["max_card"]) for each in (whole, resumed)} == {(6, 5, 3)}


def test_a_run_resumes_against_the_weights_that_it_began_with_or_not_at_all():
    rival, steady = train(out="rival", seed=1), {"final_learning_rate": 0.003, "final_entropy": 0.03}
    whole = train(opponents="rival", steps=1024, **steady)
    train(out="run", opponents="rival", **steady)
    train(out=rival, resume=True, seed=1, steps=4096)
    assert weights(train(out="run", resume=True, steps=1024)) == weights(whole)
    shutil.rmtree("rival/checkpoints")
    with pytest.raises(ValueError, match="rival has other weights"):
        train(out="run", resume=True, steps=2048)


class Twin(Own):
    """The shapes of `Own`, and another policy."""

    def forward(self, observations, masks):
        return super().forward(-observations, masks)


def test_another_class_and_a_width_that_cannot_hold_are_refused():
    run = train(network=Own)
    for use in (
        lambda: ludix.load_agent(run, "hexrot", network=Twin),
        lambda: train(out=run, resume=True, network=Twin(run.game)),
        lambda: train(init=run, network=Twin),
    ):
        with pytest.raises(ValueError, match="holds the network 'small_runs:Own', not"):
            use()
    for use in (
        lambda: train(network=Own, width=8),
        lambda: train(network=build_network(run.game, 16), width=8),
        lambda: train(init="pretrained", width=8),
        lambda: make_network(Own(run.game), run.game, 8),
    ):
        with pytest.raises(ValueError, match="width=8 cannot be used"):
            use()


def test_a_point_that_may_mark_thousands_is_refused(cli):
    status, _, errors = cli("train", "hexrot", "--steps", "100.000")
    assert status == 2 and "ambiguous" in errors and "100000" in errors
    assert "after 256 steps" in cli("train", "hexrot", "--steps", "1e2", *FLAGS)[1]


def test_only_a_near_name_is_suggested_and_help_keeps_to_its_game(cli, capsys):
    assert "did you mean '--learning-rate'" in cli("train", "symbolix", "--lr", 1)[2]
    with pytest.raises(ValueError, match="'board_size'; expected one of: players, level"):
        ludix.make_env("symbolix", board_size=5)
    with pytest.raises(SystemExit):
        cli("eval", "hexrot", "--help")
    assert "--max-card" in (shown := capsys.readouterr().out) and "--players" not in shown


def test_a_path_a_run_or_an_object_in_any_place_works_or_is_refused_clearly():
    run = train(out="run")
    *_, env = random_game("hexrot", {}, 0)
    env.record().save("game.jsonl")
    checkpoint, agent = ludix.read_checkpoint(run), ludix.load_agent(run, "hexrot")
    things = (run, run.latest, "run", checkpoint, run.network, agent, run.game, env, env.record(), 3, {})
    evaluate = functools.partial(ludix.evaluate, games=2)
    for use in (
        lambda thing: evaluate("hexrot", thing, "random"),
        lambda thing: evaluate(thing, "random", "random"),
        lambda thing: evaluate("hexrot", run, "random", network=thing),
        lambda thing: ludix.load_agent("random", thing),
        lambda thing: ludix.search(thing, simulations=1),
        lambda thing: ludix.save_checkpoint("saved.safetensors", "hexrot", thing),
        lambda thing: ludix.save_html(thing, "game.html"),
        lambda thing: train(init=thing, steps=1),
        lambda thing: train(config=thing, steps=1),
        ludix.read_checkpoint,
        ludix.read_metrics,
        ludix.review,
        build_network,
        agent.act,
    ):
        for thing in things:
            try:
                use(thing)
            except ValueError as error:
                assert len(str(error).split()) > 3
