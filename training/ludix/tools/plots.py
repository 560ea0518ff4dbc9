"""`plot_runs`: the curves of groups of runs, such as the seeds of two algorithms."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ludix.arena.statistics import student_interval
from ludix.figures import checked_plot_path, draw_band, finish, new_figure, save_figure
from ludix.trainer.metrics import read_metrics
from ludix_core.checks import brief, known_name, printable, unknown
from ludix_core.files import PathLike, user_path

_MOST_POINTS = 500


def plot_runs(
    groups: Mapping[str, Any], path: PathLike | None = None, *, metric: str = "score", x: str = "steps"
) -> Figure:
    """Plot each group's mean curve, with its 95% interval over the runs, and return the figure.

    A group is plotted over the range that all its runs cover, and each run is interpolated between its rows.

    Args:
        groups: For each name in the legend, a list of runs or of their folders, or just one.
        path: A PNG, SVG or PDF file to save the figure in.
        metric: Any of the runs' metrics.
        x: What runs along the bottom: "steps" or "seconds".
    """
    if not isinstance(groups, Mapping) or not groups:
        raise ValueError(f'groups must map names to runs, as in {{"ppo": [run, run]}}, not {brief(groups)}')
    x, picture = known_name("x", x, ("steps", "seconds")), None if path is None else checked_plot_path(path)
    curves = {}
    for name, runs in groups.items():
        if not (runs := list(runs) if isinstance(runs, list | tuple) else [runs]):
            raise ValueError(f"the group {brief(name)} has no runs")
        curves[str(name)] = _on_one_grid(name, [_curve(run, metric, x) for run in runs])
    figure = _draw(curves, metric, x)
    if picture:
        save_figure(figure, picture)
    return figure


def _draw(curves: Mapping[str, tuple[np.ndarray, np.ndarray]], metric: str, x: str) -> Figure:
    axes, lines = (figure := new_figure()).subplots(), []
    is_score = metric.startswith("score")
    lowest, highest = (0, 1) if is_score else (-np.inf, np.inf)
    for xs, rows in curves.values():
        lines += axes.plot(xs, rows.mean(axis=0), marker="." if len(xs) <= 50 else None)
        if len(rows) > 1:
            ends = np.clip(student_interval(rows), lowest, highest)
            draw_band(axes, xs, ends[0], ends[1], lines[-1].get_color())
    labels = [f"{printable(name)} (n = {len(rows)})" for name, (_, rows) in curves.items()]
    for label in axes.legend(lines, labels).get_texts():
        label.set_parse_math(False)
    axes.set_ylabel(printable(metric), parse_math=False)
    finish(axes, "the mean over seeds, with its 95% interval", x, is_score)
    return figure


def _curve(run: PathLike, metric: str, x: str) -> np.ndarray:
    """Return a run's `x` and its `metric`, as the two rows of an array."""
    rows = read_metrics(run)
    points = [(row[x], row[metric]) for row in rows if _is_number(row.get(x)) and _is_number(row.get(metric))]
    if not points:
        known = sorted({name for row in rows for name, value in row.items() if _is_number(value)})
        advice = "it was trained with eval_games=0" if metric == "score" else unknown("metric", metric, known)
        raise ValueError(f"{user_path(run)} has no {brief(metric)}: {advice}")
    return np.array(sorted(points), float).T


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e300  # which NaN fails too


def _on_one_grid(name: Any, curves: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return points along the bottom, and each curve's values there as a row."""
    first, last = max(xs[0] for xs, _ in curves), min(xs[-1] for xs, _ in curves)
    if first > last:
        raise ValueError(f"the runs of the group {brief(name)} have no range in common")
    grid = np.unique(np.concatenate([xs for xs, _ in curves]).clip(first, last))
    grid = grid if len(grid) <= _MOST_POINTS else np.linspace(first, last, _MOST_POINTS)
    return grid, np.array([np.interp(grid, *curve) for curve in curves])
