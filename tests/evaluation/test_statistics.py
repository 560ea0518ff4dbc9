import runpy

import numpy as np
import pytest

import ludix
from helpers import ROOT
from ludix.arena.statistics import MIN_SEEDS_FOR_IQM, fit_ratings, score_interval

SIMULATION = runpy.run_path(str(ROOT / "benchmarks" / "coverage.py"))


@pytest.mark.parametrize("case", SIMULATION["CASES"], ids=lambda case: case.name)
def test_intervals_cover_the_truth_about_95_times_in_100(case):
    assert all(0.92 <= share <= 0.985 for share in SIMULATION["coverage"](case, 300))


def test_they_do_so_in_real_games():
    # Between two copies of one agent the truth is a half.
    intervals = [
        ludix.evaluate("hexrot", "greedy", "greedy", games=120, seed=seed).agents[0].score_interval
        for seed in range(200)
    ]
    assert 0.92 <= np.mean([low <= 0.5 <= high for low, high in intervals]) <= 0.99


def test_an_unbeaten_agent_still_gets_an_interval():
    low, high = score_interval(np.ones(100))
    assert high == 1 and low == pytest.approx(0.97, abs=0.003)


def test_three_wins_in_four_are_191_elo():
    seated = np.tile([[0, 1], [1, 0]], (1000, 1, 1))
    won = np.tile([[[0, 1], [1, 0]], [[0, 1], [0, 1]]], (500, 1, 1))
    assert fit_ratings(seated, won, None)[0].tolist() == pytest.approx([0, 190.8], abs=0.1)


@pytest.mark.parametrize("seeds", [3, 5])
def test_over_few_seeds_only_the_iqms_interval_falls_short_and_only_it_is_warned_of(seeds):
    mean, difference, iqm = SIMULATION["coverage_over_seeds"](seeds, 0.01, 400)
    assert min(mean, difference) >= 0.92 > iqm and seeds < MIN_SEEDS_FOR_IQM
