"""Playing against agents and stepping through records, in a notebook, a browser or a terminal."""

import os
import warnings
from typing import Any

from ludix.agents.loading import load_agent, share_network
from ludix.agents.own_options import OtherOptionsWarning, game_for
from ludix.importing import NetworkLike
from ludix.playing.advice import Advisor
from ludix.playing.play_screen import PlayScreen, replay_screen
from ludix.playing.resuming import to_resume
from ludix.playing.server import play_in_browser
from ludix.playing.session import Session
from ludix.playing.terminal import play_in_terminal, replay_in_terminal
from ludix.replays import load_record
from ludix_core import Game, Record
from ludix_core.checks import switch, whole_number
from ludix_core.files import PathLike
from ludix_core.game import Viewer
from ludix_core.notices import in_notebook


def play(
    game: str | Game,
    opponent: Any = None,
    *,
    seat: int | None = None,
    seed: int | None = None,
    advisor: Any = None,
    temperature: float = 0.0,
    position: Any = None,
    record: PathLike | None = None,
    resume: bool = False,
    network: NetworkLike | None = None,
    web: bool = False,
    port: int | None = None,
    browser: bool = True,
    **options: Any,
) -> Any:
    """Play against an agent: on a board in a notebook or a browser, and elsewhere by typing moves.

    Args:
        game: A game's or a task's name, or a `Game`.
        opponent: The agent in all the other seats, as `load_agent` takes it. By default it is "pretrained",
            or "expert" where that was trained on more of the options. A resumed game keeps its own.
        seat: Your seat, by default 0.
        seed: The seed of the deal and of the opponent's RNG.
        advisor: The agent that gives the hints, with the same default.
        temperature: Above 0, an opponent that is a network samples its actions.
        position: A position to start from, or its JSON file.
        record: A file to which each game is added as it is played.
        resume: Whether to go on with the last unfinished game in `record`, in its seat and options.
        network: For an opponent or an advisor that is a run or a checkpoint of a network of your own: its
            class, an instance or "module:Class".
        web: Whether to serve the board to a browser on this machine, until Ctrl-C.
        port: The port to serve it on. By default it is any free one.
        browser: Whether to open a browser on it. Its address is printed in any case.
        **options: The game's options: see `SymbolixOptions` and `HexRotOptions`.

    Returns:
        The widget, or outside a notebook the `Record` of the last game.
    """
    resumed = to_resume(record, game, options, seat) if switch("resume", resume) else None
    if resumed and position is not None:
        raise ValueError("resume goes on with a game, so it takes no position")
    if resumed:
        opponent = resumed.opponent() if opponent is None else opponent
        game, seat = resumed.record.game, resumed.seat
    else:
        game, seat = game_for(game, options, [opponent, advisor]), 0 if seat is None else seat
    if not switch("web", web) and (port is not None or browser is not True):
        raise ValueError("port and browser go with web")
    port, browser = whole_number("port", 0 if port is None else port, 0, 65535), switch("browser", browser)
    with warnings.catch_warnings():
        if web or in_notebook():
            warnings.simplefilter("ignore", OtherOptionsWarning)  # the board shows it as a note
        for_opponent, for_advisor = share_network(network, [opponent, advisor])
        if for_opponent is not None:
            opponent = load_agent(opponent, game, temperature=temperature, network=for_opponent)
        if for_advisor is not None:
            advisor = load_agent(advisor, game, network=for_advisor)
        advice = Advisor(game, advisor)
        inputs: list[PathLike] = [*advice.files()]
        if isinstance(position, str | os.PathLike):
            inputs.append(position)
            position = game.load_position(position)
        session = Session(game, opponent, seat, seed, temperature, position, record, inputs, resumed=resumed)
    if web:
        return play_in_browser(session, advice, port, browser)
    if not in_notebook():
        return play_in_terminal(session, advice)
    from ludix.playing.widget import Board

    return Board(PlayScreen(session, advice))


def replay(
    record: Record | PathLike, view: Viewer = "public", *, number: int = 1, advisor: Any = None
) -> Any:
    """Step through a game: on a board in a notebook, and elsewhere as text.

    Args:
        record: A `Record`, or a file of them.
        view: Whose eyes to use: a seat's number, "public" or "all".
        number: Which game of the file, counted from 1.
        advisor: The agent whose probabilities the board can show, and the first opponent on playing on.
    """
    if isinstance(record, Record) and number != 1:
        raise ValueError("number picks a game of a file, and a Record is one game")
    record = record if isinstance(record, Record) else load_record(record, number)
    view = record.game.checked_viewer(view)
    if not in_notebook():
        return replay_in_terminal(record, view)
    from ludix.playing.widget import Board

    return Board(replay_screen(record, view, Advisor(record.game, advisor)))
