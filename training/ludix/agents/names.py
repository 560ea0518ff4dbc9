"""What an agent's name means. A built-in name always means the built-in agent, whatever files there are."""

import os
import re
from typing import Any, NamedTuple

from ludix.checkpoints import Checkpoint, read_checkpoint
from ludix.games import GAMES
from ludix.importing import is_import_name
from ludix_core.checks import brief
from ludix_core.files import PathLike, user_path

SELF, PAST = "self", "past"  # which only a run's opponents can be
_OF_ANY_GAME = ("random", "perfect", "search", "pretrained", "expert", "master", SELF, PAST)


class BuiltIn(NamedTuple):
    """One of Ludix's own agents, by its word in lower case."""

    text: str


class Saved(NamedTuple):
    """A checkpoint, an ONNX file or a run's folder, by a path that cannot be read as any other name."""

    text: str


class Imported(NamedTuple):
    """An agent of the user's, as "module:name"."""

    text: str


class Search(NamedTuple):
    """Tree search, as "search:BUDGET" or "search:BUDGET:GUIDE"."""

    text: str
    budget: Any
    guide: BuiltIn | Saved | Imported | None


AgentName = BuiltIn | Saved | Imported | Search


def parse_name(source: Any) -> AgentName | None:
    """Read a user's `source` as an agent's name, or return None if it is an object instead."""
    if not isinstance(source, str | os.PathLike):
        return None
    if not isinstance(source, str):
        path = os.fspath(source)
        return Saved(f".{os.sep}{path}" if is_reserved(path) or is_import_name(path) else path)
    if not (word := source.strip().lower()).startswith("search:"):
        return _parse_plain(source)
    _, typed, *guide = (part.strip() for part in source.split(":", 2))
    budget = int(typed) if re.fullmatch("[0-9]{1,20}", typed) else typed
    if not guide:
        return Search(word, budget, None)
    if guide[0].lower().startswith("search:"):
        raise ValueError(f"search needs a network as its guide, not another search: {brief(source)}")
    guide_name = _parse_plain(guide[0])
    return Search(f"search:{typed}:{guide_name.text}", budget, guide_name)


def _parse_plain(text: str) -> BuiltIn | Saved | Imported:
    if is_reserved(text):
        return BuiltIn(text.strip().lower())
    return Imported(text) if is_import_name(text) and not exists(text) else Saved(text)


def is_reserved(text: str) -> bool:
    """Tell whether `text` is the name of a built-in agent, of any game."""
    word, bots = text.strip().lower(), (game.bots.NAMES for game in GAMES.values() if game.bots)
    return word in _OF_ANY_GAME or word.startswith("search:") or any(word in names for names in bots)


def is_onnx(path: PathLike) -> bool:
    """Tell whether `path` names an ONNX file."""
    return os.fspath(path).lower().endswith(".onnx")


def exists(path: PathLike) -> bool:
    """Tell whether there is anything at a user's `path`."""
    return bool(os.fspath(path)) and os.path.exists(user_path(path))  # noqa: PTH110 (Path's raises for a long name)


def network_behind(source: Any) -> AgentName | None:
    """Return the name of what `source` plays by: the guide of a search, and otherwise its own."""
    name = parse_name(source)
    return name.guide if isinstance(name, Search) else name


def checkpoint_behind(source: Any) -> Checkpoint | None:
    """Return the user's checkpoint that the agent `source` plays or searches with, or None if it has none."""
    name = network_behind(source)
    is_checkpoint = isinstance(name, Saved) and exists(name.text) and not is_onnx(name.text)
    return read_checkpoint(name.text) if name and is_checkpoint else None
