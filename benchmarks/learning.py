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
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import ludix
from ludix.arena import AgentResult


def train_and_rate(algorithm: str, minutes: float, seed: int, flags: list[str]) -> AgentResult:
    """Run the command, print what it cost and scored, and return its result against `pretrained`."""
    with tempfile.TemporaryDirectory() as out:
        words = f"train symbolix --algorithm {algorithm} --minutes {minutes:g} --seed {seed} --quiet".split()
        process = subprocess.Popen(
            [sys.executable, "-m", "ludix", *words, *flags, "--out", out], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"ludix {' '.join(words)} failed")
        steps = ludix.read_checkpoint(out).training["steps"]
        results = [
            ludix.evaluate("symbolix", out, opponent, games=2000, seed=7).agents[0]
            for opponent in ("pretrained", "tactician")
        ]
    cells = [algorithm, f"{minutes:g}", str(seed), f"{steps / 1e6:.1f} M"]
    for own in results:
        low, high = (100 * end for end in own.score_interval)
        cells += [f"{own.score:.1%} ({low:.1f}–{high:.1f})", f"{own.draws / own.games:.1%}"]
    print(f"| {' | '.join(cells)} | {usage.ru_maxrss / 2**10:.0f} MB |", flush=True)
    return results[0]


def gain_from_a_second_thread(algorithm: str) -> float:
    """Return the learner's rate on two threads over its rate on one, from short runs that alternate."""
    rates: dict[int, list[float]] = {1: [], 2: []}
    brief: dict[str, Any] = {"steps": 100_000, "eval_games": 0, "checkpoint_every": 10**9, "quiet": True}
    for threads in (1, 2) * 3:
        with tempfile.TemporaryDirectory() as out:
            ludix.train("symbolix", algorithm=algorithm, out=out, threads=threads, **brief)
            rates[threads] += [row["steps_per_second"] for row in ludix.read_metrics(out)[1:]]
    return statistics.median(rates[2]) / statistics.median(rates[1])


def plot(results: dict[str, dict[float, AgentResult]], path: Path) -> None:
    """Draw each learner's scores by minutes, with their 95% intervals."""
    figure = Figure((6.5, 4), layout="constrained")
    axes = figure.subplots()
    for algorithm, by_minutes in results.items():
        minutes, own = list(by_minutes), by_minutes.values()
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
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to ludix train.")
    parser.add_argument("--minutes", type=float, nargs="+", default=[1, 3, 10], help="the runs' lengths")
    parser.add_argument("--algorithms", nargs="+", default=["ppo", "td"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, help="save the plot")
    given, flags = parser.parse_known_args()
    for name in given.algorithms:
        print(f"{name} on two threads over one: {gain_from_a_second_thread(name):.2f}\n")
    print("| learner | minutes | seed | steps | `pretrained` | drawn | `tactician` | drawn | memory |")
    print("| --- " * 9 + "|")
    found = {
        name: {each: train_and_rate(name, each, given.seed, flags) for each in given.minutes}
        for name in given.algorithms
    }
    if given.plot:
        plot(found, given.plot)
