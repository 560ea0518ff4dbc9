"""Finding the game that a person left unfinished in a file."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ludix.agents.loading import ladder
from ludix.games import stated_options
from ludix.replays import load_record
from ludix_core import Game, Record
from ludix_core.checks import brief
from ludix_core.files import PathLike
from ludix_core.records.updating import game_texts

THEN = " then "  # between the names of those who played in one seat


class Unfinished(NamedTuple):
    """A game that a file holds without a result, and its `text` there."""

    record: Record
    text: str
    number: int  # in the file, from 1
    seat: int  # the person's, since a game is saved when the person is to act

    def opponent(self) -> str | None:
        """Return the last opponent, or None if it has no name. A file may choose only a built-in agent."""
        names = self.record.names
        name = names[self.seat - 1].rpartition(THEN)[2] if names else None
        if name not in (None, *ladder(self.record.game)):
            raise ValueError(
                f"the unfinished game is against {brief(name)}, which a name in a file cannot load: "
                "name the opponent again, with any temperature"
            )
        return name


def last_unfinished(path: PathLike, game_name: str) -> Unfinished | None:
    """Return the last unfinished game of `game_name` at `path`, or None."""
    texts = [each for each in enumerate(game_texts(path), 1) if re.search(r"null[^\n]*\n$", each[1])]
    for number, text in reversed(texts):
        record = load_record(path, number)
        if record.result is None and record.game.name == game_name:
            *_, last = record.states()
            return Unfinished(record, text, number, int(last["to_move"][0]))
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


def reminder(path: PathLike, game: Game, resumed: Unfinished | None) -> str:
    """Say which game of the file at `path` was `resumed`, or else that it holds an unfinished `game`."""
    if resumed:
        return (
            f"This was game {resumed.number:,} of {path}: the last unfinished one that you moved in or saved."
        )
    with contextlib.suppress(ValueError):  # a damaged game does not stop another from being added
        if (found := last_unfinished(path, game.name)) and (moves := len(found.record.moves)):
            return (
                f"{path} holds an unfinished game of {moves:,} {'moves' if moves > 1 else 'move'}. "
                "To go on with that one, start again with --resume, or in Python with resume=True."
            )
    return ""
