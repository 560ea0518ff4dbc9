"""What a user's `Agent` gives is checked, and nothing that it writes reaches compiled code unchecked."""

import numpy as np
import pytest

import hexrot_env
import ludix
import symbolix_env


def agent_giving(probabilities):
    return type("Mine", (ludix.Agent,), {"probabilities": lambda self, turns: probabilities(turns)})


def test_a_subclasss_probabilities_are_scaled_as_a_functions_are():
    mine = agent_giving(lambda turns: turns.masks)
    low, high = ludix.evaluate("symbolix", mine, "random", games=400).agents[0].score_interval
    assert low < 0.5 < high
    assert ludix.exploitability("hexrot", mine) == pytest.approx(ludix.exploitability("hexrot", "random"))


@pytest.mark.parametrize(
    ("probabilities", "reason"),
    [
        (lambda turns: -turns.masks, "negative"),
        (lambda turns: turns.masks * np.nan, "NaN"),
        (lambda turns: 1 - turns.masks, "legal actions"),
        (lambda turns: turns.masks[0], "shape"),
    ],
)
def test_a_subclasss_probabilities_are_checked(probabilities, reason):
    with pytest.raises(ValueError, match=reason):
        ludix.evaluate("hexrot", agent_giving(probabilities), "random", games=2)
    with pytest.raises(ValueError, match=reason):
        ludix.exploitability("hexrot", agent_giving(probabilities))


def test_writing_to_the_turns_cannot_crash_compiled_code():
    batch, bot = symbolix_env.batch(4, seed=0), ludix.load_agent("tactician", "symbolix")
    turns = bot.turns_of(batch)
    turns.seats[:], turns.imagined_states["to_move"] = 10**9, 100
    assert np.array_equal(turns.observations, batch.observations) and np.array_equal(turns.masks, batch.masks)
    for name in ("random", "tactician", "search:2", "search:2:expert"):
        with pytest.raises(ValueError, match="to_move"):
            ludix.load_agent(name, batch).choose(turns)


def test_a_bot_can_still_be_asked_about_states_that_an_agent_has_played_on():
    batch, bot = symbolix_env.batch(4, seed=0), ludix.load_agent("random", "symbolix")
    turns = bot.turns_of(batch)
    for state in turns.imagined_states:
        batch.game.rules.play(state, 366)
    for state, action in zip(turns.imagined_states, bot.choose(turns), strict=True):
        assert action in batch.game.legal_moves(state).values()
    assert np.array_equal(turns.checked_states()["face_down"], turns.imagined_states["face_down"])


@pytest.mark.parametrize("name", ["greedy", "pretrained", "search:5"])
def test_act_and_search_pass_over_finished_games(name):
    batch = hexrot_env.batch(16, seed=0, autoreset=False)
    agent, mixed = ludix.load_agent(name, batch, seed=0), 0
    while not batch.finished.all():
        batch.step(np.where(batch.seats == 0, agent.act(batch), batch.random_actions()))
        assert np.array_equal(np.isnan(ludix.search(batch, None, 2).values), batch.finished)
        mixed += 0 < batch.finished.sum() < 16
    assert mixed and not agent.act(batch).any()
