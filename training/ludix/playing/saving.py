"""A person's game as a file holds it, while it goes on."""

from ludix.playing.resuming import Unfinished
from ludix_core import Record
from ludix_core.files import PathLike
from ludix_core.records.updating import update_games


class SavedGame:
    """One deal in one file: the line of play that is under way, and any other that was saved or finished."""

    def __init__(self, resumed: Unfinished | None = None) -> None:
        self._kept = [resumed.record] if resumed else []  # it may have been saved on purpose
        self._written = [resumed.text] if resumed else []

    def keep(self, record: Record) -> None:
        """Let the line of `record` stay in the file, even if its moves are taken back."""
        self._kept = _longest_lines([*self._kept, record])

    def write(self, record: Record, path: PathLike) -> int:
        """Bring the file at `path` up to date with `record`, and return that game's number in it."""
        if record.result is not None:
            self.keep(record)
        lines = _longest_lines([*self._kept, record])
        texts = [line.dumps() for line in lines]
        numbers, self._written = update_games(path, self._written, texts), texts
        return next(number for number, line in zip(numbers, lines, strict=True) if _contains(line, record))


def _longest_lines(records: list[Record]) -> list[Record]:
    """Leave out each of `records` that another goes on from, and all but the last of equal ones."""
    latest = {record.moves: record for record in records}.values()
    return [
        line for line in latest if not any(_contains(other, line) for other in latest if other is not line)
    ]


def _contains(record: Record, opening: Record) -> bool:
    return record.moves[: len(opening.moves)] == opening.moves
