"""A view of Symbolix as a picture.

A group with `data-pick` is something that a player can click; the value is its word in the notation.
"""

import math
import re

from ludix_core.game import Position
from ludix_core.pictures import (
    ACCENT,
    FAINT,
    INK,
    PANEL,
    PAPER,
    Point,
    box,
    corners,
    element,
    label,
    picture,
    polygon,
)
from ludix_core.state import seat_mark
from symbolix_env import captions
from symbolix_env.board import COORDINATES
from symbolix_env.options import SymbolixOptions
from symbolix_env.position import HIDDEN
from symbolix_env.tile_art import PAINT, tile
from symbolix_env.tiles import TO_WIN

WIDTH, HEIGHT = 1000, 656
_CELL_RADIUS = 39
_SEATS_LEFT, _SEATS_WIDTH, _SEATS_HEIGHT = 640, 346, 580


def centre(cell: str) -> Point:
    """Return where the middle of the cell with this name is in the picture."""
    q, r = COORDINATES[cell]
    return 320 + math.sqrt(3) * _CELL_RADIUS * (q + r / 2), 300 + 1.5 * _CELL_RADIUS * r


def draw(view: Position, options: SymbolixOptions) -> str:
    """Draw a view in SVG: the board, and a panel for each seat."""
    parts = [_cell(name, view) for name in COORDINATES] + _last_move(view)
    pitch = min(150, _SEATS_HEIGHT / options.players)
    for seat in range(options.players):
        parts.append(_seat(view, seat, 14 + seat * pitch, pitch - 6))
    if (free := _SEATS_HEIGHT - options.players * pitch) >= 130:
        parts += _key(14 + _SEATS_HEIGHT - min(free, 130) + 22, options)
    parts.append(label(16, 602, captions.status(view), 17, font_weight="bold"))
    parts.append(label(16, 624, " · ".join(captions.notes(view, options)), 13, fill=FAINT))
    if view["played"]:
        parts.append(label(16, 643, "played: " + ", ".join(view["played"]), 10, fill=FAINT))
    return picture(WIDTH, HEIGHT, f"Symbolix. {captions.status(view)}", parts)


def _cell(name: str, view: Position) -> str:
    x, y = centre(name)
    recent = name in re.findall(r"[a-i]\d", view["last_move"] or "")
    parts = [
        polygon(corners(x, y, _CELL_RADIUS - 1.2, 6), fill="#f6dfae" if recent else "#e4ded0", class_="spot"),
        label(x, y - 26.5, name, 10, "middle", fill="#565d6b"),
    ]
    if name in view["board"]:
        parts.append(tile(x, y + 4, 24, view["board"][name]))
    if name == view["selected"]:
        parts.append(element("circle", cx=x, cy=y + 4, r=26.5, fill="none", stroke=ACCENT, stroke_width=3.5))
    return element("g", *parts, data_pick=name)


def _last_move(view: Position) -> list[str]:
    cells = re.findall(r"[a-i]\d", view["last_move"] or "")
    if len(cells) < 2:
        return []
    (x, y), (end_x, end_y) = map(centre, cells)
    length, degrees = math.hypot(end_x - x, end_y - y) - 25, math.degrees(math.atan2(end_y - y, end_x - x))
    arrow = polygon(
        [
            (0, -2),
            (length - 13, -2),
            (length - 13, -7),
            (length, 0),
            (length - 13, 7),
            (length - 13, 2),
            (0, 2),
        ]
    )
    place = f"translate({x:.1f} {y + 4:.1f}) rotate({degrees:.0f})"
    return [
        element(
            "g", arrow, fill=ACCENT, stroke=PAPER, stroke_width=0.8, transform=place, pointer_events="none"
        )
    ]


