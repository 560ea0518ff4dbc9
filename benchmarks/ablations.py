"""What each choice is worth to `symbolix_lines`, one change at a time: python benchmarks/ablations.py"""

import argparse
import functools
import tempfile
from typing import Any

import torch

import ludix
from ludix.arena.printing import percentages
from ludix.networks import build_network

CHANGES: dict[str, dict[str, Any]] = {
    "none": {},
    "none, another seed": {"seed": 1},
    "a plain perceptron on the observation": {"network": functools.partial(build_network, kind="flat")},
    "`gae_lambda=0.95`": {"gae_lambda": 0.95},
    "no schedules": {"final_learning_rate": 3e-3, "final_entropy": 0.03},
    "`entropy=0.1`": {"entropy": 0.1},
    "`epochs=3`": {"epochs": 3},
    "`width=128`": {"width": 128},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1.0, help="of each run")
    minutes = parser.parse_args().minutes
    torch.set_num_threads(1)
    print("| change | steps | score against `tactician` |\n| --- | --- | --- |")
    for name, change in CHANGES.items():
        settings: dict[str, Any] = {"network": "symbolix_lines", "clock_drills": 0, "threads": 1} | change
        with tempfile.TemporaryDirectory() as out:
            run = ludix.train("symbolix", out=out, minutes=minutes, eval_games=0, quiet=True, **settings)
        own = ludix.evaluate("symbolix", run.network, "tactician", games=2000, seed=1).agents[0]
        interval = percentages(own.score_interval)
        print(f"| {name} | {run.steps / 1e6:.1f} M | {own.score:.1%} {interval} |", flush=True)


if __name__ == "__main__":
    main()
