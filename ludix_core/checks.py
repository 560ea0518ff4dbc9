"""Checks on users' input. Each returns a clean value, or raises a `ValueError` that names the cause."""

import difflib
import math
import numbers
import operator
import re
import reprlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

_shortener = reprlib.Repr()
_shortener.maxlevel, _shortener.maxstring, _shortener.maxother = 2, 60, 60


def brief(value: Any) -> str:
    """Write `value` for a message, as one short line with control characters escaped."""
    if isinstance(value, int) and abs(value) > 10**40:
        return "a number of over 40 digits"
    return " ".join(_shortener.repr(value.item() if isinstance(value, np.generic) else value).splitlines())


def unknown(kind: str, name: Any, known: Collection[str], most_listed: int = 80) -> ValueError:
    """Make the error for a name that is not among `known`. It lists those, and suggests one that is near."""
    nearest = _nearest(name[:100].lower().strip("- ") if isinstance(name, str) else "", known)
    listed = ", ".join(list(known)[:most_listed]) + ", ..." * (len(known) > most_listed)
    opening = "expected" if nearest is None else f"did you mean {nearest!r}? Expected"
    return ValueError(f"unknown {kind} {brief(name)}; {opening} one of: {listed}")


def _nearest(typed: str, known: Collection[str]) -> str | None:
    """Find a name that `typed` misspells, or else the only one that it begins or gives the initials of."""
    by_spelling = {name.lstrip("-"): name for name in known}
    if misspelt := difflib.get_close_matches(typed, by_spelling, n=1, cutoff=0.75):
        return by_spelling[misspelt[0]]
    shortened = [
        name
        for bare, name in by_spelling.items()
        if bare.startswith(typed) or typed == "".join(word[:1] for word in re.split("[-_]", bare))
    ]
    return shortened[0] if len(shortened) == 1 and len(typed) > 1 else None


def known_name(kind: str, name: Any, known: Collection[str]) -> str:
    """Return the one of `known` that `name` is, in any letter case."""
    if isinstance(name, str) and (clean := name.strip().lower()) in known:
        return clean
    raise unknown(kind, name, known)


def whole_number(what: str, value: Any, least: float = -math.inf, most: float = math.inf) -> int:
    """Return `value` as an `int` from `least` to `most`. `what` names it in the error."""
    try:
        number = None if isinstance(value, bool | np.bool_) else operator.index(value)
    except TypeError:
        number = None
    if number is None or not least <= number <= most:
        raise ValueError(f"{what} must be a whole number{_bounds(least, most)}, not {brief(value)}")
    return number


def real_number(what: str, value: Any, least: float, most: float) -> float:
    """Return `value` as a `float` from `least` to `most`. `what` names it in the error."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not least <= value <= most:  # type: ignore[operator]
        raise ValueError(f"{what} must be a number{_bounds(least, most)}, not {brief(value)}")
    return float(value)


def switch(what: str, value: Any) -> bool:
    """Return `value`, which must be True or False. `what` names it in the error."""
    if not isinstance(value, bool):
        raise ValueError(f"{what} must be True or False, not {brief(value)}")
    return value


def cumulative_shares(what: str, weights: Iterable[Any]) -> np.ndarray:
    """Return the running total of the `weights` of `what`, scaled to end at 1."""
    totals = np.cumsum([real_number(f"a weight of {what}", weight, 0, 10**12) for weight in weights])
    if not totals.any():
        raise ValueError(f"{what} must have at least one weight above 0")
    return totals / totals[-1]


def _bounds(least: float, most: float) -> str:
    if most < math.inf:
        return f" from {least:,} to {most:,}"
    return f" from {least:,} up" if least > -math.inf else ""


def listed(what: str, value: Any, most: int) -> list[Any]:
    """Return `value` as a list of at most `most` entries."""
    if not isinstance(value, list | tuple):
        raise ValueError(f"{what} must be a list, not {brief(value)}")
    if len(value) > most:
        raise ValueError(f"{what} has {len(value):,} entries, and can have at most {most:,}")
    return list(value)


def for_each_seat(what: str, value: Any, players: int) -> list[Any]:
    """Return `value` as a list with one entry for each of the `players`."""
    if isinstance(value, list | tuple) and len(value) != players:
        raise ValueError(f"{what} lists {len(value):,} seats, but the game has {players} players")
    return listed(what, value, players)


def keyed(what: str, value: Any, required: Collection[str], optional: Collection[str] = ()) -> dict[str, Any]:
    """Return `value` as a dict that has all the `required` keys, and no others but the `optional` ones."""
    if not isinstance(value, Mapping):
        raise ValueError(f"{what} must be a mapping of names to values, not {brief(value)}")
    clean: dict[str, Any] = {}
    for key, entry in value.items():
        name = known_name(f"key in {what}", key, [*required, *optional])
        if name in clean:
            raise ValueError(f"{what} gives {name!r} twice")
        clean[name] = entry
    for key in required:
        if key not in clean:
            raise ValueError(f"{what} lacks the key {key!r}")
    return clean


def printable(text: str) -> str:
    """Put a user's text on one line, with nothing in it that a terminal would obey."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
