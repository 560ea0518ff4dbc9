"""The options that agents were trained on, which stand in for those that a user leaves out."""

from collections.abc import Iterable, Mapping
from typing import Any

from ludix.agents.base import Agent
from ludix.agents.names import Saved, checkpoint_behind, exists, is_onnx, network_behind
from ludix.games import stated_options
from ludix_core import Game


class OtherOptionsWarning(UserWarning):
    """An agent plays under options that it was not trained on."""


def game_for(game: Any, options: Mapping[str, Any], agents: Iterable[Any]) -> Game:
    """Make a user's `game` under `options`. Runs and checkpoints among `agents` supply those left out."""
    game_type, stated = stated_options(game, options)
    return game_type(**supplied_options(game_type, stated, agents) | stated)


def supplied_options(
    game_type: type[Game], stated: Mapping[str, Any], agents: Iterable[Any]
) -> dict[str, Any]:
    """Return the options that `agents` supply beside the `stated` ones, or refuse if they disagree."""
    left_out = [option for option in game_type.options_type.names() if option not in stated]
    found = map(_supplier, agents if left_out else ())
    suppliers = [(name, game) for name, game in found if game and _are_akin(type(game), game_type)]
    supplied: dict[str, Any] = {}
    for name, game in suppliers:
        for option in (each for each in left_out if each in game.options.names()):
            if supplied.setdefault(option, value := getattr(game.options, option)) != value:
                raise ValueError(
                    f"{suppliers[0][0]} has {option}={supplied[option]}, and {name} has {option}={value}: "
                    f"give {option}, to say which game to play"
                )
    return supplied


def _are_akin(first: type[Game], second: type[Game]) -> bool:
    return issubclass(first, second) or issubclass(second, first)


def _supplier(source: Any) -> tuple[str, Game | None]:
    if isinstance(source, Agent):
        return source.name, source.trained_on and source.game
    if isinstance(name := network_behind(source), Saved) and is_onnx(name.text) and exists(name.text):
        from ludix.agents.onnx import read_onnx

        return name.text, read_onnx(name.text).game
    checkpoint = checkpoint_behind(source)
    return (str(checkpoint.path), checkpoint.game) if checkpoint else ("", None)


def caveat_for(name: str, trained_on: Game | None, game: Game) -> str:
    """Say how `game` differs from the one that the agent `name` was `trained_on`, if it does."""
    trained, playing = ({"game": each.name} | each.options.as_dict() for each in (trained_on or game, game))
    changed = (key for key in trained if trained[key] != playing.get(key, trained[key]))
    changes = [f"{key}={playing[key]} (trained on {trained[key]})" for key in changed]
    return f"{name} plays under options that it was not trained on: {', '.join(changes)}" if changes else ""
