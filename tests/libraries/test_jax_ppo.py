"""`training/jax_ppo.py`."""

import runpy
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import ludix
from helpers import ROOT
from libraries.jax_games import assert_same
from ludix.scripting import Job

SCRIPT = str(ROOT / "training" / "jax_ppo.py")


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(SCRIPT)


def test_it_learns_hexrot(script):
    game = ludix.make_game("hexrot")
    before, after = (
        ludix.evaluate(game, script["as_agent"](script["train"](game, job)), "greedy", games=600).agents[0]
        for job in (Job(minutes=0), Job(steps=1_500_000))
    )
    assert before.score < 0.5 and after.score > 0.7


def test_a_seed_repeats_its_run(script):
    game = ludix.make_game("hexrot")
    first, again, other = (script["train"](game, Job(steps=20_000, seed=seed)) for seed in (1, 1, 2))
    assert_same(first, again)
    assert not np.array_equal(first[0][0], other[0][0])


def test_its_agent_is_compiled_once_in_a_benchmark(script, monkeypatch):
    names, shapes = script["as_agent"].__globals__, []
    params = names["init_params"](jax.random.key(0), ludix.pgx.make("symbolix-small-v0"))

    def traced(params, observations, masks):
        shapes.append(masks.shape)
        return script["forward"](params, observations, masks)

    monkeypatch.setitem(names, "forward", traced)
    ludix.benchmark("symbolix-small-v0", script["as_agent"](params), games=20)
    assert shapes == [(256, 511)]


def test_sampling_follows_the_probabilities_and_never_takes_an_illegal_action(script):
    probabilities = np.array([0, 0.7, 0, 0.1, 0.2, 0])
    actions = script["sample"](jax.random.key(0), jnp.log(np.tile(probabilities, (100_000, 1))))
    shares = np.bincount(actions, minlength=6) / len(actions)
    assert shares == pytest.approx(probabilities, abs=0.005) and not shares[probabilities == 0].any()


def test_values_go_to_their_seats_and_returns_stop_at_the_end_of_a_game(script):
    assert script["by_seat"](jnp.array([[1, 2, 3]]), jnp.array([2])).tolist() == [[2, 3, 1]]
    values, rewards = (
        jnp.array([[[0.0, 0]], [[0.5, 0]], [[9, 9]]]),
        jnp.array([[[0, 0]], [[1, -1]], [[0, 0]]]),
    )
    rollout = script["Transition"](*[None] * 5, values, rewards, jnp.array([[False], [True], [False]]))
    returns = script["lambda_returns"](rollout, jnp.array([[2.0, 3]]))[:, 0]
    gamma, lam = script["GAMMA"], script["GAE_LAMBDA"]
    expected = [[gamma * (0.5 + lam * 0.5), -gamma * lam], [1, -1], [2 * gamma, 3 * gamma]]
    np.testing.assert_allclose(returns, expected, rtol=1e-6)


def run_with(flags, monkeypatch):
    monkeypatch.setattr(sys, "argv", [SCRIPT, *flags.split()])
    runpy.run_path(SCRIPT, run_name="__main__")


def test_it_trains_a_table_of_three_and_ends_by_rating_its_agent(monkeypatch, capsys):
    run_with("symbolix --players 3 --steps 1 --eval-games 6", monkeypatch)
    printed = capsys.readouterr().out
    assert "Trained for 8,192 steps." in printed and "against tactician" in printed


@pytest.mark.parametrize("flag", ["--threads 2", "--network flat"])
def test_flags_for_torch_are_refused(flag, monkeypatch):
    with pytest.raises(SystemExit, match="are for torch"):
        run_with(f"hexrot {flag}", monkeypatch)
