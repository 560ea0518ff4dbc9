"""Modules that a release had and that have since moved. Each is still importable from its old place."""

import importlib.abc
import importlib.util
import pkgutil
import sys
from collections.abc import Collection
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ludix_core import Game
from ludix_core.clicks import Clicks
from ludix_core.game import Position

# For each old module, where its names are now. "old=new" is a name that changed too.
_MOVED = {
    "ludix.networks.symbolix_features": {
        "symbolix_env.features.columns": "AT FEATURES Starts WIDTH",
        "symbolix_env.features.rows": "describe_actions",
    },
    "ludix.networks.symbolix_lines": {
        "symbolix_env.features.columns": "SIDE_FEATURES write_gain",
        "symbolix_env.features.lines": "chance_of_jumper describe_side possible_jumpers",
    },
    "ludix.networks.symbolix_state": {"symbolix_env.mover_view": "rebuild"},
    "ludix.playing.clicks": {
        "ludix_core.clicks": "Clicks Picks",
        "symbolix_env.clicks": "SymbolixClicks",
        "hexrot_env.clicks": "HexRotClicks",
        __name__: "clicks_for=_clicks_for",
    },
    "ludix.trainer.ppo": {"ludix.learners.ppo": "update"},
    "ludix.trainer.rollout": {
        "ludix.learners.ppo": "Decisions GAME_ENDED NONE_YET Rollout SelfPlay estimate_advantages"
    },
    "ludix.trainer.saving": {
        "ludix.learners.saving": "Tensors optimiser_tensors restore_optimiser",
        "ludix.learners.ppo": "game_tensors restore_games",
    },
    "ludix.trainer.settings": {
        "ludix.learners.settings": "DEFAULT_MINUTES LARGEST_ROLLOUT Settings=PPOSettings"
    },
}


def _clicks_for(game: Game, view: Position, moves: Collection[str]) -> Clicks:
    return game.clicks(view, moves)


class _OldPlaces(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Make an old module, when it is first imported, out of its names' new places."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self) if name in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        for home, names in _MOVED[module.__name__].items():
            for old, _, new in (name.partition("=") for name in names.split()):
                setattr(module, old, pkgutil.resolve_name(f"{home}:{new or old}"))


def keep_old_places() -> None:
    """Let `import` find the old modules. Importing `ludix` calls this."""
    sys.meta_path.append(_OldPlaces())
