"""A game's moves as the board tells them to one viewer."""

from collections.abc import Sequence
from typing import NamedTuple

from ludix_core.pictures import Event
from ludix_core.state import Position


class Told(NamedTuple):
    """One move, with who played it and what the viewer saw it do."""

    seat: int
    name: str
    move: str
    event: Event
    view: Position  # after the move

    def line(self) -> str:
        """Write who played which move."""
        return f"Seat {self.seat} ({self.name}): {self.move}"


def marks_of(moves: Sequence[Told]) -> set[str]:
    """Return all that `moves` changed."""
    return {mark for told in moves for mark in told.event.marks}


def last_turn(moves: Sequence[Told]) -> Sequence[Told]:
    """Return the moves at the end of `moves` that one seat made in a row."""
    first = len(moves)
    while first and moves[first - 1].seat == moves[-1].seat:
        first -= 1
    return moves[first:]
