"""`plot_runs`: the curves of groups of runs, such as the seeds of two algorithms."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ludix.plots import plot_bands
from ludix.trainer.metrics import read_metrics
from ludix_core.checks import brief, known_name, unknown
from ludix_core.files import PICTURE_TYPES, PathLike, require_file_name, user_path

_MOST_POINTS = 500


def plot_runs(
    groups: Mapping[str, Any], path: PathLike | None = None, *, metric: str = "score", x: str = "steps"
) -> Figure:
    """Draw each group's mean curve, in a band from its lowest run to its highest, and return the figure.

    A group is drawn over the range that all its runs cover, and each run is interpolated between its rows.

    Args:
        groups: For each name in the legend, a list of runs or of their folders, or just one.
        path: A PNG, SVG or PDF file to save the figure in.
        metric: Any of the runs' metrics.
        x: What runs along the bottom: "steps" or "seconds".
    """
    if not isinstance(groups, Mapping) or not groups:
        raise ValueError(f'groups must map names to runs, as in {{"ppo": [run, run]}}, not {brief(groups)}')
    x, picture = known_name("x", x, ("steps", "seconds")), None if path is None else _picture_path(path)
    curves = {}
    for name, runs in groups.items():
        if not (runs := list(runs) if isinstance(runs, list | tuple) else [runs]):
            raise ValueError(f"the group {brief(name)} has no runs")
        curves[str(name)] = _on_one_grid(name, [_curve(run, metric, x) for run in runs])
    return plot_bands(curves, metric, x, picture)


def _picture_path(path: PathLike) -> Path:
    require_file_name(path, "the plot")
    known_name("type of picture", user_path(path).suffix, PICTURE_TYPES)
    return user_path(path)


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
    """Return places along the bottom, and each curve's values there as a row."""
    first, last = max(places[0] for places, _ in curves), min(places[-1] for places, _ in curves)
    if first > last:
        raise ValueError(f"the runs of the group {brief(name)} have no range in common")
    grid = np.unique(np.concatenate([places for places, _ in curves]).clip(first, last))
    grid = grid if len(grid) <= _MOST_POINTS else np.linspace(first, last, _MOST_POINTS)
    return grid, np.array([np.interp(grid, *curve) for curve in curves])
