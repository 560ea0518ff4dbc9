"""A network says what it can do by its methods and outputs, and then trains as ours do."""

import runpy
import threading

import numpy as np
import pytest
import torch
from torch import nn

import ludix
import tiny_games
from helpers import ROOT
from ludix.networks import AfterstateNetwork, FlatValueNetwork, ValueNetwork, build_network, policy_and_value
from small_runs import Own, metric, train, weights

TREE = tiny_games.Tree(root=4)  # of three seats. Seat 0 wins if the nodes 4, 5 and 7 each take action 1.
NODES, ALL_LEGAL = np.eye(9, dtype=np.uint8), np.ones((9, 2), np.int8)


class Table(nn.Module):
    """A logit and every seat's value, for each node and action."""

    def __init__(self, game):
        super().__init__()
        self.table = nn.Parameter(torch.zeros(game.layout.size, game.action_count, 1 + game.players))

    def rows(self, observations):
        return self.table[observations.argmax(1)]


class ValuesEverySeat(Table):
    def forward(self, observations, masks):
        return self.rows(observations)[:, :, 0], self.rows(observations)[:, 0, 1:]


class ValuesEachAction(Table):
    def forward(self, observations, masks):
        return self.rows(observations)[:, :, 0], self.rows(observations)[:, :, 1:]


class ValuesEachActionForTheMover(Table):
    def forward(self, observations, masks):
        return self.rows(observations)[:, :, 0], self.rows(observations)[:, :, 1:2]


class ScoresListedActions(Table):
    def score_actions(self, observations, masks, games, actions):
        assert masks[games, actions].all()
        scores = self.rows(observations)[games, actions]
        return scores[:, 0], scores[:, 1:]


class HasNoPolicy(Table):
    def forward(self, observations, masks):
        return None, self.rows(observations)[:, :, 1:]


class ScoresListedActionsWithNoPolicy(Table):
    def score_actions(self, observations, masks, games, actions):
        return None, self.rows(observations)[games, actions, 1]


@pytest.mark.parametrize(
    ("network", "algorithm"),
    [
        (ValuesEverySeat, "ppo"),
        (ValuesEachAction, "ppo"),
        (ValuesEachActionForTheMover, "ppo"),
        (ScoresListedActions, "ppo"),
        (HasNoPolicy, "td"),
        (ScoresListedActionsWithNoPolicy, "td"),
    ],
)
def test_each_form_solves_a_tree_and_is_an_agent(network, algorithm):
    exploring = {"entropy": 0.3, "final_entropy": 0.05} if algorithm == "ppo" else {"random_share": 0.3}
    settings = {"steps": 12_000, "learning_rate": 0.1, "checkpoint_every": 10**6} | exploring
    run = train(TREE, network=network, algorithm=algorithm, **settings)
    log_policy, values = policy_and_value(run.network, NODES, ALL_LEGAL, 3)
    assert log_policy[[4, 5, 7]].argmax(1).tolist() == [1, 1, 1]
    expected = [1, -0.5, -0.5] if values.dim() == 2 else 1
    assert values[4].tolist() == pytest.approx(expected, abs=0.15)
    loaded, batch = ludix.load_agent(run, TREE, network=network), ludix.make_env(TREE)
    batch.reset(seed=0)
    assert loaded.act(batch) == 1 == ludix.search(batch, loaded, 20, seed=0).actions[0]
    with pytest.raises(ValueError, match="train it with the algorithm"):
        train(TREE, network=network, algorithm={"ppo": "td", "td": "ppo"}[algorithm])


def test_an_update_scores_only_a_few_legal_actions_on_a_thread_of_its_own():
    learning, playing = set(), set()

    class Watched(ScoresListedActions):
        def score_actions(self, observations, masks, games, actions):
            listed = games.bincount().max().item()
            (learning if torch.is_grad_enabled() else playing).add((threading.get_ident(), listed))
            return super().score_actions(observations, masks, games, actions)

    train(network=Watched, threads=2)
    assert max(listed for _, listed in learning) == 3 < min(listed for _, listed in playing)
    assert {thread for thread, _ in learning} > {thread for thread, _ in playing}


