"""How often the arena's intervals and tests are right, by simulation: python benchmarks/coverage.py"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from scipy.stats import trim_mean

import ludix
from ludix.arena.seating import seatings
from ludix.arena.statistics import (
    ELO_PER_LOGIT,
    compare_runs,
    fit_ratings,
    interquartile_mean,
    interval_over_runs,
    mean_scores,
    paired_test,
    score_interval,
)


class Case(NamedTuple):
    name: str
    elo: tuple[float, ...]
    players: int
    deals: int
    repeats: float = 0.0  # the share of deals whose games all share their luck, and so tend to end alike
    draws: float = 0.0


CASES = (
    Case("two even agents", (0, 0), 2, 100),
    Case("deals that often decide the games", (0, 100), 2, 200, repeats=0.8),
    Case("a 95% favourite", (0, 512), 2, 500),
    Case("mostly draws", (0, 200), 2, 500, draws=0.8),
    Case("one against three", (0, 100), 4, 250, repeats=0.5),
    Case("a tournament of five", (0, 100, 200, 400, 600), 2, 250, repeats=0.5),
    Case("a tournament of six, four seats", (0, 50, 100, 150, 200, 300), 4, 60, repeats=0.5),
)
# For each spread of a method's seeds, the fraction of its runs that fail.
FAILURES = {0.01: 0.0, 0.05: 0.0, 0.03: 0.1}


def simulate(case: Case, deals: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Seatings and shares of the win. The best strength plus luck wins, which is the ratings' own model."""
    seated = seatings(len(case.elo), case.players, deals, random)
    own_luck = random.gumbel(size=seated.shape)
    deal_luck = np.take_along_axis(random.gumbel(size=(deals, 1, len(case.elo))), seated, axis=2)
    shared = random.random((deals, 1, 1)) < case.repeats
    if len(case.elo) < case.players:  # an agent in several seats needs luck for each
        deal_luck = np.broadcast_to(random.gumbel(size=(deals, 1, case.players)), seated.shape)
    form = np.array(case.elo)[seated] / ELO_PER_LOGIT + np.where(shared, deal_luck, own_luck)
    won = form == form.max(axis=2, keepdims=True)
    return seated, np.where(random.random((*seated.shape[:2], 1)) < case.draws, 1 / case.players, won)


def coverage(case: Case, trials: int, seed: int = 0) -> tuple[float, float]:
    """Of the last agent's score and of its rating."""
    random, last = np.random.default_rng(seed), len(case.elo) - 1
    seated = seatings(len(case.elo), case.players, 50_000, random)
    chances = (1 - case.draws) * softmax(
        np.array(case.elo)[seated] / ELO_PER_LOGIT, axis=2
    ) + case.draws / case.players
    true_score = chances[seated == last].mean()
    # Draws pull ratings together; with two seats, the true gap follows from the score.
    true_rating = ELO_PER_LOGIT * np.log(true_score / (1 - true_score)) if case.draws else case.elo[last]
    covered, seats = np.zeros(2), int((seated == last).sum(axis=2).max())
    for _ in range(trials):
        seated, won = simulate(case, case.deals, random)
        low, high = score_interval(won[seated == last].reshape(case.deals, -1).mean(axis=1), seats)
        ratings, reaches = fit_ratings(seated, won, anchor=0)
        covered += [low <= true_score <= high, abs(ratings[last] - true_rating) <= reaches[last]]
    return covered[0] / trials, covered[1] / trials


def false_alarms(case: Case, trials: int, seed: int = 0) -> float:
    """The share of paired tests with p under 0.05, between two copies of the first agent."""
    random, alarms = np.random.default_rng(seed), 0
    for _ in range(trials):
        ours, theirs = (mean_scores(*simulate(case, case.deals, random), axis=0)[:, 0] for _ in range(2))
        is_decided = random.random(case.deals) < case.repeats  # by the deal, and so the same for both
        alarms += paired_test(np.where(is_decided, 0, ours - theirs))[2] < 0.05
    return alarms / trials


def false_alarms_in_games(game: str, trials: int, games: int = 200) -> float:
    """The same for `ludix.compare` itself, between `greedy` and `greedy`."""
    found = (
        ludix.compare(game, "greedy", "greedy", against="greedy", games=games, seed=seed)
        for seed in range(trials)
    )
    return sum(comparison.p_value < 0.05 for comparison in found) / trials


def runs_of(means: np.ndarray, spread: float, seeds: int, random: np.random.Generator) -> np.ndarray:
    """Scores [seeds, tasks] of a method, whose seeds spread about its `means`. A failed run scores half."""
    scores = means + spread * random.standard_normal((seeds, len(means)))
    return np.where(random.random(scores.shape) < FAILURES[spread], scores / 2, scores).clip(0, 1)


def coverage_over_seeds(seeds: int, spread: float, trials: int, seed: int = 0) -> tuple[float, ...]:
    """Of one method's mean score, of the difference between two methods, and of the IQM over four tasks."""
    random, means, covered = np.random.default_rng(seed), np.array([0.6, 0.5, 0.45, 0.7]), np.zeros(3)
    population = runs_of(means, spread, 200_000, random)
    (mean, other_mean), iqm = population[:, :2].mean(axis=0), trim_mean(population, 0.25, axis=None)
    for _ in range(trials):
        scores = runs_of(means, spread, seeds, random)
        luck = random.random((1, 500))  # of each deal, which half of the games share
        ours, theirs = (
            (np.where(random.random((seeds, 500)) < 0.5, luck, random.random((seeds, 500))) < each[:, None])
            * 1.0
            for each in scores.T[:2]
        )
        # A task's deals are fixed, so their luck is no error of a benchmark.
        on_a_task = (random.random((seeds, 500)) < scores[:, :1]) * 1.0
        intervals = (
            interval_over_runs(on_a_task),
            compare_runs(ours, theirs)[1],
            interquartile_mean(scores)[1],
        )
        truths = (mean, mean - other_mean, iqm)
        covered += [
            ends[0] <= truth <= ends[1] for ends, truth in zip(intervals, truths, strict=True) if ends
        ]
    return tuple(covered / trials)


if __name__ == "__main__":
    print("| case | deals | scores | ratings | false alarms |\n| --- | --- | --- | --- | --- |")
    for case in CASES:
        shares = (*coverage(case, 2000), false_alarms(case, 2000))
        print("| {} | {} | {:.1%} | {:.1%} | {:.1%} |".format(case.name, case.deals, *shares))
    print("\n| seeds | spread | failed runs | mean | difference | IQM |\n" + "| --- " * 6 + "|")
    for seeds, (spread, failures) in itertools.product((3, 5, 10), FAILURES.items()):
        found = (f"{each:.1%}" for each in coverage_over_seeds(seeds, spread, 2000))
        print(f"| {seeds} | {spread:.0%} | {failures:.0%} | {' | '.join(found)} |", flush=True)
    for game in ("hexrot", "symbolix"):
        print(f"False alarms in games of {game}: {false_alarms_in_games(game, 2000):.1%}")
