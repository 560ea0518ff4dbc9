"""The training loop."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ludix.progress import progress_bar
from ludix.trainer import saving
from ludix.trainer.folder import SAVE
from ludix.trainer.journal import Journal
from ludix.trainer.plan import Plan
from ludix.trainer.ppo import update
from ludix.trainer.ranks import Ranks
from ludix.trainer.rollout import SelfPlay
from ludix.trainer.start import Start
from ludix_core import Batch
from ludix_core.chance import spawn_seeds

CHECKPOINTS_IN_A_RUN, MOST_SECONDS_UNSAVED = 20, 300
_GAMES, _UPDATES = 4, 5  # purposes of seeds


class Trainer:
    def __init__(self, plan: Plan, start: Start, folder: Path, ranks: Ranks, quiet: bool) -> None:
        self.plan, self.settings, self.ranks, self.quiet = plan, plan.settings, ranks, quiet
        self.network = start.network.to(ranks.device(plan.device))
        self.synchronised = ranks.synchronised(self.network)
        self.optimiser = torch.optim.Adam(self.network.parameters(), eps=1e-6)
        seed = int(spawn_seeds(self.settings.seed, 1, _GAMES, ranks.rank)[0])
        self.self_play = SelfPlay(Batch(plan.game, self.settings.parallel_games, seed), self.settings.horizon)
        self.steps, self.seconds, self.started_from = start.steps, start.seconds, start.started_from
        self.is_new = not start.saved
        if start.saved:
            try:
                saving.restore_optimiser(self.optimiser, start.saved)
                saving.restore_games(self.self_play, ranks.rank, start.saved)
            except ValueError as error:
                raise ValueError(f"{folder / SAVE} is damaged: {error}") from None
        self.journal = (
            Journal(folder, plan, None if self.is_new else self.steps, quiet) if ranks.writes else None
        )

    @property
    def progress(self) -> float:
        return self.settings.progress(self.steps, self.seconds)

    def run(self, told_to_stop: Callable[[], bool]) -> None:
        if self.is_new:
            self._checkpoint({"steps": 0, "seconds": 0.0}, is_last=False)
        saved_at, stopping = (self.steps, self.seconds), False
        clock_zero = time.monotonic() - self.seconds
        with progress_bar("training", self.ranks.writes and not self.quiet) as report:
            while self.progress < 1 and not stopping:
                row = self._train_once()
                # Every rank must take the same decisions, so all go by the writer's clock.
                clocks, signals = zip(
                    *self.ranks.gather((time.monotonic() - clock_zero, told_to_stop())), strict=True
                )
                self.seconds, stopping = clocks[0], any(signals)
                row = {"steps": self.steps, "seconds": self.seconds} | row
                is_last = stopping or self.progress >= 1
                if is_last or self._checkpoint_is_due(*saved_at):
                    self._checkpoint(row, is_last)
                    saved_at = (self.steps, self.seconds)
                elif self.journal:
                    self.journal.metrics.add(row)
                report(self.progress, f"{self.steps:,} steps, {row['steps_per_second']:,.0f} a second")

    def _train_once(self) -> dict[str, Any]:
        settings, began = self.settings, time.monotonic()
        # All chance comes from the seed and the step count, so a resumed run has none to restore.
        seed = int(spawn_seeds(settings.seed, 1, _UPDATES, self.ranks.rank, self.steps)[0])
        random = np.random.default_rng(seed)
        torch.manual_seed(seed)
        learning_rate, entropy_weight = (
            settings.learning_rate_at(self.progress),
            settings.entropy_at(self.progress),
        )
        self.optimiser.param_groups[0]["lr"] = learning_rate

        self.network.eval()
        rollout = self.self_play.collect(self.network, random, settings.discount, settings.gae_lambda)
        self.network.train()
        measured = update(self.synchronised, self.optimiser, rollout, settings, entropy_weight, random)

        own_steps, ended = settings.parallel_games * settings.horizon, rollout.games_ended
        self.steps += own_steps * self.ranks.count
        return measured | {
            "game_length": rollout.their_actions / ended if ended else None,
            "draw_share": rollout.draws / ended if ended else None,
            "learning_rate": learning_rate,
            "entropy_weight": entropy_weight,
            "steps_per_second": own_steps * self.ranks.count / (time.monotonic() - began),
        }

    def _checkpoint_is_due(self, steps_saved: int, seconds_saved: float) -> bool:
        if every := self.settings.checkpoint_every:
            return self.steps // every > steps_saved // every
        progress_saved = self.settings.progress(steps_saved, seconds_saved)
        new_part = int(self.progress * CHECKPOINTS_IN_A_RUN) > int(progress_saved * CHECKPOINTS_IN_A_RUN)
        return new_part or self.seconds - seconds_saved > MOST_SECONDS_UNSAVED

    def _checkpoint(self, row: dict[str, Any], is_last: bool) -> None:
        rest = saving.optimiser_tensors(self.optimiser)
        for games in self.ranks.gather(saving.game_tensors(self.self_play, self.ranks.rank)):
            rest |= games
        if not self.journal:
            return
        # Finite weights can still overflow, so the check is on what the network gives.
        self.self_play.think(self.network.eval())
        rating = self.journal.rate(self.network)
        self.journal.metrics.add(row | rating)
        training = {
            "command": self.plan.as_command(),
            "seed": self.settings.seed,
            "steps": self.steps,
            "seconds": round(self.seconds, 3),
            "ranks": self.ranks.count,
            "started_from": self.started_from,
        }
        self.journal.save(self.network, training | rating, rest, is_last)
        self.journal.announce(row | rating, self.seconds * (1 / self.progress - 1) if self.progress else None)
