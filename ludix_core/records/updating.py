"""Changing some games of a file, and leaving the others as they are."""

from collections.abc import Collection, Iterator, Sequence

from ludix_core.files import PathLike, is_stream, read_lines, sole_writer, user_path, write_atomically
from ludix_core.records.record import FORMAT, LONGEST_LINE


def update_games(path: PathLike, outdated: Collection[str], new: Sequence[str]) -> int:
    """Take one copy of each of the `outdated` games out of the file at `path`, and add the `new` at its end.

    Games are given as their text. It returns the number of games that the file then holds.
    """
    if is_stream(user_path(path)):
        write_atomically(path, (text.encode() for text in new if text not in outdated))
        return 1
    with sole_writer(path):
        games = list(game_texts(path))
        last_copies = {text: index for index, text in enumerate(games) if text in outdated}.values()
        games = [*(text for index, text in enumerate(games) if index not in last_copies), *new]
        write_atomically(path, (text.encode() for text in games))
    return len(games)


def game_texts(path: PathLike) -> Iterator[str]:
    """Yield the lines of each game at `path` without replaying it. A file that is not there has none."""
    lines: list[str] = []
    for number, line in read_lines(path, LONGEST_LINE) if user_path(path).is_file() else ():
        if not lines and FORMAT not in line:
            raise ValueError(f"cannot add a game to {path}: line {number} is not the header of a game record")
        lines.append(line.removesuffix("\n") + "\n")
        if len(lines) > 1 and '"rewards"' in line.lower():
            yield "".join(lines)
            lines = []
    if lines:
        raise ValueError(f"cannot add a game to {path}: its last game stops before its result line")
