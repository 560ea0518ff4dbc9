"""From clicks on a picture to moves. A *pick* is the `data-pick` of the thing clicked."""

import re
from collections.abc import Collection

from hexrot_env.notation import move_name
from hexrot_env.piece import AFTER_MOVE
from ludix_core import Game
from ludix_core.game import Position

Picks = tuple[str, ...]


class Clicks:
    """The picks made so far toward one of the legal `moves`. A move is played once it is spelt out."""

    needs_commit = False

    def __init__(self, view: Position, moves: Collection[str]) -> None:
        self.view, self.picked = view, Picks()
        self.spellings = {picks: move for move in moves for picks in self.spell(move, moves)}

    def spell(self, move: str, moves: Collection[str]) -> list[Picks]:
        """Each way of clicking `move`."""
        return [(move,)]

    def offers(self) -> dict[str, set[str]]:
        """Each pick that can come next, and the moves that it leads toward."""
        offers: dict[str, set[str]] = {}
        for picks, move in self.spellings.items():
            if picks[: len(self.picked)] == self.picked and len(picks) > len(self.picked):
                offers.setdefault(picks[len(self.picked)], set()).add(move)
        return offers

    def clickable(self) -> list[str]:
        return list(self.offers())

    def pick(self, pick: str) -> None:
        """One that does not follow on starts afresh; the same one again lets go."""
        if pick not in self.offers():
            again, self.picked = pick in self.picked, ()
            if again or pick not in self.offers():
                return
        self.picked += (pick,)

    def move(self) -> str | None:
        return self.spellings.get(self.picked)

    def shown(self) -> Position:
        return self.view

    def prompt(self) -> str:
        return "Click something highlighted."


class SymbolixClicks(Clicks):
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


def clicks_for(game: Game, view: Position, moves: Collection[str]) -> Clicks:
    return {"symbolix": SymbolixClicks, "hexrot": HexRotClicks}.get(game.name, Clicks)(view, moves)
