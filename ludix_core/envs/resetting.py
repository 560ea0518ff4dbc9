"""The `options` that every environment's `reset` takes."""

import difflib
import functools
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ludix_core.checks import brief
from ludix_core.game import Game


def reset_options(game: Game, options: Any, known: Collection[str] = ("position",)) -> dict[str, Any]:
    """Return the `known` entries of `options`, whose keys may be in any letter case.

    Libraries pass keys of their own, so another key is refused only if it looks like a mistake.
    """
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise ValueError(f"reset's options must be a mapping, not {brief(options)}")
    found: dict[str, Any] = {}
    for key, value in options.items():
        name = str(key)[:100].strip().lower()
        if name in found:
            raise ValueError(f"reset's options give {name!r} twice")
        if name in known:
            found[name] = value
        else:
            _refuse_a_mistake(game, name, value, known)
    return found


def _refuse_a_mistake(game: Game, name: str, value: Any, known: Collection[str]) -> None:
    if name in game.options_type.names() and not isinstance(value, Mapping):  # a position has a `board` too
        raise ValueError(
            f"{name} is an option of the game: give it when making the environment, not to reset"
        )
    if nearest := difflib.get_close_matches(name, known, n=1, cutoff=0.8):
        raise ValueError(f"unknown option of reset {brief(name)}; did you mean {nearest[0]!r}?")
    keys = _keys_of_a_position(game)
    if name in keys or (isinstance(value, Mapping) and len(keys & value.keys()) > 1):
        raise ValueError('a position goes under a key of its own: reset(options={"position": position})')


@functools.lru_cache(maxsize=16)  # a library that passes keys of its own does so at every reset
def _keys_of_a_position(game: Game) -> frozenset[str]:
    dealt = game.blank_states(1)
    game.loops.deal(dealt, np.zeros(1, np.int64))
    return frozenset({"game", *game.position(dealt[0])})
