"""TD(λ), on games whose answers are known."""

import shlex
from pathlib import Path

import numpy as np
import pytest
import torch

import hexrot_env
import ludix
import tiny_games
from ludix.learners.td import Trajectories, lambda_returns
from ludix.networks import build_network

QUICK = {
    "algorithm": "td",
    "parallel_games": 32,
    "horizon": 16,
    "minibatches": 4,
    "eval_games": 0,
    "quiet": True,
}
QUICK |= {"checkpoint_every": 10**9, "threads": 1}
FLAGS = ["--algorithm", "td", "--parallel-games", 8, "--horizon", 16, "--minibatches", 2, "--eval-games", 0]


def weights(run):
    return {name: tensor.numpy().tobytes() for name, tensor in ludix.read_checkpoint(run).tensors().items()}


def learnt_values(game):
    """For each node of a game that observes only its node, the value of each action."""
    run = ludix.train(game, steps=50_000, random_share=0.3, discount=1, **QUICK)
    return run.network.action_values(torch.eye(game.layout.size), None).detach().numpy()


@pytest.mark.parametrize(
    ("root", "values"),
    [
        (0, {0: [0, 1], 1: [1, -1]}),
        (2, {2: [-1, 0], 3: [-1, 1]}),
        (4, {4: [0, 1], 5: [-0.5, 0], 6: [-0.5, -0.5], 7: [-0.5, 1]}),
    ],
    ids=["a seat acts twice", "the loser learns", "three seats"],
)
def test_it_finds_the_values_of_best_play_in_a_tree(root, values):
    learnt = learnt_values(tiny_games.Tree(root=root))
    assert learnt[list(values)] == pytest.approx(np.array(list(values.values())), abs=0.1)
    assert all(
        learnt[node].argmax() == np.argmax(pair) for node, pair in values.items() if pair[0] != pair[1]
    )


def test_it_averages_over_chance():
    assert learnt_values(tiny_games.Gamble())[0, 1:] == pytest.approx([0.5, 0], abs=0.1)


def test_a_target_is_the_following_best_values_plus_lambda_times_their_errors():
    seats, ended = np.array([[2, 1, 1, 0]]), np.array([[False, False, True, False]])
    taken, best, rewards = (
        np.tile(row, (1, 4, 1)) for row in ([0.2, 0, -0.2], [0.4, -0.4, 0], [-0.5, 1, -0.5])
    )
    targets = lambda_returns(Trajectories(None, None, seats, taken, best, ended, rewards), 0.5, 0.5)[0]

    assert (
        targets[2].tolist() == [1, -0.5, -0.5] and np.isnan(targets[3]).all()
    )  # the mover, seat 1, is first
    assert targets[1] == pytest.approx([0.4, -0.325, -0.075])
    assert targets[0] == pytest.approx([-0.28125, 0.03125, 0.25])  # seats 2, 0 and 1


def test_nim_and_hexrot_are_learnt():
    env = ludix.make_env("nim")
    agent = ludix.load_agent(ludix.train("nim", steps=60_000, random_share=0.2, **QUICK), env)
    for sticks in (1, 2, 3, 5, 6, 7, 9, 10):
        env.reset(options={"position": {"game": "nim", "sticks": sticks, "to_move": 0}})
        assert agent.act(env) + 1 == sticks % 4
    run = ludix.train("hexrot", steps=1_000_000, **QUICK | {"parallel_games": 256, "minibatches": 16})
    assert ludix.exploitability("hexrot", run) < 0.1


def test_symbolix_is_learnt():
    run = ludix.train(
        "symbolix", steps=200_000, width=32, **QUICK | {"parallel_games": 128, "minibatches": 8}
    )
    assert ludix.evaluate("symbolix", run, "greedy", games=100).agents[0].score_interval[0] > 0.6


def test_the_compiled_perceptron_agrees_with_torch():
    batch = hexrot_env.batch(50, seed=0, max_card=3)
    network, masks = build_network(batch.game, 24, "flat_values"), torch.tensor(batch.masks).bool()
    for each in network.parameters():
        torch.nn.init.normal_(each, std=0.2)
    observations = torch.tensor(batch.observations)
    plain = network.action_values(observations, masks) * masks
    assert (
        torch.allclose(network.compiled_action_values(observations, masks), plain, atol=1e-5)
        and plain.std() > 0.1
    )


def test_neither_threads_nor_a_stop_nor_the_recorded_command_change_the_weights(cli):
    words = (
        "train",
        "symbolix",
        "--level",
        "advanced",
        "--players",
        3,
        "--width",
        32,
        "--steps",
        1024,
        *FLAGS,
    )
    words += ("--checkpoint-every", 512)
    assert (
        cli(*words, "--threads", 1, "--out", "one")[0]
        == cli(*words, "--threads", 3, "--out", "three")[0]
        == 0
    )
    assert cli(*shlex.split(ludix.read_checkpoint("one").training["command"])[1:], "--out", "again")[0] == 0
    ludix.train("symbolix", config="one", out="stopped", callback=lambda row: row["steps"] < 384)
    assert cli("train", "symbolix", "--resume", "--out", "stopped")[0] == 0
    assert weights("one") == weights("three") == weights("again") == weights("stopped")
    assert weights("one") != weights("one/checkpoints/step-000000000512.safetensors")
    assert ludix.read_metrics("one")[-1]["value_loss"] > 0


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"algorithm": "td", "entropy": 0.1}, "entropy is a setting of the algorithm ppo, not of td"),
        ({"td_lambda": 0.1}, "td_lambda is a setting of the algorithm td, not of ppo"),
        ({"algorithm": "dqn"}, "unknown algorithm"),
        ({"algorithm": "td", "init": "pretrained"}, "td trains a ValueNetwork"),
        ({"network": lambda game: build_network(game, kind="flat_values")}, "with the algorithm td"),
    ],
)
def test_what_belongs_to_the_other_algorithm_is_refused(settings, reason):
    with pytest.raises(ValueError, match=reason):
        ludix.train("hexrot", out="run", **settings)
    assert not Path("run/settings.toml").exists()


def test_a_run_keeps_its_algorithm_and_a_flag_can_choose_that_of_a_file(with_curves):
    Path("mine.toml").write_text("td_lambda = 0.25")
    run = ludix.train("hexrot", config="mine.toml", steps=1, **QUICK)
    assert run.settings.td_lambda == 0.25 and (run.folder / "curve.png").exists()
    with pytest.raises(ValueError, match="cannot resume with another algorithm"):
        ludix.train("hexrot", resume=True, algorithm="ppo")


def test_a_nan_stops_the_run_and_leaves_its_last_checkpoint(monkeypatch):
    monkeypatch.setattr("ludix.learners.td.lambda_returns", lambda rollout, *_: rollout.values + np.inf)
    with pytest.raises(ludix.TrainingError, match="NaN.*last good checkpoint"):
        ludix.train("hexrot", out="run", steps=5000, **QUICK)
    assert all(tensor.isfinite().all() for tensor in ludix.read_checkpoint("run").tensors().values())
