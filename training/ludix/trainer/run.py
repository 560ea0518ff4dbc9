"""`train`: resolving what was asked, opening the run, and running the loop."""

import contextlib
import dataclasses
import os
import shlex
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ludix.agents.names import is_reserved
from ludix.checkpoints import BEST, LATEST, read_checkpoint
from ludix.importing import NetworkLike
from ludix.interrupts import deferred_signals
from ludix.learners.settings import RunSettings
from ludix.memory import is_out_of_memory
from ludix.trainer import folder as folders
from ludix.trainer.distributed import Ranks
from ludix.trainer.request import Request, make_request, require_no_import
from ludix_core import Game
from ludix_core.checks import brief, printable
from ludix_core.files import AnchoredPath, PathLike
from ludix_core.notices import in_notebook, say

if TYPE_CHECKING:
    from torch import nn


class TrainingError(RuntimeError):
    """The run could not go on. Its last checkpoint is intact."""


@dataclasses.dataclass(frozen=True)
class Run:
    """A run that has ended or stopped. It also serves as its folder's path, and so as an agent's name.

    Attributes:
        game: The game and its options.
        settings: The run's settings.
        network: The trained torch module.
        steps: The number of actions that it has trained for.
        seconds: The time that it has trained for.
        stopped_by: "callback", a signal that the program's own handler took, or None if it ran to its end.
        is_writer: Whether this process wrote the folder. Under `torchrun`, one rank does.
    """

    _folder: AnchoredPath
    game: Game
    settings: RunSettings
    network: "nn.Module"
    steps: int
    seconds: float
    stopped_by: signal.Signals | str | None
    is_writer: bool

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"<Run {self.folder}: {self.steps:,} steps in {self.seconds:.0f} s>"

    @property
    def folder(self) -> Path:
        """The run's folder, which stays right when the current folder changes."""
        return Path(self._folder)

    @property
    def latest(self) -> Path:
        """The path of the last checkpoint."""
        return self.folder / LATEST

    @property
    def best(self) -> Path:
        """The path of the checkpoint that scored best against the strongest bot."""
        return self.folder / BEST


def train(
    game: str | Game,
    *,
    out: PathLike | None = None,
    config: PathLike | None = None,
    resume: bool = False,
    network: NetworkLike | None = None,
    opponents: Any = None,
    callback: Callable[[dict[str, Any]], object] | None = None,
    quiet: bool = False,
    **values: Any,
) -> Run:
    """Train a network, by default in self-play, in a folder from which the run can be resumed.

    However it ends, it saves first. A signal or an error then goes on as it would have.

    Args:
        game: A game's or a task's name, or a `Game`. With a game's name, `init` and `opponents` supply the
            options left out.
        out: The run's folder. By default it is the next free `runs/GAME-N`.
        config: A TOML file of options and settings, or a run, which `values` override.
        resume: Whether to go on from the last save in `out`, or else in the game's newest run.
        network: The network to train, if not the default: a kind such as "cnn", "module:Class", a class or
            a function that takes the game, or an instance. To resume one of your own, give it again.
        opponents: A mapping from "self", "past" or any agent to its weight, or a list of equally likely ones.
            The learner has one random seat in each game, and each other seat samples from these. To resume
            with objects or "module:name" among them, give them again.
        callback: A function that is called with each row of metrics. If it returns False the run is saved and
            stops.
        quiet: Whether to show no progress.
        **values: The game's options, the algorithm's settings, and these:

            - `algorithm` is "ppo" (the default), "td", a subclass of `Learner`, or "module:Class".
            - `network_args` are keywords for the network's constructor, which the run stores.
            - `reward` and `potential` are functions of your own, for training alone.
            - `init` is a run, a checkpoint, "pretrained" or "expert", whose weights the run starts from.
            - `device` is "cpu", "cuda", "cuda:N" or "mps".
    """
    request = make_request(game, values | {"network": network, "opponents": opponents}, config)
    return run_training(request, out, resume, callback, quiet, notes={})


