"""A user's network in every command, `cnn`, and the settings that help such networks to learn."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import hexrot_env
import ludix
import symbolix_env
from ludix.networks import FlatNetwork, build_network
from ludix.networks.registry import NETWORKS
from small_runs import FLAGS, Own, midgame, play, ppo_in, train, weights
from symbolix_env import geometry

MODULE = """
from ludix.networks import FlatNetwork, register_network
from small_runs import midgame, Own

class Net(Own):
    pass

def make(game):
    return Own(game)

@register_network
class Registered(FlatNetwork):
    kind = "registered"
"""


def forget_the_module():
    sys.modules.pop("my_networks", None), NETWORKS.pop("registered", None)


@pytest.fixture
def my_networks(monkeypatch):
    Path("my_networks.py").write_text(MODULE)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr("sys.stdin", io.StringIO())
    yield
    forget_the_module()


@pytest.mark.parametrize("name", ["my_networks:Net", "my_networks:make", "my_networks:Registered"])
def test_every_command_asks_for_the_network_and_works_with_it(cli, my_networks, name):
    assert cli("train", "hexrot", *FLAGS, "--steps", 256, "--out", "run", "--network", name)[0] == 0
    for command in (
        "train hexrot --out run --resume --steps 512",
        "train hexrot --config run/settings.toml",
        f"train hexrot --init run --steps 1 {' '.join(FLAGS)}",
        "eval hexrot run pretrained search:5:run --games 4",
        "eval hexrot run --history --games 4",
        "play hexrot --opponent run --seat 1",
        "solve hexrot --exploit run",
    ):
        forget_the_module()
        status, _, errors = cli(*command.split())
        assert status == 1 and f"--network {name}" in errors and "my_networks" not in sys.modules, command
        status, _, errors = cli(*command.split(), "--network", name)
        assert status == 0, errors


def test_a_kind_is_recorded_and_needs_no_flag_afterwards(cli):
    run = train("symbolix", network="CNN", width=8, out="run", steps=256)
    again = ludix.train("symbolix", config="run/settings.toml", quiet=True)
    assert (
        weights(again) == weights(run) and "--network cnn" in ludix.read_checkpoint(run).training["command"]
    )
    assert train("symbolix", out="run", resume=True).network.kind == "cnn"
    assert cli("eval", "symbolix", "run", "random", "--games", 2, "--network", "cnn")[0] == 0
    for wrong in ({"out": "run", "resume": True}, {"init": "run"}):
        with pytest.raises(ValueError, match="the network 'cnn', not 'flat'"):
            train("symbolix", network="flat", **wrong)
    assert 'network = "cnn"' in Path("run/settings.toml").read_text()


def test_a_run_that_has_not_saved_yet_does_not_resume_with_the_default_network():
    Path("run").mkdir()
    Path("run/settings.toml").write_text('network = "small_runs:Own"')
    with pytest.raises(ValueError, match="--network small_runs:Own"):
        ludix.train("hexrot", out="run", resume=True)


@pytest.mark.parametrize("form", ["class", "instance", "function", "no arguments", "name"])
def test_any_form_gives_each_checkpoint_its_own_weights(form):
    game = ludix.make_game("hexrot", copies=3, shoe_passes=1)
    runs = [train(game, network=Own, seed=seed, steps=256) for seed in (0, 1)]
    forms = {
        "class": Own,
        "instance": Own(game),
        "function": lambda game: Own(game),
        "name": "small_runs:Own",
    }
    network, before = forms.get(form, lambda: Own(game)), forms["instance"].policy.weight.clone()
    found = ludix.evaluate(game, *runs, "greedy", network=network, games=60)
    expected = ludix.evaluate(game, *(run.network for run in runs), "greedy", games=60)
    assert [each.wins for each in found.agents] == [each.wins for each in expected.agents]
    assert torch.equal(forms["instance"].policy.weight, before)
    assert ludix.exploitability(game, runs[1], network=network) == ludix.exploitability(game, runs[1].network)


@pytest.mark.parametrize(
    "agent",
    ["greedy", "pretrained", "expert", "search:5", "search:5:expert", lambda observations, masks: masks],
)
def test_a_network_beside_an_agent_that_cannot_use_it_is_refused(agent):
    for use in (
        lambda: ludix.load_agent(agent, "hexrot", network=Own),
        lambda: ludix.evaluate("hexrot", agent, "random", network=Own),
        lambda: ludix.play("hexrot", agent, network=Own),
        lambda: ludix.exploitability("hexrot", agent, network=Own),
    ):
        with pytest.raises(ValueError, match="cannot be used by"):
            use()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("train hexrot --network cnn", "plays symbolix, not hexrot"),
        ("train symbolix --network cnnn", "did you mean 'cnn'"),
        ("train symbolix --network cnn --algorithm td", "ValueNetwork"),
        ("train hexrot --network nowhere:Net", "cannot load the network"),
        ("train hexrot --network torch.nn:Linear", "must take the game"),
        ("train hexrot --network math:pi", "must be a kind"),
        ("train hexrot --shaping 0.1", "no measure of progress"),
        ("train hexrot --symmetries", "no symmetries"),
        ("eval hexrot small_runs:Own greedy", "a network's class"),
        ("eval hexrot runs/typo greedy --network small_runs:Own", "no checkpoint or run's folder"),
        ("solve hexrot --network small_runs:Own", "goes with --exploit"),
    ],
)
def test_a_mistake_gets_one_line(cli, words, reason):
    status, _, errors = cli(*words.split())
    assert status and reason in errors and errors.count("\n") == 1


def test_a_file_cannot_put_a_command_in_the_advice(cli):
    Path("odd.toml").write_text(f"network = {json.dumps('os:system; rm -r x')}")
    assert "--network MODULE:CLASS" in cli("train", "hexrot", "--config", "odd.toml")[2]


def test_weights_from_elsewhere_become_an_agent():
    network = Own(ludix.make_game("hexrot"))
    ludix.save_checkpoint("mine.safetensors", "hexrot", network)
    loaded = ludix.load_agent("mine.safetensors", "hexrot", network=Own).network
    assert loaded is not network and torch.equal(loaded.policy.weight, network.policy.weight)


def test_an_agent_leaves_each_part_of_a_live_network_in_its_own_mode():
    network = Own(ludix.make_game("hexrot"))
    network.body.eval()
    ludix.evaluate("hexrot", network, "random", games=2)
    assert network.training and not network.body[1].training


def test_the_head_of_a_cell_gives_that_cells_actions():
    batch, network = midgame(1), build_network(symbolix_env.Symbolix(), 16, "cnn")
    image = geometry.planes(torch.tensor(batch.observations)).requires_grad_()
    logits = network(image, torch.ones(1, 511))[0]
    assert torch.equal(logits, network(torch.tensor(batch.observations), torch.ones(1, 511))[0])
    for action in (0, 61 * 3 + 4, 366 + 60):
        influence = torch.autograd.grad(logits[0, action], image, retain_graph=True)[0].abs().sum((0, 1))
        distances = abs(influence.nonzero().numpy() - geometry.GRID[action % 61])
        assert distances.max() == 3  # each of three convolutions reaches one cell further


def test_a_transformed_transition_takes_the_transformed_action():
    step = play(ppo_in(midgame(), build_network("symbolix", 2), horizon=8)).at(5)
    step.actions[::2, 2] = -1
    listed = step.actions >= 0
    for symmetry in symbolix_env.Symbolix().symmetries():
        moved = step.transformed(symmetry)
        assert np.take_along_axis(moved.masks, moved.actions, 1)[listed].all()
        assert np.array_equal(np.where(moved.actions < 0, -1, symmetry.action[moved.actions]), step.actions)
        assert np.array_equal(moved.observations, step.observations[:, symmetry.observation])


def test_shaping_gives_the_returns_of_shaped_rewards():
    network, weight, discount = FlatNetwork(symbolix_env.Symbolix(), 8), 0.5, 0.9
    plain, shaped = (
        play(
            ppo_in(midgame(), network, horizon=40, shaping=each, discount=discount, gae_lambda=0)
        ).flattened()
        for each in (0, weight)
    )
    # With λ = 0, what shaping adds is the discounted potential at the seat's next decision, less this one's.
    potentials = symbolix_env.Symbolix().potential(plain.observations)[plain.has_return]
    added = (shaped.returns - plain.returns)[plain.has_return, 0]
    following = (added + weight * potentials) / (weight * discount)
    assert np.allclose(following, following.round(), atol=1e-4) and (following != 0).mean() > 0.3
    assert 0.5 < (following.round() == potentials).mean() < 1


def test_shaping_and_symmetries_each_change_a_run_and_its_agent_shows_true_values():
    helped = {"network": "cnn", "width": 8, "horizon": 64, "steps": 2048, "shaping": 0.2, "symmetries": True}
    whole = train("symbolix", **helped)
    for without in ({"shaping": 0}, {"symmetries": False}):
        assert weights(train("symbolix", **helped | without)) != weights(whole)
    batch = midgame()
    stored, bare = (ludix.load_agent(each, batch) for each in (whole, whole.network))
    gap = stored.advice(stored.turns_of(batch))[1] - bare.advice(bare.turns_of(batch))[1]
    assert gap.any() and np.allclose(gap, 0.2 * batch.game.potential(batch.observations), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "network"),
    [("symbolix", "cnn"), ("hexrot", "hexrot_places"), ("hexrot", "flat"), ("hexrot", Own)],
)
def test_onnx_gives_what_torch_gives(name, network):
    run = train(name, network=network, steps=256)
    ludix.export_onnx("agent.onnx", name, run, network=network)
    batch = midgame(7, level="advanced", players=4) if name == "symbolix" else hexrot_env.batch(7, seed=0)
    inputs = {"observations": batch.observations.astype(np.float32), "masks": batch.masks.astype(bool)}
    logits, values = onnxruntime.InferenceSession("agent.onnx").run(["logits", "values"], inputs)
    log_policy, expected = ludix.load_agent(run, run.game, network=network).evaluate(
        batch.observations, batch.masks
    )
    assert torch.allclose(torch.tensor(logits).softmax(1), log_policy.exp(), atol=1e-5)
    assert np.allclose(values, expected, atol=1e-5) and values.std() > 1e-4


@pytest.mark.parametrize(
    ("agent", "reason"),
    [("pretrained", "compiled code"), ("expert", "compiled code"), ("master", "not just one")],
)
def test_what_onnx_cannot_hold_is_refused(agent, reason):
    with pytest.raises(ValueError, match=reason):
        ludix.export_onnx("agent.onnx", "symbolix", agent)
    assert not Path("agent.onnx").exists()
