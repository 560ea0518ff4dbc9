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


def by_a_hash(observations, masks):
    """Weights that depend on the row, so that a row in the wrong place plays another move."""
    hashed = (observations @ np.arange(observations.shape[1])).astype(int)
    return masks * (1 + (hashed[:, None] + np.arange(masks.shape[1])) % 7) ** 4


@pytest.mark.parametrize("size", [1, 7, 500])
def test_a_fixed_batch_has_one_shape_and_plays_the_same_games(size):
    sizes = set()

    def counted(observations, masks):
        sizes.update({len(observations), len(masks)})
        return by_a_hash(observations, masks)

    fixed = ludix.evaluate("hexrot", ludix.fixed_batch(counted, size), "random", games=200, seed=0)
    assert sizes == {size}
    free = ludix.evaluate("hexrot", counted, "random", games=200, seed=0)
    assert len(sizes) > 3 and fixed.agents == free.agents


def test_a_fixed_batch_guides_a_search_as_its_function_does():
    def guide(observations, masks):
        weights = by_a_hash(observations, masks)
        return np.log1p(weights), np.cos(weights.sum(axis=1))

    batch = hexrot_env.batch(10, seed=0)
    free, fixed = (ludix.search(batch, each, 8, seed=0) for each in (guide, ludix.fixed_batch(guide, 4)))
    assert np.array_equal(free.values, fixed.values) and np.array_equal(free.actions, fixed.actions)


@pytest.mark.parametrize(
    ("function", "size", "cause"),
    [
        (by_a_hash, 0, "size"),
        ("greedy", 4, "takes a function"),
        (lambda observations, masks: masks[:2], 4, "must return arrays of 4 rows"),
    ],
)
def test_a_mistake_with_a_fixed_batch_is_named(function, size, cause):
    with pytest.raises(ValueError, match=cause):
        ludix.evaluate("hexrot", ludix.fixed_batch(function, size), "random", games=8)
