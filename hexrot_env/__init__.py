"""HexRot: two players take turns rotating one polyhedron."""

from typing import Any

from hexrot_env.game import HexRot
from ludix_core import Batch, GameEnv

__all__ = ["HexRot", "batch", "env"]


def env(**options: Any) -> GameEnv:
    """An AEC environment. Takes the game's options, `render_mode`, `view`, `on_illegal` and `max_cycles`."""
    return GameEnv.of(HexRot, **options)


def batch(size: int, seed: int | None = None, **options: Any) -> Batch:
    """`size` games stepped together. Takes the game's options, `threads`, `autoreset` and `on_illegal`."""
    return Batch.of(HexRot, size, seed, **options)
