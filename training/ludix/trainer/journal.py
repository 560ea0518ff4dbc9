"""What a run writes as it goes: metrics, checkpoints, the curve, and lines for the user."""

import contextlib
import math
import time
import warnings
from pathlib import Path
from typing import Any

import torch

from ludix.agents.scripted import strongest_bot
from ludix.arena import evaluate
from ludix.checkpoints import BEST, HISTORY, LATEST, read_checkpoint, save_checkpoint
from ludix.trainer import curve
from ludix.trainer.folder import CURVE, SAVE, history_path
from ludix.trainer.metrics import MetricsLog
from ludix.trainer.plan import Plan
from ludix_core.notices import in_notebook, say

# So that no evaluation with an ordinary seed repeats the deals that chose the best checkpoint.
_RATING_SEED = 2**63
_SECONDS_BETWEEN_CURVES = 20
_SECONDS_BETWEEN_LINES = 5  # in a notebook, which shows no progress bar


class Journal:
    """The writer of a run's folder. Under `torchrun`, only rank 0 has one."""

    def __init__(self, folder: Path, plan: Plan, steps_saved: int | None, quiet: bool) -> None:
        self.folder, self.plan, self.quiet = folder, plan, quiet
        self.opponent = strongest_bot(plan.game)
        self.metrics = MetricsLog(folder, steps_saved)
        self.metrics.add_settings({"game": plan.game.name} | plan.values())
        self._best_score = self._curve_drawn = self._announced = -math.inf
        (folder / HISTORY).mkdir(exist_ok=True)
        with contextlib.suppress(ValueError, TypeError):
            self._best_score = float(read_checkpoint(folder / BEST).training.get("score", -math.inf))

    def rate(self, network: torch.nn.Module) -> dict[str, float]:
        """Score `network` against the strongest bot. This only measures: nothing is learnt from the games."""
        if not (games := self.plan.settings.eval_games):
            return {}
        result = evaluate(self.plan.game, network, self.opponent, games=games, seed=_RATING_SEED).agents[0]
        return {
            "score": result.score,
            "score_low": result.score_interval[0],
            "score_high": result.score_interval[1],
        }

    def save(
        self, network: torch.nn.Module, training: dict[str, Any], rest: dict[str, torch.Tensor], is_last: bool
    ) -> None:
        """Write the checkpoints and the curve, then the save to resume from, which also holds `rest`."""
        # An unrated checkpoint is the best only while none has been rated.
        game, score = self.plan.game, training.get("score", -math.inf)
        paths = [history_path(self.folder, training["steps"]), self.folder / LATEST]
        if score >= self._best_score:
            self._best_score = score
            paths.append(self.folder / BEST)
        for path in paths:
            save_checkpoint(path, game, network, training)
        if is_last or (training["steps"] and time.monotonic() > self._curve_drawn + _SECONDS_BETWEEN_CURVES):
            self._draw_curve()
            self._curve_drawn = time.monotonic()
        # Last, so that a resumed run never skips a file that is missing.
        save_checkpoint(self.folder / SAVE, game, network, training, rest)

    def _draw_curve(self) -> None:
        try:
            curve.plot_curves(self.metrics.plotted, self.opponent, self.folder / CURVE)
        except Exception as error:  # no picture is worth a run
            warnings.warn(f"{self.folder / CURVE} was not drawn: {error}", stacklevel=1)

    @property
    def is_too_silent(self) -> bool:
        """Whether a line of progress is due, even between checkpoints."""
        return in_notebook() and time.monotonic() > self._announced + _SECONDS_BETWEEN_LINES

    def announce(self, row: dict[str, Any], progress: float) -> None:
        """Print a line on the `row` at this `progress` through the run, unless the run is quiet."""
        parts = [f"{row['steps']:>12,} steps", f"{_clock(row['seconds'])} gone"]
        if progress:
            parts.append(f"{_clock(row['seconds'] * (1 / progress - 1))} left")
        if "score" in row:
            parts.append(f"{row['score']:.1%} against {self.opponent}")
        self._announced = time.monotonic()
        if not self.quiet:
            say(", ".join(parts))


def _clock(seconds: float) -> str:
    return "{}:{:02d}".format(*divmod(round(seconds), 60))
