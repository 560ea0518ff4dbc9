"""The controls of a frame, as the plain values that `browser/controls.js` makes elements of."""

import dataclasses
from typing import Any

from ludix_core import Game
from ludix_core.options import value_type

Control = dict[str, Any]
_LONGEST_MENU = 20


def button(command: str, title: str, enabled: bool = True, value: Any = None, at: str = "bar") -> Control:
    """Describe a button that sends `command` with `value`. It stands `at` the "bar" or the "prompt"."""
    return {"do": command, "label": title, "enabled": enabled, "value": value, "at": at}


def menu(command: str, title: str, choices: dict[Any, str], chosen: Any) -> Control:
    """Describe a menu that sends `command` with one of the keys of `choices`."""
    return {"do": command, "label": title, "choices": list(map(list, choices.items())), "chosen": chosen}


def entry(command: str, title: str, suggestions: list[str]) -> Control:
    """Describe a field that sends `command` with whatever is typed, or with one of `suggestions`."""
    return {"do": command, "label": title, "suggestions": suggestions}


def setup_form(game: Game, seat: int) -> list[Control]:
    """Describe a field for each of the game's options, and one for the person's `seat`."""
    fields = [
        {
            "name": field.name,
            "meaning": field.metadata["meaning"],
            "chosen": getattr(game.options, field.name),
        }
        | {"choices": [[choice, _in_words(choice)] for choice in _choices(field)]}
        for field in dataclasses.fields(game.options)
        if value_type(field) is not Any
    ]
    return [*fields, {"name": "your seat", "meaning": "Seat 0 starts.", "chosen": seat, "choices": []}]


def _choices(field: dataclasses.Field[Any]) -> list[Any]:
    """List an option's values, or none if it is a number with too many for a menu."""
    kind, (least, most) = value_type(field), field.metadata["within"]
    if kind in (bool, str):
        return [None] * (kind is not field.type) + list(field.metadata["among"] or (False, True))
    return list(range(least, most + 1)) if kind is int and most - least < _LONGEST_MENU else []


def _in_words(choice: Any) -> str:
    return "default" if choice is None else ("no", "yes")[choice] if isinstance(choice, bool) else str(choice)
