"""A run's opponents, as its user gives them and as its settings record them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ludix.agents.names import PAST, SELF, Imported, exists, network_behind, parse_name
from ludix_core.checks import brief, cumulative_shares

MOST_OPPONENTS = 64


def named_opponents(opponents: Any) -> dict[str, tuple[float, Any]]:
    """Check a user's `opponents`, and give each one's weight and source under the name that is recorded.

    They are a mapping to weights, a list of equally likely ones, or just one. An object's name is in angle
    brackets, which tells that the settings alone cannot bring it back.
    """
    pairs = (
        list(opponents.items())
        if isinstance(opponents, Mapping)
        else [(each, 1) for each in (opponents if isinstance(opponents, list | tuple) else [opponents])]
    )
    if not 1 <= len(pairs) <= MOST_OPPONENTS:
        raise ValueError(f"opponents must name from 1 to {MOST_OPPONENTS} agents, not {len(pairs):,}")
    cumulative_shares("opponents", (weight for _, weight in pairs))
    named: dict[str, tuple[float, Any]] = {}
    for source, weight in pairs:
        named[_name_of(source, named)] = (float(weight), source)
    return dict(sorted(named.items()))  # so that their order cannot change a run


def _name_of(source: Any, taken: Mapping[str, Any]) -> str:
    if parsed := parse_name(source):
        name = source if isinstance(source, str) and parsed.text not in (SELF, PAST) else parsed.text
        if isinstance(source, os.PathLike) and not {"/", os.sep} & set(name):
            name = f".{os.sep}{name}"  # which a built-in name of a later release cannot take over
        if name in taken:
            raise ValueError(f"the opponent {brief(name)} is given twice")
        return name
    if not callable(source) and not hasattr(source, "choose") and not hasattr(source, "predict"):
        raise ValueError(f'an opponent is "self", "past" or an agent, not {brief(source)}')
    own = getattr(source, "name", None) or getattr(source, "__name__", type(source).__name__)
    candidates = (f"<{own}>", *(f"<{own} {number}>" for number in range(2, MOST_OPPONENTS + 1)))
    return next(name for name in candidates if name not in taken)


def is_object(name: str) -> bool:
    """Tell whether a recorded `name` stands for an object of the user's."""
    return name.startswith("<") and name.endswith(">")


def require_loadable(names: Iterable[str], path: Any) -> None:
    """Refuse the opponents' `names` from the file at `path` if one is an object or would cause an import."""
    for name in names:
        if is_object(name) or isinstance(network_behind(name), Imported):
            raise ValueError(
                f"{path} names an opponent of the user's, {brief(name)}, and a file never causes an import: "
                "give all the opponents again, with --opponent or in Python with opponents="
            )


def opponents_of_flags(words: Iterable[str]) -> dict[str, float]:
    """Read opponents written as AGENT or AGENT=WEIGHT. The default weight is 1."""
    opponents: dict[str, float] = {}
    for word in words:
        name, equals, weight = word.rpartition("=")
        if not equals or exists(word):
            name, weight = word, "1"
        if name in opponents:
            raise ValueError(f"the opponent {brief(name)} is given twice")
        try:
            opponents[name] = float(weight)
        except ValueError:
            raise ValueError(f"the weight in {brief(word)} must be a number, as in tactician=0.2") from None
    return opponents
