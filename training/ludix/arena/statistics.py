"""Scores and ratings with 95% intervals. The deal is the unit: its games are not independent."""

import itertools
import warnings

import numpy as np
import scipy  # whose `stats` is slow to import, and loads when it is first used
from scipy import optimize, special

ELO_PER_LOGIT = 400 / np.log(10)
PRIOR_ELO = 1000  # the spread of the prior that keeps ratings finite
MIN_SEEDS_FOR_IQM = 10  # with fewer, benchmarks/coverage.py finds its interval too narrow


def shares(rewards: np.ndarray) -> np.ndarray:
    """Return each seat's share of the win, with a draw split equally."""
    return np.where(rewards.any(axis=-1, keepdims=True), rewards > 0, 1 / rewards.shape[-1])


def _quantile(deals: int) -> float:
    return float(special.stdtrit(max(deals - 1, 1), 0.975))


def score_interval(deal_scores: np.ndarray, seats: int = 1) -> tuple[float, float]:
    """Return Student's interval for an agent that fills `seats` seats, with one deal won and one lost added.

    Without those two, an agent that won every game would get an interval of no width.
    """
    padded = np.append(deal_scores, [0.0, 1 / seats])
    reach = _quantile(len(deal_scores)) * padded.std() / np.sqrt(len(padded))
    return max(0.0, float(padded.mean() - reach)), min(1 / seats, float(padded.mean() + reach))


def interval_over_runs(deal_scores: np.ndarray) -> tuple[float, float]:
    """Return Student's interval over the runs, which are the rows of `deal_scores`.

    It always holds the interval over the deals, or runs that happened to agree would get no width.
    """
    low, high = score_interval(deal_scores.mean(axis=0))
    lowest, highest = map(float, student_interval(deal_scores.mean(axis=1)))
    return max(0.0, min(low, lowest)), min(1.0, max(high, highest))


