"""What a memory is worth to `gru`, beside the same network without one: python benchmarks/memory.py"""

import argparse
import itertools
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import ludix

TASK = "symbolix-secret-v0"


def train(out: Path, remembers: bool, seed: int, steps: int) -> Path:
    """Train one run on one core."""
    network_args = {"remembers": remembers}
    ludix.train(
        TASK,
        out=out,
        network="gru",
        network_args=network_args,
        steps=steps,
        seed=seed,
        threads=1,
        eval_games=0,
        quiet=True,
    )
    return out


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_500_000, help="of each run")
    steps = parser.parse_args().steps
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(2) as pool:
        jobs = {
            (remembers, seed): pool.submit(train, Path(folder, f"{remembers}-{seed}"), remembers, seed, steps)
            for seed, remembers in itertools.product(range(3), (True, False))
        }
        runs = {key: job.result() for key, job in jobs.items()}
        for remembers in (True, False):
            print(f"remembers={remembers}")
            print(ludix.benchmark(TASK, [runs[remembers, seed] for seed in range(3)]), flush=True)
