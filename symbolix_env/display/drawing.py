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


def centre(cell: str, zoom: float) -> Point:
    """Return where the middle of `cell` is in a picture whose cells are magnified by `zoom`."""
    (q, r), radius = COORDINATES[cell], zoom * _CELL_RADIUS
    return 320 + math.sqrt(3) * radius * (q + r / 2), 300 + 1.5 * radius * r


def draw(
    view: Position, options: SymbolixOptions, marks: Collection[str] = (), you: int | None = None
) -> str:
    """Draw a view in SVG: the board, and a panel for each seat. It rings `marks`, and names `you`."""
    status = captions.status(view, options)
    parts = [
        board(view, options, marks),
        *panels(view, options, marks, you),
        label(16, 602, status, 17, font_weight="bold"),
        _notes(view, options),
    ]
    return picture(WIDTH, HEIGHT, f"Symbolix. {status}", parts)


def board(view: Position, options: SymbolixOptions, marks: Collection[str] = ()) -> str:
    """Draw the cells of a view, with their tiles, the last move, and a ring round each of `marks`."""
    last_cells = re.findall(r"[a-i]\d", captions.last_move(view))
    zoom = 14 / (3 * options.size.radius + 2)  # any board is as tall as the full one, 14 radii of a cell
    cells = (_cell(name, view, name in last_cells, name in marks, zoom) for name in options.size.cell_names())
    return section("main", (12, 22, 616, 558), *cells, *arrow(last_cells, zoom))


def _notes(view: Position, options: SymbolixOptions) -> str:
    lines = [label(16, 624, " · ".join(captions.notes(view, options)), 13, fill=FAINT)]
    if played := Counter[str](view["played"]):
        cards = (card + f" ×{copies}" * (copies > 1) for card, copies in played.items())
        lines.append(label(16, 643, "played: " + ", ".join(cards), 10, fill=FAINT))
    return section("caption", (0, 614, 630, 38), *lines)


def _cell(name: str, view: Position, is_in_last_move: bool, is_marked: bool, zoom: float) -> str:
    x, y = centre(name, zoom)
    middle, rim = y + 4 * zoom, 26.5 * zoom  # of the tile, which leaves room above for the cell's name
    paint = "#f6dfae" if is_in_last_move else "#e4ded0"
    parts = [
        polygon(corners(x, y, zoom * _CELL_RADIUS - 1.2, 6), fill=paint, class_="spot"),
        label(x, y - rim, name, round(10 * zoom), "middle", fill="#565d6b", class_="fine"),
    ]
    if name in view["board"]:
        parts.append(tile(x, middle, 24 * zoom, view["board"][name]))
    if name == view["selected"]:
        parts.append(ring(x, middle, rim, ACCENT))
    elif is_marked:
        parts.append(ring(x, middle, rim, MARK, class_="mark"))
    return element("g", *parts, data_pick=name, data_badge_y=y + 34 * zoom)  # under the colour's initial


def arrow(cells: list[str], zoom: float) -> list[str]:
    """Draw an arrow from the first of two `cells` to the second. Fewer cells give none."""
    if len(cells) < 2:
        return []
    (x, y), (end_x, end_y) = (centre(cell, zoom) for cell in cells)
    length = math.hypot(end_x - x, end_y - y) - 25 * zoom
    degrees = math.degrees(math.atan2(end_y - y, end_x - x))
    upper = [(0.0, -2.0), (length - 13, -2.0), (length - 13, -7.0)]
    outline = polygon([*upper, (length, 0), *((along, -across) for along, across in reversed(upper))])
    transform = f"translate({x:.1f} {y + 4 * zoom:.1f}) rotate({degrees:.0f})"
    return [
        element(
            "g",
            outline,
            fill=ACCENT,
            stroke=PAPER,
            stroke_width=0.8,
            transform=transform,
            pointer_events="none",
        )
    ]
