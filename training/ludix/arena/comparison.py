"""`compare`: whether one agent scores more than another against the same opponents, on the same deals."""

import dataclasses
from typing import Any

from ludix.agents.own_options import game_for
from ludix.agents.scripted import strongest_bot
from ludix.arena.evaluation import deals_for, entrants_of, load_entrants, report_of, rotated_match
from ludix.arena.printing import PrintsAsTable
from ludix.arena.report import Report
from ludix.arena.statistics import paired_test
from ludix.importing import NetworkLike
from ludix.progress import progress_bar
from ludix_core import Game
from ludix_core.checks import printable
from ludix_core.seeds import checked_seed


@dataclasses.dataclass(frozen=True)
class Comparison(PrintsAsTable):
    """The result of a paired test of two agents. It prints with the opponents and the options.

    Attributes:
        difference: The first agent's score less the second's.
        interval: The 95% interval of the difference.
        p_value: The two-sided p-value of the hypothesis that the two are equally strong.
        reports: The `Report` of each one's match, in which it comes first.
    """

    difference: float
    interval: tuple[float, float]
    p_value: float
    reports: tuple[Report, Report] = dataclasses.field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        """Return the result as plain JSON values."""
        return vars(self) | {"reports": [report.as_dict() for report in self.reports]}

    def __str__(self) -> str:
        ours, theirs = self.reports
        first, second = (f"{own.name} {own.score:.1%}" for own in (ours.agents[0], theirs.agents[0]))
        low, high = self.interval
        opponents = ", ".join(each.name for each in ours.agents[1:])
        lines = [
            f"{first}, {second}: a difference of {self.difference:+.1%} ({low:+.1%}, {high:+.1%}), "
            f"p = {self.p_value:.2g}, on {ours.deals:,} deals",
            f"Against {opponents}, in {ours.setting}; seed {ours.seed}.",
            *dict.fromkeys(note for agent in (*ours.agents, theirs.agents[0]) for note in agent.notes()),
        ]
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
    """Play two agents against the same opponents on the same deals and seats, and test the difference.

    Args:
        game: A game's or a task's name, or a `Game`.
        first: Anything that `load_agent` takes.
        second: The agent to compare it with.
        against: The opponent, or a list of them. By default it is the strongest bot.
        games: How many games each of the two plays, rounded up to whole deals.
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
    game, seed = game_for(game, options, [first, second, *opponents]), checked_seed(seed)
    opponents = [strongest_bot(game)] if against is None else opponents
    deals = deals_for(games, 1 + len(opponents), game.players)
    loaded, names = load_entrants(entrants_of((first, second, *opponents)), game, temperature, network)
    # Each match has its own chance for the agents, so that an agent compared with itself is a fair null.
    matches = [
        rotated_match(game, [loaded[own], *loaded[2:]], [names[own], *names[2:]], deals, seed, rematch=own)
        for own in range(2)
    ]
    with progress_bar("playing", progress) as advance:
        ours, theirs = (report_of(match, match.play(advance), deals, seed) for match in matches)
    difference, interval, p_value = paired_test(ours.deal_scores[:, 0] - theirs.deal_scores[:, 0])
    return Comparison(difference, interval, p_value, (ours, theirs))
