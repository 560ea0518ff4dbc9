"""From whatever a user gives as `network` to a torch module."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from ludix.games import game_of
from ludix.importing import NetworkLike, import_name_of, import_object, is_import_name
from ludix.networks.base import BuiltInNetwork
from ludix.networks.modules import class_name, unwrapped
from ludix.networks.outputs import policy_and_value
from ludix.networks.registry import NETWORKS, network_of_kind
from ludix_core import Batch, Game
from ludix_core.checks import brief, known_name


def make_network(network: NetworkLike, game: Game, width: int | None = None) -> nn.Module:
    """Return the torch module that a user means, with new weights unless it is an instance already.

    Args:
        network: A kind, "module:Class", a class, a function or an instance. A class or a function is called
            with the game, or with nothing if it takes nothing.
        game: The game that it is to play.
        width: The width of a registered kind, by default its own. Any other refuses one that it lacks.
    """
    source, game = find_network(network), game_of(game)
    if kind := kind_of(source):
        return network_of_kind(game, kind, {} if width is None else {"width": width})
    made = source if isinstance(source, nn.Module) else source(*_arguments_for(source, game))
    if not isinstance(made, nn.Module):
        raise ValueError(f"network must be a torch module, not {brief(made)}")
    require_width(made, width)
    if any(map(nn.parameter.is_lazy, made.state_dict(keep_vars=True).values())):
        batch = Batch(game, 2, 0)
        with torch.no_grad():  # lazy layers take their sizes from their first input
            policy_and_value(made, batch.observations, batch.masks, game.players)
    return made


def find_network(network: NetworkLike) -> Callable[..., Any]:
    """Return the class, the function or the instance that a user's `network` is, or names."""
    source: Any = network
    if isinstance(network, str) and is_import_name(network):
        source = import_object("network", network)
    elif isinstance(network, str):
        source = NETWORKS[known_name("network", network, NETWORKS)]
    if not callable(source):
        raise ValueError(
            f'network must be a kind, "module:Class", a torch module or its class, not {brief(source)}'
        )
    return source


def kind_of(source: Any) -> str | None:
    """Return the kind that `source` is registered as, or None if it is not such a class."""
    return next((kind for kind, registered in NETWORKS.items() if registered is source), None)


def network_name(network: NetworkLike) -> str:
    """Return what a run's settings call a user's `network`: its kind, or "module:name"."""
    if is_import_name(network):
        return str(network)
    source = find_network(network)
    maker = type(unwrapped(source)) if isinstance(source, nn.Module) else source
    return kind_of(maker) or import_name_of(maker)


def width_of(network: nn.Module) -> int | None:
    """Return the width of a `BuiltInNetwork`, or None for any other `network`."""
    inner = unwrapped(network)
    return inner.width if isinstance(inner, BuiltInNetwork) else None


def require_width(network: nn.Module, width: int | None) -> None:
    """Refuse a user's `width` unless `network`, which is built already, has it."""
    if width not in (None, own := width_of(network)):
        fact = f"has the width {own}" if own else "sets its own sizes"
        raise ValueError(f"width={width} cannot be used, since the network {class_name(network)} {fact}")


def _arguments_for(maker: Any, game: Game) -> tuple[Game, ...]:
    for arguments in ((game,), ()):
        try:
            inspect.signature(maker).bind(*arguments)
        except TypeError:
            continue
        return arguments
    raise ValueError(
        f"{import_name_of(maker)} must take the game as its one argument, or take none: "
        "otherwise give an instance, or a function that makes one"
    )
