"""HexRot in plain words: what a move did, and the rules in brief."""

from hexrot_env.options import HexRotOptions
from hexrot_env.piece import IN_SLOT, PENTAGON
from hexrot_env.text import captions
from ludix_core.pictures import Event
from ludix_core.state import Position


def event(before: Position, after: Position) -> Event:
    """Say what the move between two views left in the slot, and which card it drew."""
    face = IN_SLOT[captions.orientation_of(after)]
    words = f"leaves {'a pentagon' if face == PENTAGON else f'face {face}'} in the slot"
    return Event(
        words if after["result"] else f"{words}, and draws a {after['cards'][before['to_move']][-1]}"
    )


def rules_in_brief(options: HexRotOptions) -> list[str]:
    """List the rules that hold under `options`."""
    whose = "your own" if options.separate_targets else "the"
    return [
        f"You take turns with one piece, and win by ending a turn with {whose} starred face in the slot.",
        "A basic move rolls the piece onto a touching hexagon, or spins it a sixth of a turn.",
        "Make exactly as many basic moves as your next card says. You may not end where you began.",
        f"Then you draw a new card, from 1 to {options.max_card}. The other seat's cards are face up too, so "
        "look at what you leave it.",
        f"The game is drawn after {options.turn_limit} turns.",
    ]
