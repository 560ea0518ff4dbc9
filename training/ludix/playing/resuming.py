"""Finding the game that a person left unfinished in a file."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ludix.agents.loading import ladder
from ludix.games import stated_options
from ludix.replays import load_record
from ludix_core import Game, Record
from ludix_core.files import PathLike
from ludix_core.records.updating import game_texts

THEN = " then "  # between the names of those who played in one seat


class Unfinished(NamedTuple):
    """A game that a file holds without a result, and its `text` there."""

    record: Record
    text: str
    seat: int  # the person's, since a game is saved when the person is to act

    @property
    def opponent(self) -> str | None:
        """The last opponent, if it is a built-in agent. A file's word must never load anything else."""
        names, game = self.record.names, self.record.game
        name = names[self.seat - 1].rpartition(THEN)[2] if names else None
        return name if name in ladder(game) else None


def last_unfinished(path: PathLike, game_name: str) -> Unfinished | None:
    """Return the last unfinished game of `game_name` at `path`, or None. One with no move comes last."""
    texts = [each for each in enumerate(game_texts(path), 1) if re.search(r"null[^\n]*\n$", each[1])]
    for number, text in sorted(texts, key=lambda each: each[1].count("\n") > 2)[::-1]:
        record = load_record(path, number)
        if record.result is None and record.game.name == game_name:
            *_, last = record.states()
            return Unfinished(record, text, int(last["to_move"][0]))
    return None


def to_resume(path: PathLike | None, game: Any, options: Mapping[str, Any], seat: int | None) -> Unfinished:
    """Return the game to go on with, or raise `ValueError` if `options` or `seat` are not its own."""
    if path is None:
        raise ValueError("resume needs record, the file that holds the game")
    game_type, stated = stated_options(game, options)
    if (found := last_unfinished(path, game_type.name)) is None:
        raise ValueError(f"{path} holds no unfinished game of {game_type.name}")
    own = found.record.game.options.as_dict()
    wanted = game_type.options_type.parse(own | stated).as_dict() | {
        "seat": found.seat if seat is None else seat
    }
    for name, value in (own | {"seat": found.seat}).items():
        if wanted[name] != value:
            raise ValueError(f"the unfinished game in {path} has {name}={value}, not {wanted[name]}")
    return found


def reminder(path: PathLike, game: Game) -> str:
    """Say that the file at `path` holds an unfinished `game`, or return an empty string."""
    with contextlib.suppress(ValueError):  # a damaged game does not stop another from being added
        if (found := last_unfinished(path, game.name)) and (moves := len(found.record.moves)):
            return (
                f"{path} holds an unfinished game of {moves:,} move{'s' * (moves > 1)}. "
                "To go on with that one, start again with --resume, or in Python with resume=True."
            )
    return ""
