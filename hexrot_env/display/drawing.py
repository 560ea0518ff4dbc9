"""A view of HexRot as a picture: the piece on its support, a flat map of all its faces, and the cards.

A group with `data-pick` is something that a player can click; the value is its word in the notation.
"""

import math

import numpy as np

from hexrot_env.display.geometry import Face, faces
from hexrot_env.options import HexRotOptions
from hexrot_env.piece import PENTAGON
from hexrot_env.text import captions
from ludix_core.pictures import (
    ACCENT,
    FAINT,
    INK,
    PANEL,
    Point,
    box,
    element,
    label,
    picture,
    polygon,
    section,
)
from ludix_core.state import Position, seat_mark, seat_name

WIDTH, HEIGHT = 1000, 592
_TARGET_PAINTS, _PENTAGON_PAINT, _RESTING_PAINT = ("#f7cf3d", "#8fd3f4"), "#566073", "#d5cfc0"

# The piece is seen from the slot's side, and from just below its middle, so that the slot shows.
_BEARING, _ELEVATION = math.radians(-14), math.radians(-4)
_EYE = np.array(
    [
        math.cos(_ELEVATION) * math.cos(_BEARING),
        math.cos(_ELEVATION) * math.sin(_BEARING),
        math.sin(_ELEVATION),
    ]
)
_RIGHT = np.array([-math.sin(_BEARING), math.cos(_BEARING), 0])
_UP = np.cross(_EYE, _RIGHT)
_MAP_CENTRE, _MAP_RADIUS = (700, 262), 218


def draw(view: Position, options: HexRotOptions, you: int | None = None) -> str:
    """Draw a view in SVG: the piece, a map of its faces, and a panel for each seat, with `you` named."""
    piece = faces(captions.orientation_of(view))
    parts = [
        section("main", (425, 10, 550, 508), *_map(piece, view)),
        *(_seat(view, seat, you) for seat in range(2)),
        section("panel", (0, 0, 410, 392), *_solid(piece, view)),
        label(16, 546, captions.status(view), 17, font_weight="bold"),
        section(
            "caption",
            (0, 560, WIDTH, 22),
            label(16, 571, " · ".join(captions.notes(view, options)), 13, fill=FAINT),
        ),
    ]
    return picture(WIDTH, HEIGHT, f"HexRot. {captions.status(view)}", parts)


def _paint(face: Face, view: Position) -> str:
    if face.number in view["targets"]:
        return _TARGET_PAINTS[view["targets"].index(face.number)]
    return {PENTAGON: _PENTAGON_PAINT, view["resting"]: _RESTING_PAINT}.get(face.number, "#ffffff")


def _symbol(face: Face, view: Position) -> str:
    return "" if face.number == PENTAGON else f"{'★' * (face.number in view['targets'])}{face.number}"


def _side_face(piece: list[Face], direction: int) -> Face:
    toward = np.array(
        [0.64 * math.cos(direction * math.pi / 3), 0.64 * math.sin(direction * math.pi / 3), -0.77]
    )
    return max(piece, key=lambda face: face.corners.mean(axis=0) @ toward)


def _project(point: np.ndarray) -> Point:
    return 205 + 178 * float(point @ _RIGHT), 178 - 178 * float(point @ _UP)


def _solid(piece: list[Face], view: Position) -> list[str]:
    top = next(face.corners for face in piece if face.number == view["resting"])
    foot = top * [1.7, 1.7, 1] - [0, 0, 0.26]
    parts = []
    for index in range(6):
        wall = np.array([top[index - 1], top[index], foot[index], foot[index - 1]])
        if wall.mean(axis=0)[:2] @ _EYE[:2] > 0:
            parts.append(polygon(map(_project, wall), fill="#b9a88a", stroke=INK, stroke_linejoin="round"))
    for face in piece:
        middle = face.corners.mean(axis=0)
        if (facing := float(middle @ _EYE / np.linalg.norm(middle))) > 0:
            outline = [_project(corner) for corner in face.corners]
            parts.append(
                polygon(
                    outline, fill=_paint(face, view), stroke=INK, stroke_width=1.4, stroke_linejoin="round"
                )
            )
            parts.append(polygon(outline, fill=INK, fill_opacity=0.22 * (1 - facing)))
            if facing > 0.3:
                parts.append(
                    label(
                        *_project(middle), _symbol(face, view), 8 + 20 * facing, "middle", font_weight="bold"
                    )
                )
    slot = _side_face(piece, 0).corners
    parts.append(
        polygon(map(_project, slot), fill="none", stroke=ACCENT, stroke_width=5, stroke_linejoin="round")
    )
    x, y = _project(np.array([0.4, 0, -0.93]))
    return [*parts, label(x, y + 2, "▲ slot", 14, "middle", fill="#7d0a3e", font_weight="bold")]


