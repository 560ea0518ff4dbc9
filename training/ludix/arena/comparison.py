"""`compare`: whether one agent or method scores more than another, on the same deals."""

import dataclasses
from typing import Any

import numpy as np

from ludix.agents.own_options import game_for
from ludix.agents.scripted import strongest_bot
from ludix.arena.evaluation import deals_for, load_groups, report_of, rotated_match, seeds_of
from ludix.arena.printing import PrintsAsTable
from ludix.arena.report import Report
from ludix.arena.statistics import compare_runs, probability_of_improvement
from ludix.importing import NetworkLike
from ludix.progress import progress_bar
from ludix_core import Game
from ludix_core.checks import printable
from ludix_core.seeds import checked_seed


@dataclasses.dataclass(frozen=True)
class Comparison(PrintsAsTable):
    """The result of a test of two agents, or of two methods. It prints with the opponents and the options.

    Attributes:
        difference: The first one's score less the second's.
        interval: The 95% interval of the difference: over the deals, or for methods, over their seeds.
        p_value: The two-sided p-value of the hypothesis that the two are equally strong.
        reports: The `Report` of each agent's match, in the order given. The agent comes first in it.
        scores: The score of each of the first one's seeds, and of the second one's.
        probability_of_improvement: How often a seed of the first scores above a seed of the second. It is
            None for two agents.
    """

    difference: float
    interval: tuple[float, float]
    p_value: float
    reports: tuple[Report, ...] = dataclasses.field(repr=False)
    scores: tuple[list[float], ...] = ()
    probability_of_improvement: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """Return the result as plain JSON values."""
        return vars(self) | {"reports": [report.as_dict() for report in self.reports]}

    def __str__(self) -> str:
        ours, (low, high), sides = self.reports[0], self.interval, []
        for report, scores in zip((ours, self.reports[-1]), self.scores, strict=True):
            name = report.agents[0].name if len(scores) == 1 else f"{len(scores)} seeds"
            sides.append(f"{name} {np.mean(scores):.1%}")
        opponents = ", ".join(each.name for each in ours.agents[1:])
        lines = [
            f"{', '.join(sides)}: a difference of {self.difference:+.1%} ({low:+.1%}, {high:+.1%}), "
            f"p = {self.p_value:.2g}, on {ours.deals:,} deals",
            f"Against {opponents}, in {ours.setting}; seed {ours.seed}.",
        ]
        if self.probability_of_improvement is not None:
            chance = self.probability_of_improvement
            lines.append(f"The interval is over the seeds. The probability of improvement is {chance:.2f}.")
        lines += dict.fromkeys(
            note for report in self.reports for agent in report.agents for note in agent.notes()
        )
        return "\n".join(map(printable, lines))


def compare(
    game: str | Game,
    first: Any,
    second: Any,
    *,
    against: Any = None,
    games: int = 2000,
    seed: int = 0,
    temperature: float = 0.0,
    network: NetworkLike | None = None,
    progress: bool = False,
    **options: Any,
) -> Comparison:
    """Play two agents or methods against the same opponents on the same deals, and test the difference.

    Args:
        game: A game's or a task's name, or a `Game`.
        first: Anything that `load_agent` takes, or a list of such agents, which are the seeds of one method.
        second: The agent or the method to compare it with.
        against: The opponent, or a list of them. By default it is the strongest bot.
        games: How many games each agent plays, rounded up to whole deals.
        seed: The seed of the deals, the seating and the agents' RNGs.
        temperature: Above 0, networks sample their actions.
        network: For agents that are runs or checkpoints of a network of your own: its class, an instance,
            or "module:Class".
        progress: Whether to show a progress bar in a terminal.
        **options: The game's options: see `SymbolixOptions` and `HexRotOptions`.
    """
    opponents = list(against) if isinstance(against, list | tuple) else [against]
    if not opponents:
        raise ValueError("against must name at least one opponent")
    first, second = seeds_of(first), seeds_of(second)
    game, seed = game_for(game, options, [*first, *second, *opponents]), checked_seed(seed)
    opponents = [strongest_bot(game)] if against is None else opponents
    deals = deals_for(games, 1 + len(opponents), game.players)
    ours, theirs, *others = load_groups(
        [first, second, *([each] for each in opponents)], game, temperature, network
    )
    reports = []
    # Each match has its own RNG for the agents, so that an agent compared with itself is a fair null.
    for rematch, agent in enumerate(ours + theirs):
        table = [agent, *(opponent for [opponent] in others)]
        match = rotated_match(game, table, [each.name for each in table], deals, seed, rematch=rematch)
        with progress_bar(f"playing {rematch + 1}", progress) as advance:
            reports.append(report_of(match, match.play(advance), deals, seed))
    groups = np.split(np.array([report.deal_scores[:, 0] for report in reports]), [len(ours)])
    scores = [group.mean(axis=1) for group in groups]
    improvement = probability_of_improvement(*scores) if len(reports) > 2 else None
    return Comparison(
        *compare_runs(*groups), tuple(reports), tuple(each.tolist() for each in scores), improvement
    )
