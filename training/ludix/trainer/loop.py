"""The run loop: update, log, save, and stop when the time is up or a signal comes."""

import contextlib
import signal
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.core import event

from ludix.checkpoints import Checkpoint, read_checkpoint
from ludix.learners import saving
from ludix.learners.league import League
from ludix.learners.registry import find_algorithm
from ludix.learners.saving import Snapshot, Tensors, as_tensors
from ludix.networks.modules import copy_of, unwrapped, weights_of
from ludix.networks.torch_state import seeded_torch
from ludix.opponents import digests_of
from ludix.progress import progress_bar
from ludix.trainer import migrations
from ludix.trainer.config import FUNCTIONS
from ludix.trainer.distributed import Ranks
from ludix.trainer.folder import history_path
from ludix.trainer.metrics import Row, plain_metric
from ludix.trainer.start import Start, network_defaults
from ludix.trainer.store import Store, unrated_row
from ludix_core.checks import real_number, whole_number
from ludix_core.seeds import Purpose, spawn_seeds

CHECKPOINTS_IN_A_RUN = 20
MAX_SECONDS_UNSAVED = 300
MAX_TIME_IN_CHECKPOINTS = 0.1  # as a fraction of a run that is bounded by minutes


class _LastUpdate(NamedTuple):
    """The run as it stood after its last whole update."""

    training: dict[str, Any]
    weights: dict[str, Any]
    state: Snapshot
    unrated: Row | None


