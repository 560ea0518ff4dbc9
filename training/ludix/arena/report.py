"""The result of an evaluation, as an object, a table, JSON or CSV."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from rich.console import Group, RenderableType

from ludix.arena.labels import agent_in_words
from ludix.arena.printing import PrintsAsTable, percentages, plain, table_of
from ludix.arena.tables import csv_table
from ludix.version import __version__

_MOST_NEIGHBOURS_PRINTED = 10


@dataclasses.dataclass(frozen=True)
class AgentResult:
    """How one agent did in an evaluation.

    Attributes:
        name: The agent's name.
        games: The games that it played. An agent that fills several seats counts once for each.
        wins: The games that it won.
        draws: The games that were drawn.
        losses: The games that it lost.
        score: Its fraction of the wins, with a draw split equally among the seats.
        score_interval: The 95% interval of the score.
        rating: Its Elo rating, relative to `random` or else to the weakest agent.
        rating_interval: The 95% interval of the rating.
        steps: The steps that its network was trained for, or None if that is not known.
        caveat: If it played under options that it was not trained on, a sentence that names them.
        weights_hash: The SHA-256 hash of its network's weights, or None if it has no network.
        init_steps: If that training began from other weights, the steps of their own run.
        temperature: The temperature at which its network sampled. At 0 it played its most likely action.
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
    weights_hash: str | None = None
    init_steps: int | None = None
    temperature: float = 0.0

    def notes(self) -> list[str]:
        """List the sentences that must go with its score."""
        return [note for note in (agent_in_words(self.name, vars(self)), self.caveat) if note]


def _no_table() -> np.ndarray:
    return np.zeros((0, 0))


@dataclasses.dataclass(frozen=True)
class Report(PrintsAsTable):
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
        scores_after: An array of each row's score when the column plays just before it, of shape
            (agents, agents). It is NaN where that never happened.
        lengths: An array of the number of actions in each game.
        order: The order of the agents round the table: "random" or "given".
        version: The version of Ludix.
        setting: The game, and its options that are not at their defaults, in words.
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
    scores_after: np.ndarray = dataclasses.field(default_factory=_no_table, compare=False, repr=False)
    lengths: np.ndarray = dataclasses.field(default_factory=_no_table, compare=False, repr=False)
    order: str = "random"
    version: str = __version__
    setting: str = ""

    def as_dict(self) -> dict[str, Any]:
        """Return the report as plain JSON values, with None for NaN."""
        return {
            name: _as_lists(value) if isinstance(value, np.ndarray) else value
            for name, value in dataclasses.asdict(self).items()
        }

    def as_csv(self) -> str:
        """Return the report as CSV, with one row for each agent."""
        return csv_table([self._csv_row(agent) for agent in self.agents])

    def _csv_row(self, agent: AgentResult) -> dict[str, Any]:
        return {
            "name": agent.name,
            **{name: getattr(agent, name) for name in ("games", "wins", "draws", "losses", "score")},
            **dict(zip(("score_low", "score_high"), agent.score_interval, strict=True)),
            "rating": agent.rating,
            **dict(zip(("rating_low", "rating_high"), agent.rating_interval, strict=True)),
            "steps": agent.steps,
            "caveat": agent.caveat,
            **{name: getattr(agent, name) for name in ("init_steps", "temperature")},
            **{name: getattr(self, name) for name in ("order", "seed")},
            "setting": self.setting,
        }

    def __rich__(self) -> Group:
        rows = (
            (
                agent.name,
                *(f"{count:,}" for count in (agent.wins, agent.draws, agent.losses)),
                f"{agent.score:.1%}",
                percentages(agent.score_interval),
                str(round(agent.rating)),
                "({}, {})".format(*map(round, agent.rating_interval)),
            )
            for agent in self.agents
        )
        table = table_of(("agent", "wins", "draws", "losses", "score", "", "Elo", ""), rows)
        notes = [
            f"{self.setting}: {self.games:,} games on {self.deals:,} deals, seed {self.seed}; 95% intervals"
        ]
        if self.order == "given":
            notes.append("The agents kept their given order round the table.")
        if len(self.lengths):
            median, longest = np.median(self.lengths), self.lengths.max()
            notes.append(f"Games took a median of {median:,.0f} actions, and at most {longest:,}.")
        notes += dict.fromkeys(note for agent in self.agents for note in agent.notes())
        return Group(table, *map(plain, notes), *self._neighbours())

    def _neighbours(self) -> list[RenderableType]:
        if self.seat_scores.shape[1] <= 2:
            return []
        warning = plain(
            "One rating cannot describe a table of three or more: who plays just before an agent matters."
        )
        if len(self.agents) > _MOST_NEIGHBOURS_PRINTED:
            return [warning, plain("See scores_after, in the report or its JSON.")]
        rows = (
            (agent.name, *("" if math.isnan(score) else f"{score:.1%}" for score in scores))
            for agent, scores in zip(self.agents, self.scores_after, strict=True)
        )
        return [warning, table_of(("score of", *(f"after {agent.name}" for agent in self.agents)), rows)]


def _as_lists(table: np.ndarray) -> Any:
    return np.where(np.isnan(table), np.array(None), table).tolist()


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