def student_interval(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the ends of Student's interval for the mean of two or more `samples`, along their first axis."""
    mean, reach = samples.mean(axis=0), _quantile(len(samples)) * scipy.stats.sem(samples)
    return mean - reach, mean + reach


def interquartile_mean(scores: np.ndarray) -> tuple[float, tuple[float, float] | None]:
    """Return the IQM of `scores` [runs, tasks], and its percentile interval from a stratified bootstrap.

    This follows "Deep reinforcement learning at the edge of the statistical precipice" (Agarwal and others,
    2021): the runs of each task are resampled apart from those of the others.
    """

    def iqm(*by_task: np.ndarray, axis: int = -1) -> np.ndarray:
        return scipy.stats.trim_mean(np.concatenate(by_task, axis), 0.25, axis)

    if len(scores) == 1:
        return float(iqm(*scores.T)), None
    low, high = scipy.stats.bootstrap(
        tuple(scores.T), iqm, method="percentile", random_state=0
    ).confidence_interval
    return float(iqm(*scores.T)), (float(low), float(high))


def compare_runs(ours: np.ndarray, theirs: np.ndarray) -> tuple[float, tuple[float, float], float]:
    """Do as `paired_test` does for two groups of runs, given their scores [runs, deals].

    Welch's test over the runs decides, unless the paired test over the deals is the less sure. A group of one
    run counts as a fixed agent.
    """
    mean, (low, high), p_value = paired_test(ours.mean(axis=0) - theirs.mean(axis=0))
    first, second = ours.mean(axis=1), theirs.mean(axis=1)
    if np.ptp(first) == np.ptp(second) == 0:  # as with one run each
        return mean, (low, high), p_value
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of runs that agree
        if min(len(first), len(second)) == 1:
            test = scipy.stats.ttest_1samp(first - second, 0)
        else:
            test = scipy.stats.ttest_ind(first, second, equal_var=False)
    lowest, highest = map(float, test.confidence_interval())
    return mean, (max(-1.0, min(low, lowest)), min(1.0, max(high, highest))), max(p_value, float(test.pvalue))


def probability_of_improvement(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Return how often a score among `ours` is above one among `theirs`. A tie counts as half."""
    return float(scipy.stats.mannwhitneyu(ours, theirs).statistic) / (len(ours) * len(theirs))


def mean_scores(seated: np.ndarray, won: np.ndarray, axis: int) -> np.ndarray:
    """Return each agent's mean share of the wins, as a column, with a row for each index along `axis`."""
    shape = (seated.shape[axis], int(seated.max()) + 1)
    cells = (np.indices(seated.shape, sparse=True)[axis] * shape[1] + seated).ravel()
    return (np.bincount(cells, won.ravel(), shape[0] * shape[1]) / np.bincount(cells)).reshape(shape)


def head_to_head(seated: np.ndarray, won: np.ndarray) -> np.ndarray:
    """Return each agent's part of what it and each other won, seat for seat, in the games that they shared.

    It is NaN where the two never met, or neither won anything when they did.
    """
    agents = int(seated.max()) + 1
    totals = np.zeros(agents * agents)
    for own, other in itertools.permutations(range(seated.shape[-1]), 2):
        pairs = seated[..., own] * agents + seated[..., other]
        totals += np.bincount(pairs.ravel(), won[..., own].ravel(), agents * agents)
    against = totals.reshape(agents, agents)
    with np.errstate(invalid="ignore"):
        matrix = against / (against + against.T)
    np.fill_diagonal(matrix, 0.5)
    return matrix


def scores_after(seated: np.ndarray, won: np.ndarray) -> np.ndarray:
    """Return each agent's mean share of the wins when each other plays just before it, or NaN if never."""
    agents = int(seated.max()) + 1
    pairs = (seated * agents + np.roll(seated, 1, axis=-1)).ravel()
    with np.errstate(invalid="ignore"):
        scores = np.bincount(pairs, won.ravel(), agents**2) / np.bincount(pairs, minlength=agents**2)
    return scores.reshape(agents, agents)


def paired_test(differences: np.ndarray) -> tuple[float, tuple[float, float], float]:
    """Return the mean of the deals' `differences`, its interval, and Student's two-sided p-value for 0.

    One difference of a half is added to the spread, or a few deals that agree would prove anything.
    """
    deals, mean = len(differences), float(differences.mean())
    freedom = max(deals - 1, 1)
    error = float(np.sqrt((np.square(differences - mean).sum() + 0.5**2) / freedom / deals))
    reach, p_value = _quantile(deals) * error, float(2 * special.stdtr(freedom, -abs(mean) / error))
    return mean, (max(-1.0, mean - reach), min(1.0, mean + reach)), p_value


def fit_ratings(seated: np.ndarray, won: np.ndarray, anchor: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Fit Elo ratings and their intervals' half-widths, relative to `anchor` or else to the weakest agent.

    `seated` and `won` have shape (deals, games, players). In the model, a seat wins with a chance
    proportional to 10 ** (rating / 400). The variance is the sandwich estimate, clustered by deal.
    """
    deals, agents = len(seated), int(seated.max()) + 1
    precision = (ELO_PER_LOGIT / PRIOR_ELO) ** 2

    def loss(strengths: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = special.log_softmax(strengths[seated], axis=-1)
        gradient = np.bincount(seated.ravel(), (np.exp(log_chances) - won).ravel(), agents)
        return precision * strengths @ strengths / 2 - (
            won * log_chances
        ).sum(), gradient + precision * strengths

    def curvature(strengths: np.ndarray) -> np.ndarray:
        chances = special.softmax(strengths[seated], axis=-1)
        pairs = seated[..., :, None] * agents + seated[..., None, :]
        products = np.bincount(
            pairs.ravel(), (chances[..., :, None] * chances[..., None, :]).ravel(), agents**2
        )
        own = np.bincount(seated.ravel(), chances.ravel(), agents)
        return np.diag(own + precision) - products.reshape(agents, agents)

    strengths = optimize.minimize(loss, np.zeros(agents), jac=True, hess=curvature, method="trust-exact").x
    surprises = won - special.softmax(strengths[seated], axis=-1)
    cells = np.arange(deals)[:, None, None] * agents + seated
    by_deal = np.bincount(cells.ravel(), surprises.ravel(), deals * agents).reshape(deals, agents)
    hessian = curvature(strengths)
    # One more deal's worth of the model's own variance, for when the deals seen happen to agree.
    spread = by_deal.T @ by_deal + hessian / deals + precision * np.eye(agents)
    anchor = int(strengths.argmin()) if anchor is None else anchor
    contrasts = np.linalg.solve(hessian, (np.eye(agents) - np.eye(agents)[anchor]).T)
    errors = np.sqrt(np.einsum("ia,ij,ja->a", contrasts, spread, contrasts))
    return ELO_PER_LOGIT * (strengths - strengths[anchor]), ELO_PER_LOGIT * _quantile(deals) * errors
