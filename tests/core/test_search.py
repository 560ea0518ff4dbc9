"""Search, on a game whose answers are known and whose priors mislead."""

import numpy as np
import pytest

import ludix
import symbolix_env
from helpers import CAPTURE
from ludix_core import Batch
from ludix_core.search import search_with
from tiny_games import Gamble, Nim

GAME = Gamble()


def roots(to_move, die=5):
    batch = Batch(GAME, 20, seed=0)
    batch.set_positions([{"to_move": to_move, "die": die}] * 20)
    return batch.snapshot()


def searched(states, simulations=4000, **settings):
    return search_with(GAME.bots, GAME, states, simulations, **settings)


@pytest.mark.parametrize(("to_move", "best", "value"), [(0, 1, 0.5), (1, 2, 0), (2, 2, 1)])
def test_enough_simulations_overcome_the_prior_for_every_seat(to_move, best, value):
    assert (searched(roots(to_move), 1).actions == 0).all()
    found = searched(roots(to_move))
    assert (found.actions == best).all() and (found.visits[:, best] > 0.6).all()
    assert found.values == pytest.approx(value, abs=0.05) and found.visits.sum(axis=1) == pytest.approx(1)


def test_neither_the_hidden_die_nor_the_threads_change_the_result():
    one, other = searched(roots(0, die=0), 300), searched(roots(0, die=5), 300, threads=3)
    np.testing.assert_equal(one, other)
    assert len(set(one.values)) > 5


def test_the_agent_uses_its_budget():
    def first_action(agent):
        env = ludix.make_env("gamble")
        env.reset(seed=0)
        return ludix.load_agent(agent, env, seed=0).act(env)

    assert (first_action("search:1"), first_action("search")) == (0, 1)


def test_a_forced_action_is_searched_only_if_its_value_is_wanted():
    batch = symbolix_env.batch(1, seed=0)
    batch.set_positions([CAPTURE | {"board": {}}])  # it can only pass
    found = [
        search_with(batch.game.bots, batch.game, batch.snapshot(), 10, skip_forced=skip)
        for skip in (False, True)
    ]
    assert [each.visits[0, 510] for each in found] == [1, 1]
    assert np.isfinite(found[0].values[0]) and np.isnan(found[1].values[0])


def test_what_cannot_be_searched_is_refused():
    with pytest.raises(ValueError, match="prior_logits"):
        ludix.load_agent("search", Nim())
    finished = roots(0)
    finished["over"][3] = True
    for states in (finished, Batch(Nim(), 1, 0).snapshot()):
        with pytest.raises(ValueError, match="not over"):
            searched(states)
    with pytest.raises(ValueError, match="budget"):
        searched(roots(0), 0)
