"""How the moves of HexRot are clicked on its picture."""

from collections.abc import Collection

from hexrot_env.piece import AFTER_MOVE
from hexrot_env.text.notation import move_name
from ludix_core.clicks import Clicks, Picks
from ludix_core.state import Position


class HexRotClicks(Clicks):
    """The player may turn the piece at will, and commits once the moves tried make a legal sequence."""

    needs_commit = True
    _MOST_TRIED = 30

    def spell(self, move: str, moves: Collection[str]) -> list[Picks]:
        return [tuple(move.split())]

    def _orientation(self) -> int:
        orientation = 6 * self.view["resting"] + self.view["heading"]
        for pick in self.picked:
            orientation = _basic_moves(orientation)[pick]
        return orientation

    def clickable(self) -> list[str]:
        return (
            list(_basic_moves(self._orientation()))
            if self.spellings and len(self.picked) < self._MOST_TRIED
            else []
        )

    def pick(self, pick: str) -> None:
        if pick in self.clickable():
            self.picked += (pick,)

    def shown(self) -> Position:
        resting, heading = divmod(self._orientation(), 6)
        return self.view | {"resting": resting, "heading": heading}

    def prompt(self) -> str:
        if not self.picked:
            return "Click a face next to the resting one to roll, or spin. Nothing counts until you commit."
        card = self.view["cards"][self.view["to_move"]][0]
        verdict = "Commit it, or go back." if self.move() else f"Your card asks for {card}."
        if len(self.picked) == card and not self.move():
            verdict = "That ends where it began, which is not allowed."
        return f"Trying: {' '.join(self.picked)}. {verdict}"


def _basic_moves(orientation: int) -> dict[str, int]:
    return {move_name(orientation, move): int(after) for move, after in enumerate(AFTER_MOVE[orientation])}
