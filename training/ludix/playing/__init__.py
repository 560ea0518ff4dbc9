"""Playing against agents and stepping through records, in a notebook or a terminal."""

import os
import sys
from typing import Any

from ludix.agents.loading import load_agent, share_network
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
    network: Any = None,
    **options: Any,
) -> Any:
    """Play against an agent: on a board to click in a notebook, and elsewhere by typing moves.

    Args:
        game: A game's name, or a `Game`.
        opponent: The agent in all the other seats, as `load_agent` takes it.
        seat: Your seat.
        seed: The seed of the deal and of the opponent's chance.
        advisor: The agent that gives the hints.
        temperature: Above 0, an opponent that is a network samples its actions.
        position: A position to start from, or its JSON file.
        record: The file to save the game in. In a terminal, the last game is saved on leaving.
        network: For an opponent or an advisor that is a run or a checkpoint of a network of your own: its
            class, an instance or "module:Class".
        **options: The game's options: see `SymbolixOptions` and `HexRotOptions`.

    Returns:
        The widget, or in a terminal the `Record` of the last game.
    """
    game = make_game(game, **options)
    for_opponent, for_advisor = share_network(network, [opponent, advisor], game)
    if for_opponent is not None:
        opponent = load_agent(opponent, game, temperature=temperature, network=for_opponent)
    advice = Advisor(game, advisor if for_advisor is None else load_agent(advisor, game, network=for_advisor))
    inputs: list[PathLike] = [*advice.files()]
    if isinstance(position, str | os.PathLike):
        inputs.append(position)
        position = game.load_position(position)
    session = Session(game, opponent, seat, seed, temperature, position, record, inputs)
    if not _in_notebook():
        return play_in_terminal(session, advice)
    from ludix.playing.widget import PlayWidget

    return PlayWidget(session, advice)


def replay(
    record: Record | PathLike, view: Viewer = "public", *, number: int = 1, advisor: Any = "pretrained"
) -> Any:
    """Step through a game: on a board in a notebook, and elsewhere as text.

    Args:
        record: A `Record`, or a file of them.
        view: Whose eyes to use: a seat's number, "public" or "all".
        number: Which game of the file, counted from 1.
        advisor: The agent whose probabilities the board can show.
    """
    if isinstance(record, Record) and number != 1:
        raise ValueError("number picks a game of a file, and a Record is one game")
    record = record if isinstance(record, Record) else load_record(record, number)
    view = record.game.checked_viewer(view)
    if not _in_notebook():
        return replay_in_terminal(record, view)
    from ludix.playing.widget import ReplayWidget

    return ReplayWidget(record, view, Advisor(record.game, advisor))


def _in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
