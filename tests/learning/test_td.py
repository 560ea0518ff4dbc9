"""TD(λ), on games whose answers are known."""

from pathlib import Path

import numpy as np
import pytest
import torch

import hexrot_env
import ludix
import tiny_games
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


def test_nim_and_hexrot_are_learnt():
    env = ludix.make_env("nim")
    agent = ludix.load_agent(ludix.train("nim", steps=60_000, random_share=0.2, **QUICK), env)
    for sticks in (1, 2, 3, 5, 6, 7, 9, 10):
        env.reset(options={"position": {"game": "nim", "sticks": sticks, "to_move": 0}})
        assert agent.act(env) + 1 == sticks % 4
    run = ludix.train("hexrot", steps=700_000, **QUICK | {"parallel_games": 256, "minibatches": 16})
    assert ludix.exploitability("hexrot", run) < 0.1


def test_symbolix_is_learnt():
    run = ludix.train(
        "symbolix", steps=130_000, width=32, **QUICK | {"parallel_games": 128, "minibatches": 8}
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
    def infinite(rollout, *_):
        return rollout.action_values + np.inf

    def spoil(row):
        if row["steps"]:
            monkeypatch.setattr("ludix.learners.td.lambda_returns", infinite)

    with pytest.raises(ludix.TrainingError, match="NaN.*last good checkpoint"):
        ludix.train("hexrot", out="run", steps=5000, callback=spoil, **QUICK)
    assert all(tensor.isfinite().all() for tensor in ludix.read_checkpoint("run").tensors().values())
