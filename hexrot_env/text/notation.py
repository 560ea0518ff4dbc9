"""Actions in words: how each is written, and why one is illegal."""

import re

from hexrot_env.piece import AFTER_MOVE, LEFT, SEQUENCES, roll_direction
from ludix_core.state import State


def move_name(orientation: int, move: int) -> str:
    """Return the word for one basic `move` from `orientation`."""
    return f"roll{roll_direction(orientation, move)}" if move < LEFT else ("left", "right")[move - LEFT]


def notation(state: State, action: int) -> str:
    """Return how `action` is written in `state`, whether or not it is legal there."""
    orientation, words = int(state["orientation"]), []
    for move in SEQUENCES[action]:
        words.append(move_name(orientation, move))
        orientation = int(AFTER_MOVE[orientation, move])
    return " ".join(words)


def tidy(text: str) -> str:
    """Rewrite `text`, which is in lower case with single spaces, as `notation` would write it."""
    return " ".join(re.sub(r"roll (\d)", r"roll\1", text.replace(",", " ")).split())


def why_illegal(state: State, action: int) -> str:
    """Say why `action` is illegal in `state`."""
    card, moves = state["rows"][state["to_move"], 0], len(SEQUENCES[action])
    if moves != card:
        return f"it makes {moves} basic move(s), and the mover's card is a {card}"
    return "it ends in the orientation where it began"
