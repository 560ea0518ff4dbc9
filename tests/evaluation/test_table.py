import numpy as np
import pytest

import ludix
import symbolix_env
from ludix.table import OUTSIDER, Table


def table_of(seated, *agents):
    batch = symbolix_env.batch(len(seated), seed=0, players=3, autoreset=False)
    return Table(batch, [ludix.load_agent(agent, batch) for agent in agents], np.array(seated))


def test_each_game_is_played_to_its_end_or_to_an_outsiders_turn():
    table, moved = (
        table_of([[1, 0, 1], [0, 1, OUTSIDER], [OUTSIDER, 0, 0], [0, 0, 0]], "tactician", "random"),
        [],
    )
    before = table.batch.snapshot()
    rewards = table.play(np.random.default_rng(0), np.arange(3), lambda games, _: moved.extend(games))
    assert table.batch.finished.tolist() == [True, False, False, False] and table.batch.seats[1] == 2
    assert rewards.tolist() == [[-0.5, 1, -0.5], [0] * 3, [0] * 3, [0] * 3] and set(moved) == {0, 1}
    assert (table.batch.snapshot()[2:] == before[2:]).all()


def test_an_agent_that_breaks_the_rules_is_named():
    class Passer(ludix.Agent):
        def choose(self, turns):
            return np.full(len(turns), 510)

    with pytest.raises(ValueError, match="'Passer' broke the rules"):
        table_of([[0, 0, 0]], Passer).play(np.random.default_rng(0))


@pytest.mark.parametrize("seated", [[[0, 0]], [[0, 0, 1]], [[0, 0, -2]]])
def test_a_seating_that_does_not_fit_is_refused(seated):
    with pytest.raises(ValueError, match="seated"):
        table_of(seated, "random")
