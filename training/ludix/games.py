"""The games that Ludix knows by name, and the tasks, whose names go wherever a game's does."""

import contextlib
import functools
from collections.abc import Collection, Mapping
from typing import Any

import gymnasium
import pettingzoo

import hexrot_env
import symbolix_env
from hexrot_env import hexrot_v0 as hexrot_v0
from ludix.importing import import_name_of
from ludix.tasks import TASKS
from ludix.wrappers import HARMLESS_IN_NEW_GAMES, HARMLESS_TO_AGENTS, unwrapped_env
from ludix_core import Game, GameEnv
from ludix_core.checks import brief, known_name
from symbolix_env import symbolix_v0 as symbolix_v0

GAMES: dict[str, type[Game]] = {}
# How `exploit` trains a response in each game. Any other gets the defaults of `train`.
RESPONSE_SETTINGS: dict[str, dict[str, Any]] = {
    "symbolix": {
        "algorithm": "td",
        "init": "expert",
        # It learns with little noise, since TD's defaults undo more of `expert` than a few minutes put back.
        "learning_rate": 0.0005,
        "td_lambda": 0.4,
        "softmax_temperature": 0.01,
        "parallel_games": 256,
        "minibatches": 4,
    }
}


def register_game(game_type: type[Game]) -> None:
    """Let training, the arena, records, the command line, Gymnasium and PettingZoo find `game_type`."""
    name, env_id = game_type.name, f"ludix/{game_type.__name__}-v0"
    if name != name.strip().lower():
        raise ValueError(f"a game's name is in lower case, with no space around it, unlike {brief(name)}")
    # A class that is defined again, as when a notebook's cell is run again, may replace itself.
    if name in TASKS or import_name_of(GAMES.get(name, game_type)) != import_name_of(game_type):
        raise ValueError(f"the name {name!r} is taken: give {game_type.__name__} a `name` of its own")
    if env_id in gymnasium.registry and (owner := gymnasium.spec(env_id).kwargs["game"]) != name:
        raise ValueError(f"{env_id} is the id of {owner}: give the class of {name} another name")
    is_new = name not in GAMES
    GAMES[name] = game_type
    if not is_new:
        return
    _register_ids(env_id, name)
    for task in TASKS.values():
        if task.game == game_type.name:
            _, word, version = task.name.split("-")
            _register_ids(f"ludix/{game_type.__name__}{word.capitalize()}-{version}", task.name)


def _register_ids(env_id: str, name: str) -> None:
    gymnasium.register(
        env_id,
        entry_point="ludix.single_agent:SeatEnv",
        vector_entry_point="ludix.single_agent:SeatVectorEnv",
        kwargs={"game": name},
    )
    if hasattr(pettingzoo, "register"):  # from 1.27
        pettingzoo.register("aec", env_id, functools.partial(make_env, name))


def find_game(name: Any) -> type[Game]:
    """Return the registered game class with this `name`, in any letter case."""
    return GAMES[known_name("game", name, GAMES)]


def make_game(game: str | Game, **options: Any) -> Game:
    """Make the `Game` of the name or the task `game` under `options`. Given a `Game`, change those options.

    Whatever has a game, such as an environment, a run or a record, stands for it.
    """
    game_type, stated = stated_options(game, options)
    return game if isinstance(game, Game) and not options else game_type(**stated)


def stated_options(game: Any, values: Mapping[str, Any]) -> tuple[type[Game], dict[str, Any]]:
    """Return the class of a user's `game`, and their `values` with the options that `game` itself states.

    A game's name states none. A `Game` states all, and `values` may change them. A task's may not change.
    """
    if isinstance(game, type) and issubclass(game, Game):
        return stated_options(game(), {})[0], dict(values)
    if not isinstance(game, str):
        whole = game_of(game, HARMLESS_IN_NEW_GAMES)
        return type(whole), whole.options.as_dict() | dict(values)
    if (name := known_name("game", game, [*GAMES, *TASKS])) in GAMES:
        return GAMES[name], dict(values)
    task = TASKS[name]
    for option, fixed in task.options.items():
        if option in values and GAMES[task.game].options_type.checked(option, values[option]) != fixed:
            raise ValueError(
                f"the task {name} has {option}={fixed}, not {values[option]}: "
                f"for other options, name the game {task.game}"
            )
    return GAMES[task.game], {**values, **task.options}


def make_env(game: str | Game, **options: Any) -> GameEnv:
    """Make a PettingZoo AEC environment of any registered game.

    Args:
        game: A game's or a task's name, or a `Game`.
        **options: The game's options. Also those of `GameEnv`: `render_mode`, `view`, `on_illegal`,
            `max_cycles` and `observation`.
    """
    game_type, stated = stated_options(game, options)
    return GameEnv.of(game_type, **stated)


def game_of(source: Any, harmless: Collection[str] = HARMLESS_TO_AGENTS) -> Game:
    """Return the game of `source`: a `Game`, its name, a batch, or an environment in `harmless` wrappers."""
    if isinstance(source, str):
        return make_game(source)
    game = source if isinstance(source, Game) else getattr(unwrapped_env(source, harmless), "game", None)
    if not isinstance(game, Game):
        raise ValueError(f"expected a game, its name, or a Ludix environment or batch, not {brief(source)}")
    # Scores, records and checkpoints know a game only by its name.
    named = GAMES.get(game.name, type(game))
    if named is not type(game) and _definition(named) != _definition(type(game)):
        require_registered(type(game))
    return game


def require_registered(game_type: type[Game]) -> None:
    """Raise `ValueError` unless `game_type` can be found by its name, which is all that files hold."""
    if GAMES.get(game_type.name) is not game_type:
        own, name = game_type.__name__, game_type.name
        is_taken = import_name_of(GAMES.get(name, game_type)) != import_name_of(game_type)
        cause = (
            f"is another game than {name}: give it a `name` of its own, and"
            if is_taken
            else "is not registered:"
        )
        raise ValueError(f"{own} {cause} call ludix.register_game({own})")


def base_game(game: Game) -> Game:
    """Return the game whose networks and trained agents fit `game`.

    That is its eldest registered ancestor with the same layout of observations and the same actions, under
    the same options. Failing that, it is `game` itself.
    """
    options = game.options.as_dict()
    for parent in reversed([each for each in type(game).__mro__[1:] if each in GAMES.values()]):
        # The variant may have options that the parent refuses.
        with contextlib.suppress(ValueError, KeyError):
            twin: Game = parent(**{name: options[name] for name in parent.options_type.names()})  # type: ignore[attr-defined]
            if (twin.layout.parts, twin.action_count) == (game.layout.parts, game.action_count):
                return twin
    return game


def have_same_base(first: Game, second: Game) -> bool:
    """Tell whether two games are the same but for their options, or have the same `base_game`."""
    return first.name == second.name or base_game(first).name == base_game(second).name


def has_base_rules(game: Game) -> bool:
    """Tell whether an action does in `game` just what it does in its `base_game`."""
    return game.rules.play is base_game(game).rules.play


def _definition(game_type: type[Game]) -> tuple[Any, ...]:
    return game_type.rules, game_type.observation, game_type.write_options


register_game(symbolix_env.Symbolix)
register_game(hexrot_env.HexRot)