def test_its_own_actor_plays_and_is_checked():
    class WithActor(ValuesEachAction):
        columns = slice(None)

        def forward(self, observations, masks):
            assert len(masks) != 32  # the number of games in play
            return super().forward(observations, masks)

        def make_actor(self, game):
            table = self.table.detach().numpy()[:, self.columns].copy()
            return lambda seen, masks: (table[seen.argmax(1), :, 0], table[seen.argmax(1), :, 1:])

    assert weights(train(TREE, network=WithActor)) == weights(train(TREE, network=ValuesEachAction))
    WithActor.columns = slice(1)
    with pytest.raises(ValueError, match="wrong shapes"):
        train(TREE, network=WithActor)


@pytest.mark.parametrize("kind", ["symbolix_afterstates", "symbolix_patterns", "cnn"])
def test_an_empty_subclass_trains_to_its_parents_weights(kind):
    parent = build_network("symbolix-small-v0", 32, kind)
    child = type("Child", (type(parent),), {})(ludix.make_game("symbolix-small-v0"), 32)
    child.load_state_dict(parent.state_dict())
    algorithm = "td" if kind == "symbolix_patterns" else "ppo"
    runs = [train("symbolix-small-v0", network=each, algorithm=algorithm) for each in (parent, child)]
    assert weights(runs[0]) == weights(runs[1])


@pytest.mark.parametrize("method", ["forward", "score_actions"])
def test_a_subclass_plays_and_learns_through_what_it_overrides(method):
    def flattened(self, *inputs):
        logits, values = getattr(AfterstateNetwork, method)(self, *inputs)
        return 0 * logits, values + self.bias

    network = type("Flattened", (AfterstateNetwork,), {method: flattened})(ludix.make_game("symbolix"), 2)
    network.bias = nn.Parameter(torch.zeros(()))
    network.hidden_to_logit.data.normal_()
    run, env = train("symbolix", network=network), ludix.make_env("symbolix")
    assert network.bias != 0 and max(metric(run, "kl")) < 1e-6
    env.reset(seed=0)
    favour = (agent := ludix.load_agent(network, env)).advice(agent.turns_of(env))[0]
    assert np.allclose(favour[favour > 0], 1 / len(env.legal_moves()))


def test_a_value_network_needs_only_what_the_reference_lists():
    class Documented(FlatValueNetwork):
        make_encoder = ValueNetwork.make_encoder

    parent, child = build_network("hexrot", 8, "flat_values"), Documented(ludix.make_game("hexrot"), 8)
    child.load_state_dict(parent.state_dict())
    assert weights(train(algorithm="td", network=child)) == weights(train(algorithm="td", network=parent))


def test_ppo_goes_on_from_a_network_that_alphazero_trained():
    script, network = runpy.run_path(str(ROOT / "training" / "alphazero.py")), ValuesEverySeat(TREE)
    script["train"](
        TREE, network, steps=256, settings=script["Settings"](games=8, simulations=4, minibatch=16)
    )
    ludix.save_checkpoint("alphazero.safetensors", TREE, network)
    run = train(TREE, init="alphazero.safetensors", network=ValuesEverySeat)
    assert network.table.any() and (run.network.table != network.table)[4, 0].all()


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        (lambda logits, values: logits, "Tensor"),
        (lambda logits, values: (logits, logits), r"\[\(2, 30\), \(2, 30\)\]"),
        (lambda logits, values: (None, values), r"\['NoneType', \(2, 1\)\]"),
    ],
)
def test_outputs_of_another_form_are_refused_with_their_shapes(output, shown):
    class Odd(Own):
        def forward(self, observations, masks):
            return output(*super().forward(observations, masks))

    with pytest.raises(ValueError, match=f"must return logits of shape .* returned {shown}"):
        train(network=Odd)
