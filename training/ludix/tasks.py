"""The named tasks. A version never changes: other options, opponents or deals would make a new one."""

import dataclasses
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any


@dataclasses.dataclass(frozen=True)
class Task:
    """A game under fixed options, with fixed opponents and deals to score an agent on.

    Attributes:
        name: Its name, which goes wherever a game's does.
        game: Its game's name.
        options: Every option of the game.
        panel: The opponents that `benchmark` plays.
        games: The games against each of them.
    """

    name: str
    game: str
    options: Mapping[str, Any] = dataclasses.field(hash=False)
    panel: tuple[str, ...]
    games: int


# These spell out the defaults, so that no task could follow a change to one.
def _symbolix(name: str, games: int, **changes: Any) -> Task:
    options = {
        "players": 2,
        "level": "basic",
        "variant": None,
        "special_tiles": None,
        "cards_per_player": 1,
        "secret_colours": False,
        "step_back": False,
        "quiet_limit": 100,
        "board": "full",
    }
    panel = ("random", "greedy", "tactician", "expert")
    return Task(name, "symbolix", MappingProxyType(options | changes), panel, games)


def _hexrot(name: str, games: int, **changes: Any) -> Task:
    options = {"max_card": 2, "copies": 10, "visible_cards": 1, "separate_targets": False, "shoe_passes": 2}
    return Task(name, "hexrot", MappingProxyType(options | changes), ("random", "greedy", "perfect"), games)


# Games on the full board are long, so it has fewer, to keep a benchmark within a minute.
_TASKS = (
    _symbolix("symbolix-small-v0", 2000, board="small"),
    _symbolix("symbolix-medium-v0", 2000, board="medium"),
    _symbolix("symbolix-basic-v0", 1000),
    _symbolix("symbolix-cards-v0", 1000, level="advanced"),
    _symbolix("symbolix-secret-v0", 1000, variant="grand_secret", secret_colours=True),
    _symbolix("symbolix-four-v0", 1000, players=4, level="normal"),
    _hexrot("hexrot-basic-v0", 2000),
    _hexrot("hexrot-three-v0", 2000, max_card=3),
)
TASKS: Mapping[str, Task] = MappingProxyType({task.name: task for task in _TASKS})
