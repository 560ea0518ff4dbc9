"""An evaluation's file of games, which is the only kind of file that another evaluation replaces."""

import errno
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from ludix.replays import PERSON
from ludix_core import Record
from ludix_core.files import PathLike, parse_json, sole_writer
from ludix_core.records.record import save_records
from ludix_core.records.updating import game_texts


def require_replaceable(path: PathLike) -> None:
    """Raise `ValueError` if the file at `path` holds anything but the games of an evaluation."""
    try:
        is_replaceable = _are_rotated(parse_json(text.partition("\n")[0]) for text in game_texts(path))
    except (ValueError, LookupError, TypeError):
        is_replaceable = False
    if not is_replaceable:
        raise ValueError(
            f"cannot save the games as {path}: an evaluation replaces only an evaluation's file, "
            "and that one holds something else"
        )


def _are_rotated(headers: Iterator[Any]) -> bool:
    """Tell whether agents played each deal once in each rotation of the seats, as only the arena has them."""
    for first in headers:
        names = first["names"]
        if not names or PERSON in names:
            return False
        expected = [first | {"names": names[turn:] + names[:turn]} for turn in range(1, len(names))]
        if list(itertools.islice(headers, len(expected))) != expected:
            return False
    return True


def save_evaluation(records: Sequence[Record], path: PathLike) -> None:
    """Write `records` to the file at `path`, unless other games were put there while they were played."""
    with sole_writer(path):
        try:
            require_replaceable(path)
        except ValueError:
            raise FileExistsError(errno.EEXIST, "other games were saved there meanwhile", str(path)) from None
        save_records(records, path)
