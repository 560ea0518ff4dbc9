"""Training against opponents, callbacks, and exploiters."""

import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import ludix
import tiny_games  # noqa: F401
from ludix.learners.league import MAX_PAST, PastSelves
from ludix.networks import build_network
from small_runs import FLAGS, Counting, Own, train, weights

each_algorithm = pytest.mark.parametrize("algorithm", ["ppo", "td"])
MIX = {"self": 0.3, "past": 0.5, "greedy": 0.2}


def take_one(observations, masks):
    return np.eye(3)[np.zeros(len(masks), int)]


@each_algorithm
def test_the_learner_finds_the_best_response_to_a_weak_opponent(algorithm):
    run = train("nim", algorithm=algorithm, opponents=take_one, steps=40_000, checkpoint_every=10**6)
    report = ludix.evaluate("nim", run, take_one, games=2000)
    # It can lose only a pile of one as the second seat, and of two or more never.
    assert report.seat_scores[0, 0] == 1 and report.seat_scores[0, 1] == pytest.approx(0.9, abs=0.03)
    scores = [row["score_against/<take_one>"] for row in ludix.read_metrics(run)[1:]]
    assert np.mean(scores[:3]) < 0.9 < np.mean(scores[-20:]) < 0.98


@each_algorithm
def test_only_the_learners_decisions_are_trained_on(algorithm):
    run = train(
        "nim", algorithm=algorithm, opponents=take_one, steps=2560, learning_rate=0, final_learning_rate=0
    )
    alone = train("nim", algorithm=algorithm, steps=2560, learning_rate=0, final_learning_rate=0)
    assert run.steps == alone.steps == 2560
    agent = Counting("counting", ludix.make_game("hexrot"))
    assert train(algorithm=algorithm, opponents=agent, steps=2560).steps == 2560
    assert 2000 < agent.decisions < 3400  # as many again, and none of them counted


def test_opponents_are_drawn_by_weight_and_each_gets_a_score():
    often, seldom, never = (Counting(name, ludix.make_game("nim")) for name in ("often", "seldom", "never"))
    run = train("nim", opponents={often: 6, seldom: 2, never: 0, "random": 2, "self": 1}, steps=5120)
    assert 2.5 < len(often.games) / len(seldom.games) < 3.6 and not never.games
    scores = {name: score for name, score in ludix.read_metrics(run)[-1].items() if "against" in name}
    assert scores.pop("score_against/<never>") is None and all(0 <= score <= 1 for score in scores.values())
    assert {name.split("/")[1] for name in scores} == {"<often>", "<seldom>", "random", "self"}


def test_the_score_against_each_is_its_own():
    run = train(opponents=["perfect", "random"], steps=10_240, learning_rate=0, final_learning_rate=0)
    strong, weak = (
        np.mean([score for row in ludix.read_metrics(run) if (score := row.get(name)) is not None])
        for name in ("score_against/perfect", "score_against/random")
    )
    assert strong < 0.25 and 0.4 < weak < 0.6


def test_a_view_draws_its_opponents_by_weight():
    often, seldom = (Counting(name, ludix.make_game("hexrot")) for name in ("often", "seldom"))
    envs = gymnasium.make_vec(
        "ludix/HexRot-v0", 800, opponent={often: 0.75, seldom: 0.25, "random": 0}, seat=1
    )
    envs.reset(seed=0)
    assert often.decisions + seldom.decisions >= 800 and 0.2 < seldom.decisions / 800 < 0.33
    for weighted, is_greedy in (({"greedy": 1, "random": 0}, True), ({"greedy": 0, "random": 1}, False)):
        envs = gymnasium.make_vec("ludix/HexRot-v0", 400, opponent=weighted)
        envs.reset(seed=0)
        learner = ludix.load_agent("random", "hexrot", seed=0)
        rewards = np.concatenate([envs.step(learner.act(envs))[1] for _ in range(50)])
        assert (rewards[rewards != 0].mean() < -0.3) == is_greedy
    with pytest.raises(ValueError, match="weight"):
        envs.set_opponent({"greedy": -1})


@each_algorithm
def test_a_league_of_itself_alone_is_self_play(algorithm):
    assert weights(train(algorithm=algorithm, opponents="self")) == weights(train(algorithm=algorithm))


@each_algorithm
def test_compiled_bots_give_the_run_that_they_give_at_a_table(algorithm, monkeypatch):
    def outcome():
        run = train(algorithm=algorithm, opponents=["greedy", "random", "self"], steps=2048)
        rows = [row | {"seconds": 0, "steps_per_second": 0} for row in ludix.read_metrics(run)]
        return weights(run), rows

    monkeypatch.setattr("hexrot_env.bots.BLIND", ())  # a table draws the hidden parts again for every bot
    monkeypatch.setattr("ludix.opponents.load_agent", lambda _, game: ludix.load_agent("greedy", game))
    compiled = outcome()
    monkeypatch.setattr("ludix.opponents.Bot", type(None))
    assert outcome() == compiled


def test_past_opponents_are_earlier_checkpoints_from_all_through_the_run(monkeypatch):
    met, change_over = {}, PastSelves.change_over

    def watched(past, random):
        change_over(past, random)
        own = past.agents[past.newest].network.state_dict()
        met[past.playing[past.newest]] = {name: tensor.numpy().tobytes() for name, tensor in own.items()}

    monkeypatch.setattr(PastSelves, "change_over", watched)
    run = train("nim", opponents="past", steps=5120, checkpoint_every=512)
    saved = {ludix.read_checkpoint(path).training["steps"]: path for path in run.folder.glob("checkpoints/*")}
    assert len(met) > 3 and all(own == weights(saved[steps]) for steps, own in met.items())

    network = build_network(game := ludix.make_game("nim"), 4)
    past = PastSelves(network, game)
    for steps in range(1, 200):
        past.add(steps, network)
    assert len(past.pool) <= MAX_PAST and {0, 199} <= past.pool.keys()
    assert max(np.diff(list(past.pool))) <= 16


