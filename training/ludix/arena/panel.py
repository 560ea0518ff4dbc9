"""The seeds of one method against the panel of one task."""

import dataclasses
from typing import Any

import numpy as np
from rich.console import Group

from ludix.agents import Agent, load_agent
from ludix.agents.perfect import exploitability_of, has_solver
from ludix.arena.evaluation import deals_for, report_of
from ludix.arena.labels import agent_in_words, facts_of
from ludix.arena.matches import Match
from ludix.arena.printing import PrintsAsTable, percentages, plain, table_of
from ludix.arena.report import Report
from ludix.arena.seating import seatings
from ludix.arena.statistics import interval_over_runs, score_interval
from ludix.games import make_game
from ludix.progress import progress_bar
from ludix.tasks import TASKS, Task
from ludix.version import __version__
from ludix_core import Game
from ludix_core.history import UnstatedError
from ludix_core.seeds import Purpose, spawn_seeds

SEED = 0


@dataclasses.dataclass(frozen=True)
class RunResult:
    """How one of the agents of a benchmark did.

    Attributes:
        name: The agent's name.
        weights_hash: The SHA-256 hash of its network's weights, or None if it has no network.
        score: Its mean score over the panel.
        scores: Its score against each opponent.
        exploitability: Its exact exploitability, or None if the game or the agent does not allow one.
        caveat: If it played under options that it was not trained on, a sentence that names them.
        steps: The steps that its network was trained for, or None if that is not known.
        init_steps: If that training began from other weights, the steps of their own run.
        temperature: The temperature at which its network sampled. At 0 it played its most likely action.
    """

    name: str
    weights_hash: str | None
    score: float
    scores: dict[str, float]
    exploitability: float | None
    caveat: str
    steps: int | None = None
    init_steps: int | None = None
    temperature: float = 0.0


@dataclasses.dataclass(frozen=True)
class Benchmark(PrintsAsTable):
    """The result of a benchmark. It prints as a table. With several runs, each figure is their mean.

    Attributes:
        task: The task's name.
        score: The mean score over the panel.
        score_interval: Its 95% interval: over the deals, or with several runs, over them.
        scores: The score against each opponent.
        score_intervals: The 95% interval of each.
        draws: The fraction of the games against each opponent that were drawn.
        exploitability: The exact exploitability, or None unless every run has one.
        runs: A `RunResult` for each agent, in the order given.
        panel: The hash of each opponent's weights, or None for one that has no network.
        game: The game's name.
        options: The game's options.
        seed: The seed of the deals and of the agents' RNGs.
        games: The games that each run played against each opponent.
        version: The version of Ludix.
        is_trial: Whether it played fewer games than the task's score takes.
    """

    task: str
    score: float
    score_interval: tuple[float, float]
    scores: dict[str, float]
    score_intervals: dict[str, tuple[float, float]]
    draws: dict[str, float]
    exploitability: float | None
    runs: list[RunResult]
    panel: dict[str, str | None]
    game: str
    options: dict[str, Any]
    seed: int
    games: int
    version: str = __version__
    is_trial: bool = False

    def as_dict(self) -> dict[str, Any]:
        """Return the result as plain JSON values."""
        return dataclasses.asdict(self)

    def __rich__(self) -> Group:
        rows = [
            (name, f"{score:.1%}", percentages(self.score_intervals[name]), f"{self.draws[name]:.1%}")
            for name, score in self.scores.items()
        ]
        rows.append(("mean", f"{self.score:.1%}", percentages(self.score_interval), ""))
        title = f"{', '.join(run.name for run in self.runs)} on {self.task}"
        return Group(
            plain(title), table_of(("against", "score", "", "drawn"), rows), *map(plain, self._notes())
        )

    def _notes(self) -> list[str]:
        unit = "the deals" if len(self.runs) == 1 else f"the {len(self.runs)} runs"
        notes = [f"Ludix {self.version}; {self.games:,} games against each; 95% intervals over {unit}."]
        if len(self.runs) > 1:
            notes.append(f"The runs score {', '.join(f'{run.score:.1%}' for run in self.runs)}.")
        if self.exploitability is not None:
            notes.append(f"Exact exploitability: {round(self.exploitability, 4) + 0:.4f}.")
        return notes + self.conditions()

    def conditions(self, method: str | None = None) -> list[str]:
        """List the sentences that must go with its score, with any name of a `method` for its runs."""
        notes = []
        if (players := self.options.get("players", 2)) > 2:
            notes.append(f"Each opponent fills the other seats, so an equal share is {1 / players:.0%}.")
        if self.is_trial:
            notes.append(
                f"This is a trial: the task's score takes {TASKS[self.task].games:,} games against each."
            )
        for run in self.runs:
            notes += [agent_in_words(method or run.name, vars(run)), run.caveat]
        return list(dict.fromkeys(filter(None, notes)))


