"""The table of baselines on every task: python benchmarks/baselines.py --out FOLDER

Each row is kept in FOLDER as soon as it is measured, so the script can be stopped and started again. The row
of `MaskablePPO` needs the extra `sb3`.
"""

import argparse
import json
import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import torch

import ludix

SEEDS, FIRST_TASK = (0, 1, 2), "symbolix-small-v0"
LEARNERS: dict[str, dict[str, Any]] = {"PPO": {}, "TD": {"algorithm": "td"}}
ON_THE_FIRST_TASK: dict[str, dict[str, Any]] = {"PPO with cnn": {"network": "cnn"}}
STOCK = "MaskablePPO"


class Row(NamedTuple):
    """A built-in agent or a method, on a task."""

    task: str
    method: str

    def path(self, folder: Path, steps: int) -> Path:
        """Return where its result is kept."""
        return folder / f"{self.task} {self.method} {steps}.json"


def rows_of(task: str) -> Iterator[Row]:
    """Yield the built-in agents of `task`, and then its learners."""
    agents = dict.fromkeys([*ludix.TASKS[task].panel, "expert"])
    extras = [*ON_THE_FIRST_TASK, STOCK] if task == FIRST_TASK else []
    return (Row(task, method) for method in (*agents, *LEARNERS, *extras))


def trained(row: Row, steps: int, seed: int) -> Any:
    """Return one seed of the method of `row`, after so many `steps`."""
    if row.method == STOCK:
        from first_task import stock_model

        return stock_model(seed).learn(steps)
    settings = (LEARNERS | ON_THE_FIRST_TASK)[row.method]
    with tempfile.TemporaryDirectory() as out:
        run = ludix.train(
            row.task, out=out, steps=steps, seed=seed, threads=1, eval_games=0, quiet=True, **settings
        )
        return ludix.load_agent(run, row.task)


def measure(row: Row, folder: Path, steps: int) -> dict[str, Any]:
    """Return the benchmark of `row` as JSON values, with the seconds of CPU that it took."""
    if not (path := row.path(folder, steps)).exists():
        torch.set_num_threads(1)
        start, learns = time.process_time(), row.method in (*LEARNERS, *ON_THE_FIRST_TASK, STOCK)
        agents = [trained(row, steps, seed) for seed in SEEDS] if learns else [row.method]
        result = ludix.benchmark(row.task, agents).as_dict()
        path.write_text(json.dumps(result | {"seconds": time.process_time() - start}))
    return json.loads(path.read_text())


def cells_of(row: Row, result: dict[str, Any]) -> list[str]:
    """Write a row of the table. A score against an opponent that is not on the panel is left blank."""
    scores, (low, high) = result["scores"], (100 * end for end in result["score_interval"])
    against = [scores.get(name) for name in ("random", "greedy", "tactician")]
    against.append(scores.get("expert", scores.get("perfect")))
    exploitability = result["exploitability"]
    return [
        f"`{row.method}`" if row.method.isalpha() and row.method not in LEARNERS else row.method,
        f"{100 * result['score']:.1f} ({low:.1f}–{high:.1f})",
        *("" if score is None else f"{100 * score:.1f}" for score in against),
        f"{100 * sum(result['draws'].values()) / len(scores):.1f}",
        "" if exploitability is None else f"{round(exploitability, 3) + 0:.3f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder that keeps each row")
    parser.add_argument("--tasks", nargs="+", choices=ludix.TASKS, default=list(ludix.TASKS), metavar="TASK")
    parser.add_argument("--steps", type=int, default=300_000, help="of each run")
    parser.add_argument(
        "--jobs", type=int, default=2, help="how many rows to measure at once, on a core each"
    )
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    rows = [row for task in given.tasks for row in rows_of(task)]
    with ProcessPoolExecutor(given.jobs, multiprocessing.get_context("spawn")) as pool:
        results = list(pool.map(measure, rows, [given.out] * len(rows), [given.steps] * len(rows)))
    opponents = "`random` | `greedy` | `tactician` | `expert` or `perfect`"
    print(f"| task | agent | score | {opponents} | drawn | exploitability |")
    print("| --- " * 9 + "|")
    for index, (row, result) in enumerate(zip(rows, results, strict=True)):
        is_first = index == 0 or rows[index - 1].task != row.task
        print(f"| {f'`{row.task}`' * is_first} | {' | '.join(cells_of(row, result))} |")
    print(f"\nIt took {sum(result['seconds'] for result in results) / 60:.0f} minutes of CPU.")