def _seat(view: Position, seat: int, top: float, height: float) -> str:
    left, colour = _SEATS_LEFT, view["colours"][seat]
    mark = seat_mark(view, seat)
    frame = box(
        left,
        top,
        _SEATS_WIDTH,
        height,
        8,
        fill=PANEL,
        stroke=ACCENT if mark else "none",
        stroke_width=2,
        class_="spot",
    )
    ink = INK if colour in ("yellow", "orange") else "#ffffff"
    heading = [
        frame,
        label(left + 10, top + 16, f"Seat {seat}", 14, font_weight="bold"),
        box(left + 68, top + 6, 62, 20, 4, fill=PAINT.get(colour, "#4b5567")),
        label(left + 99, top + 16, colour, 12, "middle", fill=ink, font_weight="bold"),
        label(left + 138, top + 16, mark, 12, fill=ACCENT, font_weight="bold"),
    ]
    for row, (what, reached) in enumerate(
        zip(("shapes", "colours"), captions.hand_progress(view["hands"][seat]), strict=True)
    ):
        y = top + 11 + 13 * row
        heading.append(label(left + 266, y, what, 10, "end", fill=FAINT))
        heading += [
            element(
                "circle",
                cx=left + 276 + 11.5 * pip,
                cy=y,
                r=4,
                fill=INK if pip < reached else "none",
                stroke=INK,
            )
            for pip in range(TO_WIN)
        ]
    hand = _hand(view, seat, left + 8, top + 31, height - 53)
    return (
        element("g", *heading, data_pick=f"seat {seat}")
        + hand
        + _cards(view, seat, left + 8, top + height - 21)
    )


def _hand(view: Position, seat: int, left: float, top: float, height: float) -> str:
    hand, width = view["hands"][seat], _SEATS_WIDTH - 16
    # The largest tiles that fit, on as many rows as that takes.
    size = max(min(42, height / rows, width / math.ceil(max(len(hand), 1) / rows)) for rows in (1, 2, 3))
    parts = []
    for index, name in enumerate(hand):
        row, column = divmod(index, int(width / size + 1e-9))
        x, y, picked = left + size * (column + 0.5), top + size * (row + 0.5), name == view["picked"]
        halo = element("circle", cx=x, cy=y, r=size / 2, fill=ACCENT if picked else "none", class_="spot")
        pick = f"blind {seat}" if name == HIDDEN else name.lstrip(HIDDEN)
        parts.append(element("g", halo, tile(x, y, size / 2 - 2.5, name), data_pick=pick))
    return "".join(parts)


def _cards(view: Position, seat: int, left: float, top: float) -> str:
    parts = []
    for card in view["cards"][seat]:
        width, hidden = (46, True) if card == HIDDEN else (98, False)
        face = box(
            left,
            top,
            width,
            17,
            3,
            fill="#4b5567" if hidden else "#ffffff",
            stroke=INK,
            stroke_width=0.8,
            class_="spot",
        )
        words = label(
            left + width / 2,
            top + 8.5,
            "card" if hidden else card,
            11,
            "middle",
            fill="#ffffff" if hidden else INK,
        )
        parts.append(
            element("g", face, words, data_pick=card if seat == view["to_move"] and not hidden else None)
        )
        left += width + 5
    bans = ", ".join(captions.bans_of(view, seat))
    return "".join(parts) + label(
        _SEATS_LEFT + _SEATS_WIDTH - 8, top + 8.5, bans, 11, "end", fill=ACCENT, font_weight="bold"
    )


def _key(top: float, options: SymbolixOptions) -> list[str]:
    entries = [(HIDDEN, "face down"), ("green-scientifix", "Scientifix: jumps, but is never captured")]
    if options.has_special_tiles:
        entries += [("zorg", "joker: anyone jumps with it"), ("change", "change: two seats swap colours")]
    parts = []
    for row, (name, meaning) in enumerate(entries, 4 - len(entries)):
        y = top + 30 * row
        parts += [tile(_SEATS_LEFT + 16, y, 13, name), label(_SEATS_LEFT + 38, y, meaning, 12, fill=FAINT)]
    return parts
