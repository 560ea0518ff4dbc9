"""What a run writes as it goes: its save, checkpoints, metrics and curve, and lines for the user."""

import contextlib
import math
import time
import warnings
from pathlib import Path
from typing import Any

import torch

from ludix.agents.scripted import strongest_bot
from ludix.arena import evaluate
from ludix.checkpoints import BEST, HISTORY, LATEST, read_checkpoint, write_checkpoint
from ludix.trainer import curve
from ludix.trainer.config import RunConfig
from ludix.trainer.folder import CURVE, SAVE, history_path
from ludix.trainer.metrics import MetricsLog, Row
from ludix_core.files import write_atomically
from ludix_core.notices import in_notebook, say

# So that no evaluation with an ordinary seed repeats the deals that chose the best checkpoint.
_RATING_SEED = 2**63
_SECONDS_BETWEEN_CURVES = 20
_SECONDS_BETWEEN_LINES = 5  # in a notebook, which shows no progress bar


class Store:
    """The writer of a run's folder. Under `torchrun`, only rank 0 has one."""

    def __init__(self, folder: Path, config: RunConfig, first_unlogged: int, quiet: bool) -> None:
        self.folder, self.config, self.quiet = folder, config, quiet
        self.opponent = strongest_bot(config.game)
        self.metrics = MetricsLog(folder, first_unlogged)
        self.metrics.add_settings({"game": config.game.name} | config.values())
        self._best_score = self._announced = -math.inf
        self._curve_drawn = time.monotonic()
        (folder / HISTORY).mkdir(exist_ok=True)
        with contextlib.suppress(ValueError, TypeError):
            self._best_score = float(read_checkpoint(folder / BEST).training.get("score", -math.inf))

    def save(
        self,
        network: torch.nn.Module,
        training: dict[str, Any],
        rest: dict[str, torch.Tensor],
        unrated: Row | None,
    ) -> None:
        """Write the checkpoints, and then the save to resume from, so that no run resumes past a lost file.

        The save also holds the `rest` of the run's state, and the row that is still `unrated`, if any.
        """
        write_atomically(self.folder / LATEST, self._write_checkpoint(network, training))
        write_checkpoint(self.folder / SAVE, self.config.game, network, training | {"unrated": unrated}, rest)

    def rate(self, network: torch.nn.Module, training: dict[str, Any], row: Row) -> Row:
        """Score the checkpoint that was just saved against the strongest bot, and log its `row` with that."""
        if not (games := self.config.settings.eval_games):
            self.metrics.add(row)
            return row
        result = evaluate(self.config.game, network, self.opponent, games=games, seed=_RATING_SEED).agents[0]
        low, high = result.score_interval
        rating = {"score": result.score, "score_low": low, "score_high": high}
        content = self._write_checkpoint(network, training | rating)
        self.metrics.add(row | rating)
        write_atomically(self.folder / LATEST, content)  # last, since its score tells that the rating is done
        return row | rating

    def _write_checkpoint(self, network: torch.nn.Module, training: dict[str, Any]) -> bytes:
        path, score = history_path(self.folder, training["steps"]), training.get("score", -math.inf)
        write_checkpoint(path, self.config.game, network, training)
        content = path.read_bytes()
        if score >= self._best_score:  # an unrated checkpoint is the best only while none has been rated
            write_atomically(self.folder / BEST, content)
            self._best_score = score
        return content

    def draw_curve(self, is_last: bool) -> None:
        """Draw the learning curves, unless that was done a moment ago and the run goes on."""
        if is_last or time.monotonic() > self._curve_drawn + _SECONDS_BETWEEN_CURVES:
            try:
                curve.plot_curves(self.metrics.plotted, self.opponent, self.folder / CURVE)
            except Exception as error:  # no picture is worth a run
                warnings.warn(f"{self.folder / CURVE} was not drawn: {error}", stacklevel=1)
            self._curve_drawn = time.monotonic()

    def announce(self, row: Row, progress: float, is_checkpoint: bool) -> None:
        """Print a line on the `row` of a checkpoint, or in a notebook on any row once a line is due."""
        is_due = in_notebook() and time.monotonic() > self._announced + _SECONDS_BETWEEN_LINES
        if self.quiet or not (is_checkpoint or is_due):
            return
        parts = [f"{row['steps']:>12,} steps", f"{_clock(row['seconds'])} gone"]
        if progress:
            parts.append(f"{_clock(row['seconds'] * (1 / progress - 1))} left")
        if "score" in row:
            parts.append(f"{row['score']:.1%} against {self.opponent}")
        self._announced = time.monotonic()
        say(", ".join(parts))


def unrated_row(save: dict[str, Any], folder: Path) -> Row | None:
    """Return the row of a `save`'s checkpoint if the run was stopped before it could rate it."""
    with contextlib.suppress(ValueError):
        latest = read_checkpoint(folder / LATEST).training
        if latest["steps"] == save["steps"] and "score" in latest:
            return None
    row = save.get("unrated")
    return row | {"steps": save["steps"]} if isinstance(row, dict) else None


def _clock(seconds: float) -> str:
    return "{}:{:02d}".format(*divmod(round(seconds), 60))
