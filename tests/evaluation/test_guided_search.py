"""Search under a network, through the compiled loop and through torch."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import ludix
import symbolix_env
from helpers import SOME_OPTIONS
from ludix.networks import build_network
from ludix_core import Batch
from tiny_games import Gamble, Nim


class Misled(torch.nn.Module):
    """It favours action 0 everywhere, and has no idea of values."""

    def __init__(self):
        super().__init__()
        self.logits, self.batches = torch.nn.Parameter(torch.tensor([2.0, 0, 0])), []

    def forward(self, observations, masks):
        self.batches.append(len(masks))
        return self.logits.expand(len(masks), 3), torch.zeros(len(masks))


def misled_values(game):
    network = build_network(game, 4, "flat_values")
    with torch.no_grad():
        network.layers[-1].weight.zero_()
        network.layers[-1].bias.zero_()[0] = 0.1
    return network


each_path = pytest.mark.parametrize(
    "guide", [lambda game: Misled(), misled_values], ids=["torch", "compiled"]
)


def gambles(to_move, die=5):
    batch = Batch(Gamble(), 20, seed=0)
    batch.set_positions([{"to_move": to_move, "die": die}] * 20)
    return batch


@each_path
@pytest.mark.parametrize(("to_move", "best", "value"), [(0, 1, 0.5), (1, 2, 0), (2, 2, 1)])
def test_search_overcomes_a_misleading_guide_with_chance_and_three_seats(guide, to_move, best, value):
    assert (ludix.search(gambles(to_move), guide(Gamble()), 1, seed=0).actions == 0).all()
    found = ludix.search(gambles(to_move), guide(Gamble()), 4000, seed=0)
    assert (found.actions == best).mean() >= 0.9 and np.median(found.values) == pytest.approx(value, abs=0.05)
    assert found.visits.sum(axis=1) == pytest.approx(1)


@each_path
def test_search_solves_nim_with_a_guide_that_knows_nothing(guide):
    piles = (1, 2, 3, 5, 6, 7, 9)
    batch = Batch(Nim(), len(piles), 0)
    batch.set_positions([{"game": "nim", "sticks": sticks, "to_move": 0} for sticks in piles])
    assert (ludix.search(batch, guide(Nim()), 3000, seed=0).actions + 1).tolist() == [
        pile % 4 for pile in piles
    ]


@each_path
def test_the_result_follows_the_seed_and_not_the_hidden_die(guide):
    first, second, other = (
        ludix.search(gambles(0, die), guide(Gamble()), 200, seed=seed)
        for die, seed in ((0, 1), (5, 1), (5, 2))
    )
    np.testing.assert_equal(first, second)
    assert not np.array_equal(first.values, other.values)


def test_a_torch_network_gets_its_leaves_in_batches_even_for_one_game():
    network, env = Misled(), ludix.make_env("nim", most_sticks=12)
    env.reset(options={"position": {"game": "nim", "sticks": 12, "to_move": 0}})
    ludix.search(env, network, 400)
    assert max(network.batches) == 8


@pytest.mark.filterwarnings("ignore::ludix.agents.OtherOptionsWarning")
@pytest.mark.parametrize("guide", [None, "pretrained", "expert"])
@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)
def test_visits_fall_on_legal_actions_under_any_options(name, options, guide):
    batch = Batch(ludix.make_game(name, **options), 6, seed=0)
    for _ in range(4):
        found = ludix.search(batch, guide, 40, seed=0)
        assert not found.visits[batch.masks == 0].any() and found.visits.sum(axis=1) == pytest.approx(1)
        assert (abs(found.values) < 1.5).all() and (
            found.visits.max(axis=1) == found.visits[range(6), found.actions]
        ).all()
        batch.step(found.actions)
        for _ in range(25):
            batch.step(batch.random_actions())


def test_search_makes_expert_stronger():
    assert (
        ludix.evaluate("symbolix", "search:60:expert", "expert", games=200).agents[0].score_interval[0] > 0.5
    )


def test_a_guide_can_be_a_run_whose_name_keeps_its_case(cli, short_run):
    Path("My Run").symlink_to(short_run.folder)
    status, output, _ = cli("eval", "hexrot", "Search:20:My Run", "random", "--games", 20, "--json")
    assert status == 0 and json.loads(output)["agents"][0]["score"] > 0.7


def test_hints_show_the_visits_and_a_temperature_samples_from_them():
    env = symbolix_env.env()
    env.reset(seed=0)
    cold, hot = (ludix.load_agent("search:100:expert", env, temperature=t, seed=0) for t in (0, 1))
    shares, values = cold.advice(cold.turns_of(env))
    assert (shares > 0).sum() > 2 and shares.sum() == pytest.approx(1) and abs(values[0]) < 0.3
    assert len({hot.act(env) for _ in range(20)}) > 2


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        ("search:10:greedy", "'greedy' has none"),
        ("search:10:", "unknown agent"),
        ("search:0:expert", "budget"),
        ("search:expert", "budget"),
        ("search:1:" * 2000 + "expert", "not another search"),
    ],
    ids=range(5),
)
def test_a_bad_search_is_refused(agent, reason):
    with pytest.raises(ValueError, match=reason):
        ludix.load_agent(agent, "symbolix")


def test_a_guide_that_gives_nan_is_refused():
    for network in (Misled(), misled_values(Gamble())):
        for weights in network.parameters():
            weights.data.fill_(torch.nan)
        with pytest.raises(ValueError, match="NaN"):
            ludix.search(gambles(0), network, 10)
