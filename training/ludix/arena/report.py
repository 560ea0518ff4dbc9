"""The result of an evaluation, as an object, a table, JSON or CSV."""

import contextlib
import csv
import dataclasses
import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from ludix_core.checks import printable

# Only a rule under the headings, in characters that every console's encoding has.
_RULED = box.Box("    \n    \n -- \n" + "    \n" * 5, ascii=True)


@dataclasses.dataclass(frozen=True)
class AgentResult:
    """How one agent did in an evaluation.

    Attributes:
        name: The agent's name.
        games: The games that it played. An agent that fills several seats counts once for each.
        wins: The games that it won.
        draws: The games that were drawn.
        losses: The games that it lost.
        score: Its share of the wins, with a draw split equally among the seats.
        score_interval: The 95% interval of the score.
        rating: Its Elo rating, relative to `random` or else to the weakest agent.
        rating_interval: The 95% interval of the rating.
        steps: In a run's history, the training steps of its checkpoint.
        caveat: If it played under options that it was not trained on, a sentence that names them.
    """

    name: str
    games: int
    wins: int
    draws: int
    losses: int
    score: float
    score_interval: tuple[float, float]
    rating: float
    rating_interval: tuple[float, float]
    steps: int | None = None
    caveat: str = ""


def _no_table() -> np.ndarray:
    return np.zeros((0, 0))


@dataclasses.dataclass(frozen=True)
class Report:
    """The result of an evaluation. It prints as a table.

    Attributes:
        game: The game's name.
        options: The game's options.
        seed: The seed that repeats the evaluation.
        deals: The number of deals.
        games: The number of games in all.
        agents: An `AgentResult` for each agent, in the order given.
        deal_scores: An array of each agent's mean score on each deal, of shape (deals, agents).
        matrix: An array of each row's score against each column, of shape (agents, agents). With more than
            two seats it is the row's part of what the two won, seat for seat, so 0.5 is always level. It is
            NaN for two that never met, or of which neither won.
        seat_scores: An array of each agent's score from each seat, of shape (agents, seats).
    """

    game: str
    options: dict[str, Any]
    seed: int
    deals: int
    games: int
    agents: list[AgentResult]
    deal_scores: np.ndarray = dataclasses.field(default_factory=_no_table, compare=False, repr=False)
    matrix: np.ndarray = dataclasses.field(default_factory=_no_table, compare=False, repr=False)
    seat_scores: np.ndarray = dataclasses.field(default_factory=_no_table, compare=False, repr=False)

    def as_dict(self) -> dict[str, Any]:
        """Return the report as plain JSON values, with None for NaN."""
        return {
            name: _as_lists(value) if isinstance(value, np.ndarray) else value
            for name, value in dataclasses.asdict(self).items()
        }

    def as_csv(self) -> str:
        """Return the report as CSV, with one row for each agent."""
        output = io.StringIO()
        writer = csv.writer(output, lineterminator="\n")
        counts = ("games", "wins", "draws", "losses")
        writer.writerow(
            [
                "name",
                *counts,
                "score",
                "score_low",
                "score_high",
                "rating",
                "rating_low",
                "rating_high",
                "steps",
                "caveat",
            ]
        )
        for agent in self.agents:
            scores, ratings = (agent.score, *agent.score_interval), (agent.rating, *agent.rating_interval)
            numbers = (*(getattr(agent, count) for count in counts), *scores, *ratings, agent.steps)
            writer.writerow([_as_cell(agent.name), *numbers, _as_cell(agent.caveat)])
        return output.getvalue()

    def __rich__(self) -> Group:
        caption = (
            f"{self.game}: {self.games:,} games on {self.deals:,} deals, seed {self.seed}; 95% intervals"
        )
        table = Table(caption=Text(caption), box=_RULED, pad_edge=False, collapse_padding=True)
        table.add_column("agent", overflow="fold")
        for heading in ("wins", "draws", "losses", "score", "", "Elo", ""):
            table.add_column(heading, justify="right", no_wrap=True)
        for agent in self.agents:
            table.add_row(
                Text(printable(agent.name)),
                *(f"{count:,}" for count in (agent.wins, agent.draws, agent.losses)),
                f"{agent.score:.1%}",
                "({:.1%}, {:.1%})".format(*agent.score_interval),
                str(round(agent.rating)),
                "({}, {})".format(*map(round, agent.rating_interval)),
            )
        return Group(table, *(Text(printable(agent.caveat)) for agent in self.agents if agent.caveat))

    def __str__(self) -> str:
        output = io.StringIO()
        Console(file=output, width=120, force_jupyter=False, color_system=None).print(self)
        return "\n".join(line.rstrip() for line in output.getvalue().splitlines() if line.strip())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def _as_cell(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)


def _as_lists(table: np.ndarray) -> list[list[float | None]]:
    return [[None if math.isnan(number) else number for number in row] for row in table.tolist()]


class UnsavedError(OSError):
    """The games were played, but a file could not be written afterwards.

    Attributes:
        report: Their result, which is not lost.
    """

    report: Report


@contextlib.contextmanager
def keeping(report: Report) -> Iterator[None]:
    """Turn a failure to write into an `UnsavedError` that holds `report`."""
    try:
        yield
    except OSError as error:
        unsaved = UnsavedError(error.errno, error.strerror, error.filename)
        unsaved.report = report
        raise unsaved from error
