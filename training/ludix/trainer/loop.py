"""The run loop: update, log, save, and stop when the time is up or a signal comes."""

import contextlib
import signal
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ludix.checkpoints import read_checkpoint
from ludix.learners import saving
from ludix.learners.league import League, Members
from ludix.learners.registry import ALGORITHMS
from ludix.learners.saving import Snapshot, Tensors, as_tensors
from ludix.networks.modules import copy_of, weights_of
from ludix.progress import progress_bar
from ludix.trainer.folder import SAVE, history_path
from ludix.trainer.journal import Journal
from ludix.trainer.opponents import digests_of
from ludix.trainer.plan import Plan
from ludix.trainer.ranks import Ranks
from ludix.trainer.start import Start
from ludix.trainer.torch_state import seed_torch
from ludix.trainer.watching import Watcher
from ludix_core.seeds import Purpose, spawn_seeds

CHECKPOINTS_IN_A_RUN, MOST_SECONDS_UNSAVED = 20, 300
MOST_TIME_IN_CHECKPOINTS = 0.1  # of a run that is bounded by minutes


class _Unsaved(NamedTuple):
    """The run as it stood after its last whole update."""

    steps: int
    weights: dict[str, Any]
    state: Snapshot


class Trainer:
    """One run in progress. It drives a learner, and keeps the run's folder up to date."""

    def __init__(
        self,
        plan: Plan,
        start: Start,
        folder: Path,
        ranks: Ranks,
        quiet: bool,
        opponents: Members,
    ) -> None:
        self.plan, self.settings, self.ranks, self.quiet = plan, plan.settings, ranks, quiet
        self.device = ranks.device(plan.device)
        self.network = start.network.to(self.device)
        self.folder, self.league = (
            folder,
            League(plan.game, plan.settings, opponents, self.network, ranks.rank),
        )
        learner_type = ALGORITHMS[plan.settings.algorithm].learner_type()
        self.learner = learner_type(plan.settings, self.network, self.league.batch, ranks)
        self.steps, self.seconds, self.notes = start.steps, start.seconds, start.notes
        self.is_new = not start.saved
        self._checkpoint_seconds = 0.0  # how long the last one took
        self._unsaved: _Unsaved | None = None
        if start.saved:
            try:
                self._restore(start.saved)
            except ValueError as error:
                raise ValueError(f"{folder / SAVE} is damaged: {error}") from None
        self.journal = (
            Journal(folder, plan, None if self.is_new else self.steps, quiet) if ranks.writes else None
        )

    def _state(self) -> Snapshot:
        """Copy all that this process needs to resume, besides the weights."""
        carried = saving.array_tensors(f"rank{self.ranks.rank}/", self.learner.carried())
        return saving.optimiser_tensors(self.learner.optimiser) | self.league.state() | carried

    def _restore(self, saved: Tensors) -> None:
        prefix = f"rank{self.ranks.rank}/"
        saving.restore_optimiser(self.learner.optimiser, saved)
        self.league.restore_past(saved, self._weights_at)
        if self.ranks.rank and prefix + "positions" not in saved:  # the saved run had fewer ranks
            return
        self.league.restore_games(saved)
        saving.restore_arrays(prefix, carried := self.learner.carried(), saved)
        if not np.isin(carried.get("actions", 0), range(self.plan.game.action_count)).all():
            raise ValueError("it holds an action that does not exist")

    def _weights_at(self, steps: int) -> Tensors:
        def read() -> Tensors:
            if not (path := history_path(self.folder, steps)).is_file():
                raise FileNotFoundError(f'the opponent "past" needs {path}, which is gone')
            checkpoint = read_checkpoint(path)
            return checkpoint.build(self.plan.game, copy_of(self.network).cpu()).state_dict()

        return self.ranks.from_writer(read)

    @property
    def progress(self) -> float:
        """How far the run has got, from 0 to 1."""
        return self.settings.progress(self.steps, self.seconds)

    def run(self, signals: list[signal.Signals], watcher: Watcher) -> None:
        """Update until the run ends, or `watcher` or any rank's `signals` stop it. Every way out saves."""
        self._watcher = watcher
        try:
            self._update_until_stopped(signals)
        except FloatingPointError:  # the weights just before a NaN are no better than the last checkpoint's
            raise
        except BaseException:
            with contextlib.suppress(OSError, ValueError):  # the first error is the one to report
                self._save_last_update()
            raise

    def _update_until_stopped(self, signals: list[signal.Signals]) -> None:
        if self.is_new:
            self._log({"steps": 0, "seconds": 0.0}, saves=True, is_last=False)
        saved_at, stopping = (self.steps, self.seconds), False
        clock_zero = time.monotonic() - self.seconds
        with progress_bar("training", self.ranks.writes and not self.quiet) as report:
            while self.progress < 1 and not (stopping or self._watcher.wants_to_stop):
                row = self._update()
                # Every rank must take the same decisions, so all go by the writer's clock.
                clock = (time.monotonic() - clock_zero, self._checkpoint_seconds)
                clocks, heard = zip(*self.ranks.gather((clock, signals[:1])), strict=True)
                (self.seconds, self._checkpoint_seconds), stopping = clocks[0], any(heard)
                if stopping and not signals:
                    signals += next(filter(None, heard))
                row = {"steps": self.steps, "seconds": self.seconds} | row
                is_last, is_scheduled = stopping or self.progress >= 1, self._is_scheduled(*saved_at)
                # No other checkpoint becomes an opponent, or a stop would change the rest of the run.
                if is_scheduled and self.league.past:
                    self.league.past.add(self.steps, self.network)
                if self.journal:
                    self._unsaved = _Unsaved(self.steps, weights_of(self.network), self._state())
                saves = is_last or is_scheduled or self._is_overdue(saved_at[1])
                self._log(row, saves, is_last)
                if saves:
                    self._checkpoint_seconds = time.monotonic() - clock_zero - self.seconds
                    saved_at = (self.steps, self.seconds)
                report(self.progress, f"{self.steps:,} steps, {row['steps_per_second']:,.0f} a second")

    def _update(self) -> dict[str, Any]:
        began, steps = (
            time.monotonic(),
            self.settings.parallel_games * self.settings.horizon * self.ranks.count,
        )
        # All chance comes from the seed and the step count, so a resumed run has none to restore.
        seed = int(
            spawn_seeds(self.settings.seed, 1, Purpose.TRAINING_UPDATES, self.ranks.rank, self.steps)[0]
        )
        seed_torch(seed, self.device)
        random = np.random.default_rng(seed)
        learning_rate = self.settings.scheduled("learning_rate", self.progress)
        for group in self.learner.optimiser.param_groups:
            group["lr"] = learning_rate
        self.league.begin_update(seed)
        metrics = self.learner.update(self.progress, random) | self.league.end_update(random)
        self.steps += steps
        return metrics | {
            "learning_rate": learning_rate,
            "steps_per_second": steps / (time.monotonic() - began),
        }

    def _is_scheduled(self, steps_saved: int, seconds_saved: float) -> bool:
        if every := self.settings.checkpoint_every:
            return self.steps // every > steps_saved // every
        progress_saved = self.settings.progress(steps_saved, seconds_saved)
        new_part = int(self.progress * CHECKPOINTS_IN_A_RUN) > int(progress_saved * CHECKPOINTS_IN_A_RUN)
        unsaved = self.seconds - seconds_saved
        is_affordable = (
            bool(self.settings.steps) or self._checkpoint_seconds <= MOST_TIME_IN_CHECKPOINTS * unsaved
        )
        return new_part and is_affordable

    def _is_overdue(self, seconds_saved: float) -> bool:
        return not self.settings.checkpoint_every and self.seconds - seconds_saved > MOST_SECONDS_UNSAVED

    def _log(self, row: dict[str, Any], saves: bool, is_last: bool) -> None:
        """Write the row, with a checkpoint if it `saves`, and show it to the watcher, which may want one."""
        if saves:
            row = self._checkpoint(row, is_last)
        elif self.journal:
            self.journal.metrics.add(row)
            if self.journal.is_too_silent:
                self.journal.announce(row, self.progress)
        if self.journal:
            self._watcher.show(row)
        self._watcher.wants_to_stop = self.ranks.gather(self._watcher.wants_to_stop)[0]
        if self._watcher.wants_to_stop and not saves:
            self._checkpoint(row, is_last=True, is_logged=True)

    def _checkpoint(self, row: dict[str, Any], is_last: bool, is_logged: bool = False) -> dict[str, Any]:
        """Rate the network and save the run, and return the row with the rating."""
        states = self.ranks.gather(as_tensors(self.plan.game, self._state()))
        if not self.journal:
            return row
        self.learner.check_network()
        rest = {name: tensor for state in reversed(states) for name, tensor in state.items()}
        rating = self.journal.rate(self.network)
        if not is_logged:
            self.journal.metrics.add(row | rating)
        self.journal.save(self.network, self._training() | rating, rest, is_last)
        self._unsaved = None
        self.journal.announce(row | rating, self.progress)
        return row | rating

    def _save_last_update(self) -> None:
        """Go back to the last whole update and save it, without running the network or asking other ranks."""
        if self.journal and self._unsaved:
            self.steps, weights, state = self._unsaved
            self.network.load_state_dict(weights)
            self.journal.save(
                self.network, self._training(), as_tensors(self.plan.game, state), is_last=False
            )

    def _training(self) -> dict[str, Any]:
        """Return what a checkpoint says of how it was made."""
        opponents = {"opponents": dict(self.plan.opponents)} if self.plan.opponents else {}
        return self.notes | {
            "command": self.plan.as_command(),
            "settings": {"algorithm": self.settings.algorithm} | self.settings.as_dict() | opponents,
            "network": self.plan.network,
            "seed": self.settings.seed,
            "steps": self.steps,
            "seconds": round(self.seconds, 3),
            "ranks": self.ranks.count,
            "opponent_digests": digests_of(self.league.members),
        }
