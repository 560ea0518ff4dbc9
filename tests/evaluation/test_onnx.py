"""ONNX files as agents."""

import copy
import io
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

import ludix
import ludix.openspiel
from ludix.agents import OtherOptionsWarning
from ludix.networks import build_network
from ludix_core import Batch
from small_runs import Own, train

WEIGHTS = np.random.default_rng(0).normal(size=(128, 30)).astype(np.float32)


def foreign(path="foreign.onnx", rows="games", weights=WEIGHTS, name="observations", nodes=None, change=None):
    """A linear policy for HexRot, with no masks and no values."""
    graph = helper.make_graph(
        nodes or [helper.make_node("MatMul", [name, "weights"], ["logits"])],
        "policy",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, len(weights)])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    if change:
        change(model)
    Path(path).write_bytes(model.SerializeToString())
    return path


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnx")
    run = train("symbolix-small-v0", network=Own, shaping=0.25, out=folder / "run")
    ludix.export_onnx(folder / "agent.onnx", "symbolix", run, network=Own)
    return run, folder / "agent.onnx"


def test_an_export_plays_its_networks_games_with_its_labels_and_none_of_its_code(exported, cli):
    run, path = exported
    ours = ludix.evaluate("symbolix", run, "greedy", games=200, network=Own)
    theirs = ludix.evaluate("symbolix", path, "greedy", games=200)
    assert np.array_equal(ours.lengths, theirs.lengths) and theirs.options["board"] == "small"
    assert theirs.agents[0].steps == run.steps and theirs.agents[0].weights_hash
    assert b"small_runs" not in path.read_bytes()
    assert "512 steps of training" in cli("benchmark", "symbolix-small-v0", path, "--games", 2)[1]
    with pytest.warns(OtherOptionsWarning, match="trained on small"):
        ludix.load_agent(path, ludix.make_game("symbolix"))
    with pytest.raises(ValueError, match="of symbolix, not of hexrot"):
        ludix.load_agent(path, "hexrot")
    with pytest.raises(ValueError, match="cannot be used by"):
        ludix.load_agent(path, "symbolix", network=Own)
    with pytest.raises(ValueError, match="cannot count as two seeds"):
        ludix.benchmark("symbolix-small-v0", path, shutil.copy(path, "twin.onnx"))


def test_it_goes_wherever_an_agent_goes(exported, cli, monkeypatch):
    run, path = exported
    env = ludix.make_env(run.game)
    env.reset(seed=0)
    ours, theirs = ludix.search(env, run, 32, seed=0, network=Own), ludix.search(env, path, 32, seed=0)
    assert np.array_equal(ours.visits, theirs.visits) and np.allclose(ours.values, theirs.values, atol=1e-4)
    train("symbolix", opponents={path: 1, "self": 1}, out="league", callback=lambda row: not row["steps"])
    assert ludix.train("symbolix", out="league", resume=True, quiet=True).game == run.game
    seat = gymnasium.make("ludix/Symbolix-v0", opponent=path, seat=1, temperature=1).unwrapped
    assert np.array_equal(copy.deepcopy(seat).reset(seed=0)[0], seat.reset(seed=0)[0])
    state = (game := ludix.openspiel.load_game(run.game)).new_initial_state(env.position())
    assert ludix.openspiel.AgentBot(path, game).step(state) == ludix.load_agent(path, env).act(env)
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n"))
    assert cli("play", "symbolix", "--opponent", path, "--advisor", path, "--seat", 1)[0] == 0
    assert "cannot be trained" in cli("train", "symbolix", "--init", path)[2]


@pytest.mark.parametrize("rows", ["games", 1, 4, 64])
def test_a_file_from_elsewhere_plays_with_any_size_of_batch(rows):
    batch = Batch(ludix.make_game("hexrot"), 7, 0)
    expected = np.where(batch.masks, batch.observations @ WEIGHTS, -np.inf).argmax(1)
    agent = ludix.load_agent(foreign(rows=rows), batch)
    assert np.array_equal(agent.act(batch), expected) and agent.advice(agent.turns_of(batch))[1] is None
    with pytest.raises(ValueError, match="no output `values`"):
        ludix.search(batch, agent)


@pytest.mark.parametrize("observation", ["planes", "jumps"])
def test_a_file_that_takes_an_image_gets_the_kind_of_its_shape(observation):
    batch = Batch(ludix.make_game("symbolix"), 7, 0)
    images = batch.game.images_for(observation).planes(batch.observations)
    weights = np.random.default_rng(0).normal(size=(images[0].size, 511)).astype(np.float32)
    nodes = [
        helper.make_node("Flatten", ["observations"], ["row"]),
        helper.make_node("MatMul", ["row", "weights"], ["logits"]),
    ]
    shaped = helper.make_tensor_value_info("observations", TensorProto.FLOAT, ["games", *images.shape[1:]])
    path = foreign(weights=weights, nodes=nodes, change=lambda model: model.graph.input[0].CopyFrom(shaped))
    expected = np.where(batch.masks, images.reshape(7, -1) @ weights, -np.inf).argmax(1)
    assert np.array_equal(ludix.load_agent(path, batch).act(batch), expected)


