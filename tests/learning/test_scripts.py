import copy
import functools
import runpy
import sys
from collections import Counter

import numpy as np
import pytest
import torch
from pettingzoo.classic.tictactoe import tictactoe

import ludix
from helpers import ROOT
from ludix.networks import build_network, policy_and_value
from ludix.networks.base import perceptron
from ludix.scripting import Job
from ludix_core import Batch
from small_runs import Own
from tiny_games import Tree


@pytest.mark.parametrize(
    ("extra", "module"),
    [
        ("sb3", "sb3_contrib"),
        ("rllib", "ray"),
        ("tianshou", "tianshou"),
        ("torchrl", "tensordict"),
        ("jax", "optax"),
    ],
)
def test_a_missing_library_gives_the_command_that_installs_it(extra, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SystemExit, match=rf'^[^\n]*pip install "\.\[{extra}\]"$'):
        runpy.run_path(str(ROOT / "training" / f"{extra}_ppo.py"))


def test_dqn_learns_not_to_lose_and_its_environment_would_refuse_an_illegal_action():
    train, game = runpy.run_path(str(ROOT / "training" / "dqn.py"))["train"], ludix.make_game("hexrot")
    before, after = (
        ludix.evaluate(game, train(game, job), "greedy", games=600).agents[0].losses
        for job in (Job(minutes=0), Job(steps=100_000))
    )
    assert after < 60 and before > 200


PETTINGZOO = str(ROOT / "training" / "pettingzoo_ppo.py")


