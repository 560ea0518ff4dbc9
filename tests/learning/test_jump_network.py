"""`symbolix_jumps`, and a copy of its file."""

import ast
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import ludix
import symbolix_env
from documentation import PAGES
from ludix.networks import build_network, symbolix_jumps
from small_runs import midgame, train, weights
from symbolix_env import geometry

KIND = "symbolix_jumps"


def midgame_tensors(size, **options):
    batch = midgame(size, **options)
    return batch, torch.tensor(batch.observations).float(), torch.tensor(batch.masks).bool()


def test_it_learns_to_beat_greedy_on_the_full_board():
    run = ludix.train("symbolix", network=KIND, steps=100_000, threads=1, eval_games=0, quiet=True)
    assert ludix.evaluate("symbolix", run, "greedy", games=200).agents[0].score > 0.7


@pytest.mark.parametrize(
    "options", [{}, {"players": 3, "level": "normal", "variant": "grand_secret"}], ids=str
)
def test_it_counts_the_jumps_that_the_engine_leaves_open_after_a_step(options):
    batch, observations, masks = midgame_tensors(12, **options)
    network, shown = build_network(batch, kind=KIND), []
    network.left_open.register_forward_hook(lambda layer, inputs, output: shown.append(inputs[0]))
    network(observations, masks)
    seats, found, changed = range(batch.game.players), shown[0].chunk(2, 1)[1], 0
    names = ["empty", *(f"to_{victim}_{seat}" for victim in symbolix_jumps.VICTIMS for seat in seats)]

    def open_jumps(env, seat):
        planes = geometry.jump_planes(env.observe(f"player_{seat}")["observation"], names)
        return (planes[0] * planes[1:]).sum((1, 2)).clip(max=3).tolist()

    for row, (game, action) in enumerate(masks.nonzero().tolist()):
        env, mover = batch.env(game), batch.seats[game]
        if action < 366 and "-" in batch.game.notation(env.snapshot()[0], action):
            before = open_jumps(env, mover)
            env.step(action)
            assert found[row].tolist() == open_jumps(env, mover)
            changed += open_jumps(env, mover) != before
    assert changed > 20


def test_a_turned_board_gets_the_turned_policy():
    batch, observations, masks = midgame_tensors(8, level="advanced")
    network = build_network(batch, kind=KIND)
    logits, values = network(observations, masks)
    assert logits[masks].std() > 1e-3
    for symmetry in batch.game.symmetries():
        turned = network(observations[:, symmetry.observation], masks[:, symmetry.action])
        assert torch.allclose(turned[0], logits[:, symmetry.action], atol=1e-5)
        assert torch.allclose(turned[1], values, atol=1e-5)
    assert torch.equal(network(geometry.jump_planes(observations), masks)[0], logits)


def test_the_layers_for_cards_change_nothing_without_cards():
    _, observations, masks = midgame_tensors(200, level="normal")
    plain, with_cards = (
        build_network(ludix.make_game("symbolix", level=each), kind=KIND) for each in ("normal", "advanced")
    )
    with_cards.load_state_dict(plain.state_dict())
    assert torch.equal(plain(observations, masks)[0], with_cards(observations, masks)[0])
    assert symbolix_env.engine.state.SWAP_SECOND == symbolix_jumps.SWAP_SECOND


def test_every_layer_has_a_gradient_at_the_advanced_level():
    batch, observations, masks = midgame_tensors(500, players=3, level="advanced", cards_per_player=2)
    network = build_network(batch, kind=KIND)
    logits, values = network(observations, masks)
    (logits[masks].sum() + values.sum()).backward()
    assert not [name for name, each in network.named_parameters() if not each.grad.any()]


def test_it_runs_whole_on_its_device():
    batch, observations, masks = midgame_tensors(4, level="advanced")
    inputs = (each.to("meta") for each in (observations, masks, *masks.nonzero(as_tuple=True)))
    logits, values = build_network(batch, kind=KIND).to("meta").score_actions(*inputs)  # which holds no data
    assert logits.is_meta and values.shape == (masks.sum(), 2)


def test_a_copy_of_its_file_trains_to_the_same_weights_and_opens_again(monkeypatch):
    shutil.copy(symbolix_jumps.__file__, "copied_jumps.py")
    monkeypatch.syspath_prepend(Path.cwd())
    copied = train("symbolix", network="copied_jumps:JumpNetwork")
    assert weights(copied) == weights(train("symbolix", network=KIND))
    loaded = ludix.load_agent(copied, "symbolix", network="copied_jumps:JumpNetwork")
    assert type(loaded.network).__module__ == "copied_jumps"
    with pytest.raises(ValueError, match="network"):
        ludix.load_agent(copied, "symbolix")


def test_it_imports_only_what_the_manual_names():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for node in ast.walk(ast.parse(Path(symbolix_jumps.__file__).read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module not in ("typing", "torch"):
            assert node.module in ("ludix.networks", "ludix_core", "symbolix_env.geometry")
            assert all(f".{each.name}" in manual for each in node.names)


def test_it_exports_to_onnx():
    batch, observations, masks = midgame_tensors(500, players=3, level="advanced", cards_per_player=2)
    assert masks[:, 448:504].any()  # a tile is being picked from a hand
    ludix.export_onnx("agent.onnx", batch.game, network := build_network(batch, kind=KIND))
    inputs = {"observations": observations.numpy(), "masks": masks.numpy()}
    found = onnxruntime.InferenceSession("agent.onnx").run(["logits", "values"], inputs)
    for theirs, ours in zip(found, network(observations, masks), strict=True):
        assert np.allclose(theirs, ours.detach(), atol=1e-5)
