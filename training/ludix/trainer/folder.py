"""A run's folder: claiming it, and what is where."""

import contextlib
import itertools
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from ludix.checkpoints import BEST, HISTORY, LATEST, read_checkpoint
from ludix.checkpoints import METRICS as METRICS
from ludix.checkpoints import SETTINGS as SETTINGS
from ludix_core.files import PARTIAL_SUFFIX, PathLike, user_path

SAVE, CURVE, TENSORBOARD = "resume.safetensors", "curve.png", "tensorboard"
_LOCK, _USUAL_PARENT = ".lock", Path("runs")


def history_path(folder: Path, steps: int) -> Path:
    """Return the path of a run's checkpoint after `steps`."""
    return folder / HISTORY / f"step-{steps:012d}.safetensors"


def folder_to_resume(out: PathLike | None, game_name: str) -> Path:
    """Return the run's folder `out`, or by default the game's newest under `runs/`."""
    if out is None:
        if not (numbers := _numbers_taken(game_name)):
            raise ValueError(
                f"there is no run of {game_name} in {_USUAL_PARENT}/ to resume: name its folder with out"
            )
        return _USUAL_PARENT / f"{game_name}-{max(numbers)}"
    folder = user_path(out)
    # A run that was killed before it wrote its settings leaves an empty folder.
    if not folder.is_dir() or (_contents(folder) and not (folder / SETTINGS).is_file()):
        raise ValueError(f"there is no run to resume in {folder}")
    return folder


def new_folder(out: PathLike | None, game_name: str) -> Path:
    """Make the folder `out`, or by default the next free `runs/GAME-N`."""
    if out is not None:
        if (folder := user_path(out)).exists() and not folder.is_dir():
            raise ValueError(f"{out} is a file, and a run needs a folder")
        require_empty(folder)
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    _USUAL_PARENT.mkdir(exist_ok=True)
    for number in itertools.count(max(_numbers_taken(game_name), default=0) + 1):
        with contextlib.suppress(FileExistsError):
            (folder := _USUAL_PARENT / f"{game_name}-{number}").mkdir()
            break
    return folder


def require_empty(folder: Path) -> None:
    """Raise `ValueError` if `folder` holds anything that a new run could overwrite."""
    if folder.is_dir() and _contents(folder):
        raise ValueError(
            f"{folder} is not empty, and a new run overwrites nothing: resume it, or choose another out"
        )


def has_trained(folder: Path) -> bool:
    """Tell whether `folder` holds any weights but a run's first ones. A file that cannot be read counts."""
    weights = (folder / LATEST, folder / BEST, *(folder / HISTORY).glob("*.safetensors"))
    try:
        return any(read_checkpoint(path).training["steps"] for path in weights if path.exists())
    except ValueError:
        return True


def discard_if_unsaved(folder: Path) -> None:
    """Empty the folder of a new run that failed before it saved any progress, for it to be used again."""
    if not has_trained(folder):
        for name in (SAVE, LATEST, BEST, CURVE, METRICS, SETTINGS):
            (folder / name).unlink(missing_ok=True)
        for name in (TENSORBOARD, HISTORY):
            shutil.rmtree(folder / name, ignore_errors=True)


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other processes out. The system frees the lock however this one ends."""
    lock = filelock.FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"{folder} is in use: another process is training in it") from None
    try:
        for leftover in folder.rglob(f".*{PARTIAL_SUFFIX}"):
            leftover.unlink()
        yield
    finally:
        lock.release()


def _numbers_taken(game_name: str) -> list[int]:
    names = (re.fullmatch(rf"{game_name}-([0-9]+)", path.name) for path in _USUAL_PARENT.glob("*"))
    return [int(name[1]) for name in names if name]


def _contents(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name != _LOCK and path.suffix != PARTIAL_SUFFIX]