class Trainer:
    """One run in progress. It drives a learner, and keeps the run's folder up to date."""

    def __init__(self, start: Start, folder: Path, ranks: Ranks, notes: dict[str, Any], quiet: bool) -> None:
        self.config, self.settings, self.device = start.config, start.config.settings, start.device
        self.folder, self.ranks, self.quiet = folder, ranks, quiet
        self.network = start.network.to(self.device)
        learner_type = find_algorithm(self.config.algorithm)[1].learner_type()
        with seeded_torch(self.settings.seed + 1, self.device):  # a second network must not copy the first
            self.league = League(self.config.game, self.settings, start.members, self.network, ranks.rank)
            self.league.batch.use_functions(**start.functions)
            self.learner = learner_type(self.settings, self.network, self.league.batch, ranks)
        rates = [float(group["lr"]) for group in self.learner.optimiser.param_groups]
        self._rate_ratios = [rate / max(rates) if max(rates) else 1.0 for rate in rates]

        self.steps, self.seconds = 0, 0.0
        self._notes = _notes_of(start, ranks) | notes
        save, self._unrated = start.origin.save, None
        self._is_new = save is None
        if save:
            try:
                self._restore(save, start.origin.tensors)
            except ValueError as error:
                raise ValueError(f"{save.path} is damaged: {error}") from None
            self._unrated = unrated_row(save.training, folder) if ranks.writes else None
        self._saved_at = (self.steps, self.seconds)
        self._checkpoint_seconds = 0.0  # how long the last one took
        self._last_update: _LastUpdate | None = None  # until it is saved
        first_unlogged = self.steps + 1 if save and not self._unrated else self.steps
        self.store = Store(folder, self.config, first_unlogged, quiet) if ranks.writes else None

    @property
    def progress(self) -> float:
        """How far the run has got, from 0 to 1."""
        return self.settings.progress(self.steps, self.seconds)

    def run(self, signals: list[signal.Signals], goes_on: Callable[[Row], bool]) -> None:
        """Update until the run ends, any rank has `signals`, or `goes_on(row)` fails. Every way out saves."""
        self._signals = signals
        try:
            if self._begin(goes_on):
                self._update_until_stopped(goes_on)
        except FloatingPointError:  # the weights just before a NaN are no better than the last checkpoint's
            raise
        except BaseException:
            with contextlib.suppress(OSError, ValueError):  # the first error is the one to report
                self._save_last_update()
            raise
        if self.store:
            self.store.draw_curve(is_last=True)

    def _begin(self, goes_on: Callable[[Row], bool]) -> bool:
        """Do what precedes the first update, off the run's clock, and tell whether to go on."""
        with self._seeded(is_update=False) as random:
            if self.store and self._unrated:
                self.store.rate(self.network, self._training(), self._unrated)
            if self.progress < 1:
                self.learner.prepare(random)
                self.league.batch.take_tallies()  # of games that belong to no update
        return self._report({"steps": 0, "seconds": 0.0}, True, goes_on) if self._is_new else True

    def _update_until_stopped(self, goes_on: Callable[[Row], bool]) -> None:
        clock_zero, compiling, is_wanted = time.monotonic() - self.seconds, [0.0], True
        with progress_bar("training", self.ranks.writes and not self.quiet) as show_progress:
            while self.progress < 1 and is_wanted:
                with event.install_timer("numba:compiler_lock", compiling.append):
                    metrics = self._update()
                # Every rank must take the same decisions, so all go by the writer's clock.
                clock = (time.monotonic() - clock_zero - sum(compiling), self._checkpoint_seconds)
                self.seconds, self._checkpoint_seconds = self.ranks.broadcast(clock)

                is_scheduled = self._is_scheduled()
                # No other checkpoint becomes an opponent, or a stop would change the rest of the run.
                if is_scheduled and self.league.past:
                    self.league.past.add(self.steps, self.network)
                is_checkpoint = is_scheduled or self.progress >= 1 or self._is_overdue()
                row = {"steps": self.steps, "seconds": self.seconds} | metrics
                with event.install_timer("numba:compiler_lock", compiling.append):
                    is_wanted = self._report(row, is_checkpoint, goes_on)
                if is_checkpoint:
                    self._checkpoint_seconds = time.monotonic() - clock_zero - sum(compiling) - self.seconds
                show_progress(self.progress, f"{self.steps:,} steps, {row['steps_per_second']:,.0f} a second")

    def _update(self) -> Row:
        began = time.monotonic()
        learning_rate = self._set_learning_rate()
        with self._seeded(is_update=True) as random:
            metrics = self.learner.update(self.progress, random) | self.league.end_update(random)
        for name in metrics.keys() & {"steps", "seconds", "score", "learning_rate"}:
            raise ValueError(f"the trainer logs {name!r} itself: give your metric or term another name")
        steps = self.settings.parallel_games * self.settings.horizon * self.ranks.count
        self.steps += steps
        metrics |= {"learning_rate": learning_rate, "steps_per_second": steps / (time.monotonic() - began)}
        return {name: plain_metric(value) for name, value in metrics.items()}

    @contextlib.contextmanager
    def _seeded(self, is_update: bool) -> Iterator[np.random.Generator]:
        """Seed every RNG from the run's seed and its steps, so that a resumed run has none to restore."""
        seeds = spawn_seeds(self.settings.seed, 2, Purpose.TRAINING_UPDATES, self.ranks.rank, self.steps)
        seed = int(seeds[0] if is_update else seeds[1])
        self.league.seed_opponents(seed)
        with seeded_torch(seed, self.device):
            yield np.random.default_rng(seed)

    def _set_learning_rate(self) -> float:
        learning_rate = self.settings.scheduled("learning_rate", self.progress)
        for group, ratio in zip(self.learner.optimiser.param_groups, self._rate_ratios, strict=True):
            group["lr"] = ratio * learning_rate
        return learning_rate

    def _is_scheduled(self) -> bool:
        steps_saved, seconds_saved = self._saved_at
        if every := self.settings.checkpoint_every:
            return self.steps // every > steps_saved // every
        progress_saved = self.settings.progress(steps_saved, seconds_saved)
        is_new_part = int(self.progress * CHECKPOINTS_IN_A_RUN) > int(progress_saved * CHECKPOINTS_IN_A_RUN)
        is_affordable = self._checkpoint_seconds <= MAX_TIME_IN_CHECKPOINTS * (self.seconds - seconds_saved)
        return is_new_part and (is_affordable or bool(self.settings.steps))

    def _is_overdue(self) -> bool:
        return not self.settings.checkpoint_every and self.seconds - self._saved_at[1] > MAX_SECONDS_UNSAVED

    def _report(self, row: Row, is_checkpoint: bool, goes_on: Callable[[Row], bool]) -> bool:
        """Log the `row`, save if it is a checkpoint's or the run is to stop, and tell whether to go on.

        Only a checkpoint is rated, and only once it is saved. So a signal never waits for a rating, and a
        stop adds no candidate for the best. A rating that a signal put off is made when the run resumes.
        """
        store, unrated = self.store, row if is_checkpoint and self.settings.eval_games else None
        if store:
            self._last_update = _LastUpdate(
                self._training(), weights_of(self.network), self._state(), unrated
            )
            if not unrated:
                store.metrics.add(row)
        if is_checkpoint:
            self._save_now()
        if store and unrated and self._signals:
            store.metrics.add(row)
        elif store and unrated:
            with self._seeded(is_update=False):
                row = store.rate(self.network, self._training(), row)

        heard = [number for numbers in self.ranks.gather(self._signals[:1]) for number in numbers]
        self._signals += [] if self._signals else heard[:1]
        if heard:
            self._save_now()
        if store:
            store.announce(row, self.progress, is_checkpoint)
            if is_checkpoint:
                store.draw_curve(is_last=False)
        if not self.ranks.broadcast(goes_on(row) if store else True):
            self._save_now()
            return False
        return not heard

    def _save_now(self) -> None:
        """Save the run with every rank's games, unless it has been saved since the last update."""
        if not self.ranks.broadcast(self._last_update is not None):
            return
        states = self.ranks.gather(as_tensors(self.config.game, self._state()))
        if self.store and self._last_update:
            rest = {name: tensor for state in reversed(states) for name, tensor in state.items()}
            with self._seeded(is_update=False):
                self.learner.check_network()
                self.store.save(self.network, self._training(), rest, self._last_update.unrated)
        self._saved_at, self._last_update = (self.steps, self.seconds), None

    def _save_last_update(self) -> None:
        """After an error, go back to the last whole update and save it, without asking the other ranks."""
        if self.store and self._last_update:
            training, weights, state, unrated = self._last_update
            self.network.load_state_dict(weights)
            with self._seeded(is_update=False):
                self.store.save(self.network, training, as_tensors(self.config.game, state), unrated)

    def _state(self) -> Snapshot:
        """Copy all that this process needs to resume, besides the weights."""
        return {
            **saving.optimiser_tensors(self.learner.optimiser.state_dict()),
            **saving.array_tensors(f"rank{self.ranks.rank}/", self.learner.snapshot()),
            **self.league.state(),
        }

    def _restore(self, save: Checkpoint, saved: Tensors) -> None:
        self.steps = save.training["steps"]
        self.seconds = real_number("seconds", save.training.get("seconds"), 0, 10**12)
        if whole_number("run_format", save.training.get("run_format", 1), 1, migrations.RUN_FORMAT) == 1:
            saved = migrations.upgraded_save(save, saved, self.learner, self.league)
        saving.restore_optimiser(self.learner.optimiser, saved)
        self.league.restore_past(saved, self._weights_at)
        prefix = f"rank{self.ranks.rank}/"
        if self.ranks.rank == 0 or prefix + "positions" in saved:  # the saved run may have had fewer ranks
            self.league.restore_games(saved)
            saving.restore_arrays(prefix, self.learner.carried(), saved)
            self.learner.check_carried()

    def _weights_at(self, steps: int) -> Tensors:
        def read() -> Tensors:
            if not (path := history_path(self.folder, steps)).is_file():
                raise FileNotFoundError(f'the opponent "past" needs {path}, which is gone')
            return read_checkpoint(path).build(self.config.game, copy_of(self.network).cpu()).state_dict()

        return self.ranks.from_writer(read)

    def _training(self) -> dict[str, Any]:
        """Return what a checkpoint says of how it was made."""
        return self._notes | {"steps": self.steps, "seconds": round(self.seconds, 3)}


def _notes_of(start: Start, ranks: Ranks) -> dict[str, Any]:
    """Return what all of a run's checkpoints say of how they were made."""
    config, origin = start.config, start.origin
    if origin.save:
        started_from = origin.save.training.get("started_from")
    elif origin.weights:
        started_from = {key: origin.weights.training.get(key) for key in ("command", "seed", "steps")}
    else:
        started_from = None
    settings = {"algorithm": config.algorithm, "init": config.init} | config.settings.as_dict()
    values = config.values()
    optional = {name: values[name] for name in ("opponents", "network_args", *FUNCTIONS)}
    parameters = unwrapped(start.network).named_parameters()
    return {
        "run_format": migrations.RUN_FORMAT,
        "started_from": started_from,
        "command": config.as_command(network_defaults(start.network, config)),
        "settings": settings | {name: value for name, value in optional.items() if value},
        "network": config.network,
        "network_args": config.network_args,
        "frozen": [name for name, parameter in parameters if not parameter.requires_grad],
        "seed": config.settings.seed,
        "ranks": ranks.count,
        "opponent_digests": digests_of(start.members),
    }
