"""From whatever a user gives as `network` to a torch module."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn

from ludix.games import game_of
from ludix.importing import NetworkLike, import_name_of, import_object, is_import_name
from ludix.networks.base import BuiltInNetwork
from ludix.networks.modules import class_name, unwrapped
from ludix.networks.outputs import blank_memory, run_on_arrays
from ludix.networks.registry import NETWORKS, network_of_kind
from ludix_core import Batch, Game
from ludix_core.checks import brief, known_name


def make_network(
    network: NetworkLike, game: Game, width: int | None = None, network_args: Mapping[str, Any] | None = None
) -> nn.Module:
    """Return the torch module that a user means, with new weights unless it is an instance already.

    Args:
        network: A kind, "module:Class", a class, a function or an instance. A class or a function is called
            with the game, or with nothing if it takes nothing.
        game: The game that it is to play.
        width: The width of a registered kind, by default its own. Any other refuses one that it lacks.
        network_args: Keywords for a class or a function, or the settings of a kind.
    """
    source, game, keywords = find_network(network), game_of(game), dict(network_args or {})
    if kind := kind_of(source):
        return network_of_kind(game, kind, keywords if width is None else {"width": width} | keywords)
    if isinstance(source, nn.Module) and keywords:
        raise ValueError("network_args are for a constructor, and this network is an instance already")
    made = (
        source
        if isinstance(source, nn.Module)
        else source(*_arguments_for(source, game, keywords), **keywords)
    )
    if not isinstance(made, nn.Module):
        raise ValueError(f"network must be a torch module, not {brief(made)}")
    require_width(made, width)
    if any(map(nn.parameter.is_lazy, made.state_dict(keep_vars=True).values())):
        batch = Batch(game, 2, 0)
        with torch.no_grad():  # lazy layers take their sizes from their first input
            run_on_arrays(made, batch.observations, batch.masks, game.players, blank_memory(made, 2))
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


def _arguments_for(maker: Any, game: Game, keywords: dict[str, Any]) -> tuple[Game, ...]:
    causes = []
    for arguments in ((game,), ()):
        try:
            inspect.signature(maker).bind(*arguments, **keywords)
            return arguments
        except TypeError as error:
            causes.append(error)
    raise ValueError(
        f"{import_name_of(maker)} must take the game or nothing, "
        f"and then the network_args {brief(keywords)}: {causes[0]}"
    )
