"""Ludix: training, agents, the arena and play, for Symbolix and HexRot.

Each name is imported when it is first used, and torch only once a network is needed.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ludix.agents import Agent, Turns, load_agent
    from ludix.arena import evaluate, evaluate_history
    from ludix.checkpoints import read_checkpoint
    from ludix.games import make_game, register_game
    from ludix.replays import load_record, load_records
    from ludix.solving import exploitability
    from ludix.trainer.metrics import read_metrics
    from ludix.trainer.run import TrainingError, train

__all__ = [
    "Agent",
    "TrainingError",
    "Turns",
    "evaluate",
    "evaluate_history",
    "exploitability",
    "load_agent",
    "load_record",
    "load_records",
    "make_game",
    "read_checkpoint",
    "read_metrics",
    "register_game",
    "train",
]
_HOMES = {
    "agents": ("Agent", "Turns", "load_agent"),
    "arena": ("evaluate", "evaluate_history"),
    "checkpoints": ("read_checkpoint",),
    "games": ("make_game", "register_game"),
    "replays": ("load_record", "load_records"),
    "solving": ("exploitability",),
    "trainer.metrics": ("read_metrics",),
    "trainer.run": ("TrainingError", "train"),
}

# Compiled code here calls into these packages, so its cache depends on their sources too.
COMPILES_IN = ("symbolix_env",)


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"ludix.{module}"), name)
    raise AttributeError(f"module 'ludix' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
