"""The agents that ship with the package."""

from pathlib import Path

from ludix.checkpoints import Checkpoint, read_checkpoint
from ludix_core import Game

FOLDER = Path(__file__).parent / "weights"

# What a difference in each option costs when choosing among the shipped agents; any other costs 1.
_WEIGHT = {"max_card": 100, "players": 8, "level": 4}


def pretrained_checkpoint(game: Game) -> Checkpoint:
    """Return the shipped checkpoint that was trained under the options nearest to those of `game`."""
    shipped = [read_checkpoint(path) for path in sorted(FOLDER.glob(f"{game.name}-*.safetensors"))]
    if not shipped:
        raise ValueError(f"there is no pretrained agent for {game.name}")
    return min(shipped, key=lambda checkpoint: _distance(checkpoint.game, game))


def _distance(trained: Game, wanted: Game) -> float:
    theirs, ours = trained.options.as_dict(), wanted.options.as_dict()
    if trained.name == "symbolix":
        # Any table of three or more is more like one of four than like one of two; and cards need practice.
        for options in (theirs, ours):
            options["players"], options["level"] = options["players"] > 2, options["level"] == "advanced"
    return sum(_WEIGHT.get(name, 1) * (theirs[name] != ours[name]) for name in ours)
