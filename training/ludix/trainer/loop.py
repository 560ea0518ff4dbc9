"""The run loop: update, log, save, and stop when the time is up or a signal comes."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ludix.learners.registry import LEARNERS
from ludix.progress import progress_bar
from ludix.trainer.folder import SAVE
from ludix.trainer.journal import Journal
from ludix.trainer.plan import Plan
from ludix.trainer.ranks import Ranks
from ludix.trainer.start import Start
from ludix_core.chance import spawn_seeds

CHECKPOINTS_IN_A_RUN, MOST_SECONDS_UNSAVED = 20, 300
MOST_TIME_IN_CHECKPOINTS = 0.1  # of a run that is bounded by minutes
_UPDATE_SEEDS = 5  # their purpose, for `spawn_seeds`


class Trainer:
    """One run in progress. It drives a learner, and keeps the run's folder up to date."""

    def __init__(self, plan: Plan, start: Start, folder: Path, ranks: Ranks, quiet: bool) -> None:
        self.plan, self.settings, self.ranks, self.quiet = plan, plan.settings, ranks, quiet
        self.network = start.network.to(ranks.device(plan.device))
        self.learner = LEARNERS[plan.settings.algorithm](plan.game, plan.settings, self.network, ranks)
        self.steps, self.seconds, self.started_from = start.steps, start.seconds, start.started_from
        self.is_new = not start.saved
        self._checkpoint_seconds = 0.0  # how long the last one took
        if start.saved:
            try:
                self.learner.restore(start.saved)
            except ValueError as error:
                raise ValueError(f"{folder / SAVE} is damaged: {error}") from None
        self.journal = (
            Journal(folder, plan, None if self.is_new else self.steps, quiet) if ranks.writes else None
        )

    @property
    def progress(self) -> float:
        """How far the run has got, from 0 to 1."""
        return self.settings.progress(self.steps, self.seconds)

    def run(self, told_to_stop: Callable[[], bool]) -> None:
        """Update until the run ends or `told_to_stop()` is true, saving on the way and at the end."""
        if self.is_new:
            self._checkpoint({"steps": 0, "seconds": 0.0}, is_last=False)
        saved_at, stopping = (self.steps, self.seconds), False
        clock_zero = time.monotonic() - self.seconds
        with progress_bar("training", self.ranks.writes and not self.quiet) as report:
            while self.progress < 1 and not stopping:
                row = self._update()
                # Every rank must take the same decisions, so all go by the writer's clock.
                clock = (time.monotonic() - clock_zero, self._checkpoint_seconds)
                clocks, signals = zip(*self.ranks.gather((clock, told_to_stop())), strict=True)
                (self.seconds, self._checkpoint_seconds), stopping = clocks[0], any(signals)
                row = {"steps": self.steps, "seconds": self.seconds} | row
                is_last = stopping or self.progress >= 1
                if is_last or self._checkpoint_is_due(*saved_at):
                    self._checkpoint(row, is_last)
                    self._checkpoint_seconds = time.monotonic() - clock_zero - self.seconds
                    saved_at = (self.steps, self.seconds)
                elif self.journal:
                    self.journal.metrics.add(row)
                report(self.progress, f"{self.steps:,} steps, {row['steps_per_second']:,.0f} a second")

    def _update(self) -> dict[str, Any]:
        began, steps = time.monotonic(), self.learner.steps_per_update * self.ranks.count
        # All chance comes from the seed and the step count, so a resumed run has none to restore.
        seed = int(spawn_seeds(self.settings.seed, 1, _UPDATE_SEEDS, self.ranks.rank, self.steps)[0])
        torch.manual_seed(seed)
        metrics = self.learner.update(self.progress, np.random.default_rng(seed))
        self.steps += steps
        return metrics | {"steps_per_second": steps / (time.monotonic() - began)}

    def _checkpoint_is_due(self, steps_saved: int, seconds_saved: float) -> bool:
        if every := self.settings.checkpoint_every:
            return self.steps // every > steps_saved // every
        progress_saved = self.settings.progress(steps_saved, seconds_saved)
        new_part = int(self.progress * CHECKPOINTS_IN_A_RUN) > int(progress_saved * CHECKPOINTS_IN_A_RUN)
        unsaved = self.seconds - seconds_saved
        is_affordable = (
            bool(self.settings.steps) or self._checkpoint_seconds <= MOST_TIME_IN_CHECKPOINTS * unsaved
        )
        return (new_part and is_affordable) or unsaved > MOST_SECONDS_UNSAVED

    def _checkpoint(self, row: dict[str, Any], is_last: bool) -> None:
        states = self.ranks.gather(self.learner.state())
        if not self.journal:
            return
        self.learner.check_network()
        rest = {name: tensor for state in reversed(states) for name, tensor in state.items()}
        rating = self.journal.rate(self.network)
        self.journal.metrics.add(row | rating)
        training = {
            "command": self.plan.as_command(),
            "settings": {"algorithm": self.settings.algorithm} | self.settings.as_dict(),
            "network": self.plan.network,
            "seed": self.settings.seed,
            "steps": self.steps,
            "seconds": round(self.seconds, 3),
            "ranks": self.ranks.count,
            "started_from": self.started_from,
        }
        self.journal.save(self.network, training | rating, rest, is_last)
        self.journal.announce(row | rating, self.seconds * (1 / self.progress - 1) if self.progress else None)
