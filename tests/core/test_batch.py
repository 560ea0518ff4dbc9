import copy
import multiprocessing
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hexrot_env
import symbolix_env
from helpers import seen_by
from ludix_core.native.buffers import is_worth_streaming


def fingerprint(threads):
    """Of a batch large enough for each part of a step to use two threads."""
    batch = symbolix_env.batch(16_411, seed=0, threads=threads, level="advanced", quiet_limit=1)
    move, movers = batch._move, set()
    batch._move = lambda *arguments: movers.add(threading.get_ident()) or move(*arguments)
    outcomes = [batch.step(batch.random_actions())[1].tobytes() for _ in range(10)]
    assert (len(movers) > 1) == (threads > 1)
    return outcomes, batch.observations.tobytes()


@pytest.mark.parametrize(("game", "size"), [(symbolix_env, 8000), (hexrot_env, 33_000)])
def test_a_batch_too_large_for_the_cache_gives_the_same_observations(game, size):
    batch = game.batch(size, seed=0, threads=2)
    assert is_worth_streaming(batch.observations)
    for each in (batch, copy.deepcopy(batch)):  # a copy's rows need not be aligned
        for _ in range(20):
            each.step(each.random_actions())
        assert np.array_equal(each.observations, each.observe(each.seats)[0])


def test_threads_change_no_result_even_when_two_callers_share_the_pool():
    with ThreadPoolExecutor(2) as callers:
        assert list(callers.map(fingerprint, (2, 3))) == [fingerprint(1)] * 2


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_survive_a_fork():
    expected = fingerprint(2)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(fingerprint(2) != expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda actions: [*actions[:3], 0], "game 3: action 0"),
        (lambda actions: [*actions[:3], 511], "does not exist"),
        (lambda actions: [*actions[:3], -145], "does not exist"),
        (lambda actions: actions.astype(np.uint64) + np.uint64(2**63), "does not exist"),
        (lambda actions: actions + 2**32, "does not exist"),
        (lambda actions: actions[:3], "shape"),
        (lambda actions: actions[:, None], "shape"),
        (lambda actions: actions.astype(float), "whole numbers"),
        (lambda actions: [None] * 4, "whole numbers"),
    ],
)
def test_bad_actions_are_refused_before_any_game_moves(spoil, reason):
    batch = symbolix_env.batch(4, seed=0)
    before = batch.snapshot().tobytes()
    batch.masks[:] = 1  # the check must not trust a buffer that users can write
    with pytest.raises(ValueError, match=reason):
        batch.step(spoil(batch.random_actions()))
    assert batch.snapshot().tobytes() == before


@pytest.mark.parametrize(
    "call",
    [
        lambda batch: batch.step([366], [4]),
        lambda batch: batch.step([366], [-1]),
        lambda batch: batch.step([366, 367], [1, 1]),
        lambda batch: batch.observe(2),
        lambda batch: batch.observe([0, 0, 0, -1]),
        lambda batch: batch.reset([1, 2]),
        lambda batch: batch.reset([1, 2, 3, -4]),
        lambda batch: batch.position(4),
        lambda batch: symbolix_env.batch(0),
        lambda batch: symbolix_env.batch(10**9),
        lambda batch: symbolix_env.batch(4, thread=2),
    ],
)
def test_other_bad_arguments_are_refused(call):
    with pytest.raises(ValueError):
        call(symbolix_env.batch(4, seed=0))


def test_some_games_can_move_while_the_others_stay():
    batch = symbolix_env.batch(3, seed=0)
    before = [batch.position(game) for game in range(3)]
    batch.step([366], np.array([False, True, False]))
    assert [batch.position(game) == before[game] for game in range(3)] == [True, False, True]


def test_finished_games_can_wait_and_pay_out_once():
    batch, paid = hexrot_env.batch(50, seed=0, autoreset=False), np.zeros(50)
    for _ in range(45):
        paid += batch.step(batch.random_actions())[1]
    assert batch.finished.all() and (paid == 1).all() and not batch.masks.any()
    batch.reset(games=[7])
    assert np.flatnonzero(batch.masks.any(axis=1)).tolist() == [7]


def test_any_seats_view_is_the_environments():
    batch = symbolix_env.batch(2, seed=0, players=3, level="advanced")
    observations, masks = batch.observe([2, 0])
    for game, seat in enumerate((2, 0)):
        assert seen_by(batch.env(game), seat) == (
            observations[game].astype(np.float32).tobytes(),
            masks[game].tobytes(),
        )


def test_an_illegal_action_can_lose_instead():
    rewards, done = symbolix_env.batch(3, seed=0, on_illegal="lose").step([366, 0, 9999])
    assert rewards.tolist() == [[0, 0], [-1, 1], [-1, 1]] and done.tolist() == [False, True, True]


def test_random_actions_are_uniform_over_the_legal_ones():
    from scipy.stats import chisquare

    batch = symbolix_env.batch(1, seed=0, level="advanced", variant="grand_secret")
    counts = np.bincount([batch.random_actions()[0] for _ in range(5000)], minlength=511)
    assert not counts[batch.masks[0] == 0].any() and chisquare(counts[batch.masks[0] == 1]).pvalue > 1e-3


def test_nearby_seeds_share_no_game():
    streams = [symbolix_env.batch(100, seed=seed).streams for seed in (0, 1)]
    assert len(set(np.concatenate(streams))) == 200


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_plays_on_alike(clone):
    batch = hexrot_env.batch(8, seed=0)
    twin = clone(batch)
    for each in (batch, twin):
        for _ in range(60):
            each.step(each.random_actions())
    assert np.array_equal(batch.observations, twin.observations)
