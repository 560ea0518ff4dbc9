"""The pattern network: its two forms, its symmetry, and what it may know."""

import itertools
import json

import numpy as np
import pytest
import torch

import ludix
import symbolix_env
from helpers import SOME_OPTIONS, is_over, random_game, transformed
from ludix.networks import build_network
from symbolix_env.board import CELL_NAMED
from symbolix_env.encoding.observation import LAYOUT
from symbolix_env.encoding.patterns import afterstates, batches

OPTIONS = [options for name, options in SOME_OPTIONS if name == "symbolix"]


def noisy_network(width=64):
    """With no weight at zero, so that every input counts."""
    torch.manual_seed(0)
    network = build_network(symbolix_env.Symbolix(), width, "symbolix_patterns")
    with torch.no_grad():
        for weights in network.parameters():
            weights += 0.05 * torch.randn_like(weights)
    return network


NETWORK = noisy_network()


def seen_in(envs):
    seen = [env.last()[0] for env in envs if not is_over(env)]
    observations, masks = (torch.tensor(np.stack([each[key] for each in seen])) for key in seen[0])
    return observations, masks.bool()


def encoded(observations, masks, players=2):
    entries = np.flatnonzero(masks.numpy())
    rows, outcomes = (
        np.empty((len(entries), (players - 1) * afterstates.ROW_SIZE), np.uint8),
        np.empty(len(entries), np.float32),
    )
    batches.encode_afterstates(NETWORK.workspace(), NETWORK.as_stored(observations), entries, rows, outcomes)
    return rows, outcomes


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_compiled_form_and_the_torch_form_agree(options):
    observations, masks = seen_in(itertools.islice(random_game("symbolix", options, 0), 0, 250, 3))
    for network in (NETWORK, noisy_network(32)):
        compiled = network.compiled_action_values(observations, masks)
        assert torch.allclose(compiled, network.action_values(observations, masks), atol=1e-5)
        assert compiled[masks].std() > 0.002  # hundreds of times the tolerance


def test_the_compiled_gradient_is_torchs():
    observations, masks = seen_in(itertools.islice(random_game("symbolix", OPTIONS[2], 0), 0, 200, 10))
    rows, outcomes = encoded(observations, masks, OPTIONS[2]["players"])
    network, ongoing = noisy_network(), np.isnan(outcomes)
    with torch.no_grad():  # on the grid, where the two forms are one function
        for weights in network.parameters():
            weights.mul_(64).round_().div_(64)
    plain = network.action_values(observations, masks)[masks][ongoing]
    quick = network.sample_values(torch.from_numpy(rows[ongoing]), None)[:, 0]
    of_plain, of_quick = (
        torch.autograd.grad(each.sin().mean(), network.parameters()) for each in (plain, quick)
    )
    for first, second in zip(of_plain, of_quick, strict=True):
        assert first.abs().max() > 1e-5 and (first - second).abs().max() < 1e-3 * first.abs().max()


@pytest.mark.parametrize("options", [*OPTIONS[:3], OPTIONS[-2]], ids=str)
def test_both_forms_are_invariant_under_the_twelve_symmetries(options):
    twin = symbolix_env.env(**options)
    for env in itertools.islice(random_game("symbolix", options, 1), 3, 120, 13):
        if is_over(env):
            break
        moves, values = env.legal_moves(), NETWORK.compiled_action_values(*seen_in([env]))[0]
        for symmetry in itertools.product(range(6), (False, True)):
            twin.reset(options={"position": json.loads(transformed(json.dumps(env.position()), *symmetry))})
            twin_moves = twin.legal_moves()
            images = [twin_moves[transformed(move, *symmetry)] for move in moves]
            expected = values[list(moves.values())]
            assert torch.equal(NETWORK.compiled_action_values(*seen_in([twin]))[0, images], expected)
            assert torch.allclose(NETWORK.action_values(*seen_in([twin]))[0, images], expected, atol=1e-6)


def table(board, hand=(), **rest):
    env = symbolix_env.env(level="normal")
    position = {"board": board, "colours": ["red", "blue"], "hands": [list(hand), []], "cards": [[], []]}
    env.reset(options={"position": {"game": "symbolix", "to_move": 0} | position | rest})
    return env


def afterstate_of(env, move):
    observations, masks = seen_in([env])
    only = torch.zeros_like(masks).index_fill(1, torch.tensor([env.legal_moves()[move]]), True)
    rows, outcomes = encoded(observations, only)
    parts = afterstates.ROW.split(rows[0])
    return {name: parts["cells"][cell] for name, cell in CELL_NAMED.items()}, parts, outcomes[0]


def test_an_afterstate_stops_before_chance_and_knows_the_rules():
    five_shapes = [f"green-{shape}" for shape in ("circle", "square", "triangle", "diamond", "heart")]
    board = {"e3": "red-star", "e4": "?blue-moon", "d3": "blue-cross", "a1": "yellow-heart"}
    env = table(board, five_shapes, quiet_turns=99)

    cells, parts, outcome = afterstate_of(env, "e3xe5")  # it would win, but the mover cannot know that
    assert (
        np.isnan(outcome) and parts["by_chance"][0] and cells["e4"] == cells["e3"] == afterstates.EMPTY_CODE
    )
    owner, use = divmod(cells["d3"], afterstates.CODES_OF_OWNER)
    assert (owner, *divmod(use, afterstates.USES)) == (
        afterstates.RIVALS,
        afterstates.A_WIN,
        afterstates.BOTH,
    )
    assert divmod(cells["a1"] % afterstates.CODES_OF_OWNER, afterstates.USES)[0] == afterstates.NEW_COLOUR

    cells, parts, outcome = afterstate_of(env, "reveal e4")
    assert np.isnan(outcome) and cells["e4"] == afterstates.BEING_REVEALED_CODE and not parts["clock"][3]
    assert (afterstate_of(env, "e3xc3")[2], afterstate_of(env, "a1-a2")[2]) == (1, 0)


def test_any_bytes_and_any_mask_are_safe():
    random = np.random.default_rng(0)
    for density in (0.002, 0.02, 0.3, 1):
        shape = (20, LAYOUT.size)
        observations = random.integers(256, size=shape, dtype=np.uint8) * (random.random(shape) < density)
        with torch.no_grad():
            assert NETWORK(torch.from_numpy(observations), torch.ones(20, 511))[1].isfinite().all()
    with pytest.raises(ValueError, match="shape"):
        NETWORK(torch.zeros(2, 100), torch.ones(2, 511))
    with pytest.raises(ValueError, match="not encoded afterstates"):
        NETWORK.sample_values(torch.full((1, afterstates.ROW_SIZE), 200, dtype=torch.uint8), None)
    with pytest.raises(ValueError, match="multiple of 32"):
        ludix.train("symbolix", algorithm="td", width=48)