def name_another_file(tensor):
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")


def in_a_branch(node):
    """A graph that hides `node` in the body of an If."""
    body = helper.make_graph(
        [node], "body", [], [helper.make_tensor_value_info("x", TensorProto.FLOAT, None)]
    )
    return [helper.make_node("If", ["weights"], ["logits"], then_branch=body, else_branch=body)]


name_another_file(OUTSIDE := numpy_helper.from_array(WEIGHTS))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"weights": WEIGHTS[:, :29]}, r"logits of shape \(3, 30\)"),
        ({"weights": WEIGHTS[:100]}, "cannot run on the observations of hexrot"),
        ({"weights": WEIGHTS * np.nan}, "gives NaN"),
        ({"name": "input"}, r"must take `observations`.*takes \['input'\]"),
        ({"rows": 10**9}, "a fixed batch of over"),
        ({"change": lambda model: name_another_file(model.graph.initializer[0])}, "in another file"),
        ({"nodes": in_a_branch(helper.make_node("Constant", [], ["x"], value=OUTSIDE))}, "in another file"),
        (
            {"nodes": in_a_branch(helper.make_node("Gelu", [], ["x"], domain="com.microsoft"))},
            "custom operator",
        ),
        ({"change": lambda model: helper.set_model_props(model, {"ludix_version": "1"})}, "game"),
    ],
)
def test_a_wrong_file_gets_one_line(settings, cause, cli):
    Path("weights.bin").write_bytes(WEIGHTS.tobytes())
    with pytest.raises(ValueError, match=cause):
        ludix.load_agent(foreign(**settings), "hexrot")
    status, _, errors = cli("eval", "hexrot", "foreign.onnx", "greedy")
    assert status == 1 and errors.count("\n") == 1


def test_a_damaged_or_a_huge_file_is_refused():
    content, random = Path(foreign(weights=WEIGHTS)).read_bytes(), np.random.default_rng(0)
    for damaged in (b"", b"text", content[:100], content[:-9], *(random.bytes(200) for _ in range(20))):
        Path("damaged.onnx").write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged.onnx"):
            ludix.load_agent("damaged.onnx", "hexrot")
    with Path("huge.onnx").open("wb") as file:
        file.truncate(2**28 + 1)
    with pytest.raises(ValueError, match="at most 256 MiB"):
        ludix.load_agent("huge.onnx", "hexrot")


def test_values_in_other_units_are_left_out_of_an_export():
    ludix.export_onnx("agent.onnx", "hexrot", train(reward=lambda before, after, rewards, ended: 9 * rewards))
    assert [each.name for each in onnx.load("agent.onnx").graph.output] == ["logits"]


def test_a_folder_of_files_has_a_history_in_the_order_of_their_steps(cli):
    Path("run").mkdir()
    for steps in (900, 10_000, 80):
        foreign(f"run/ppo2_{steps}_steps.onnx", weights=WEIGHTS * steps)
    with pytest.raises(ValueError, match="give the game"):
        ludix.evaluate_history("run")
    report = ludix.evaluate_history("run", game="hexrot-basic-v0", games=8)
    assert [agent.steps for agent in report.agents] == [80, 900, 10_000, None, None]
    assert (
        cli("eval", "hexrot", "run", "--history", "--games", 8)[0] == 0 and Path("run/history.png").exists()
    )
    foreign("run/last.onnx")
    with pytest.raises(ValueError, match="does not store its steps"):
        ludix.evaluate_history("run", game="hexrot")


def test_the_error_for_a_pickle_gives_two_lines_that_work(cli):
    game = ludix.make_game("hexrot")
    torch.save(Own(game).state_dict(), "weights.pt")
    lines = cli("eval", "hexrot", "weights.pt", "greedy")[2].partition("ONNX file: ")[2]
    exec(lines, {"ludix": ludix, "torch": torch, "game": game, "model": Own(game)})
    assert cli("eval", "hexrot", "weights.onnx", "greedy", "--games", 2)[0] == 0


def test_save_checkpoint_refuses_what_could_not_be_loaded():
    altered = build_network("hexrot", kind="flat")
    altered.layers[1] = torch.nn.Tanh()
    for network, cause in [(torch.nn.Linear(128, 30), "could not play"), (altered, "other outputs")]:
        with pytest.raises(ValueError, match=cause):
            ludix.save_checkpoint("mine.safetensors", "hexrot", network)
    assert not Path("mine.safetensors").exists()
