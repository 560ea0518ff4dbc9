"""The agents that ship with the package."""

from pathlib import Path
from typing import Any

from ludix.checkpoints import Checkpoint, read_checkpoint
from ludix.games import base_game
from ludix_core import Game

FOLDER = Path(__file__).parent / "weights"
EXPERTS = FOLDER / "experts"
# The budget of `master` with two seats, which keeps the mean move under 50 ms on one core.
MASTER_SIMULATIONS = {"symbolix": 1000, "hexrot": 400}

# What a difference in each option costs when choosing among the shipped agents; any other costs 1.
_WEIGHT = {"max_card": 100, "players": 8, "level": 4}


def pretrained_checkpoint(game: Game) -> Checkpoint:
    """Return the shipped checkpoint that was trained under the options nearest to those of `game`."""
    game = base_game(game)
    shipped = [read_checkpoint(path) for path in sorted(FOLDER.glob(f"{game.name}-*.safetensors"))]
    if not shipped:
        raise ValueError(f"there is no pretrained agent for {game.name}")
    return min(shipped, key=lambda checkpoint: _distance(checkpoint.game, game))


def expert_checkpoint(game: Game) -> Checkpoint:
    """Return the shipped pattern network nearest to `game`. A game that has none gets `pretrained`."""
    game = base_game(game)
    shipped = [read_checkpoint(path) for path in sorted(EXPERTS.glob(f"{game.name}-*.safetensors"))]
    if not shipped:
        return pretrained_checkpoint(game)
    return min(shipped, key=lambda checkpoint: _distance_of_expert(checkpoint.game.options, game.options))


def default_agent(game: Game) -> str:
    """Name the opponent and advisor on the board: `pretrained`, unless `expert` knows more of the options."""
    wanted = game.options.as_dict().items()
    shipped = {"pretrained": pretrained_checkpoint(game), "expert": expert_checkpoint(game)}
    return min(shipped, key=lambda name: len(wanted - shipped[name].game.options.as_dict().items()))


def master_simulations(game: Game) -> int:
    """Return the budget of `master`. Its network runs once for each rival, so a larger table gets less."""
    return MASTER_SIMULATIONS.get(base_game(game).name, 400) // (game.players - 1)


def _distance_of_expert(trained: Any, wanted: Any) -> tuple[bool, ...]:
    """List the ways in which an expert may not fit, the worst first. It knows only what it has met."""
    return (
        trained.board != wanted.board,
        (trained.players > 2) != (wanted.players > 2),
        wanted.cards_dealt > 0 == trained.cards_dealt,
        wanted.has_special_tiles > trained.has_special_tiles,
        trained.level != wanted.level,
        trained.cards_dealt > wanted.cards_dealt,
        (trained.variant == "grand_secret") != (wanted.variant == "grand_secret"),
    )


def _distance(trained: Game, wanted: Game) -> float:
    theirs, ours = trained.options.as_dict(), wanted.options.as_dict()
    if trained.name == "symbolix":
        # Any table of three or more is more like one of four than like one of two; and cards need practice.
        for options in (theirs, ours):
            options["players"], options["level"] = options["players"] > 2, options["level"] == "advanced"
    return sum(_WEIGHT.get(name, 1) * (theirs[name] != ours[name]) for name in ours)
