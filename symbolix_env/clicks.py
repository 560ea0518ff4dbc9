"""How the moves of Symbolix are clicked on its picture."""

import re
from collections.abc import Collection

from ludix_core.clicks import Clicks, Picks


class SymbolixClicks(Clicks):
    """A move is clicked as its cells, its card, its hand tile or its two seats."""

    def spell(self, move: str, moves: Collection[str]) -> list[Picks]:
        word, _, rest = move.partition(" ")
        if cells := re.fullmatch(r"([a-i]\d)[-x]([a-i]\d)", move):
            return [cells.groups()]
        if word == "colours":
            seats = tuple(f"seat {seat}" for seat in rest.split())
            return [seats, seats[::-1]]
        if word == "reveal" and any(other.startswith(f"{rest}-") for other in moves):
            return [(rest, rest)]  # under Grand Secret, one click may also begin a step
        return [(rest,)] if word in ("reveal", "cell", "tile", "play") else [(move,)]

    def prompt(self) -> str:
        if not self.picked:
            return super().prompt()
        if self.picked[0].startswith("seat"):
            return "Click the other seat."
        otherwise = ", or click it again to reveal it" if self.picked[0] in self.offers() else ""
        return f"Click where {self.picked[0]} goes{otherwise}."
