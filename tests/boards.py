"""The widget, driven as a browser drives it."""

import ludix
from ludix.playing.advice import Advisor
from ludix.playing.play_screen import PlayScreen, replay_screen
from ludix.playing.session import Session
from ludix.playing.widget import Board


def board(name, position=None, opponent="greedy", advisor="greedy", **options):
    game = ludix.make_game(name, **options)
    return board_of(Session(game, opponent, seed=0, position=position), advisor)


def board_of(session, advisor="greedy"):
    return Board(PlayScreen(session, Advisor(session.game, advisor)))


def replay_board(record, viewer, advisor):
    return Board(replay_screen(record, viewer, Advisor(record.game, advisor)))


def screen_of(widget):
    return widget._presenter.screen


def do(widget, action, value=None):
    widget.handle({"do": action, "value": value})
    return widget.frame
