"""The one recursion for returns, and the transitions that wait for theirs."""

import numpy as np
import pytest

import ludix
from ludix.learners.returns import lambda_returns
from ludix.learners.rollout import Rollout
from ludix.networks import SymbolixNetwork, build_network
from ludix_core import Batch
from small_runs import play, ppo_in


def returns_of(seats, action_values, state_values, ended_at=None, rewards=(0, 0), discount=0.5, lam=0.5):
    """The returns of one game's transitions."""
    game = ludix.make_game("symbolix", players=(players := len(rewards)))
    rollout = Rollout.empty(game, 1, len(seats), 1, 1, np.shape(action_values)[-1])
    rollout.seats[players:, 0] = seats
    rollout.action_values[players:, 0], rollout.state_values[players:, 0] = action_values, state_values
    if ended_at is not None:
        rollout.ended[players + ended_at], rollout.rewards[players + ended_at] = True, rewards
    return lambda_returns(rollout, discount, lam)[players:, 0]


def test_with_the_movers_values_it_is_gae_along_each_seats_own_decisions():
    # Decisions 0, 2 and 3 are one seat's, and win; 1 is another's, and loses; 4 is pending.
    values = np.array([[0.1, 0.2, 0.3, 0.4, 0.5]]).T
    advantages = returns_of([0, 1, 0, 0, 1], values, values, 3, [1, -1]) - values
    expected = [0.5 * (0.3 + 0.5 * 0.05) - 0.1, -1.2, 0.5 * (0.4 + 0.3) - 0.3, 0.6, np.nan]
    assert advantages[:, 0] == pytest.approx(expected, nan_ok=True)


def test_with_every_seats_values_each_follows_the_very_next_decision():
    returns = returns_of([2, 1, 1, 0], [0.2, 0, -0.2], [0.4, -0.4, 0], 2, [-0.5, 1, -0.5])
    assert returns[2].tolist() == [1, -0.5, -0.5] and np.isnan(returns[3]).all()  # the mover is first
    assert returns[1] == pytest.approx([0.4, -0.325, -0.075])
    assert returns[0] == pytest.approx([-0.28125, 0.03125, 0.25])  # seats 2, 0 and 1


@pytest.mark.parametrize("luck", [-0.7, 0.7])
def test_the_luck_of_a_rollouts_last_action_reaches_no_return(luck):
    returns = returns_of([0, 1], [[0, 0], [luck, -luck]], [[0, 0], [0.2, -0.2]])
    assert returns[0] == pytest.approx([-0.1, 0.1])


@pytest.mark.parametrize("make", [lambda game: SymbolixNetwork(game, 8), lambda game: build_network(game, 2)])
def test_no_transition_and_no_final_reward_is_lost_between_rollouts(make):
    game = ludix.make_game("symbolix", players=3, board="small")
    # With no discount, a return is the reward itself.
    ppo = ppo_in(Batch(game, 8, seed=0), make(game), horizon=8, discount=0)
    ready = wins = losses = 0
    for seed in range(40):
        rollout = play(ppo, seed)
        returns = rollout.returns[rollout.has_return]
        ready, wins, losses = (
            ready + len(returns),
            wins + (returns == 1).sum(),
            losses + (returns == -0.5).sum(),
        )
    games, _, draws, _ = ppo.batch.take_tallies()[-1]
    assert ready + ((rollout.seats >= 0) & ~rollout.has_return).sum() == 40 * 8 * 8
    assert games - draws > 5 and (wins, losses) == (games - draws, 2 * (games - draws))


def test_under_shaping_a_win_is_worth_the_same_to_the_actor_as_to_the_returns():
    game = ludix.make_game("symbolix", players=3, board="small")
    rollout = play(ppo_in(Batch(game, 32, seed=0), build_network(game, 2), horizon=64, shaping=0.25))
    wins = rollout.is_exact & rollout.rewards.any(2)
    potentials = 0.25 * game.potential(rollout.observations[wins])[:, None] * [1, -0.5, -0.5]
    assert (
        wins.sum() > 10
        and potentials.any()
        and np.allclose(rollout.returns[wins], rollout.action_values[wins])
    )
    assert np.allclose(rollout.returns[wins] + potentials, [1, -0.5, -0.5], atol=1e-6)
