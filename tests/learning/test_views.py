"""What the one-seat views hand out, their shaping, and their compiled opponents."""

import pickle

import gymnasium
import numpy as np
import pytest
from scipy.stats import chisquare

import ludix
import tiny_games  # noqa: F401
from helpers import SOME_OPTIONS, random_game
from ludix.agents.scripted import Bot
from ludix_core.native.loops import bot_loops
from symbolix_env import geometry

SYMBOLIX, HEXROT = "ludix/Symbolix-v0", "ludix/HexRot-v0"
SECRETS = {"players": 3, "level": "advanced", "variant": "grand_secret", "secret_colours": True}


def steps_of(envs, count):
    """Yields what each step gives, when the learner plays as `greedy`."""
    learner = ludix.load_agent("greedy", envs, seed=0)
    envs.reset(seed=0)
    for _ in range(count):
        yield envs.step(learner.act(envs))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(
    "options",
    [
        {"dtype": "uint8", "copy": False},
        {"observation": "planes"},
        {"observation": "planes", "dtype": np.uint8},
        {"observation": "jumps", "dtype": "uint8"},
    ],
    ids=str,
)
def test_every_form_shows_the_same_games(options, mode):
    plain, other = (gymnasium.make_vec(SYMBOLIX, 4, autoreset_mode=mode, **own) for own in ({}, options))
    drawers = {None: np.asarray, "planes": geometry.planes, "jumps": geometry.jump_planes}
    draw, endings = drawers[options.get("observation")], 0
    for expected, found in zip(steps_of(plain, 80), steps_of(other, 80), strict=True):
        assert found[0] in other.observation_space and found[0].dtype == options.get("dtype", "float32")
        assert np.array_equal(found[0], draw(expected[0]))
        assert np.array_equal(found[4]["action_mask"], expected[4]["action_mask"])
        for game in np.flatnonzero(found[2]) if mode == "SameStep" else ():
            assert np.array_equal(found[4]["final_obs"][game], draw(expected[4]["final_obs"][game]))
        endings += found[2].sum()
    assert endings > 3


@pytest.mark.parametrize("copy", [True, False])
def test_arrays_are_reused_only_when_asked(copy):
    first, second = steps_of(gymnasium.make_vec(SYMBOLIX, 2, copy=copy), 2)
    assert np.shares_memory(first[0], second[0]) != copy
    assert np.shares_memory(first[4]["action_mask"], second[4]["action_mask"]) != copy


def test_the_endings_of_a_step_are_described_as_gymnasium_describes_them():
    native = gymnasium.make_vec(HEXROT, 5, autoreset_mode="SameStep")
    expected = gymnasium.make_vec(HEXROT, 5, "sync", {"autoreset_mode": native.autoreset_mode})
    native.reset(seed=0), expected.reset(seed=0)
    infos = [[each.step(actions)[4] for each in (native, expected)] for actions in _first_legal(native, 30)]
    assert sum("final_obs" in ours for ours, _ in infos) > 3
    for ours, theirs in infos:
        np.testing.assert_equal(list(ours.pop("final_obs", [])), list(theirs.pop("final_obs", [])))
        np.testing.assert_equal(ours, theirs)


def _first_legal(envs, count):
    return (envs.action_masks().argmax(axis=1) for _ in range(count))


@pytest.mark.parametrize(
    ("env_id", "options", "reason"),
    [
        (HEXROT, {"observation": "planes"}, "no planes"),
        (HEXROT, {"dtype": "uint8"}, "hold fractions"),
        (HEXROT, {"shaping": 0.1}, "no measure of progress"),
        (SYMBOLIX, {"observation": "plane"}, "did you mean 'planes'"),
        (SYMBOLIX, {"dtype": np.float64}, "unknown dtype 'float64'"),
        (SYMBOLIX, {"copy": "no"}, "True or False"),
        (SYMBOLIX, {"shaping": -1}, "shaping must be"),
    ],
)
def test_what_a_view_cannot_give_is_refused(env_id, options, reason):
    with pytest.raises(ValueError, match=reason):
        gymnasium.make_vec(env_id, 2, **options)


