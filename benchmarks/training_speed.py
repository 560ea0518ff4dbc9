"""Training's steps a second, over those of another commit: python benchmarks/training_speed.py d84c30d

Each commit trains in a process of its own, with the default settings. The two take turns, an update at a
time, so that a machine whose speed drifts treats them alike. An update's time includes its logging.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
CASES: dict[str, dict[str, Any]] = {
    "PPO on Symbolix": {"game": "symbolix"},
    "TD on Symbolix": {"game": "symbolix", "algorithm": "td"},
    "PPO on HexRot": {"game": "hexrot"},
    "TD on HexRot": {"game": "hexrot", "algorithm": "td"},
}
WARM_UP_UPDATES = 3

Run = tuple[Path, dict[str, Any]]  # a checkout, and the arguments of `train`


def train_on_demand(settings: dict[str, Any]) -> None:
    """Make an update for each line of the input, and print its steps and its seconds."""
    import ludix
    from ludix.networks import AfterstateNetwork

    class Subclass(AfterstateNetwork):
        pass

    if settings.pop("subclass", False):
        settings["network"] = lambda game: Subclass(game, 32)
    steps, began = 0, time.perf_counter()

    def wait_for_turn(row: dict[str, Any]) -> bool:
        nonlocal steps, began
        print(row["steps"] - steps, time.perf_counter() - began, flush=True)
        goes_on = bool(sys.stdin.readline())
        steps, began = row["steps"], time.perf_counter()
        return goes_on

    with tempfile.TemporaryDirectory() as out:
        quietly: dict[str, Any] = {"eval_games": 0, "checkpoint_every": 10**12, "quiet": True}
        ludix.train(**settings, **quietly, steps=10**7, out=out, callback=wait_for_turn)


@contextlib.contextmanager
def updater(checkout: Path, settings: dict[str, Any]) -> Iterator[Callable[[], list[float]]]:
    """Start a run that imports Ludix from `checkout`, and yield what makes and times its next update."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(checkout), str(checkout / "training")])}
    command, pipe = [sys.executable, __file__, "--train", json.dumps(settings)], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as process:
        requests, answers = process.stdin, process.stdout
        assert requests and answers

        def update() -> list[float]:
            print(file=requests, flush=True)
            return [float(word) for word in answers.readline().split()]

        answers.readline()
        for _ in range(WARM_UP_UPDATES):
            update()
        yield update


def race(name: str, ours: Run, theirs: Run, updates: int) -> None:
    """Print both rates, and their ratio with a 95% bootstrap interval over the pairs of updates."""
    with updater(*ours) as our_update, updater(*theirs) as their_update:
        pairs = np.array([(our_update(), their_update()) for _ in range(updates)])  # [updates, run, 2]
    steps, seconds = pairs.sum(0).T
    own, other = steps / seconds
    totals = pairs[np.random.default_rng(0).integers(updates, size=(2000, updates))].sum(1)
    rates = totals[:, :, 0] / totals[:, :, 1]
    low, high = np.quantile(rates[:, 0] / rates[:, 1], [0.025, 0.975])
    print(f"| {name} | {own:,.0f} | {other:,.0f} | {own / other:.2f} ({low:.2f}–{high:.2f}) |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="the commit to compare with")
    parser.add_argument("--updates", type=int, default=100, help="of each run")
    parser.add_argument("--only", default="", help="run only the rows whose names hold this")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as other:
        archive = subprocess.check_output(["git", "archive", given.commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", other], input=archive, check=True)
        races: dict[str, tuple[Run, Run]] = {}
        for name, case in CASES.items():
            for threads in (1, 2):
                settings = case | {"threads": threads}
                races[f"{name}, threads={threads}"] = ((ROOT, settings), (Path(other), settings))
        parent = CASES["PPO on Symbolix"]
        races["an empty subclass, over its parent"] = ((ROOT, parent | {"subclass": True}), (ROOT, parent))
        print("| run | steps a second | the other's | ratio |\n| --- | --- | --- | --- |")
        for name, (ours, theirs) in races.items():
            if given.only in name:
                race(name, ours, theirs, given.updates)


if __name__ == "__main__":
    train_on_demand(json.loads(sys.argv[2])) if sys.argv[1:2] == ["--train"] else main()