def play_panel(chosen: Task, agents: list[Agent], games: int | None, progress: bool) -> Benchmark:
    """Play each of `agents` against the panel of the `chosen` task, in its own or fewer `games`."""
    game = make_game(chosen.name)
    deals = deals_for(games or chosen.games, 2, game.players)
    panel = [load_agent(name, game) for name in chosen.panel]
    runs, reports = [], []
    for agent in agents:
        reports.append([_play(agent, opponent, game, deals, progress) for opponent in panel])
        runs.append(_run_result(agent, reports[-1], _exploitability(agent, game, progress)))

    deal_scores = np.array([[report.deal_scores[:, 0] for report in own] for own in reports])
    draws = np.mean([[report.agents[0].draws / report.games for report in own] for own in reports], axis=0)
    exploitabilities = [run.exploitability for run in runs if run.exploitability is not None]
    return Benchmark(
        task=chosen.name,
        score=float(deal_scores.mean()),
        score_interval=_interval(deal_scores.mean(axis=1)),
        scores=dict(zip(chosen.panel, deal_scores.mean(axis=(0, 2)).tolist(), strict=True)),
        score_intervals={name: _interval(deal_scores[:, index]) for index, name in enumerate(chosen.panel)},
        draws=dict(zip(chosen.panel, draws.tolist(), strict=True)),
        exploitability=float(np.mean(exploitabilities)) if len(exploitabilities) == len(runs) else None,
        runs=runs,
        panel={report.agents[1].name: report.agents[1].weights_hash for report in reports[0]},
        game=game.name,
        options=game.options.as_dict(),
        seed=SEED,
        games=deals * game.players,
        is_trial=deals * game.players < chosen.games,
    )


def _play(agent: Agent, opponent: Agent, game: Game, deals: int, progress: bool) -> Report:
    """Every opponent meets the same deals. A match has its own RNG, so no result depends on another."""
    random = np.random.default_rng(spawn_seeds(SEED, 1, Purpose.BENCHMARK_CHANCE))
    seated = seatings(2, game.players, deals, None).reshape(-1, game.players)
    seeds = spawn_seeds(SEED, deals, Purpose.BENCHMARK_DEALS).repeat(game.players)
    match = Match(game, [agent, opponent], [agent.name, opponent.name], seated, seeds, random)
    with progress_bar(f"against {opponent.name}", progress) as advance:
        return report_of(match, match.play(advance), deals, SEED)


def _exploitability(agent: Agent, game: Game, progress: bool) -> float | None:
    if not has_solver(game):
        return None
    with progress_bar("solving", progress) as advance:
        try:
            return exploitability_of(agent, game, advance)
        except UnstatedError:
            return None


def _run_result(agent: Agent, reports: list[Report], exploitability: float | None) -> RunResult:
    own, scores = reports[0].agents[0], {each.agents[1].name: each.agents[0].score for each in reports}
    mean = float(np.mean(list(scores.values())))
    return RunResult(
        own.name,
        score=mean,
        scores=scores,
        exploitability=exploitability,
        caveat=own.caveat,
        **facts_of(agent),
    )


def _interval(deal_scores: np.ndarray) -> tuple[float, float]:
    """Return the interval of the mean of `deal_scores`, which has a row for each run."""
    return score_interval(deal_scores[0]) if len(deal_scores) == 1 else interval_over_runs(deal_scores)
