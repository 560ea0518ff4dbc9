"""What a review found, as data and in words."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
from rich.console import Group

from ludix.arena.labels import game_in_words
from ludix.arena.printing import PrintsAsTable, plain, table_of
from ludix.reviewing.graph import draw_graph
from ludix_core import Record
from ludix_core.checks import whole_number
from ludix_core.game import Viewer
from ludix_core.history import replayed

NOTABLE = 0.1  # of loss or luck: several times the noise of `master`'s estimates


def signed(value: float) -> str:
    """Write a value with its sign and two decimals, and never as minus zero."""
    return f"{round(value, 2) + 0:+.2f}"


class ReviewedMove(NamedTuple):
    """One move, judged from what its mover knew. Values are the rewards that the mover could expect.

    Attributes:
        number: Its number in the game, counted from 1.
        seat: The seat that played it.
        move: Its notation.
        value: Its value, before any chance in it had fallen.
        best: The best move that was found, which is `move` itself if none was better.
        best_value: The value of `best`.
        loss: How far `value` falls short of `best_value`.
        luck: What chance then added to `value`. It is 0 for a move with no chance in it, and NaN if the
            outcome is a secret beyond the review's view.
    """

    number: int
    seat: int
    move: str
    value: float
    best: str
    best_value: float
    loss: float
    luck: float

    def could_be_better(self) -> bool:
        """Tell whether its loss shows at two decimals."""
        return self.loss >= 0.005

    def verdict(self) -> str:
        """Say in a sentence or two how good the move was, and how lucky."""
        if not self.could_be_better():
            words = f"No move was better ({signed(self.value)})."
        else:
            words = (
                f"{'Bad play: it' if self.loss >= NOTABLE else 'It'} lost {self.loss:.2f}. "
                f"Better was {self.best} ({signed(self.best_value)}, against {signed(self.value)})."
            )
        if abs(self.luck) >= NOTABLE:
            words += f" {'Good' if self.luck > 0 else 'Bad'} luck: {signed(self.luck)}."
        return words


def _cells(move: ReviewedMove) -> list[str]:
    """Write a row of a review's table. What is nil stays blank, so that mistakes and luck stand out."""
    better = [move.best, f"{move.loss:.2f}"] if move.could_be_better() else ["", ""]
    luck = "?" if math.isnan(move.luck) else signed(move.luck) if move.luck else ""
    verdict = "mistake" if move.loss >= NOTABLE else ""
    return [str(move.number), str(move.seat), move.move, signed(move.value), *better, luck, verdict]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Review(PrintsAsTable):
    """The review of one game, and the sequence of its `moves`. It prints as a table, and shows as a graph.

    Attributes:
        record: The game.
        judge: The name of the agent that judged it.
        view: Whose eyes it keeps to.
        moves: A `ReviewedMove` for each move, but for those whose mover had secrets beyond the view.
        values: The reward that each seat expects, as an array with a row for the start and one after each
            move. It is NaN for secrets beyond the view, and in a seat's view for the other seats.
    """

    record: Record
    judge: str
    view: Viewer
    moves: list[ReviewedMove]
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.moves)

    def __getitem__(self, index: int) -> ReviewedMove:
        return self.moves[index]

    def __repr__(self) -> str:
        return f"<Review of {len(self):,} moves by {self.judge}>"

    def __rich__(self) -> Group:
        headings = ("number", "seat", "move", "value", "better move", "loss", "luck", "")
        notes = [f"{game_in_words(self.record.game)}: judged by {self.judge}, in the view {self.view!r}."]
        if hidden := len(self.record.moves) - len(self):
            notes.append(f"{hidden:,} moves rest on secrets beyond that view, and are left out.")
        for seat, (loss, luck) in self.totals().items():
            name = f" ({self.record.names[seat]})" if self.record.names else ""
            notes.append(f"Seat {seat}{name} lost {loss:.2f} by its play, and its luck was {signed(luck)}.")
        return Group(table_of(headings, map(_cells, self.moves)), *map(plain, notes))

    def as_dict(self) -> dict[str, Any]:
        """Return the `judge`, the `view` and the `moves` as plain JSON values, with None for NaN."""
        moves = [move._asdict() | ({"luck": None} if math.isnan(move.luck) else {}) for move in self.moves]
        return {"judge": self.judge, "view": self.view, "moves": moves}

    def mistakes(self, most: int = 5) -> list[ReviewedMove]:
        """List at `most` so many of the moves that lost 0.1 or more, the worst first."""
        found = (move for move in self.moves if move.loss >= NOTABLE)
        return sorted(found, key=lambda move: -move.loss)[: whole_number("most", most, 0)]

    def strokes_of_luck(self, most: int = 5) -> list[ReviewedMove]:
        """List at `most` so many of the moves after which chance gave or took 0.1 or more, largest first."""
        found = (move for move in self.moves if abs(move.luck) >= NOTABLE)
        return sorted(found, key=lambda move: -abs(move.luck))[: whole_number("most", most, 0)]

    def totals(self) -> dict[int, tuple[float, float]]:
        """Map each seat that has a reviewed move to the sum of its losses and the sum of its luck."""
        totals: dict[int, tuple[float, float]] = {}
        for move in self.moves:
            loss, luck = totals.get(move.seat, (0.0, 0.0))
            totals[move.seat] = loss + move.loss, luck + (0 if math.isnan(move.luck) else move.luck)
        return dict(sorted(totals.items()))

    def svg(self, step: int | None = None) -> str:
        """Plot the values across the game in SVG, with a line at `step` moves if it is given.

        The seats have the colours that they have there, or else at the end.
        """
        if step is not None:
            step = whole_number("the step", step, 0, len(self.values) - 1)
        mistakes, gambles = (
            [(move.number, move.seat) for move in moves]
            for moves in (self.mistakes(), self.strokes_of_luck())
        )
        game, start = self.record.game, next(self.record.states())
        view = game.view(replayed(game, start, self.record.actions[:step])[-1], self.view)
        return draw_graph(self.values, mistakes, gambles, step, game.seat_paints(view))

    def _repr_svg_(self) -> str:
        return self.svg()
