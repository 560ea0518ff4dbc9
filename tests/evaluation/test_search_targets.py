"""What search gives to train with: every root action, noise, policies, and values of actions and seats."""

import numpy as np
import pytest
import torch

import ludix
import symbolix_env
from helpers import SOME_OPTIONS
from ludix.networks import policy_and_value
from ludix_core import Batch
from tiny_games import Gamble, Nim

each_method = pytest.mark.parametrize("method", ["puct", "gumbel"])


def indifferent(observations, masks):
    return np.zeros(masks.shape), np.zeros(len(masks))


def arbitrary(game, seats=1):
    """A guide that has learnt nothing, and that every entry of an observation sways."""
    weights = np.random.default_rng(0).normal(0, 0.05, (game.layout.size, game.action_count + seats))

    def guide(observations, masks):
        outputs = observations @ weights.astype(np.float32)
        return outputs[:, seats:], 0.1 * np.tanh(outputs[:, :seats])

    return guide


def mid_game(game, size, steps=30):
    batch = Batch(game, size, seed=0)
    for _ in range(steps):
        batch.step(batch.random_actions())
    return batch


def at(game, *positions):
    batch = Batch(game, len(positions), seed=0)
    batch.set_positions(list(positions))
    return batch


@pytest.fixture(scope="module")
def sure_wins():
    """Forty states in which the mover can win at once, whatever is hidden."""
    batch, trial = symbolix_env.batch(128, seed=1), symbolix_env.batch(32, seed=0, autoreset=False)
    bot, found = ludix.load_agent("greedy", batch, seed=0), []
    while len(found) < 40:
        before, movers, actions = batch.snapshot(), batch.seats.copy(), bot.act(batch)
        rewards, _ = batch.step(actions)
        for game in np.flatnonzero(rewards[range(128), movers] > 0):
            trial.restore(before[game : game + 1].repeat(32))
            trial.resample(trial.seats)
            if trial.step(np.full(32, actions[game]))[1].all():
                found.append(before[game : game + 1])
    return np.concatenate(found[:40])


@each_method
def test_an_untrained_guide_misses_no_sure_win(sure_wins, method):
    batch = symbolix_env.batch(40, seed=0, autoreset=False)
    batch.restore(sure_wins)
    found, movers = ludix.search(batch, arbitrary(batch.game), 200, method=method, seed=0), batch.seats.copy()
    assert (batch.masks.sum(axis=1) > 32).sum() > 10
    assert (batch.step(found.actions)[0][range(40), movers] == 1).all()


@pytest.mark.parametrize("guide", [None, "expert", "pretrained"])
def test_any_legal_action_can_be_tried_at_the_root(guide):
    batch = mid_game(ludix.make_game("symbolix"), 3)
    assert batch.masks.sum(axis=1).max() > 32
    found = ludix.search(batch, guide, 1500, c_puct=100, seed=0)
    np.testing.assert_array_equal(found.visits > 0, batch.masks)


def test_a_node_below_the_root_widens_to_its_least_likely_action():
    def shuns_three(observations, masks):
        return np.tile([5, 5, -5], (len(masks), 1)), np.zeros(len(masks))

    # Taking one of four sticks loses only to the reply that the guide shuns.
    found = ludix.search(at(Nim(), {"game": "nim", "sticks": 4, "to_move": 0}), shuns_three, 3000, c_puct=2)
    assert found.action_values[0, 0] < -0.8


def test_a_tie_in_visits_goes_to_the_better_value():
    piles = [{"game": "nim", "sticks": sticks, "to_move": 0} for sticks in (2, 3)]
    for pile, best in zip(piles, (1, 2), strict=True):
        found = ludix.search(at(Nim(), pile), indifferent, pile["sticks"])
        assert np.ptp(found.visits[0, : pile["sticks"]]) == 0 and found.actions[0] == best


@each_method
def test_the_result_has_the_value_of_each_action_and_seat(method):
    batch = at(Gamble(), *({"to_move": seat, "die": 0} for seat in (0, 2)))
    found = ludix.search(batch, indifferent, 6000, method=method, seed=0)
    assert found.actions.tolist() == [1, 2] and (found.policy.argmax(axis=1) == found.actions).all()
    assert found.seat_values == pytest.approx(np.array([[0.5, -0.5, 0], [1, -0.5, -0.5]]), abs=0.05)
    assert found.action_values[1].tolist() == [-0.5, -0.5, 1]
    assert found.values == pytest.approx(found.action_values[[0, 1], found.actions])


