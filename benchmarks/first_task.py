"""Plain networks on the small task, in equal time: python benchmarks/first_task.py. It needs `sb3`."""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO

import ludix
from ludix.single_agent.sb3 import SeatVecEnv

TASK, SIMULATIONS = "symbolix-small-v0", 64
Row = tuple[str, Any, int]  # a name, an agent, and the steps that it learnt from


def stock_model(seed: int) -> MaskablePPO:
    """Make the library's own perceptron, as the page on other libraries shows it."""
    envs = SeatVecEnv(TASK, 256, opponent="greedy")
    settings: dict[str, Any] = {"learning_rate": 2e-3, "gae_lambda": 0.8, "ent_coef": 0.03}
    return MaskablePPO("MlpPolicy", envs, n_steps=16, batch_size=1024, n_epochs=2, seed=seed, **settings)


def print_row(name: str, agent: Any, steps: int, minutes: float) -> None:
    """Print what `agent` scores on the task."""
    result = ludix.benchmark(TASK, agent)
    cells = [name, f"{minutes:g}", f"{steps / 1e6:.1f} M"]
    for opponent in ("greedy", "tactician"):
        low, high = (100 * end for end in result.score_intervals[opponent])
        cells += [f"{result.scores[opponent]:.1%} ({low:.1f}–{high:.1f})", f"{result.draws[opponent]:.1%}"]
    print(f"| {' | '.join(cells)} | {result.score:.1%} |", flush=True)


def stock(folder: Path, minutes: float, seed: int) -> list[Row]:
    """Train `MaskablePPO` against `greedy`, on one core."""
    model, end = stock_model(seed), time.monotonic() + 60 * minutes
    while time.monotonic() < end:
        model.learn(model.n_steps * model.n_envs, reset_num_timesteps=False)
    return [('`MaskablePPO("MlpPolicy")`', model, model.num_timesteps)]


def ppo(folder: Path, minutes: float, seed: int) -> list[Row]:
    """Train `cnn` with our PPO."""
    out = folder / "ppo"
    run = ludix.train(TASK, network="cnn", out=out, minutes=minutes, seed=seed, eval_games=0, quiet=True)
    return alone_and_searching("`cnn` under our PPO", out, run.steps)


def alphazero(folder: Path, minutes: float, seed: int) -> list[Row]:
    """Train `cnn` with the script."""
    out, script = folder / "alphazero.safetensors", Path(__file__).parents[1] / "training" / "alphazero.py"
    flags = ["--network=cnn", f"--minutes={minutes}", f"--seed={seed}", f"--out={out}", "--eval-games=2"]
    subprocess.run([sys.executable, script, TASK, *flags], check=True, stdout=subprocess.DEVNULL)
    return alone_and_searching(
        "`cnn` under `alphazero.py`", out, ludix.read_checkpoint(out).training["steps"]
    )


def alone_and_searching(name: str, path: Path, steps: int) -> list[Row]:
    """Return the rows of a network as it is, and as the guide of a search."""
    searching = f"the same, with {SIMULATIONS} simulations"
    return [(name, path, steps), (searching, f"search:{SIMULATIONS}:{path}", steps)]


if __name__ == "__main__":
    learners = {each.__name__: each for each in (stock, ppo, alphazero)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", nargs="+", choices=learners, default=list(learners))
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    torch.set_num_threads(1)
    print("| learner | minutes | steps | against `greedy` | drawn | against `tactician` | drawn | score |")
    print("| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        trained = [learners[name](Path(folder), given.minutes, given.seed) for name in given.learners]
        for row in itertools.chain(*trained):
            print_row(*row, given.minutes)
