"""A researcher's own loss, columns, critic, and arguments for a network."""

import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import ludix
import tiny_games
from ludix.learners import registry
from ludix.learners.ppo import PPO
from ludix.networks import build_network
from ludix.single_agent import SeatEnv, SeatVectorEnv
from ludix_core import Batch
from own_code import Attending, Magnet
from small_runs import FLAGS, Own, metric, play, ppo_in, train, weights

LEAGUE = {"self": 1, "past": 1, "greedy": 1}


class Unchanged(PPO):
    pass


@pytest.mark.parametrize("game", ["hexrot", "symbolix-small-v0"])
def test_an_empty_subclass_trains_as_ppo_does(game):
    assert (
        weights(train(game, algorithm=Unchanged))
        == weights(train(game, algorithm=PPO))
        == weights(train(game))
    )


@pytest.mark.parametrize("network", [None, "symbolix_lines", "cnn", "gru", Own])
def test_a_term_is_descended_and_logged_with_any_network(network):
    settings = {"algorithm": Magnet, "network": network, "steps": 2048, "entropy": 0, "learning_rate": 0.01}
    free, pulled = (train("symbolix-small-v0", pull=pull, **settings) for pull in (1e-3, 100))
    assert 0 < metric(pulled, "magnet")[-1] / 100 < metric(free, "magnet")[-1] / 1e-3 / 2
    row = ludix.read_metrics(free)[-1]
    assert row["value_term"] == pytest.approx(free.settings.value_weight * row["value_loss"], rel=1e-3)


def test_it_resumes_exactly_in_a_league_but_only_when_it_is_given_again(cli):
    settings = {"algorithm": Magnet, "pull": 0.5, "opponents": LEAGUE, "steps": 1024}
    whole = train("symbolix-small-v0", **settings)
    train("symbolix-small-v0", out="halves", callback=lambda row: row["steps"] < 512, **settings)
    status, _, errors = cli("train", "symbolix", "--out", "halves", "--resume")
    assert status == 1 and "add --algorithm own_code:Magnet" in errors
    assert (
        "another algorithm"
        in cli("train", "symbolix", "--out", "halves", "--resume", "--algorithm", "ppo")[2]
    )
    registry._GIVEN.clear()  # as in a new process
    assert cli("train", "symbolix", "--out", "halves", "--resume", "--algorithm", "own_code:Magnet")[0] == 0
    assert weights("halves") == weights(whole)

    command = shlex.split(ludix.read_checkpoint(whole).training["command"])
    assert "--pull" in command and cli(*command[1:], "--out", "again")[0] == 0
    assert weights("again") == weights(whole) and ludix.evaluate("symbolix", whole, "random", games=2).games


