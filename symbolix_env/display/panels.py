"""The right of the picture of Symbolix: a panel for each seat, and the key to the tiles."""

import math
from collections.abc import Collection

from ludix_core.pictures import ACCENT, FAINT, INK, MARK, PANEL, box, element, label, section
from ludix_core.state import Position, seat_mark, seat_name
from symbolix_env.display.tile_art import PAINT, ring, tile
from symbolix_env.options import SymbolixOptions
from symbolix_env.text import captions
from symbolix_env.text.position import HIDDEN
from symbolix_env.tiles import COLOURS

_LEFT, _WIDTH, _TOP, _SEATS_HEIGHT, _BOTTOM = 640, 346, 14, 552, 650
_BACK = "#4b5567"


def panels(view: Position, options: SymbolixOptions, marks: Collection[str], you: int | None) -> list[str]:
    """Draw each seat's panel and the key, as sections."""
    pitch = min(130, _SEATS_HEIGHT / options.players)
    seats = [
        _seat(view, seat, _TOP + seat * pitch, pitch - 6, marks, you, options.size.to_win)
        for seat in range(options.players)
    ]
    return [*seats, _key(_TOP + options.players * pitch, options)]


def _seat(
    view: Position, seat: int, top: float, height: float, marks: Collection[str], you: int | None, to_win: int
) -> str:
    colour, mark, pick = view["colours"][seat], seat_mark(view, seat), f"seat {seat}"
    ink = INK if colour in ("yellow", "orange") else "#ffffff"
    edge = ACCENT if mark else "none"
    chip = _LEFT + (116 if seat == you else 68)
    rim = {"stroke": MARK, "stroke_width": 3.5, "class_": "mark"} if pick in marks else {}
    parts = [
        box(_LEFT, top, _WIDTH, height, 8, fill=PANEL, stroke=edge, stroke_width=2, class_="spot"),
        label(_LEFT + 10, top + 16, seat_name(seat, you), 14, font_weight="bold"),
        box(chip, top + 6, 58, 20, 4, fill=PAINT.get(colour, _BACK), **rim),
        label(chip + 29, top + 16, colour, 12, "middle", fill=ink, font_weight="bold"),
        label(
            chip + 63, top + 16, "◀" if seat == you and mark else mark, 12, fill=ACCENT, font_weight="bold"
        ),
        *_progress(view["hands"][seat], top + 11, to_win),
        *_hand(view, seat, top + 31, height - 53, marks),
        *_cards(view, seat, top + height - 21),
    ]
    group = element("g", *parts, data_pick=pick, data_badge_y=top + height - 12)
    return section("own" if seat == you else "panel", (_LEFT - 3, top - 3, _WIDTH + 6, height + 6), group)


def _progress(hand: list[str], top: float, to_win: int) -> list[str]:
    parts = []
    for y, what, reached in zip(
        (top, top + 13), ("shapes", "colours"), captions.hand_progress(hand), strict=True
    ):
        parts.append(label(_LEFT + 266, y, what, 10, "end", fill=FAINT))
        for pip in range(to_win):
            paint = INK if pip < reached else "none"
            parts.append(element("circle", cx=_LEFT + 276 + 11.5 * pip, cy=y, r=4, fill=paint, stroke=INK))
    return parts


def _hand(view: Position, seat: int, top: float, height: float, marks: Collection[str]) -> list[str]:
    hand, width = view["hands"][seat], _WIDTH - 16
    # The largest tiles that fit, on as many rows as that takes.
    size = max(min(42, height / rows, width / math.ceil(max(len(hand), 1) / rows)) for rows in (1, 2, 3))
    parts, unmarked = [], set(marks)
    for index, name in enumerate(hand):
        row, column = divmod(index, int(width / size + 1e-9))
        x, y, picked = _LEFT + 8 + size * (column + 0.5), top + size * (row + 0.5), name == view["picked"]
        halo = element("circle", cx=x, cy=y, r=size / 2, fill=ACCENT if picked else "none", class_="spot")
        pick = f"blind {seat}" if name == HIDDEN else name.lstrip(HIDDEN)
        mark = ring(x, y, size / 2 - 1, MARK, class_="mark") if pick in unmarked else ""
        unmarked.discard(pick)  # secret tiles share a pick, and only one of them is new
        face = tile(x, y, size / 2 - 2.5, name)
        parts.append(element("g", halo, face, mark, data_pick=pick, data_badge_y=y + size / 2 + 6))
    return parts


def _cards(view: Position, seat: int, top: float) -> list[str]:
    parts, left = [], _LEFT + 8
    for card in view["cards"][seat]:
        width, paint, ink, name = (
            (46, _BACK, "#ffffff", "card") if card == HIDDEN else (98, "#ffffff", INK, card)
        )
        face = box(left, top, width, 17, 3, fill=paint, stroke=INK, stroke_width=0.8, class_="spot")
        words = label(left + width / 2, top + 8.5, name, 11, "middle", fill=ink)
        pick = card if seat == view["to_move"] and card != HIDDEN else None
        parts.append(element("g", face, words, data_pick=pick, data_badge_y=top + 22))
        left += width + 5
    bans = ", ".join(captions.bans_of(view, seat))
    return [*parts, label(_LEFT + _WIDTH - 8, top + 8.5, bans, 11, "end", fill=ACCENT, font_weight="bold")]


def _key(top: float, options: SymbolixOptions) -> str:
    scientifix = f"{COLOURS[min(3, options.size.colours - 1)]}-scientifix"  # of a colour that is in the game
    entries = [(HIDDEN, "face down"), (scientifix, "Scientifix: jumps, but is never captured")]
    if options.has_special_tiles:
        entries += [("zorg", "joker: anyone jumps with it"), ("change", "change: two seats swap colours")]
    pitch, parts = min(28, (_BOTTOM - top) / len(entries)), []
    for row, (name, meaning) in enumerate(entries):
        y = top + pitch * (row + 0.5)
        parts += [tile(_LEFT + 16, y, pitch / 2 - 1, name), label(_LEFT + 38, y, meaning, 12, fill=FAINT)]
    return section("panel", (_LEFT - 3, top, _WIDTH + 6, pitch * len(entries)), *parts)