def test_a_missing_past_checkpoint_is_named():
    run = train(out="run", opponents="past")
    min(run.folder.glob("checkpoints/*")).unlink()
    with pytest.raises(ludix.TrainingError, match=r'"past" needs .* which is gone'):
        train(out="run", resume=True, steps=1024)


@pytest.mark.parametrize(
    ("opponents", "words"),
    [
        ({}, "from 1 to 64"),
        ({"greedy": 0}, "above 0"),
        ({"greedy": -1}, "weight"),
        ({"greedy": float("nan")}, "weight"),
        ({"greedy": "1"}, "weight"),
        (["self", "Self "], "twice"),
        ([3], "or an agent"),
        ("gredy", "greedy"),
        ("tactician", "plays symbolix"),
    ],
)
def test_bad_opponents_are_refused_and_leave_no_run(opponents, words):
    with pytest.raises(ValueError, match=words):
        train(out="run", opponents=opponents)
    assert train(out="run").steps == 512


def test_the_opponents_cannot_change_on_resuming_nor_be_the_live_network():
    settings = train(out="run", opponents=MIX).folder / "settings.toml"
    with pytest.raises(ValueError, match="opponents"):
        train(out="run", resume=True, opponents="greedy")
    settings.write_text(settings.read_text().replace("greedy = 0.2", "greedy = 0.9"))
    with pytest.raises(ValueError, match="opponents"):
        train(out="run", resume=True)
    network = Own(ludix.make_game("hexrot"))
    with pytest.raises(ValueError, match='name it "self"'):
        train(network=network, opponents=network)


@pytest.mark.parametrize("name", ["planted:policy", "search:5:planted:policy", " SEARCH:5: planted:policy"])
def test_a_file_never_imports_an_opponent(name, monkeypatch):
    Path("planted.py").write_text("open('imported', 'w').close()")
    monkeypatch.syspath_prepend(Path.cwd())
    settings = train(out="run", opponents="greedy").folder / "settings.toml"
    settings.write_text(settings.read_text().replace("greedy", json.dumps(name)))
    for source in ({"config": settings}, {"out": "run", "resume": True}):
        with pytest.raises(ValueError, match="never causes an import"):
            train(**source)
    assert not Path("imported").exists() and "planted" not in sys.modules


def test_a_settings_file_gives_opponents_as_a_table():
    Path("league.toml").write_text("[opponents]\nself = 0.3\npast = 0.5\ngreedy = 0.2\n")
    assert weights(train(config="league.toml")) == weights(train(opponents=MIX)) != weights(train())


def test_a_callback_gets_each_row_and_only_false_stops_the_run():
    rows = []
    run = train(steps=1024, eval_games=2, checkpoint_every=512, callback=lambda row: rows.append(row) or 0)
    assert rows == ludix.read_metrics(run) and "score" in rows[-1] and run.stopped_by is None
    run = train(steps=1024, checkpoint_every=10**6, callback=lambda row: np.less(row["steps"], 512))
    assert ludix.read_checkpoint(run).training["steps"] == run.steps == 512
    assert [row["steps"] for row in ludix.read_metrics(run)] == [0, 256, 512]
    with pytest.raises(ValueError, match="callback must be a function"):
        train(callback="log")


def test_a_callbacks_error_comes_after_the_save():
    with pytest.raises(ZeroDivisionError):
        train(out="run", steps=1024, checkpoint_every=10**6, callback=lambda row: 1 / (row["steps"] - 512))
    assert ludix.read_checkpoint("run").training["steps"] == 512


def test_an_exploiter_finds_what_there_is_to_find():
    report = ludix.exploit(
        "nim", take_one, steps=30_000, parallel_games=64, horizon=8, quiet=True, out="response"
    )
    assert [agent.name for agent in report.agents] == ["response", "take_one"]
    assert report.agents[0].score == pytest.approx(0.95, abs=0.02)


def test_the_command_reports_the_gain_and_starts_from_the_expert_in_symbolix(cli):
    status, output, _ = cli(
        "exploit",
        "symbolix",
        "greedy",
        "--players",
        4,
        "--level",
        "normal",
        "--steps",
        1,
        "--games",
        40,
        "--out",
        "run",
    )
    assert status == 0 and "lower bound" in output and "mean reward is +0." in output
    assert ludix.read_checkpoint("run").training["settings"]["algorithm"] == "td"
    status, output, _ = cli("exploit", "hexrot", "perfect", "--steps", 1, "--games", 40, "--json")
    assert json.loads(output)["agents"][1]["name"] == "perfect"
    assert "nothing significant" in cli("exploit", "hexrot", "perfect", "--steps", 1, "--games", 40)[1]
    status, _, errors = cli("exploit", "hexrot", "greedy", "--games", 0, "--out", "unused")
    assert status and "games" in errors and not Path("unused").exists()
    assert "must be a number" in cli("train", "hexrot", "--opponent", "greedy=lots", *FLAGS)[2]


def test_tds_drills_never_falsify_what_an_opponent_remembers():
    settings = {"algorithm": "td", "width": 32, "opponents": Counting, "steps": 1}
    assert train("symbolix", **settings).settings.clock_drills == 0
    with pytest.raises(ValueError, match="would falsify"):
        train("symbolix", clock_drills=0.1, **settings)
