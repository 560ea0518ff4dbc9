"""A view of Symbolix as a picture.

A group with `data-pick` is something that a player can click; the value is its word in the notation.
"""

import math
import re
from collections import Counter
from collections.abc import Collection

from ludix_core.pictures import (
    ACCENT,
    FAINT,
    MARK,
    PAPER,
    Point,
    corners,
    element,
    label,
    picture,
    polygon,
    section,
)
from ludix_core.state import Position
from symbolix_env.board import COORDINATES
from symbolix_env.display.panels import panels
from symbolix_env.display.tile_art import ring, tile
from symbolix_env.options import SymbolixOptions
from symbolix_env.text import captions

WIDTH, HEIGHT = 1000, 656
_CELL_RADIUS = 39


def centre(cell: str) -> Point:
    """Return where the middle of the cell with this name is in the picture."""
    q, r = COORDINATES[cell]
    return 320 + math.sqrt(3) * _CELL_RADIUS * (q + r / 2), 300 + 1.5 * _CELL_RADIUS * r


def draw(
    view: Position, options: SymbolixOptions, marks: Collection[str] = (), you: int | None = None
) -> str:
    """Draw a view in SVG: the board, and a panel for each seat. It rings `marks`, and names `you`."""
    last_cells = re.findall(r"[a-i]\d", captions.last_move(view))
    cells = (_cell(name, view, name in last_cells, name in marks) for name in COORDINATES)
    parts = [
        section("main", (12, 22, 616, 558), *cells, *_arrow(last_cells)),
        *panels(view, options, marks, you),
        label(16, 602, captions.status(view), 17, font_weight="bold"),
        _notes(view, options),
    ]
    return picture(WIDTH, HEIGHT, f"Symbolix. {captions.status(view)}", parts)


def _notes(view: Position, options: SymbolixOptions) -> str:
    lines = [label(16, 624, " · ".join(captions.notes(view, options)), 13, fill=FAINT)]
    if played := Counter[str](view["played"]):
        cards = (card + f" ×{copies}" * (copies > 1) for card, copies in played.items())
        lines.append(label(16, 643, "played: " + ", ".join(cards), 10, fill=FAINT))
    return section("caption", (0, 614, 630, 38), *lines)


def _cell(name: str, view: Position, is_in_last_move: bool, is_marked: bool) -> str:
    x, y = centre(name)
    paint = "#f6dfae" if is_in_last_move else "#e4ded0"
    parts = [
        polygon(corners(x, y, _CELL_RADIUS - 1.2, 6), fill=paint, class_="spot"),
        label(x, y - 26.5, name, 10, "middle", fill="#565d6b", class_="fine"),
    ]
    if name in view["board"]:
        parts.append(tile(x, y + 4, 24, view["board"][name]))
    if name == view["selected"]:
        parts.append(ring(x, y + 4, 26.5, ACCENT))
    elif is_marked:
        parts.append(ring(x, y + 4, 26.5, MARK, class_="mark"))
    return element("g", *parts, data_pick=name, data_badge_y=y + 34)  # under the colour's initial


def _arrow(cells: list[str]) -> list[str]:
    if len(cells) < 2:
        return []
    (x, y), (end_x, end_y) = map(centre, cells)
    length, degrees = math.hypot(end_x - x, end_y - y) - 25, math.degrees(math.atan2(end_y - y, end_x - x))
    upper = [(0.0, -2.0), (length - 13, -2.0), (length - 13, -7.0)]
    arrow = polygon([*upper, (length, 0), *((along, -across) for along, across in reversed(upper))])
    transform = f"translate({x:.1f} {y + 4:.1f}) rotate({degrees:.0f})"
    return [
        element(
            "g",
            arrow,
            fill=ACCENT,
            stroke=PAPER,
            stroke_width=0.8,
            transform=transform,
            pointer_events="none",
        )
    ]
