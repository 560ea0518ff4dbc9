"""The graph of a review. An element with `data-step` leads to the position after that many moves."""

import itertools
from collections.abc import Sequence

import numpy as np

from ludix_core.pictures import ACCENT, FAINT, INK, PAPER, Point, corners, element, label, picture, polygon

# A move to mark: its number, counted from 1, and its seat.
Mark = tuple[int, int]

WIDTH, HEIGHT = 520, 160
_LEFT, _RIGHT, _TOP, _BOTTOM = 32, 508, 28, 140
_SEAT_PAINTS = ("#0072b2", "#d55e00", "#009e73", "#7b4fa3", "#8a6d00", "#566073")
_LUCK_PAINT = "#f4c20d"


def draw_graph(
    values: np.ndarray,
    mistakes: Sequence[Mark],
    gambles: Sequence[Mark],
    step: int | None,
    paints: Sequence[str],
) -> str:
    """Draw a curve for each seat's `values`, and mark `mistakes`, lucky or unlucky `gambles`, and `step`.

    `paints` are the seats' own colours, if they have any.
    """
    paints = paints or [_SEAT_PAINTS[seat % len(_SEAT_PAINTS)] for seat in range(values.shape[1])]
    seats, last = np.flatnonzero(~np.isnan(values).all(axis=0)).tolist(), len(values) - 1
    if values.shape[1] == 2 and np.array_equal(values[:, 0], -values[:, 1]):
        seats = [0]  # the other curve is its mirror image
    xs, ys = np.linspace(_LEFT, _RIGHT, len(values)), _height(values)

    def point(number: int, seat: int) -> Point:
        y = ys[number, seat if seat in seats else seats[0]] if seats else np.nan
        return float(xs[number]), float(_height(0) if np.isnan(y) else y)

    parts = [
        *_axes(last),
        *_legend(seats, paints),
        *(curve for seat in seats for curve in _curves(xs, ys[:, seat], paints[seat])),
    ]
    if np.isnan(values[:-1]).all() and last:
        hint = "Secrets hide the moves from this view. The view of everything has them."
        parts.append(label((_LEFT + _RIGHT) / 2, float(_height(0.5)), hint, 12, "middle", fill=FAINT))
    if step is not None:
        parts.append(
            element("path", d=f"M{xs[step]:.1f} {_TOP}V{_BOTTOM}", stroke=INK, stroke_dasharray="3 2")
        )
    # A click on the stretch that a move drew leads to the position in which it was chosen.
    parts += [
        element(
            "rect", x=start, y=_TOP, width=end - start, height=_BOTTOM - _TOP, opacity=0, data_step=before
        )
        for before, (start, end) in enumerate(itertools.pairwise(xs.tolist()))
    ]
    for moves, mark, kind in ((gambles, _luck_mark, "luck"), (mistakes, _mistake_mark, "mistake")):
        parts += [
            element("g", mark(*point(number, seat)), class_=kind, data_step=number - 1)
            for number, seat in moves
        ]
    return picture(WIDTH, HEIGHT, "The reward to expect, across the game", parts)


def _height(value: np.ndarray | float) -> np.ndarray:
    return _TOP + (1 - np.clip(value, -1, 1)) / 2 * (_BOTTOM - _TOP)


def _axes(last: int) -> list[str]:
    parts = [label(_RIGHT, _BOTTOM + 11, f"move {last:,}", 12, "end", fill=FAINT)]
    for value, words in ((1, "+1"), (0, "0"), (-1, "−1")):
        y = float(_height(value))
        parts.append(element("path", d=f"M{_LEFT} {y}H{_RIGHT}", stroke="#d5cfc0"))
        parts.append(label(_LEFT - 5, y, words, 12, "end", fill=FAINT))
    return parts


def _legend(seats: list[int], paints: Sequence[str]) -> list[str]:
    names = []
    for left, seat in zip(itertools.count(_LEFT - 20, 58), seats):
        names += [_line(f"{left},13 {left + 10},13", paints[seat]), label(left + 14, 13, f"seat {seat}", 12)]
    bad_play, luck = label(_RIGHT - 116, 13, "bad play", 12), label(_RIGHT - 30, 13, "luck", 12)
    return [*names, _mistake_mark(_RIGHT - 126, 13), bad_play, _luck_mark(_RIGHT - 41, 13), luck]


def _curves(xs: np.ndarray, ys: np.ndarray, paint: str) -> list[str]:
    runs = itertools.groupby(zip(xs, ys, strict=True), key=lambda point: np.isnan(point[1]))
    lines = (" ".join(f"{x:.1f},{y:.1f}" for x, y in run) for is_gap, run in runs if not is_gap)
    return [_line(line, paint) for line in lines]


def _line(points: str, paint: str) -> str:
    """Draw a line with a dark edge, since yellow would be lost on the paper."""
    edge = element("path", d=f"M{points}", stroke=INK, stroke_width=3.4)
    line = element("polyline", points=points, stroke=paint, stroke_width=2.4)
    return element("g", edge, line, fill="none", stroke_linejoin="round")


def _mistake_mark(x: float, y: float) -> str:
    return element("circle", cx=x, cy=y, r=5.5, fill=ACCENT, stroke=PAPER)


def _luck_mark(x: float, y: float) -> str:
    return polygon(corners(x, y, 7, 4), fill=_LUCK_PAINT, stroke=INK)