@pytest.mark.parametrize("key", ["algorithm", "reward", "potential"])
def test_a_file_never_causes_an_import(key, monkeypatch):
    Path("trap.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(Path.cwd())
    Path("settings.toml").write_text(f'{key} = "trap:Magnet"')
    with pytest.raises(ValueError, match=f"never causes an import, so add --{key} "):
        train(config="settings.toml")
    assert "trap" not in sys.modules


@pytest.mark.parametrize(
    ("method", "gives", "cause"),
    [
        ("loss", lambda minibatch: minibatch.value_loss, "a dict of named terms"),
        ("loss", lambda minibatch: {"each": minibatch.entropies}, "'each' must be a scalar"),
        ("loss", lambda minibatch: {"steps": minibatch.value_loss}, "logs 'steps' itself"),
        ("extra_columns", lambda: {"short": np.zeros(3)}, "a row for each game"),
    ],
)
def test_a_mistake_in_a_subclass_is_named(method, gives, cause):
    with pytest.raises(ValueError, match=cause):
        train(algorithm=type("Mistaken", (PPO,), {method: staticmethod(gives)}))
    with pytest.raises(ValueError, match="subclass of Learner"):
        train(algorithm=Own)


def test_columns_and_extra_outputs_stay_with_their_transitions():
    class Echo(Own):
        def forward(self, observations, masks):
            return *super().forward(observations, masks), {"sum": observations.sum(1)}

    class Checking(PPO):
        def extra_columns(self):
            return {"seen": self.batch.observations.copy(), "seat": self.batch.seats}

        def loss(self, minibatch):
            assert torch.equal(minibatch.columns["seen"].float(), minibatch.observations)
            assert torch.equal(minibatch.columns["seat"], minibatch.seats)
            assert torch.equal(minibatch.outputs["sum"], minibatch.observations.sum(1))
            assert minibatch.masks.gather(1, minibatch.actions[:, None]).all()
            return super().loss(minibatch)

    run = train("symbolix", players=3, algorithm=Checking, network=Echo, clock_drills=0, opponents=LEAGUE)
    assert ludix.evaluate(run.game, run, "random", games=3, network=Echo).games


class Peeking(Own):
    """Its critic is the die that decides `gamble`, which the policy cannot see."""

    def value_from_state(self, observations, states, seats):
        return states[:, -1]


def test_the_critic_sees_the_state_and_gives_the_values_while_the_policy_sees_neither(monkeypatch):
    monkeypatch.setattr(tiny_games.Gamble, "hidden_values", lambda self, state: np.array([state["die"] / 8]))
    game = type("Shown", (tiny_games.Gamble,), {})()
    ppo = ppo_in(Batch(game, 64, 0), Peeking(game), horizon=8)
    rollout = play(ppo)
    dice = ppo.columns.read(rollout)["states"][3:, :, -1]
    assert len(np.unique(dice)) == 6 and np.array_equal(rollout.state_values[3:, :, 0], dice)
    assert rollout.observations.shape[-1] == game.layout.size


def test_a_critic_learns_and_resumes_exactly_on_the_default_network():
    class WithCritic(ludix.networks.AfterstateNetwork):
        def __init__(self, game):
            super().__init__(game, 8)
            self.critic = torch.nn.Linear(ludix.make_env(game).state_space.shape[0], 1)

        def value_from_state(self, observations, states, seats):
            return self.critic(states)

    whole = train("symbolix-small-v0", network=WithCritic)
    first = ludix.read_checkpoint(min(whole.folder.glob("checkpoints/*"))).tensors()
    assert not torch.equal(first["critic.weight"], whole.network.critic.weight)
    train("symbolix-small-v0", network=WithCritic, out="halves", callback=lambda row: not row["steps"])
    assert weights(train("symbolix-small-v0", network=WithCritic, out="halves", resume=True)) == weights(
        whole
    )


def test_those_who_train_elsewhere_get_the_state():
    task = "symbolix-secret-v0"
    envs, env = SeatVectorEnv(task, 3, opponent="greedy"), SeatEnv(task, opponent="greedy")
    envs.reset(seed=0), env.reset(seed=2)
    assert np.array_equal(envs.state()[2], env.as_aec().state()) and np.array_equal(
        envs.state()[2], env.state()
    )
    data = ludix.collect(task, "greedy", games=2, states=True)
    assert "states" not in ludix.collect(task, "greedy", games=1)
    is_first = data["seats"] == 0
    assert np.array_equal(data["states"][is_first, :2112], data["observations"][is_first])
    assert (data["states"][:, envs.state_slices["true_colours"]].sum(1) == 2).all()


def test_arguments_reach_the_constructor_and_are_used_again(cli):
    flags = ["--network", "own_code:Attending", "--steps", 512, *FLAGS]
    given = ["--network-arg", "heads=8", "sizes=(1, 2.5)", "--network-arg", "label=two words"]
    assert cli("train", "hexrot", *flags, *given, "--out", "run")[0] == 0
    expected = (8, [1, 2.5], "two words")
    assert ludix.load_agent("run", "hexrot", network=Attending).network.arguments == expected
    for again in ({"out": "run", "resume": True, "steps": 768}, {"init": "run"}, {"config": "run"}):
        assert train(network=Attending, **again).network.arguments == expected
    command = shlex.split(ludix.read_checkpoint("run").training["command"])
    assert cli(*command[1:], "--out", "again")[0] == 0
    assert ludix.read_checkpoint("again").network_args == dict(
        zip(("heads", "sizes", "label"), expected, strict=True)
    )
    for changed in ({"out": "run", "resume": True}, {"init": "run"}):
        with pytest.raises(ValueError, match=r"cannot resume with|other outputs"):
            train(network=Attending, network_args={"heads": 4}, **changed)


@pytest.mark.parametrize(
    ("network", "arguments", "cause"),
    [
        (Attending, {"head": 8}, "unexpected keyword argument 'head'"),
        (Attending, {"heads": object()}, "numbers, text, booleans"),
        (Attending, {"label": None}, "numbers, text, booleans"),
        (Attending, [8], "must map names"),
        (None, {"heads": 8}, "heads"),
        (build_network("hexrot"), {"width": 8}, "an instance already"),
    ],
)
def test_arguments_are_used_or_refused(network, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        train(network=network, network_args=arguments)
