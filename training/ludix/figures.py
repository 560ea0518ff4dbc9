"""The look that Ludix's plots share, and their files."""

import functools
import io
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ludix_core.checks import known_name
from ludix_core.files import PathLike, require_file_name, user_path, write_atomically

if TYPE_CHECKING:  # Matplotlib is slow to import, and most commands draw nothing
    from matplotlib.figure import Figure

LINE_COLOUR = "#1f5fa8"


def checked_plot_path(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Return a user's `path` for a plot, which must be a picture's and none of the command's `inputs`."""
    require_file_name(path, "the plot", inputs)
    known_name("type of picture", user_path(path).suffix, (".png", ".svg", ".pdf"))
    return user_path(path).absolute()


def new_figure(width: float = 7.5, height: float = 4.5) -> "Figure":
    """Make a figure of this `width` and `height` in inches, which needs no display."""
    from matplotlib.figure import Figure

    figure: Any = Figure((width, height), layout="constrained")
    figure._repr_png_ = functools.partial(_rendered, figure, "png")  # a notebook shows it even without pyplot
    return figure


def draw_band(axes: Any, xs: Any, lows: Any, highs: Any, colour: Any = LINE_COLOUR) -> None:
    """Shade `axes` between `lows` and `highs`."""
    axes.fill_between(xs, lows, highs, color=colour, alpha=0.2, linewidth=0)


def finish(axes: Any, title: str, x: str = "steps", is_score: bool = False) -> None:
    """Give `axes` a `title`, the measure `x` of training along the bottom, and percentages for a score."""
    from matplotlib.ticker import EngFormatter, PercentFormatter

    axes.set(title=title, xlabel=f"training {x}")
    axes.xaxis.set_major_formatter(EngFormatter())
    if is_score:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def save_figure(figure: "Figure", path: Path) -> None:
    """Write `figure` in the format that the suffix of `path` names."""
    write_atomically(path, _rendered(figure, path.suffix[1:].lower()))


def _rendered(figure: "Figure", file_format: str) -> bytes:
    figure.savefig(picture := io.BytesIO(), format=file_format, dpi=100)
    return picture.getvalue()
