"""Playing against agents and stepping through records, in a notebook or a terminal."""

import os
import sys
from typing import Any

from ludix.games import make_game
from ludix.playing.advice import Advisor
from ludix.playing.session import Session
from ludix.playing.terminal import play_in_terminal, replay_in_terminal
from ludix.replays import load_record
from ludix_core import Game, Record
from ludix_core.files import PathLike
from ludix_core.game import Viewer


def play(
    game: str | Game,
    opponent: Any = "pretrained",
    *,
    seat: int = 0,
    seed: int | None = None,
    advisor: Any = "pretrained",
    temperature: float = 0.0,
    position: Any = None,
    record: PathLike | None = None,
    **options: Any,
) -> Any:
    """Play in `seat`, with `opponent` in the others: on a board to click in a notebook, or else by typing.

    `position` is one to start from, or its file. `advisor` gives the hints.
    `record` is where the game is saved; in a terminal, by itself.
    Gives the widget, or the `Record` of the last game typed.
    """
    game = make_game(game, **options)
    if isinstance(position, str | os.PathLike):
        position = game.load_position(position)
    session = Session(game, opponent, seat, seed, temperature, position, record)
    if not _in_notebook():
        return play_in_terminal(session, Advisor(session.game, advisor))
    from ludix.playing.widget import PlayWidget

    return PlayWidget(session, Advisor(session.game, advisor))


def replay(
    record: Record | PathLike, view: Viewer = "public", *, number: int = 1, advisor: Any = "pretrained"
) -> Any:
    """Step through a record, or game `number` of a file, as a seat saw it, or "public", or "all"."""
    record = record if isinstance(record, Record) else load_record(record, number)
    view = record.game.checked_viewer(view)
    if not _in_notebook():
        return replay_in_terminal(record, view)
    from ludix.playing.widget import ReplayWidget

    return ReplayWidget(record, view, Advisor(record.game, advisor))


def _in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
