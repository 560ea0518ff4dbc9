"""From clicks on a picture to moves. A *pick* is the `data-pick` attribute of the thing clicked."""

from collections.abc import Collection

from ludix_core.state import Position

Picks = tuple[str, ...]


class Clicks:
    """The picks made so far toward one of the legal moves. A move is played once it is spelt out.

    A game overrides `spell` to say how its moves are clicked.

    Args:
        view: The position as the person who clicks sees it.
        moves: The notation of each legal move.

    Attributes:
        needs_commit: Whether a move that is spelt out waits for a button, instead of being played at once.
    """

    needs_commit = False

    def __init__(self, view: Position, moves: Collection[str]) -> None:
        self.view, self.picked = view, Picks()
        self.spellings = {picks: move for move in moves for picks in self.spell(move, moves)}

    def spell(self, move: str, moves: Collection[str]) -> list[Picks]:
        """List each sequence of picks that makes `move`, which is one of the legal `moves`."""
        return [(move,)]

    def offers(self) -> dict[str, set[str]]:
        """Map each pick that can come next to the moves that it leads toward."""
        offers: dict[str, set[str]] = {}
        for picks, move in self.spellings.items():
            if picks[: len(self.picked)] == self.picked and len(picks) > len(self.picked):
                offers.setdefault(picks[len(self.picked)], set()).add(move)
        return offers

    def clickable(self) -> list[str]:
        """List the picks that the picture should highlight."""
        return list(self.offers())

    def pick(self, pick: str) -> None:
        """Add `pick`. One that does not follow on starts afresh, and a repeated one lets go."""
        if pick not in self.offers():
            again, self.picked = pick in self.picked, ()
            if again or pick not in self.offers():
                return
        self.picked += (pick,)

    def held(self) -> list[str]:
        """List the picks that the picture should show as taken up."""
        return [] if self.needs_commit else list(self.picked)

    def move(self) -> str | None:
        """Return the move that the picks spell, or None if they spell none yet."""
        return self.spellings.get(self.picked)

    def shown(self) -> Position:
        """Return the view to draw, which may show the picks so far."""
        return self.view

    def prompt(self) -> str:
        """Return a sentence that tells the person what to click next."""
        return "Click something highlighted."
