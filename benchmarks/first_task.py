"""Five minutes on the small task, for plain networks: python benchmarks/first_task.py. It needs `sb3`."""

import argparse
import tempfile
import time
from typing import Any

import torch
from sb3_contrib import MaskablePPO

import ludix
from ludix.single_agent.sb3 import SeatVecEnv

TASK = "symbolix-small-v0"


def stock_model(seed: int) -> MaskablePPO:
    """Make the library's own perceptron, as the page on other libraries shows it."""
    envs = SeatVecEnv(TASK, 256, opponent="greedy")
    settings: dict[str, Any] = {"learning_rate": 2e-3, "gae_lambda": 0.8, "ent_coef": 0.03}
    return MaskablePPO("MlpPolicy", envs, n_steps=16, batch_size=1024, n_epochs=2, seed=seed, **settings)


def print_row(name: str, agent: Any, steps: int) -> None:
    """Print what `agent` scores on the task."""
    result = ludix.benchmark(TASK, agent)
    cells = [name, f"{steps / 1e6:.1f} M"]
    for opponent in ("greedy", "tactician"):
        low, high = (100 * end for end in result.score_intervals[opponent])
        cells += [f"{result.scores[opponent]:.1%} ({low:.1f}–{high:.1f})", f"{result.draws[opponent]:.1%}"]
    print(f"| {' | '.join(cells)} | {result.score:.1%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    torch.set_num_threads(1)
    print("| learner | steps | against `greedy` | drawn | against `tactician` | drawn | score |")
    print("| --- " * 7 + "|")
    model, end = stock_model(given.seed), time.monotonic() + 60 * given.minutes
    while time.monotonic() < end:
        model.learn(model.n_steps * model.n_envs, reset_num_timesteps=False)
    print_row('`MaskablePPO("MlpPolicy")`', model, model.num_timesteps)
    with tempfile.TemporaryDirectory() as out:
        run = ludix.train(TASK, network="cnn", out=out, eval_games=0, quiet=True, **vars(given))
        print_row("`cnn` under our PPO", run, run.steps)