@each_method
@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)
def test_nothing_depends_on_what_is_hidden(name, options, method):
    game = ludix.make_game(name, **options)
    batch, results = mid_game(game, 4, 40), []
    for seats in (1, game.players):
        for seed in (5, 5, 6):
            guide = arbitrary(game, seats)
            results.append(ludix.search(batch, guide, 24, method=method, explore=True, seed=seed))
            batch.resample(batch.seats)
        first, same, other = results[-3:]
        np.testing.assert_equal(first, same)
        assert not np.array_equal(first.action_values, other.action_values, equal_nan=True)
        assert first.policy.sum(axis=1) == pytest.approx(1) and not first.policy[batch.masks == 0].any()
        np.testing.assert_array_equal(np.isnan(first.action_values), first.visits == 0)


class EverySeat(torch.nn.Module):
    """It says that the observer leads, and that the next seat trails."""

    def forward(self, observations, masks):
        return torch.zeros(masks.shape), torch.tensor([0.3, -0.3, 0.1, -0.1]).expand(len(masks), 4)


def test_values_for_every_seat_make_a_simulation_one_leaf():
    batch = symbolix_env.batch(8, seed=0, players=4)
    every, movers_alone = (
        ludix.search(batch, guide, 16, method="gumbel", seed=0) for guide in (EverySeat(), indifferent)
    )
    assert ((every.visits > 0).sum(axis=1) == 16).all() and ((movers_alone.visits > 0).sum(axis=1) < 12).all()
    # A leaf is seen by the mover, if it acts again, or else by the seat after it.
    assert set(every.action_values[every.visits > 0].astype(float).round(3)) <= {0.3, -0.1}
    assert every.action_values[every.visits > 0].min() == pytest.approx(-0.1)


@each_method
def test_only_exploring_makes_a_game_without_chance_vary(method):
    batch = at(Nim(most_sticks=12), *[{"game": "nim", "sticks": 12, "to_move": 0}] * 60)
    plain, noisy = (
        ludix.search(batch, indifferent, 4, method=method, explore=explore, seed=0)
        for explore in (False, True)
    )
    assert len(set(plain.actions)) == 1 and set(noisy.actions) == {0, 1, 2}


def test_gumbel_with_one_simulation_samples_the_guides_policy():
    def guide(observations, masks):
        return np.tile(np.log([0.6, 0.3, 0.1]), (len(masks), 1)), np.zeros(len(masks))

    batch = at(Nim(), *[{"game": "nim", "sticks": 10, "to_move": 0}] * 3000)
    found = ludix.search(batch, guide, 1, method="gumbel", explore=True, seed=0)
    assert np.bincount(found.actions) / 3000 == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


def test_a_larger_constant_spreads_the_visits():
    batch = at(Gamble(), {"to_move": 2, "die": 0})
    narrow, wide = (ludix.search(batch, indifferent, 200, c_puct=c).visits[0, 2] for c in (0.5, 50))
    assert narrow > 0.95 and wide < 0.6


def test_gumbels_policy_improves_on_a_half_trained_network_by_the_solvers_values():
    game = ludix.make_game("hexrot", max_card=3)
    network = ludix.train(game, steps=40_000, threads=1, eval_games=0, quiet=True).network
    batch = mid_game(game, 600, 5)
    exact = game.solver().values_of_states(batch.snapshot())

    def regret(policy):
        return (np.nanmax(exact, axis=1) - np.nansum(policy * exact, axis=1)).mean()

    own = policy_and_value(network, batch.observations, batch.masks)[0].exp().detach().numpy()
    for simulations in (4, 16, 64):
        found = ludix.search(batch, network, simulations, method="gumbel", seed=0)
        assert regret(found.policy) < 0.8 * regret(own)


@pytest.mark.parametrize(
    ("guide", "settings", "reason"),
    [
        (None, {"method": "uct"}, "method"),
        (None, {"method": "gumbel", "c_puct": 1}, "no use for it"),
        (None, {"c_puct": -1}, "c_puct"),
        (None, {"explore": "often"}, "explore"),
        (lambda seen, masks: np.zeros(masks.shape), {}, "must return logits"),
        (lambda seen, masks: (np.zeros(masks.shape), np.zeros((len(masks), 2))), {}, r"\(1, 3\), not"),
        (lambda seen, masks: (np.zeros(masks.shape), np.full(len(masks), np.nan)), {}, "NaN"),
    ],
    ids=range(7),
)
def test_bad_settings_and_guides_are_refused(guide, settings, reason):
    with pytest.raises(ValueError, match=reason):
        ludix.search(at(Gamble(), {"to_move": 0, "die": 0}), guide, 10, **settings)
