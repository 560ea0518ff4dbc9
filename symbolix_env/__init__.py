"""Symbolix: a capture game with face-down tiles, for 2 to 6 players."""

from typing import Any

from ludix_core import Batch, GameEnv
from symbolix_env.game import Symbolix

__all__ = ["Symbolix", "batch", "env"]


def env(**options: Any) -> GameEnv:
    """An AEC environment. Takes the game's options, `render_mode`, `view`, `on_illegal` and `max_cycles`."""
    return GameEnv.of(Symbolix, **options)


def batch(size: int, seed: int | None = None, **options: Any) -> Batch:
    """`size` games stepped together. Takes the game's options, `threads`, `autoreset` and `on_illegal`."""
    return Batch.of(Symbolix, size, seed, **options)
