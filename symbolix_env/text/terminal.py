"""A view of Symbolix for a terminal."""

import itertools
import textwrap

from ludix_core.state import Position
from symbolix_env.options import SymbolixOptions
from symbolix_env.sizes import Size
from symbolix_env.text import captions
from symbolix_env.text.position import HIDDEN
from symbolix_env.tiles import COLOURS, SHAPES

_SPECIAL = {HIDDEN: "###", "zorg": "JOK", "zorga": "JOK", "change": "CHG"}


def _short(tile: str) -> str:
    if tile in _SPECIAL:
        return _SPECIAL[tile]
    if tile.startswith(HIDDEN):
        return HIDDEN + _short(tile[1:])
    colour, shape = tile.split("-")
    return colour[0].upper() + shape[:2]


def _key(size: Size) -> str:
    colours = " ".join(colour.capitalize() for colour in COLOURS[: size.colours])
    # A tilde holds the two words of each entry on one line.
    shapes = ", ".join(f"{shape[:2]}~{shape}" for shape in SHAPES[: size.shapes])
    key = f"Capitals are colours: {colours}. Then {shapes}, sc~Scientifix. ###~is~face~down."
    return textwrap.fill(key, 100).replace("~", " ")


def describe(view: Position, options: SymbolixOptions) -> str:
    """Write a view as text: the board, each seat, and who is to act."""
    lines, size = [], options.size
    for _, row in itertools.groupby(size.cell_names(), key=lambda name: name[0]):
        names = list(row)
        cells = (_short(view["board"][name]) if name in view["board"] else "." for name in names)
        indent = "   " * (2 * size.radius + 1 - len(names))
        lines.append(f"{indent}{names[0]} {''.join(f'{cell:^6}' for cell in cells)} {names[-1]}")
    lines += ["", _key(size), ""]
    for seat, hand in enumerate(view["hands"]):
        shapes, colours = captions.hand_progress(hand)
        facts = [view["colours"][seat], f"{shapes}/{size.to_win} shapes", f"{colours}/{size.to_win} colours"]
        lines.append(f"Seat {seat}: {', '.join(facts + captions.bans_of(view, seat))}")
        lines += [
            f"  {what}: {' '.join(held)}"
            for what, held in (("hand", hand), ("cards", view["cards"][seat]))
            if held
        ]
    if view["played"]:
        lines.append(f"Cards played: {' '.join(view['played'])}")
    return "\n".join(
        [*lines, "; ".join(captions.notes(view, options)).capitalize(), captions.status(view, options)]
    )
