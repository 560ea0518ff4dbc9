"""SVG elements and the look that the games share, and SVG turned into pixels."""

import importlib.util
import io
import math
import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

Point = tuple[float, float]

# Pictures bring their own background, so that they read the same on light and dark pages.
PAPER, PANEL, INK, FAINT, ACCENT = "#fbf9f4", "#efebe1", "#22262e", "#6b7280", "#b4125c"
MARK = "#00a6a6"  # of what has just changed
_WIDEST_IN_A_CELL = 740


class Event(NamedTuple):
    """What one move did.

    Attributes:
        words: A phrase with the mover as its subject left out, such as "captures the red star".
        marks: The picks of the things that it changed, for the picture to mark.
    """

    words: str = ""
    marks: tuple[str, ...] = ()


def element(tag: str, *children: str, **attributes: Any) -> str:
    """Write an SVG element, in which `stroke_width=2` becomes `stroke-width="2"`.

    Its children must be elements: words go through `label`, which escapes them.
    """
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for name, value in attributes.items()
        if value is not None
    )
    return f"<{tag}{written}>{''.join(children)}</{tag}>" if children else f"<{tag}{written}/>"


def _attribute(value: Any) -> str:
    return f"{round(value, 2):g}" if isinstance(value, float) else escape(str(value))


def label(x: float, y: float, words: object, size: float = 13, anchor: str = "start", **style: Any) -> str:
    """Write `words` as text whose middle is at height `y`."""
    style.setdefault("fill", INK)
    return element(
        "text", escape(str(words)), x=x, y=y + 0.35 * size, font_size=size, text_anchor=anchor, **style
    )


def box(x: float, y: float, width: float, height: float, radius: float = 6, **style: Any) -> str:
    """Draw a rectangle with rounded corners."""
    return element("rect", x=x, y=y, width=width, height=height, rx=radius, **style)


def polygon(points: Iterable[Point], **style: Any) -> str:
    """Draw the polygon through `points`."""
    return element("polygon", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points), **style)


def corners(x: float, y: float, radius: float, sides: int, first_degrees: float = 90) -> list[Point]:
    """List the corners of a regular polygon, counter-clockwise on the page."""
    angles = (math.radians(first_degrees + 360 * corner / sides) for corner in range(sides))
    return [(x + radius * math.cos(angle), y - radius * math.sin(angle)) for angle in angles]


def section(role: str, bounds: tuple[float, float, float, float], *children: str) -> str:
    """Group a part of a picture that the board may place by itself, to suit the width of the window.

    Args:
        role: "main" for the playing surface, "panel" for what may go beside or under it, "own" for the
            player's own panel, which stays nearest, or "caption" for labels that are shown as running text.
        bounds: Its left, top, width and height.
        *children: Its elements.
    """
    return element("g", *children, data_section=role, data_bounds=" ".join(f"{each:g}" for each in bounds))


def picture(width: int, height: int, title: str, parts: Iterable[str]) -> str:
    """Wrap `parts` as a whole SVG document, with its own background."""
    return element(
        "svg",
        element("title", escape(title)),
        box(0, 0, width, height, 10, fill=PAPER),
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        role="img",
        font_family="DejaVu Sans, Verdana, sans-serif",
    )


def in_a_grid(pictures: Sequence[str], title: str, scale: float = 1.0) -> str:
    """Join `pictures` as one, in a grid that is about square, at `scale` times their size."""
    roots = [ElementTree.fromstring(each) for each in pictures]
    width, height = (max(float(root.attrib[side]) for root in roots) for side in ("width", "height"))
    columns = math.ceil(math.sqrt(len(pictures)))
    rows = math.ceil(len(pictures) / columns)
    cells = []
    for index, each in enumerate(pictures):
        row, column = divmod(index, columns)
        cells.append(
            element("g", each, transform=f"scale({scale}) translate({column * width} {row * height})")
        )
    return picture(round(scale * columns * width), round(scale * rows * height), title, cells)


def for_a_page(svg: str) -> str:
    """Return a `picture` at a size that fits a notebook's cell in a laptop's window."""

    def shrunk(size: re.Match[str]) -> str:
        scale = min(1, _WIDEST_IN_A_CELL / int(size[1]))
        return f' width="{int(size[1]) * scale:.0f}" height="{int(size[2]) * scale:.0f}" role='

    return re.sub(r' width="(\d+)" height="(\d+)" role=', shrunk, svg, count=1)


def rasterise(svg: str) -> np.ndarray:
    """Turn SVG into an RGB array. The font is Matplotlib's DejaVu, so that machines without fonts agree."""
    import resvg_py
    from PIL import Image

    matplotlib = importlib.util.find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    fonts = Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"
    png = resvg_py.svg_to_bytes(
        svg_string=svg,
        background=PAPER,
        skip_system_fonts=True,
        font_files=[str(fonts / name) for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")],
    )
    return np.array(Image.open(io.BytesIO(bytes(png))).convert("RGB"))
