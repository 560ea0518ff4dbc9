"""HexRot: two players take turns rotating one polyhedron."""

from typing import Any

from ludix_core import Batch, GameEnv
from hexrot_env.game import HexRot

GAME = HexRot

__all__ = ["GAME", "HexRot", "batch", "env"]


def env(**options: Any) -> GameEnv:
    """A PettingZoo AEC environment. Takes the game's options, `render_mode`, `view` and `on_illegal`."""
    return GameEnv.of(HexRot, **options)


def batch(size: int, seed: int | None = None, **options: Any) -> Batch:
    """`size` games stepped together. Takes the game's options, `threads`, `autoreset` and `on_illegal`."""
    return Batch.of(HexRot, size, seed, **options)
