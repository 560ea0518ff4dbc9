"""Symbolix in plain words: what a move did, what the cards do, and the rules in brief.

All of it comes from views, so it can name nothing that the viewer has not seen.
"""

import re
from collections import Counter

from ludix_core.pictures import Event
from ludix_core.state import Position
from symbolix_env.options import SymbolixOptions
from symbolix_env.text.captions import IN_WORDS
from symbolix_env.text.position import HIDDEN

CARD_EFFECTS = {
    "change_colour": "two seats swap colours",
    "swap_tiles": "two tiles on the board swap cells",
    "ban_steps": "the others cannot step for one round",
    "ban_captures": "the others cannot jump for one round",
    "return_tile": "a tile from any hand goes back on the board",
    "exchange_tiles": "two tiles from different hands swap hands",
}


def event(before: Position, move: str, after: Position) -> Event:
    """Say what `move` did between two views, and mark what it changed."""
    word, _, subject = move.partition(" ")
    if jump := re.fullmatch(r"([a-i]\d)x([a-i]\d)", move):
        return _jump(before, after, jump.groups())
    match word, before["phase"]:
        case "reveal", _:
            words = f"turns up {_name(after['board'][subject])}"
            if after["phase"] != "turn":
                return Event(words)
            return Event(f"{words}, which seat {before['to_move']} cannot use", (subject,))
        case "play", _:
            return Event(CARD_EFFECTS[subject])
        case "colours", _:
            seats = subject.split()
            colours = {seat: after["colours"][int(seat)].replace(HIDDEN, "a secret colour") for seat in seats}
            words = ", and ".join(f"seat {seat} now has {colour}" for seat, colour in colours.items())
            marks = tuple(f"seat {seat}" for seat in seats)
            if before["phase"] == "colours_by_reveal" and after["phase"] == "turn":
                return Event(
                    f"{words}; seat {before['to_move']} cannot use the tile", (*marks, before["selected"])
                )
            return Event(words, marks)
        case "cell", "swap_second":
            cells = (before["selected"], subject)
            return Event(
                "swaps " + " and ".join(f"{_name(before['board'][at])} on {at}" for at in cells), cells
            )
        case "cell", "return_cell":
            return Event(f"lays {_name(before['picked'])} on {subject}", (subject,))
        case "tile" | "blind", "exchange_second":
            return _exchange(before, after)
        case "blind", _:
            return Event(f"draws {_name(after['picked'])}")
    return Event()


def _jump(before: Position, after: Position, ends: tuple[str, ...]) -> Event:
    mover = before["to_move"]
    over = next(
        cell
        for cell, tile in before["board"].items()
        if cell not in ends and after["board"].get(cell) != tile
    )
    if over in after["board"]:
        return Event(f"turns up {_name(after['board'][over])}, which cannot be captured", (over,))
    gained = list(Counter(after["hands"][mover]) - Counter(before["hands"][mover]))
    if not gained:
        return Event("captures a change, so two seats must swap colours", (over,))
    return Event(f"captures {_name(gained[0])}", (over, gained[0].lstrip(HIDDEN) or f"blind {mover}"))


def _exchange(before: Position, after: Position) -> Event:
    gains = {
        tile: seat
        for seat, hand in enumerate(after["hands"])
        for tile in hand
        if not tile.startswith(HIDDEN) and tile not in before["hands"][seat]
    }
    return Event(
        ", and ".join(f"seat {seat} gets {_name(tile)}" for tile, seat in gains.items()), tuple(gains)
    )


def _name(tile: str) -> str:
    name = tile.lstrip(HIDDEN).replace("-", " ").replace("scientifix", "Scientifix")
    return {"": "a hidden tile", "change": "a change", "zorg": "a joker", "zorga": "a joker"}.get(
        name, f"the {name}"
    )


def legend(view: Position) -> list[str]:
    """Explain each card that `view` shows in a hand."""
    held = {card for cards in view["cards"] for card in cards}
    return [f"{card}: {effect}." for card, effect in CARD_EFFECTS.items() if card in held]


def rules_in_brief(options: SymbolixOptions) -> list[str]:
    """List the rules that hold under `options`."""
    is_open, is_secret = options.variant == "strategy", options.variant == "grand_secret"
    enough = IN_WORDS[options.size.to_win]
    rules = {
        f"Capture tiles until your hand has {enough} different shapes, or {enough} different colours.": True,
        "On your turn, use a face-up tile, or reveal a face-down one and use it at once.": not is_open,
        "All tiles start face up. On your turn, use one.": is_open,
        "Step: move any face-up tile to a touching empty cell.": True,
        "You may not undo the step of the turn before.": not options.step_back,
        "Jump: take a face-up tile of your own colour in a straight line over a touching tile, to the empty "
        "cell behind it. You capture the tile that you jumped over.": True,
        "A Scientifix is never captured. A face-up one blocks jumps, and a face-down one is turned up.": True,
        "Anyone may jump with a joker, and in a hand it counts as any shape and colour. Whoever reveals or "
        "captures a change makes two seats swap colours.": options.has_special_tiles,
        "You may also step a face-down tile. Only you see a tile that you capture face down.": is_secret,
        "A seat's colour is secret until it jumps with it.": options.secret_colours,
        "Before you move, you may play one of your cards.": options.cards_dealt,
        **{f"With {card}, {effect}.": options.cards_dealt for card, effect in CARD_EFFECTS.items()},
        f"The game is drawn after {options.quiet_limit:,} turns with no reveal or capture.": True,
    }
    return [rule for rule, holds in rules.items() if holds]