@pytest.mark.parametrize("options", [{}, SECRETS, {"opponent": "search:3"}], ids=str)
def test_shaping_pays_on_the_way_and_sums_to_the_result(options):
    plain, shaped = (gymnasium.make_vec(SYMBOLIX, 8, shaping=weight, **options) for weight in (0, 0.15))
    totals, paid, results = np.zeros(8), 0, 0
    for (_, result, ended, *_), (_, rewards, *_) in zip(
        steps_of(plain, 120), steps_of(shaped, 120), strict=True
    ):
        totals += rewards
        assert np.allclose(totals[ended], result[ended], atol=1e-5)
        totals[ended], paid, results = 0, paid + (rewards[~ended] > 0).sum(), results + ended.sum()
    assert paid > 20 and results > 5


def test_the_potential_is_the_lead_in_what_the_seat_sees():
    hands = [["red-star", "red-moon", "zorg"], ["blue-star", "green-star", "?red-heart"], []]
    position = {"game": "symbolix", "board": {"a1": "?red-circle"}, "hands": hands, "cards": [[]] * 3}
    env = ludix.make_env("symbolix", players=3, level="normal", variant="grand_secret")
    env.reset(options={"position": position | {"colours": ["red", "blue", "green"], "to_move": 0}})
    seen = np.stack([env.observe(agent)["observation"] for agent in env.agents])
    assert env.game.potential(seen).tolist() == [3 - 2 / 2, 3 - 3 / 2, 0 - 5 / 2]


class InPython(Bot):
    """A subclass is moved by the table, and not in compiled code."""


def test_a_compiled_opponent_plays_the_games_that_it_plays_at_the_table():
    game = ludix.make_game("symbolix", **SECRETS)
    compiled, tabled = (
        gymnasium.make_vec(SYMBOLIX, 6, opponent=opponent, **SECRETS)
        for opponent in ("tactician", InPython("tactician", game))
    )
    for expected, found in zip(steps_of(tabled, 100), steps_of(compiled, 100), strict=True):
        np.testing.assert_equal(found, expected)


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)
def test_a_bot_that_is_spared_the_resampling_reads_nothing_hidden(name, options):
    game = ludix.make_game(name, **options)
    states = np.concatenate([env.snapshot() for seed in range(4) for env in random_game(name, options, seed)])
    true, imagined = (states[~states["over"]] for _ in range(2))
    game.loops.resample(imagined, imagined["to_move"].astype(np.int64), np.arange(len(true), dtype=np.uint64))
    imagined["stream"] = true["stream"]
    for bot in game.bots.BLIND:
        choices = np.zeros((2, len(true)), np.int64)
        for each, chosen in zip((true, imagined), choices, strict=True):
            bot_loops(game.bots).choose(game.bots.NAMES.index(bot), each, chosen)
        assert np.array_equal(*choices)


def test_the_compiled_random_opponent_is_uniform_and_needs_no_bots():
    envs = gymnasium.make_vec("ludix/Nim-v0", 3000, seat=1)
    envs.reset(seed=0, options={"position": {"game": "nim", "sticks": 10, "to_move": 0}})
    left, counts = np.unique(envs.snapshot()["sticks"], return_counts=True)
    assert left.tolist() == [7, 8, 9] and chisquare(counts).pvalue > 1e-3


def test_a_refused_step_moves_no_game():
    envs = gymnasium.make_vec(SYMBOLIX, 3, on_illegal="raise", seat=0)
    envs.reset(seed=0)
    before = envs.snapshot()
    for actions, reason in [
        ([366, 510, 10**9], "game 1: action 510"),
        ([366.0] * 3, "whole"),
        ([366], "shape"),
    ]:
        with pytest.raises(ValueError, match=reason):
            envs.step(actions)
    assert (envs.snapshot() == before).all()


def test_an_opponent_that_breaks_the_rules_is_named_and_gives_the_learner_no_win():
    class Passer(ludix.Agent):
        def choose(self, turns):
            return np.full(len(turns), 510)

    with pytest.raises(ValueError, match="'Passer' broke the rules"):
        gymnasium.make(SYMBOLIX, opponent=Passer, seat=1).reset(seed=0)


def test_a_pickled_view_goes_on_alike():
    envs = gymnasium.make_vec(SYMBOLIX, 2, opponent=["greedy", "random"], copy=False, shaping=0.1)
    list(steps_of(envs, 5))
    twin = pickle.loads(pickle.dumps(envs))
    for actions in _first_legal(envs, 150):
        np.testing.assert_equal(twin.step(actions), envs.step(actions))
