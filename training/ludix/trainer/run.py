"""`train`: checking what was asked, claiming the folder, and running the loop."""

import contextlib
import dataclasses
import signal
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ludix.checkpoints import BEST, LATEST
from ludix.games import find_game
from ludix.interrupts import noted_signals
from ludix.learners.opponents import PAST, SELF, named_opponents
from ludix.learners.settings import RunSettings
from ludix.memory import is_out_of_memory
from ludix.trainer import folder as folders
from ludix.trainer.plan import (
    Plan,
    overridden,
    read_settings_file,
    require_no_import,
    require_plain_opponents,
)
from ludix.trainer.ranks import Ranks
from ludix.trainer.watching import Watcher
from ludix_core import Game
from ludix_core.files import PathLike, write_atomically


class TrainingError(RuntimeError):
    """The run could not go on. Its last checkpoint is intact."""


@dataclasses.dataclass(frozen=True)
class Run:
    """A run that has ended or stopped. It also serves as its folder's path, and so as an agent's name.

    Attributes:
        folder: The run's folder.
        game: The game and its options.
        settings: The run's settings.
        network: The trained torch module.
        steps: The number of actions that it has trained for.
        seconds: The time that it has trained for.
        stopped_by: The signal that stopped it, "callback", or None if it ran to its end.
        is_writer: Whether this process wrote the folder. Under `torchrun`, one rank does.
    """

    folder: Path
    game: Game
    settings: RunSettings
    network: Any
    steps: int
    seconds: float
    stopped_by: signal.Signals | str | None
    is_writer: bool

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"<Run {self.folder}: {self.steps:,} steps in {self.seconds:.0f} s>"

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
    network: Any = None,
    opponents: Any = None,
    callback: Callable[[dict[str, Any]], object] | None = None,
    quiet: bool = False,
    **values: Any,
) -> Run:
    """Train a network, by default in self-play, in a folder from which the run can be resumed.

    Args:
        game: A game's name, or a `Game`.
        out: The run's folder. By default it is the next free `runs/GAME-N`.
        config: A TOML file of options and settings, which `values` override.
        resume: Whether to go on from the last save in `out`, or else in the game's newest run.
        network: The network to train, if not the default: a kind such as "cnn", "module:Class", a class or
            a function that takes the game, or an instance. To resume one of your own, give it again.
        opponents: A mapping from "self", "past" or any agent to its weight, or a list of equally likely ones.
            The learner has one random seat in each game, and each other seat draws from these. To resume
            with objects or "module:name" among them, give them again.
        callback: A function that is called with each row of metrics. If it returns False the run is saved and
            stops, and if it raises an error the run is saved first.
        quiet: Whether to show no progress.
        **values: The game's options, the algorithm's settings, and three more. `algorithm` is "ppo", the
            default, which takes `PPOSettings`, or "td", which takes `TDSettings`. `device` is "cpu", "cuda",
            "cuda:N" or "mps". `init` is a run, a checkpoint, "pretrained" or "expert", whose weights the
            run starts from.
    """
    game_type = type(game) if isinstance(game, Game) else find_game(game)
    given = game.options.as_dict() | values if isinstance(game, Game) else values
    watcher = Watcher(callback)
    if opponents is not None:
        given = given | {"opponents": opponents}
    if network is not None:
        from ludix.networks.choosing import recorded_settings

        recorded = recorded_settings(network)
        if (width := recorded.get("width")) and given.get("width", width) != width:
            warnings.warn(f"width is not used, since the network that was given has {width}", stacklevel=2)
        given = given | ({"network": recorded["network"]} if resume else recorded)
    if config is not None:
        from_file = read_settings_file(config, game_type, given.get("algorithm"))
        if network is None:
            require_no_import(from_file, config)
        if opponents is None:
            require_plain_opponents(from_file, config)
        given = overridden(from_file, given)
    ranks = Ranks()
    with ranks.joined(), contextlib.ExitStack() as held:
        if resume:
            folder, plan = ranks.from_writer(lambda: _reopen(out, game_type, given, held))
        else:
            plan = Plan.of(game_type, given)
            folder = ranks.from_writer(lambda: _open(out, plan, held))
        try:
            run = _run(plan, folder, network, opponents, watcher, ranks, quiet, held)
        except (FloatingPointError, OSError) as error:
            cause = f"{error}; try a lower learning_rate" if isinstance(error, FloatingPointError) else error
            raise _stopped(cause, folder) from error
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            if ranks.writes and not resume:
                folders.discard_if_unsaved(folder)
            detail = f" ({str(error).splitlines()[0]})" if str(error) else ""
            advice = "try fewer parallel_games, a shorter horizon or more minibatches"
            raise _stopped(f"out of memory{detail}; {advice}", folder) from error
    if watcher.error:
        raise watcher.error
    return run


