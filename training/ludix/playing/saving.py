"""A person's game as a file holds it, while it goes on."""

from ludix.playing.resuming import Unfinished
from ludix_core import Record
from ludix_core.files import AnchoredPath, PathLike
from ludix_core.records.updating import update_games


class SavedGame:
    """One deal in one file: each line of play that was saved or finished, and then the one on screen.

    The one on screen goes last in the file, which is where resuming looks for it.
    """

    def __init__(self, path: PathLike, resumed: Unfinished | None = None) -> None:
        self.path = AnchoredPath(path)
        self._kept = [resumed.record] if resumed else []  # it may have been saved on purpose
        self._written = [resumed.text] if resumed else []

    def keep(self, record: Record) -> None:
        """Let the line of `record` stay in the file, even if its moves are taken back."""
        if not any(_goes_on_from(line, record) for line in self._kept):
            self._kept = [*self._kept_beside(record), record]

    def write(self, on_screen: Record) -> int:
        """Bring the file up to date with the game `on_screen`, and return that game's number in it."""
        if on_screen.result is not None:
            self.keep(on_screen)
        return self._write([*self._kept_beside(on_screen), on_screen])

    def cancel(self) -> None:
        """Take the line that was on screen out of the file, unless it was kept."""
        self._write(self._kept)

    def _kept_beside(self, record: Record) -> list[Record]:
        return [line for line in self._kept if not _goes_on_from(record, line)]

    def _write(self, lines: list[Record]) -> int:
        texts = [line.dumps() for line in lines]
        games, self._written = update_games(self.path, self._written, texts), texts
        return games


def _goes_on_from(record: Record, opening: Record) -> bool:
    return record.moves[: len(opening.moves)] == opening.moves
