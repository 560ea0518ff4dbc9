"""How the moves of Symbolix are clicked on its picture."""

import re
from collections.abc import Collection

from ludix_core.clicks import Clicks, Picks
from symbolix_env.text import captions

_CHOICES = {"play ": "play a card", "reveal ": "reveal a tile", r"..[-x]": "move a tile"}


class SymbolixClicks(Clicks):
    """A move is clicked as its cells, its card, its hand tile or its two seats."""

    def spell(self, move: str, moves: Collection[str]) -> list[Picks]:
        word, _, rest = move.partition(" ")
        if cells := re.fullmatch(r"([a-i]\d)[-x]([a-i]\d)", move):
            return [cells.groups()[len(self._revealed()) :]]
        if word == "colours":
            seats = tuple(f"seat {seat}" for seat in rest.split())
            return [seats, seats[::-1]]
        if word == "reveal" and any(other.startswith(f"{rest}-") for other in moves):
            return [(rest, rest)]  # under Grand Secret, one click may also begin a step
        return [(rest,)] if word in ("reveal", "cell", "tile", "play") else [(move,)]

    def _revealed(self) -> list[str]:
        """List the cell of a tile that has just been revealed and must be used, which needs no click."""
        return [self.view["selected"]] if self.view["phase"] == "use_revealed" else []

    def held(self) -> list[str]:
        return self._revealed() or super().held()

    def prompt(self) -> str:
        if self._revealed():
            return f"Click where {self.view['selected']} goes."
        if not self.picked:
            return (
                self._choices()
                if self.view["phase"] in ("turn", "move")
                else f"Click to {captions.task(self.view)}."
            )
        if self.picked[0].startswith("seat"):
            return "Click the other seat."
        otherwise = ", or click it again to reveal it" if self.picked[0] in self.offers() else ""
        return f"Click where {self.picked[0]} goes{otherwise}."

    def _choices(self) -> str:
        """Offer only the kinds of move that are legal."""
        moves = self.spellings.values()
        kinds = [words for start, words in _CHOICES.items() if any(re.match(start, move) for move in moves)]
        if "pass" in moves:
            return f"You cannot move a tile. {'Click to play a card, or press' if kinds else 'Press'} Pass."
        return f"Click to {' or '.join(filter(None, [', '.join(kinds[:-1]), kinds[-1]]))}."
