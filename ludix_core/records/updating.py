"""Changing some games of a file, and leaving the others as they are."""

from collections.abc import Collection, Iterator, Sequence

from ludix_core.files import PathLike, is_stream, read_lines, sole_writer, user_path, write_atomically
from ludix_core.records.record import FORMAT, LONGEST_LINE


def update_games(path: PathLike, outdated: Collection[str], new: Sequence[str]) -> list[int]:
    """Put `new` games in the file at `path` in place of one copy each of the `outdated`, or else at its end.

    Games are given as their text. It returns the number of each new one in the file.
    """
    if is_stream(user_path(path)):
        write_atomically(path, (text.encode() for text in new if text not in outdated))
        return [1] * len(new)
    with sole_writer(path):
        games = dict(enumerate(game_texts(path)))
        last_copies = {text: index for index, text in games.items() if text in outdated}
        free = [*sorted(last_copies.values()), *range(len(games), len(games) + len(new))]
        for index in free[len(new) :]:
            games.pop(index, None)
        games.update(zip(free, new, strict=False))
        write_atomically(path, (text.encode() for text in games.values()))
    return [index + 1 for index in free[: len(new)]]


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
