"""A view of Symbolix for a terminal."""

import itertools

from ludix_core.state import Position
from symbolix_env.board import CELL_NAMED
from symbolix_env.options import SymbolixOptions
from symbolix_env.text import captions
from symbolix_env.text.position import HIDDEN
from symbolix_env.tiles import TO_WIN

_KEY = (
    "Capitals are colours: Red Orange Yellow Green Blue Purple. Then ci circle, sq square, tr triangle,\n"
    "di diamond, st star, he heart, cr cross, mo moon, dr drop, sc Scientifix. ### is face down."
)
_SPECIAL = {HIDDEN: "###", "zorg": "JOK", "zorga": "JOK", "change": "CHG"}


def _short(tile: str) -> str:
    if tile in _SPECIAL:
        return _SPECIAL[tile]
    if tile.startswith(HIDDEN):
        return HIDDEN + _short(tile[1:])
    colour, shape = tile.split("-")
    return colour[0].upper() + shape[:2]


def describe(view: Position, options: SymbolixOptions) -> str:
    """Write a view as text: the board, each seat, and who is to act."""
    lines = []
    for _, row in itertools.groupby(CELL_NAMED, key=lambda name: name[0]):
        names = list(row)
        cells = (_short(view["board"][name]) if name in view["board"] else "." for name in names)
        lines.append(
            f"{'   ' * (9 - len(names))}{names[0]} {''.join(f'{cell:^6}' for cell in cells)} {names[-1]}"
        )
    lines += ["", _KEY, ""]
    for seat, hand in enumerate(view["hands"]):
        shapes, colours = captions.hand_progress(hand)
        facts = [view["colours"][seat], f"{shapes}/{TO_WIN} shapes", f"{colours}/{TO_WIN} colours"]
        lines.append(f"Seat {seat}: {', '.join(facts + captions.bans_of(view, seat))}")
        lines += [
            f"  {what}: {' '.join(held)}"
            for what, held in (("hand", hand), ("cards", view["cards"][seat]))
            if held
        ]
    if view["played"]:
        lines.append(f"Cards played: {' '.join(view['played'])}")
    return "\n".join([*lines, "; ".join(captions.notes(view, options)).capitalize(), captions.status(view)])
