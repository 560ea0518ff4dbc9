"""HexRot: two players take turns rotating one polyhedron."""

# What compiled code is made from, each part after those that it imports. It must precede the imports.
COMPILED_FROM = ("options", "piece", "engine", "observation", "bots", "solving")

from typing import Any

from hexrot_env.game import HexRot
from ludix_core import Batch, GameEnv
from ludix_core.envs.aec import ENV_OPTIONS

__all__ = ["HexRot", "batch", "env", "raw_env"]


class raw_env(GameEnv):
    """The class of the environments that `env` makes, with the same `options`. They have no wrapper."""

    metadata = GameEnv.metadata | {"name": "hexrot_v0"}

    def __init__(self, **options: Any) -> None:
        game, own = HexRot.with_extras(options, ENV_OPTIONS)
        super().__init__(game, **own)


def env(**options: Any) -> GameEnv:
    """Make a PettingZoo AEC environment of HexRot.

    Args:
        **options: The game's options, which `HexRotOptions` explains: `max_card`, `copies`, `visible_cards`,
            `separate_targets` and `shoe_passes`. Also those of `GameEnv`: `render_mode`, `view`,
            `on_illegal`, `max_cycles` and `observation`, which can only be "flat".
    """
    return raw_env(**options)


def batch(size: int, seed: int | None = None, **options: Any) -> Batch:
    """Make a batch of games of HexRot, which are stepped together.

    Args:
        size: The number of games.
        seed: The seed of the deals. With None it is a fresh one.
        **options: The game's options, as for `env`. Also those of `Batch`: `threads`, `autoreset` and
            `on_illegal`.
    """
    return Batch.of(HexRot, size, seed, **options)