def _flatten(point: np.ndarray) -> Point:
    """Project as seen from above, with the piece opened out from its resting face."""
    rise = math.acos(max(-1.0, min(1.0, -point[2] / float(np.linalg.norm(point))))) / math.pi
    reach = _MAP_RADIUS * rise**0.9 / max(math.hypot(point[0], point[1]), 1e-9)
    return _MAP_CENTRE[0] + reach * point[0], _MAP_CENTRE[1] - reach * point[1]


def _flat_outline(face: Face) -> list[Point]:
    corners = face.corners
    return [
        _flatten(corners[i - 1] + t * (corners[i] - corners[i - 1]))
        for i in range(len(corners))
        for t in np.arange(8) / 8
    ]


def _map(piece: list[Face], view: Position) -> list[str]:
    (x, y), top = _MAP_CENTRE, max(piece, key=lambda face: face.corners[:, 2].mean())
    # The face on top surrounds all the others.
    parts = [
        element("circle", cx=x, cy=y, r=_MAP_RADIUS + 2, fill=_paint(top, view), stroke=INK, stroke_width=1.2)
    ]
    words = [label(x, y - _MAP_RADIUS + 11, _symbol(top, view), 14, "middle", font_weight="bold")]
    rolls = {_side_face(piece, direction).number: f"roll{direction}" for direction in range(6)} | {
        PENTAGON: None
    }
    for face in piece:
        if face is not top:
            shape = polygon(
                _flat_outline(face), fill=_paint(face, view), stroke=INK, stroke_width=1.2, class_="spot"
            )
            parts.append(element("g", shape, data_pick=rolls.get(face.number)))
            words.append(
                label(
                    *_flatten(face.corners.mean(axis=0)),
                    _symbol(face, view),
                    15,
                    "middle",
                    font_weight="bold",
                )
            )
    slot = _side_face(piece, 0)
    words.append(
        polygon(_flat_outline(slot), fill="none", stroke=ACCENT, stroke_width=4.5, stroke_linejoin="round")
    )
    slot_x, slot_y = _flatten(slot.corners.mean(axis=0))
    words.append(
        label(
            slot_x,
            slot_y + 15 * (slot.number != PENTAGON),
            "slot",
            10,
            "middle",
            fill="#ffffff" if slot.number == PENTAGON else ACCENT,
            font_weight="bold",
        )
    )
    for direction in range(6):
        dx, dy = math.cos(direction * math.pi / 3), -math.sin(direction * math.pi / 3)
        words.append(
            label(
                x + (_MAP_RADIUS + 26) * dx,
                y + (_MAP_RADIUS + 20) * dy,
                f"roll{direction}",
                12,
                "middle",
                fill=FAINT,
            )
        )
    words.append(
        label(
            x,
            506,
            "Opened out: the resting face in the middle, the top face at the rim",
            12,
            "middle",
            fill=FAINT,
        )
    )
    return [
        *parts,
        element("g", *words, pointer_events="none"),
        _spin(x - 262, "left", "↺"),
        _spin(x + 190, "right", "↻"),
    ]


def _spin(left: float, word: str, arrow: str) -> str:
    face = box(left, 18, 76, 28, 14, fill=PANEL, class_="spot")
    return element("g", face, label(left + 38, 32, f"{arrow} {word}", 13, "middle"), data_pick=word)


def _seat(view: Position, seat: int, you: int | None) -> str:
    left, top, target = 16 + 204 * seat, 396, view["targets"][seat]
    mark = seat_mark(view, seat)
    parts = [
        box(left, top, 194, 120, 8, fill=PANEL, stroke=ACCENT if mark else "none", stroke_width=2),
        label(left + 10, top + 18, seat_name(seat, you), 14, font_weight="bold"),
        label(left + 184, top + 18, mark, 12, "end", fill=ACCENT, font_weight="bold"),
        label(left + 160, top + 46, "target", 11, "middle", fill=FAINT),
        box(left + 134, top + 56, 52, 34, 6, fill=_TARGET_PAINTS[view["targets"].index(target)], stroke=INK),
        label(left + 160, top + 73, f"★{target}", 15, "middle", font_weight="bold"),
        label(left + 28, top + 104, "next", 11, "middle", fill=FAINT),
    ]
    for place, card in enumerate(view["cards"][seat]):
        x = left + 10 + 40 * place
        parts.append(
            box(x, top + 40, 36, 52, 5, fill="#ffffff", stroke=INK, stroke_width=1 if place else 2.5)
        )
        parts.append(label(x + 18, top + 66, card, 22, "middle", font_weight="bold"))
    return section("panel", (left - 2, top - 2, 198, 124), *parts)
