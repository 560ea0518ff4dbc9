"""The benchmarks of several methods, on one task or on several."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from rich.console import Group

from ludix.arena.panel import Benchmark
from ludix.arena.printing import PrintsAsTable, plain, table_of
from ludix.arena.statistics import MIN_SEEDS_FOR_IQM, interquartile_mean
from ludix.arena.tables import csv_table, latex_table, markdown_table


@dataclasses.dataclass(frozen=True)
class Aggregate:
    """One method's result over several tasks.

    Attributes:
        iqm: The interquartile mean of its runs' scores: their mean without the best and the worst quarter.
        iqm_interval: Its 95% interval, by a bootstrap of the runs within each task. One seed gives None.
        tasks: Its `Benchmark` on each task.
    """

    iqm: float
    iqm_interval: tuple[float, float] | None
    tasks: dict[str, Benchmark]


class Methods(PrintsAsTable, Mapping[str, Any]):
    """A mapping from each method's name to its `Benchmark`, or over several tasks to its `Aggregate`.

    It prints as a table with a row for each method.

    Attributes:
        tasks: The names of the tasks.
    """

    def __init__(self, benchmarks: dict[str, dict[str, Benchmark]], is_aggregated: bool) -> None:
        self._benchmarks, self._is_aggregated = benchmarks, is_aggregated
        self.tasks = list(next(iter(benchmarks.values())))
        self._results: dict[str, Any] = {
            name: Aggregate(*interquartile_mean(scores), own) if is_aggregated else own[self.tasks[0]]
            for (name, own), scores in zip(benchmarks.items(), self.score_arrays().values(), strict=True)
        }

    def __getitem__(self, name: str) -> Any:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return f"<Methods {', '.join(map(repr, self))} on {', '.join(self.tasks)}>"

    def score_arrays(self) -> dict[str, np.ndarray]:
        """Map each method to its scores, of shape (runs, tasks), which is what `rliable` reads."""
        return {
            name: np.array([[run.score for run in each.runs] for each in own.values()]).T
            for name, own in self._benchmarks.items()
        }

    def as_dict(self) -> dict[str, Any]:
        """Map each method to its result, as plain JSON values."""
        return {name: dataclasses.asdict(result) for name, result in self.items()}

    def as_markdown(self) -> str:
        """Return the table in Markdown, with its notes."""
        return markdown_table(*self._cells(), self._notes())

    def as_latex(self) -> str:
        """Return the table in LaTeX, for the package booktabs. Its notes are comments."""
        return latex_table(*self._cells(), self._notes())

    def as_csv(self) -> str:
        """Return the table as CSV, with scores from 0 to 1, and each method's notes in its last column."""
        return csv_table([self._row(name) | {"notes": " ".join(self._notes(name))} for name in self])

    def __rich__(self) -> Group:
        return Group(table_of(*self._cells()), *map(plain, self._notes()))

    def _row(self, name: str) -> dict[str, Any]:
        own, result = self._benchmarks[name], self[name]
        if self._is_aggregated:
            figure, interval = {"iqm": result.iqm}, result.iqm_interval or (None, None)
            parts = {task: each.score for task, each in own.items()}
        else:
            figure, interval, parts = {"score": result.score}, result.score_interval, result.scores
        drawn = float(np.mean([np.mean(list(each.draws.values())) for each in own.values()]))
        first = {"method": name, "seeds": len(own[self.tasks[0]].runs)}
        return first | figure | {"low": interval[0], "high": interval[1]} | parts | {"drawn": drawn}

    def _cells(self) -> tuple[list[str], list[list[str]]]:
        rows = []
        for name in self:
            _, seeds, figure, low, high, *parts = (row := self._row(name)).values()
            interval = "" if low is None else f" ({100 * low:.1f}–{100 * high:.1f})"
            rows.append(
                [name, str(seeds), f"{100 * figure:.1f}{interval}", *(f"{100 * each:.1f}" for each in parts)]
            )
        return ["method", "seeds", "IQM" if self._is_aggregated else "score", *list(row)[5:]], rows

    def _notes(self, only: str | None = None) -> list[str]:
        notes = [f"Scores on {', '.join(self.tasks)}, with 95% intervals over the seeds."]
        if not self._is_aggregated:
            notes.append("One seed's interval is over the deals.")
        for name in self if only is None else [only]:
            own = list(self._benchmarks[name].values())
            if self._is_aggregated and 1 < len(own[0].runs) < MIN_SEEDS_FOR_IQM:
                notes.append(f"With fewer than {MIN_SEEDS_FOR_IQM} seeds, an IQM's interval is too narrow.")
            notes += [note for each in own for note in each.conditions(name)]
        return list(dict.fromkeys(notes))
