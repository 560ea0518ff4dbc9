"""Learning curves and rating histories, as picture files."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from ludix_core.checks import printable
from ludix_core.files import write_atomically

_LINE = "#1f5fa8"


class Ratings(Protocol):
    """What `plot_history` reads of the arena's report."""

    @property
    def game(self) -> str:
        """The name of the game."""

    @property
    def agents(self) -> Sequence[Any]:
        """Each agent's `name`, `rating`, `rating_interval` and training `steps`."""


def plot_curves(metrics: Sequence[dict[str, Any]], opponent: str, path: Path) -> None:
    """Plot a run's score against `opponent` and three other `metrics`, in the file at `path`."""
    figure = Figure((9, 5.5), layout="constrained")
    titles = {
        "score": f"score against {opponent}",
        **(
            {"entropy": "entropy"}
            if "entropy" in (metrics[-1] if metrics else {})
            else {"value_loss": "value loss"}
        ),
        "explained_variance": "explained variance",
        "game_length": "actions in a game",
    }
    for axes, (name, title) in zip(figure.subplots(2, 2).flat, titles.items(), strict=True):
        rows = [row for row in metrics if row.get(name) is not None]
        steps = [row["steps"] for row in rows]
        axes.plot(
            steps,
            [row[name] for row in rows],
            color=_LINE,
            linewidth=1,
            marker="." if name == "score" else None,
        )
        if name == "score":
            axes.fill_between(
                steps,
                *([row[edge] for row in rows] for edge in ("score_low", "score_high")),
                color=_LINE,
                alpha=0.2,
                linewidth=0,
            )
            axes.set_ylim(0, 1)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        _finish(axes, title)
    _save(figure, path)


def plot_history(report: Ratings, path: Path) -> None:
    """Plot the ratings of a run's checkpoints against their steps, in the file at `path`."""
    figure = Figure((7.5, 4.5), layout="constrained")
    axes = figure.subplots()
    own = [agent for agent in report.agents if agent.steps is not None]
    steps = np.array([agent.steps for agent in own])
    axes.plot(steps, [agent.rating for agent in own], color=_LINE, marker=".")
    axes.fill_between(
        steps, *np.array([agent.rating_interval for agent in own]).T, color=_LINE, alpha=0.2, linewidth=0
    )
    for agent in report.agents:
        if agent.steps is None:
            axes.axhline(agent.rating, color="grey", linestyle="--", linewidth=1)
            place = axes.get_yaxis_transform()
            axes.text(
                0.99,
                agent.rating,
                printable(agent.name),
                transform=place,
                ha="right",
                va="bottom",
                parse_math=False,
            )
    axes.set_ylabel("Elo, with 95% intervals")
    _finish(axes, f"{report.game}: strength against training")
    _save(figure, path)


def plot_bands(
    curves: Mapping[str, tuple[np.ndarray, np.ndarray]], metric: str, x: str, path: Path | None
) -> Figure:
    """Plot the mean and the range of each group's rows of `metric` against `x`, and save it in any `path`."""
    figure = Figure((7.5, 4.5), layout="constrained")
    axes, lines = figure.subplots(), []
    for places, rows in curves.values():
        lines += axes.plot(places, rows.mean(axis=0), marker="." if len(places) <= 50 else None)
        colour = lines[-1].get_color()
        axes.fill_between(places, rows.min(axis=0), rows.max(axis=0), color=colour, alpha=0.2, linewidth=0)
    labels = [f"{printable(name)} (n = {len(rows)})" for name, (_, rows) in curves.items()]
    for label in axes.legend(lines, labels).get_texts():
        label.set_parse_math(False)
    axes.set_ylabel(printable(metric), parse_math=False)
    if metric.startswith("score"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    _finish(axes, "the mean and the range of each group's runs", x)
    if path is not None:
        _save(figure, path)
    return figure


def _finish(axes: Any, title: str, x: str = "steps") -> None:
    axes.set(title=title, xlabel=f"training {x}")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def _save(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=100)
    write_atomically(path, picture.getvalue())
