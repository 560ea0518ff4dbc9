"""The widget, driven as a browser drives it."""

import ludix
from ludix.playing.advice import Advisor
from ludix.playing.session import Session
from ludix.playing.widget import PlayWidget


def board(name, position=None, opponent="greedy", advisor="greedy", **options):
    game = ludix.make_game(name, **options)
    return PlayWidget(Session(game, opponent, seed=0, position=position), Advisor(game, advisor))


def do(widget, action, value=None):
    widget.handle({"do": action, "value": value})
    return widget.frame
