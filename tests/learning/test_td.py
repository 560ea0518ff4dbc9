"""TD(λ), on games whose answers are known."""

import shlex
from pathlib import Path

import numpy as np
import pytest
import torch

import hexrot_env
import ludix
import tiny_games
from ludix.learners.td import Rollout, write_targets
from ludix.networks import build_network
from ludix.trainer.loop import Trainer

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
    run = ludix.train(game, steps=100_000, random_share=0.3, discount=1, **QUICK)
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
    # With three seats, the others' exploring is only partly corrected for.
    assert learnt[list(values)] == pytest.approx(np.array(list(values.values())), abs=0.15)
    assert all(
        learnt[node].argmax() == np.argmax(pair) for node, pair in values.items() if pair[0] != pair[1]
    )


def test_it_averages_over_chance():
    assert learnt_values(tiny_games.Gamble())[0, 1:] == pytest.approx([0.5, 0], abs=0.1)


def targets_of(seats, ended_with, players):
    column = np.zeros((1, len(seats)), np.float32)
    ended, rewards = np.zeros(column.shape, bool), np.zeros((*column.shape, players), np.float32)
    for time, final in ended_with.items():
        ended[0, time], rewards[0, time] = True, final
    rollout = Rollout(column, column, np.array([seats]), column + 0.2, column + 0.4, ended, ended, rewards)
    write_targets(rollout, 0.5, 0.5, column, np.empty(players))
    return column[0].tolist()


def test_a_target_is_the_following_best_value_plus_lambda_times_its_error():
    # Every decision took an action worth 0.2, where the best was worth 0.4.
    second = -0.5 * (0.4 + 0.5 * (1 - 0.2))
    assert targets_of([0, 0, 1, 0], {2: [-1, 1]}, 2) == pytest.approx(
        [0.5 * (0.4 + 0.5 * (second - 0.2)), second, 1, np.nan], nan_ok=True
    )
    # Seat 0's last decision lowers its return from 1 to 0.4, so each other seat's rises by 0.3. And so on.
    assert targets_of([0, 1, 2, 0, 1, 2, 1], {3: [1, -0.5, -0.5]}, 3) == pytest.approx(
        [0.04375, -0.35, -0.2, 1, 0.5 * 0.4, np.nan, np.nan], nan_ok=True
    )


def test_optimism_that_all_seats_share_does_not_reach_their_targets():
    # Each seat thinks itself ahead at every decision, which cannot be true of all four.
    assert max(targets_of([0, 1, 2, 3] * 5, {}, 4)[:12]) < 0


def test_nim_and_hexrot_are_learnt():
    env = ludix.make_env("nim")
    agent = ludix.load_agent(ludix.train("nim", steps=60_000, random_share=0.2, **QUICK), env)
    for sticks in (1, 2, 3, 5, 6, 7, 9, 10):
        env.reset(options={"position": {"game": "nim", "sticks": sticks, "to_move": 0}})
        assert agent.act(env) + 1 == sticks % 4
    run = ludix.train("hexrot", steps=1_500_000, **QUICK | {"parallel_games": 256, "minibatches": 16})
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


def test_neither_threads_nor_a_stop_nor_the_recorded_command_change_the_weights(cli, monkeypatch):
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
    with monkeypatch.context() as patch:
        run = Trainer.run
        patch.setattr(Trainer, "run", lambda trainer, _: run(trainer, lambda: trainer.steps >= 384))
        assert cli(*words, "--out", "stopped")[0] == 143
    assert cli("train", "symbolix", "--resume", "--out", "stopped")[0] == 0
    assert weights("one") == weights("three") == weights("again") == weights("stopped")
    assert weights("one") != weights("one/checkpoints/step-000000000512.safetensors")
    assert Path("stopped/curve.png").exists() and ludix.read_metrics("one")[-1]["value_loss"] > 0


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


def test_a_run_keeps_its_algorithm_and_a_flag_can_choose_that_of_a_file():
    Path("mine.toml").write_text("td_lambda = 0.25")
    run = ludix.train("hexrot", config="mine.toml", steps=1, **QUICK)
    assert run.settings.td_lambda == 0.25
    with pytest.raises(ValueError, match="cannot resume with another algorithm"):
        ludix.train("hexrot", resume=True, algorithm="ppo")


def test_a_nan_stops_the_run_and_leaves_its_last_checkpoint(monkeypatch):
    monkeypatch.setattr("ludix.learners.td.write_targets", lambda *given: given[3].fill(np.inf))
    with pytest.raises(ludix.TrainingError, match="NaN.*last good checkpoint"):
        ludix.train("hexrot", out="run", steps=5000, **QUICK)
    assert all(tensor.isfinite().all() for tensor in ludix.read_checkpoint("run").tensors().values())
