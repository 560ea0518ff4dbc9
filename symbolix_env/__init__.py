"""Symbolix: a capture game with face-down tiles, for 2 to 6 players."""

# What compiled code is made from, each part after those that it imports. It must precede the imports.
COMPILED_FROM = ("board", "tiles", "sizes", "engine", "bots", "encoding")

from typing import Any

from ludix_core import Batch, GameEnv
from ludix_core.envs.aec import ENV_OPTIONS
from symbolix_env.game import Symbolix

__all__ = ["Symbolix", "batch", "env", "raw_env"]


class raw_env(GameEnv):
    """The class of the environments that `env` makes, with the same `options`. They have no wrapper."""

    metadata = GameEnv.metadata | {"name": "symbolix_v0"}

    def __init__(self, **options: Any) -> None:
        game, own = Symbolix.with_extras(options, ENV_OPTIONS)
        super().__init__(game, **own)


def env(**options: Any) -> GameEnv:
    """Make a PettingZoo AEC environment of Symbolix.

    Args:
        **options: The game's options, which `SymbolixOptions` explains: `players`, `level`, `variant`,
            `special_tiles`, `cards_per_player`, `secret_colours`, `step_back`, `quiet_limit` and `board`.
            Also those of `GameEnv`: `render_mode`, `view`, `on_illegal`, `max_cycles` and `observation`.
    """
    return raw_env(**options)


def batch(size: int, seed: int | None = None, **options: Any) -> Batch:
    """Make a batch of games of Symbolix, which are stepped together.

    Args:
        size: The number of games.
        seed: The seed of the deals. With None it is a fresh one.
        **options: The game's options, as for `env`. Also those of `Batch`: `threads`, `autoreset` and
            `on_illegal`.
    """
    return Batch.of(Symbolix, size, seed, **options)
