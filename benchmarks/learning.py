"""Strength against minutes of training, for both learners: python benchmarks/learning.py --plot FILE

Each point is a whole run of that length, since a run's learning rate falls to suit its length.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import ludix
from ludix.arena import AgentResult


def train_and_rate(algorithm: str, minutes: float, seed: int) -> AgentResult:
    """Run the command with its defaults, print what it cost, and play its agent against `pretrained`."""
    with tempfile.TemporaryDirectory() as out:
        words = f"train symbolix --algorithm {algorithm} --minutes {minutes:g} --seed {seed} --quiet".split()
        process = subprocess.Popen(
            [sys.executable, "-m", "ludix", *words, "--out", out], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"ludix {' '.join(words)} failed")
        steps = ludix.read_checkpoint(out).training["steps"]
        own = ludix.evaluate("symbolix", out, "pretrained", games=2000, seed=7).agents[0]
    interval, megabytes = "{:.1%}, {:.1%}".format(*own.score_interval), usage.ru_maxrss / 2**10
    print(
        f"| {algorithm} | {minutes:g} | {seed} | {steps / 1e6:.1f} M | {own.score:.1%} ({interval}) "
        f"| {own.draws / own.games:.1%} | {megabytes:.0f} MB |",
        flush=True,
    )
    return own


def gain_from_a_second_thread() -> float:
    """Return TD's rate on two threads over its rate on one, from short runs that alternate."""
    rates: dict[int, list[float]] = {1: [], 2: []}
    for threads in (1, 2) * 3:
        with tempfile.TemporaryDirectory() as out:
            ludix.train(
                "symbolix",
                algorithm="td",
                init="expert",
                out=out,
                quiet=True,
                steps=150_000,
                threads=threads,
                eval_games=0,
                checkpoint_every=10**9,
            )
            rates[threads] += [row["steps_per_second"] for row in ludix.read_metrics(out)[1:]]
    return statistics.median(rates[2]) / statistics.median(rates[1])


def plot(minutes: list[float], results: dict[str, list[AgentResult]], path: Path) -> None:
    """Draw each learner's scores, with their 95% intervals."""
    figure = Figure((6.5, 4), layout="constrained")
    axes = figure.subplots()
    for algorithm, own in results.items():
        axes.plot(minutes, [each.score for each in own], marker="o", label=algorithm)
        lows, highs = zip(*(each.score_interval for each in own), strict=True)
        axes.fill_between(minutes, lows, highs, alpha=0.2)
    axes.set(xlabel="minutes of training", ylabel="score against pretrained", xlim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend()
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, nargs="+", default=[1, 3, 10], help="the runs' lengths")
    parser.add_argument("--algorithms", nargs="+", default=["td", "ppo"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, help="save the plot")
    given = parser.parse_args()
    print(f"TD on two threads over one: {gain_from_a_second_thread():.2f}\n")
    print(
        "| learner | minutes | seed | steps | against `pretrained` | drawn | memory |"
        + "\n| --- "
        + "| --- " * 6
        + "|"
    )
    found = {
        name: [train_and_rate(name, each, given.seed) for each in given.minutes] for name in given.algorithms
    }
    if given.plot:
        plot(given.minutes, found, given.plot)