def run_training(
    request: Request,
    out: PathLike | None,
    resume: bool,
    callback: Callable[[dict[str, Any]], object] | None,
    quiet: bool,
    notes: dict[str, Any],
) -> Run:
    """Do as `train` does, for a `request` that is made already. Its checkpoints also hold the `notes`."""
    if isinstance(out, str | os.PathLike) and not resume and is_reserved(name := os.fspath(out)):
        raise ValueError(f"{name} is the name of a built-in agent: choose another out, or write ./{name}")
    listener, ranks, folder = _Callback(callback), Ranks(), None
    with deferred_signals() as signals:
        from ludix.trainer.loop import Trainer
        from ludix.trainer.start import begin, record_start

        try:
            with ranks.joined(), contextlib.ExitStack() as held:

                def claim(open_folder: Callable[..., Any]) -> AnchoredPath:
                    return ranks.from_writer(
                        lambda: held.enter_context(open_folder(out, request.game_type.name))
                    )

                folder = claim(folders.old_folder) if resume else None
                start = begin(request, folder.absolute if folder else None, ranks, held)
                folder = folder or claim(folders.new_folder)
                start = record_start(start, request, folder.absolute, ranks)
                trainer = Trainer(start, folder.absolute, ranks, notes, quiet)
                if trainer.store:
                    held.callback(trainer.store.metrics.close)
                trainer.run(signals, listener.goes_on)
                if listener.error and ranks.count == 1:
                    raise listener.error
            if listener.error:  # only now, or the other ranks would wait for this one
                raise listener.error
        except BaseException as error:
            if error is not listener.error and (cause := _cause_of(error)):
                raise _stopped(cause, folder) from error
            if folder and ranks.writes and listener.has_seen_an_update:
                _say_how_to_resume(type(error).__name__, folder, request)
            raise
        if signals and ranks.writes:
            _say_how_to_resume(signals[0].name, folder, request)
    stopped_by = None if trainer.progress >= 1 else signals[0] if signals else "callback"
    config = trainer.config
    return Run(
        folder,
        config.game,
        config.settings,
        trainer.network,
        trainer.steps,
        trainer.seconds,
        stopped_by,
        ranks.writes,
    )


class _Callback:
    """A user's callback. Any error from it is kept, so that the run can be saved first."""

    def __init__(self, callback: Callable[[dict[str, Any]], object] | None) -> None:
        if callback is not None and not callable(callback):
            raise ValueError(f"callback must be a function of one row of metrics, not {brief(callback)}")
        self.callback, self.has_seen_an_update = callback, False
        self.error: BaseException | None = None

    def goes_on(self, row: dict[str, Any]) -> bool:
        self.has_seen_an_update |= row["steps"] > 0
        try:
            answer = self.callback(dict(row)) if self.callback is not None else None
        except BaseException as error:  # `sys.exit` too
            answer, self.error = False, error
        return bool(answer) if isinstance(answer, bool | np.bool_) else True


def _cause_of(error: BaseException) -> str:
    """Explain an `error` that comes from the machine or the numbers, and not from a mistake in a program."""
    if is_out_of_memory(error):
        detail = f" ({str(error).splitlines()[0]})" if str(error) else ""
        return f"out of memory{detail}; try fewer parallel_games, a shorter horizon or more minibatches"
    if isinstance(error, FloatingPointError):
        return f"{error}; try a lower learning_rate"
    return str(error) if isinstance(error, OSError) else ""


def _stopped(cause: str, folder: AnchoredPath | None) -> TrainingError:
    latest = folder and Path(folder) / LATEST
    kept = f"The last good checkpoint is {latest}" if latest and latest.exists() else "Nothing was saved yet"
    return TrainingError(f"training stopped: {cause}. {kept}")


def _say_how_to_resume(cause: str, folder: AnchoredPath, request: Request) -> None:
    try:
        saved, out = read_checkpoint(folder.absolute / folders.SAVE), os.fspath(folder)
    except ValueError:
        return  # nothing was saved
    # A call of its own, since the one that was stopped may stand in a loop.
    call = f"ludix.train({saved.game.name!r}, out={out!r}, resume=True)"
    try:
        require_no_import(request.values, out)
    except ValueError:
        call += ", with the same network and opponents, and any algorithm or reward of yours"
    if "match" in saved.training:
        call = f"ludix.exploit({saved.game.name!r}, AGENT, out={out!r}, resume=True)"
    steps = f"{saved.training['steps']:,} steps"
    if in_notebook():
        say(printable(f"Saved at {steps}. To go on, run {call}"))
        return
    flags = f"--out {shlex.quote(out)} --resume"
    advice = f"To go on, add {flags} to the command, or call {call}"
    say(printable(f"ludix: stopped by {cause}, and saved in {out} at {steps}. {advice}"))