def test_the_pettingzoo_script_learns_tictactoe_v3():
    class Network(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = perceptron([18, 64, 64, 10])

        def forward(self, observations, masks):
            return self.layers(observations.flatten(1)).split([9, 1], 1)

    def losses_to_random_play():
        env, random, lost = tictactoe.env(), np.random.default_rng(0), 0
        for game in range(300):
            env.reset()
            for agent in env.agent_iter():
                seen, reward, is_over, _, _ = env.last()
                is_ours, mask = agent == env.possible_agents[game % 2], seen["action_mask"]
                lost += is_ours and reward < 0
                ours = script["policy"](network, [seen["observation"]], [mask])[0].argmax().item()
                env.step(None if is_over else ours if is_ours else random.choice(np.flatnonzero(mask)))
        return lost

    torch.manual_seed(0)
    script, network = runpy.run_path(PETTINGZOO), Network()
    assert losses_to_random_play() > 60
    settings = script["Settings"](games=32, entropy_weight=0.3)  # to meet the lines that random play takes
    script["train"](tictactoe.raw_env, network, steps=150_000, settings=settings)
    assert losses_to_random_play() < 15


def test_the_pettingzoo_script_gives_every_seat_its_reward_through_repeated_turns():
    script, game = runpy.run_path(PETTINGZOO), ludix.make_game("symbolix", players=3)
    settings = script["Settings"](horizon=400, discount=1, gae_lambda=1)
    tables = [script["Table"](ludix.make_env(game), seed) for seed in range(4)]
    settled = script["collect"](build_network(game), tables, settings)
    assert len(settled) + sum(len(table.waiting) for table in tables) == 1600
    rewards = Counter(each.reward for each in settled if each.successor is None)
    assert rewards[1] > 3 and rewards[-0.5] == 2 * rewards[1]
    followed = 0
    for each in settled:
        last = each
        while last.successor:
            last = last.successor
        if last.advantage is not None:
            assert each.value + each.advantage == pytest.approx(last.reward, abs=1e-5)
            followed += 1
    assert followed > 800


def test_the_pettingzoo_script_saves_what_it_learns_and_overwrites_nothing(monkeypatch):
    def run(*flags):
        monkeypatch.setattr("sys.argv", ["script", "hexrot", "--eval-games=2", *flags])
        runpy.run_path(PETTINGZOO, run_name="__main__")

    run("--steps=1")
    run("--steps=120000")
    before, after = (
        ludix.evaluate("hexrot", f"runs/hexrot-{number}.safetensors", "greedy", games=400).agents[0].losses
        for number in (1, 2)
    )
    assert after < before / 3
    with pytest.raises(SystemExit, match="exists already"):
        run("--out=runs/hexrot-1.safetensors")


@pytest.mark.parametrize("script", ["dqn", "selfplay"])
@pytest.mark.parametrize("network", ["cnn", "small_runs:Own"])
def test_a_script_takes_a_network(script, network, monkeypatch, capsys):
    flags = f"symbolix --players 3 --network {network} --steps 1 --eval-games 3"
    monkeypatch.setattr(ludix, "train", functools.partial(ludix.train, parallel_games=8, eval_games=0))
    monkeypatch.setattr("sys.argv", [script, *flags.split()])
    found = runpy.run_path(str(ROOT / "training" / f"{script}.py"), run_name="__main__")
    trained = found["run"].network if script == "selfplay" else found["train"](found["game"], found["job"])
    assert (
        type(trained).__name__ in ("Own", "ConvolutionalNetwork") and "tactician" in capsys.readouterr().out
    )


ALPHAZERO = str(ROOT / "training" / "alphazero.py")


def test_alphazero_learns_hexrot_and_saves_a_checkpoint(monkeypatch):
    monkeypatch.setattr("sys.argv", ["script", "hexrot", "--max-card=3", "--steps=30000", "--eval-games=2"])
    runpy.run_path(ALPHAZERO, run_name="__main__")
    learnt, new = "runs/hexrot-1.safetensors", build_network(ludix.make_game("hexrot", max_card=3))
    after, before = (
        ludix.evaluate("hexrot", each, "greedy", games=600, max_card=3) for each in (learnt, new)
    )
    assert after.agents[0].score > 0.6 > 0.4 > before.agents[0].score


@pytest.mark.parametrize(("root", "value"), [(0, 1), (2, 0), (4, 1)])
def test_alphazero_credits_each_seat_through_repeated_turns(root, value):
    script, game = runpy.run_path(ALPHAZERO), Tree(root=root)
    torch.manual_seed(0)
    network, batch = build_network(game), Batch(game, 1, seed=0)
    settings = script["Settings"](games=32, simulations=8, minibatch=64, learning_rate=0.01)
    script["train"](game, network, steps=6000, settings=settings)
    log_policy, values = policy_and_value(network, batch.observations, batch.masks)
    assert log_policy.argmax() == 1 and values.item() == pytest.approx(value, abs=0.15)


@pytest.mark.parametrize("td_lambda", [0, 1])
def test_alphazeros_returns_start_from_the_mover(td_lambda):
    script, game = runpy.run_path(ALPHAZERO), Tree(root=4)
    settings = script["Settings"](simulations=400, discount=1, td_lambda=td_lambda)
    played = script["self_play"](Batch(game, 16, seed=0), build_network(game), settings, np.arange(6))
    nodes = played.observations.argmax(axis=1)
    for node, returns in {4: [1, -0.5, -0.5], 6: [-0.5, -0.5, 1], 8: [-0.5, 1, -0.5]}.items():  # seat 0 wins
        assert played.returns[nodes == node].mean(axis=0) == pytest.approx(returns, abs=0.05)


@pytest.mark.parametrize(
    "network", [None, "cnn", "symbolix_jumps", "symbolix_lines", "symbolix_patterns", Own]
)
def test_alphazero_trains_any_network_and_repeats_from_its_seed(network):
    script, game = runpy.run_path(ALPHAZERO), ludix.make_game("symbolix", players=3, board="small")
    settings = script["Settings"](games=4, horizon=2, simulations=4, minibatch=16, capacity=12)
    first = Job(network=network).new_network(game)
    trained = [copy.deepcopy(first) for _ in range(2)]
    for each in trained:
        torch.manual_seed(0)
        assert script["train"](game, each, steps=24, settings=settings) == 24
    before, one, other = (
        torch.nn.utils.parameters_to_vector(each.parameters()) for each in (first, *trained)
    )
    assert torch.equal(one, other) and not torch.equal(one, before)
