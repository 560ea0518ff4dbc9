"""Ludix: training, agents, the arena and play, for Symbolix and HexRot.

Importing it registers the environments with Gymnasium and PettingZoo. The rest is imported when it is
first used, and torch only once a network is needed.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ludix.games import hexrot_v0, make_env, make_game, register_game, symbolix_v0
from ludix.moved import keep_old_places
from ludix.version import __version__

if TYPE_CHECKING:
    from ludix.agents import Agent, Turns, load_agent
    from ludix.arena import compare, evaluate, evaluate_history
    from ludix.checkpoints import read_checkpoint, save_checkpoint
    from ludix.collecting import collect
    from ludix.exploiting import exploit
    from ludix.exporting import export_onnx
    from ludix.playing import play, replay
    from ludix.playing.pages import save_html
    from ludix.plotting import plot_runs
    from ludix.replays import load_record, load_records, save_gif
    from ludix.reviewing import review
    from ludix.searching import search
    from ludix.solving import exploitability
    from ludix.trainer.metrics import read_metrics
    from ludix.trainer.run import TrainingError, train

__all__ = [
    "Agent",
    "TrainingError",
    "Turns",
    "__version__",
    "collect",
    "compare",
    "evaluate",
    "evaluate_history",
    "exploit",
    "exploitability",
    "export_onnx",
    "hexrot_v0",
    "load_agent",
    "load_record",
    "load_records",
    "make_env",
    "make_game",
    "play",
    "plot_runs",
    "read_checkpoint",
    "read_metrics",
    "register_game",
    "replay",
    "review",
    "save_checkpoint",
    "save_gif",
    "save_html",
    "search",
    "symbolix_v0",
    "train",
]
_HOMES = {
    "agents": ("Agent", "Turns", "load_agent"),
    "arena": ("compare", "evaluate", "evaluate_history"),
    "checkpoints": ("read_checkpoint", "save_checkpoint"),
    "collecting": ("collect",),
    "exploiting": ("exploit",),
    "exporting": ("export_onnx",),
    "playing": ("play", "replay"),
    "playing.pages": ("save_html",),
    "plotting": ("plot_runs",),
    "replays": ("load_record", "load_records", "save_gif"),
    "reviewing": ("review",),
    "searching": ("search",),
    "solving": ("exploitability",),
    "trainer.metrics": ("read_metrics",),
    "trainer.run": ("TrainingError", "train"),
}

# Compiled code here may call into these packages, so its cache follows imports into them.
COMPILES_IN = ("symbolix_env",)

keep_old_places()


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"ludix.{module}"), name)
    raise AttributeError(f"module 'ludix' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
