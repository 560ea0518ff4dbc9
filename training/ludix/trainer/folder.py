"""A run's folder: claiming it, and what is where."""

import contextlib
import itertools
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from ludix.checkpoints import BEST, HISTORY, LATEST, METRICS, SETTINGS, read_checkpoint
from ludix_core.files import PARTIAL_SUFFIX, AnchoredPath, PathLike, read_lines, user_path

SAVE, CURVE, TENSORBOARD = "resume.safetensors", "curve.png", "tensorboard"
MAX_ROW_BYTES = 2**20
_LOCK, _USUAL_PARENT = ".lock", Path("runs")


def history_path(folder: Path, steps: int) -> Path:
    """Return the path of a run's checkpoint after `steps`."""
    return folder / HISTORY / f"step-{steps:012d}.safetensors"


def folder_to_resume(out: PathLike | None, game_name: str) -> Path:
    """Return the run's folder `out`, or by default the game's newest under `runs/`."""
    if out is None:
        runs = [_usual_folder(game_name, number) for number in sorted(_numbers_taken(game_name))]
        if not (runs := [folder for folder in runs if _contents(folder)]):
            raise ValueError(
                f"there is no run of {game_name} in {_USUAL_PARENT}/ to resume: name its folder with out"
            )
        out = runs[-1]
    folder = user_path(out)
    # A run that was killed before it wrote its settings leaves an empty folder.
    if not folder.is_dir() or (_contents(folder) and not (folder / SETTINGS).is_file()):
        raise ValueError(f"there is no run to resume in {folder}")
    return folder


@contextlib.contextmanager
def old_folder(out: PathLike | None, game_name: str) -> Iterator[AnchoredPath]:
    """Claim the folder of the run to resume."""
    folder = AnchoredPath(folder_to_resume(out, game_name))
    with claimed(folder.absolute):
        yield folder


@contextlib.contextmanager
def new_folder(out: PathLike | None, game_name: str) -> Iterator[AnchoredPath]:
    """Make and claim the folder `out`, or by default the next free `runs/GAME-N`.

    An error that comes before the run's first update has ended leaves nothing behind.
    """
    wanted = _usual_folder(game_name, 0) if out is None else user_path(out)
    if out is not None and wanted.exists() and not wanted.is_dir():
        raise ValueError(f"{out} is a file, and a run needs a folder")
    new_parents = [each.absolute() for each in wanted.parents if not each.exists()]
    is_made_here = out is None or not wanted.exists()
    anchored = AnchoredPath(_make_next_free(game_name) if out is None else wanted)
    folder, is_discarded = anchored.absolute, False
    _require_empty(anchored)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with claimed(folder):
            _require_empty(anchored)  # again, now that nobody else can write
            try:
                yield anchored
            except Exception:
                is_discarded = _discard_if_unused(folder)
                raise
    finally:
        if is_discarded:
            with contextlib.suppress(OSError):  # something else may be in them by now
                (folder / _LOCK).unlink(missing_ok=True)
                for each in [folder, *new_parents] if is_made_here else new_parents:
                    each.rmdir()


def _make_next_free(game_name: str) -> Path:
    for number in itertools.count(max(_numbers_taken(game_name), default=0) + 1):
        with contextlib.suppress(FileExistsError):
            (folder := _usual_folder(game_name, number)).mkdir(parents=True)
            break
    return folder


def _usual_folder(game_name: str, number: int) -> Path:
    return _USUAL_PARENT / f"{game_name}-{number}"


def _require_empty(folder: AnchoredPath) -> None:
    if _contents(folder.absolute):
        raise ValueError(
            f"{folder} is not empty, and a new run overwrites nothing: resume it, or choose another out"
        )


def has_trained(folder: Path) -> bool:
    """Tell whether `folder` holds metrics of an update, or any weights but a run's first ones.

    A file that cannot be read counts.
    """
    weights = (folder / LATEST, folder / BEST, *(folder / HISTORY).glob("*.safetensors"))
    try:
        rows = read_lines(folder / METRICS, MAX_ROW_BYTES, is_log=True) if (folder / METRICS).exists() else ()
        return len(list(itertools.islice(rows, 2))) > 1 or any(
            read_checkpoint(path).training["steps"] for path in weights if path.exists()
        )
    except ValueError:
        return True


def _discard_if_unused(folder: Path) -> bool:
    if has_trained(folder):
        return False
    for name in (SAVE, LATEST, BEST, CURVE, METRICS, SETTINGS):
        (folder / name).unlink(missing_ok=True)
    for name in (TENSORBOARD, HISTORY):
        shutil.rmtree(folder / name, ignore_errors=True)
    return True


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
    paths = folder.iterdir() if folder.is_dir() else ()
    return [path for path in paths if path.name != _LOCK and path.suffix != PARTIAL_SUFFIX]
