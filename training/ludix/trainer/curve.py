"""A run's learning curves, as a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ludix.figures import LINE_COLOUR, draw_band, finish, new_figure, save_figure


def plot_curves(metrics: Sequence[dict[str, Any]], opponent: str, path: Path) -> None:
    """Plot a run's score against `opponent` and three other `metrics`, in the file at `path`."""
    figure, loss = new_figure(9, 5.5), "entropy" if metrics and "entropy" in metrics[-1] else "value_loss"
    titles = {
        "score": f"score against {opponent}",
        loss: loss.replace("_", " "),
        "explained_variance": "explained variance",
        "game_length": "actions in a game",
    }
    for axes, (name, title) in zip(figure.subplots(2, 2).flat, titles.items(), strict=True):
        rows, is_score = [row for row in metrics if row.get(name) is not None], name == "score"
        steps, values = ([row[key] for row in rows] for key in ("steps", name))
        axes.plot(steps, values, color=LINE_COLOUR, linewidth=1, marker="." if is_score else None)
        if is_score:
            draw_band(axes, steps, *([row[edge] for row in rows] for edge in ("score_low", "score_high")))
            axes.set_ylim(0, 1)
        finish(axes, title, is_score=is_score)
    save_figure(figure, path)
