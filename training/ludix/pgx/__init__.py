"""The games for JAX, behind pgx's interface. The rules stay in Ludix's engine, which a callback reaches."""

from typing import Any

from ludix.extras import needs
from ludix.games import GAMES, stated_options
from ludix.tasks import TASKS
from ludix_core import Game
from ludix_core.checks import known_name

with needs("jax"):
    from ludix.pgx.env import Env
    from ludix.pgx.state import State

__all__ = ["Env", "State", "make"]


def make(game: str | Game, **options: Any) -> Env:
    """Make a pgx environment of any registered game.

    Args:
        game: A game's or a task's name, or a `Game`.
        **options: The game's options. Also those of `Env`: `observation` and `autoreset`.
    """
    game_type, stated = stated_options(game, options)
    made, own = game_type.with_extras(stated, ("observation", "autoreset"))
    env_id = known_name("game", game, [*GAMES, *TASKS]) if isinstance(game, str) else made.name
    return Env(made, env_id, **own)
