"""In `ludix.pgx` chance follows the key, and a search learns nothing that its seat could not."""

from collections import Counter

import jax
import numpy as np
import pytest
from scipy.stats import chisquare

import ludix
import ludix.pgx
from documentation import blocks
from helpers import ROOT
from libraries.jax_games import HARDEST, assert_same, keys, played, random_actions, row_of, started
from ludix_core import Batch, GameEnv
from symbolix_env.chance.sightings import cell_seen
from tiny_games.gamble import Gamble
from tiny_games.recall import Recall

DRAWS, KEY = 6000, jax.random.key(0)


def outcomes_over_keys(env, state, action):
    after = jax.jit(jax.vmap(env.step, (None, None, 0)))(state, action, keys(1, DRAWS))
    seen = jax.vmap(env.observe, (0, None))(after, state.current_player)
    return Counter(row.astype(np.float32).tobytes() for row in np.asarray(seen))


@pytest.mark.parametrize(
    ("name", "options", "steps"),
    [
        ("symbolix", {}, 0),
        ("symbolix", {"level": "normal"}, 60),
        ("hexrot", {"max_card": 3}, 0),
        ("hexrot", {"max_card": 3, "copies": 3}, 3),
    ],
    ids=str,
)
def test_keys_reveal_at_the_exact_odds(name, options, steps):
    env = ludix.pgx.make(name, **options)
    states = played(env, 16, steps)
    for row in np.flatnonzero(~states.terminated):
        state, exact = row_of(states, row), GameEnv(env.game)
        exact.start_from(state.snapshot())
        action = int(np.flatnonzero(state.legal_action_mask)[-1])
        odds = Counter()
        for outcome in exact.outcomes(action):
            odds[outcome.env.observe(exact.agent_selection)["observation"].tobytes()] += outcome.probability
        if len(odds) > 1:
            break
    found = outcomes_over_keys(env, state, action)
    assert set(found) == set(odds) and len(odds) > 1
    assert chisquare([found[each] for each in odds], [DRAWS * odds[each] for each in odds]).pvalue > 0.001


@pytest.mark.parametrize(
    ("name", "options", "hidden", "size", "steps"),
    [
        ("symbolix-small-v0", {}, "tiles", 16, 300),
        ("symbolix-four-v0", {}, "tiles", 16, 300),
        ("hexrot", {"max_card": 3}, "shoe", 64, 60),
    ],
    ids=str,
)
def test_twins_that_differ_in_what_no_seat_sees_have_one_future(name, options, hidden, size, steps):
    env = ludix.pgx.make(name, **options)
    state, step = started(env, size), jax.jit(jax.vmap(env.step))
    twin = jax.vmap(env.resample)(state, keys(7, size))
    assert (state.snapshot()[hidden] != twin.snapshot()[hidden]).any(axis=1).all()
    for turn in range(steps):
        actions = random_actions(state, turn)
        state, twin = (step(each, actions, keys(turn, size)) for each in (state, twin))
        assert_same((state.observation, state.rewards), (twin.observation, twin.rewards))


def test_a_key_changes_no_seats_secrets():
    env, size = ludix.pgx.make("symbolix", **HARDEST), 32
    state, step, uncovered = started(env, size), jax.jit(jax.vmap(env.step)), 0
    for turn in range(200):
        before, actions = state.snapshot(), random_actions(state, turn)
        state = step(state, actions, keys(turn, size))
        after = state.snapshot()
        for row in np.flatnonzero(~before["over"]):
            if cell_seen(before[row:], actions[row]) >= 0:
                uncovered += 1
                assert not (before["hands"][row] & ~after["hands"][row]).any()
                assert_same(*([each["colours"][row], each["cards"][row]] for each in (before, after)))
    assert uncovered > 1000
    Batch(env.game, size, autoreset=False).restore(after)  # each tile is still there once


def test_resampling_keeps_what_a_seat_sees_and_forgets_the_rest():
    env, size = ludix.pgx.make("symbolix", **HARDEST), 16
    state, resample = played(env, size, 150), jax.jit(jax.vmap(env.resample))
    twin = resample(state, keys(1, size))
    assert_same(twin.replace(_sealed=None), state.replace(_sealed=None))
    assert (state.snapshot()["hands"] != twin.snapshot()["hands"]).any()
    assert_same(resample(state, keys(2, size)), resample(twin, keys(2, size)))

    others, observe = (state.current_player + 1) % 4, jax.vmap(env.observe)
    theirs = resample(state, keys(1, size), others)
    assert_same(observe(theirs, others), observe(state, others))
    assert_same(theirs.observation, observe(theirs))
    assert (theirs.observation != state.observation).any()


@pytest.fixture(scope="module")
def manual():
    """The names that the manual's examples define."""
    names, page = {}, ROOT / "docs" / "how-to" / "jax.md"
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
    return names


def test_the_manuals_search_gives_twins_the_same_result_only_since_it_resamples(manual, monkeypatch):
    env, size = ludix.pgx.make("symbolix-secret-v0", autoreset=True), 32
    state = played(env, size, 200).replace(terminated=np.zeros(size, bool))
    twin = jax.vmap(env.resample)(state, keys(1, size))

    def trees():
        found = (manual["search"](env, each, KEY).search_tree for each in (state, twin))
        return [np.asarray(tree.embeddings.observation) for tree in found]

    assert_same(*trees())
    monkeypatch.setattr(env, "resample", lambda state, key: state)
    assert not np.array_equal(*trees())


def test_the_manuals_search_takes_a_win(manual):
    env, size = ludix.pgx.make("hexrot"), 256
    state = played(env, size, 1)
    every_action = jax.vmap(jax.vmap(env.step, (None, 0, None)), (0, None, None))
    wins = np.asarray(every_action(state, np.arange(env.num_actions), KEY).rewards[:, :, 1] == 1)
    can_win = wins.any(axis=1)
    actions = np.asarray(manual["search"](env, state, KEY).action)
    assert can_win.sum() > 10 and wins[can_win, actions[can_win]].mean() > 0.9


def test_a_users_game_needs_no_redraw_unless_it_has_secrets():
    env = ludix.pgx.make(Gamble())
    after = jax.vmap(env.step, (None, None, 0))(env.init(KEY), 1, keys(1, DRAWS))
    assert (after.rewards[:, 0] == 1).mean() == pytest.approx(4 / 6, abs=0.02)  # a bet on a hidden die

    env = ludix.pgx.make(Recall())
    with pytest.raises(Exception, match="needs a `redraw` of its own"):
        played(env, 16, 1).rewards.block_until_ready()