def _stopped(cause: object, folder: Path) -> TrainingError:
    latest = folder / LATEST
    kept = f"The last good checkpoint is {latest}" if latest.exists() else "Nothing was saved yet"
    return TrainingError(f"training stopped: {cause}. {kept}")


def _open(out: PathLike | None, plan: Plan, held: contextlib.ExitStack) -> Path:
    settings = plan.as_toml().encode()
    folder = folders.new_folder(out, plan.game.name)
    held.enter_context(folders.claimed(folder))
    folders.require_empty(folder)  # again, now that nobody else can write
    write_atomically(folder / folders.SETTINGS, settings)
    held.push(
        lambda failure, error, trace: folders.discard_if_unsaved(folder) if failure is ValueError else None
    )
    return folder


def _reopen(
    out: PathLike | None, game_type: type[Game], given: dict[str, Any], held: contextlib.ExitStack
) -> tuple[Path, Plan]:
    folder = folders.folder_to_resume(out, game_type.name)
    held.enter_context(folders.claimed(folder))
    if not (folder / folders.SETTINGS).exists():
        return folder, Plan.of(game_type, given)
    recorded = read_settings_file(folder / folders.SETTINGS, game_type)
    if "network" not in given and not (folder / folders.SAVE).exists():  # a save says what it needs
        require_no_import(recorded, folder / folders.SETTINGS)
    if "opponents" not in given:
        require_plain_opponents(recorded, folder / folders.SETTINGS)
    return folder, Plan.of(game_type, recorded).resumed_with(given)


def _run(
    plan: Plan,
    folder: Path,
    network: Any,
    opponents: Any,
    watcher: Watcher,
    ranks: Ranks,
    quiet: bool,
    held: contextlib.ExitStack,
) -> Run:
    signals = held.enter_context(noted_signals())
    import torch

    from ludix.trainer.loop import Trainer
    from ludix.trainer.start import find_start

    held.callback(torch.set_num_threads, torch.get_num_threads())
    held.enter_context(torch.random.fork_rng(devices=[]))
    torch.set_num_threads(plan.settings.torch_threads)
    torch.manual_seed(plan.settings.seed)
    ranks.device(plan.device)
    start = find_start(plan, folder, plan.kind if network is None else network, ranks)
    trainer = Trainer(plan, start, folder, ranks, quiet, _load_opponents(plan, opponents))
    if trainer.journal:
        held.callback(trainer.journal.metrics.close)
        _update_settings_file(folder / folders.SETTINGS, plan)
    trainer.run(lambda: bool(signals), watcher)
    cause = signals[0] if signals else "callback" if watcher.wants_to_stop else signal.SIGTERM
    stopped_by = None if trainer.progress >= 1 else cause
    return Run(
        folder,
        plan.game,
        plan.settings,
        trainer.network,
        trainer.steps,
        trainer.seconds,
        stopped_by,
        ranks.writes,
    )


def _load_opponents(plan: Plan, given: Any) -> dict[str, tuple[float, Any]]:
    """Return each opponent's weight and agent: from what the user has `given`, or else from its name."""
    from ludix.agents import load_agent

    sources = {} if given is None else {name: source for name, (_, source) in named_opponents(given).items()}
    return {
        name: (weight, None if name in (SELF, PAST) else load_agent(sources.get(name, name), plan.game))
        for name, weight in plan.opponents
    }


def _update_settings_file(path: Path, plan: Plan) -> None:
    """Write only if a value has changed, since the user may have added comments."""
    game_type = type(plan.game)
    if not path.exists() or Plan.of(game_type, read_settings_file(path, game_type)) != plan:
        write_atomically(path, plan.as_toml().encode())
