"""From whatever a user gives as `network` to a torch module."""

import inspect
from typing import Any

import torch
from torch import nn

from ludix.games import game_of
from ludix.importing import import_name_of, import_object, is_import_name
from ludix.networks.base import BuiltInNetwork, policy_and_value
from ludix.networks.modules import class_name, unwrapped
from ludix.networks.registry import NETWORKS, network_of_kind
from ludix_core import Batch, Game
from ludix_core.checks import brief, known_name


def find_network(network: Any) -> Any:
    """Turn a kind or "module:Class" into what it names. Anything else that is callable stays as it is."""
    if is_import_name(network):
        network = import_object("network", network)
    elif isinstance(network, str):
        network = NETWORKS[known_name("network", network, NETWORKS)]
    if not callable(network):
        raise ValueError(
            f'network must be a kind, "module:Class", a torch module or its class, not {brief(network)}'
        )
    return network


def kind_of(network: Any) -> str | None:
    """Return the kind of a registered class, or None for anything else, even an instance of one."""
    return next((kind for kind, registered in NETWORKS.items() if registered is network), None)


def kind_of_class_or_instance(network: Any) -> str | None:
    """Return the kind of a registered class or of an instance of one, or None for anything else."""
    return kind_of(type(unwrapped(network)) if isinstance(network, nn.Module) else network)


def make_network(network: Any, game: Game, width: int | None = None) -> nn.Module:
    """Return the torch module that a user means, with new weights unless it is an instance already.

    Args:
        network: A kind, "module:Class", a class, a function or an instance. A class or a function is called
            with the game, or with nothing if it takes nothing.
        game: The game that it is to play.
        width: The width of a registered kind, by default 64. Any other network refuses one that it lacks.
    """
    network, game = find_network(network), game_of(game)
    if kind := kind_of(network):
        return network_of_kind(game, kind, {} if width is None else {"width": width})
    made = network if isinstance(network, nn.Module) else network(*_arguments_for(network, game))
    if not isinstance(made, nn.Module):
        raise ValueError(f"network must be a torch module, not {brief(made)}")
    require_width(made, width)
    if any(map(nn.parameter.is_lazy, made.state_dict(keep_vars=True).values())):
        batch = Batch(game, 2, 0)
        with torch.no_grad():  # lazy layers take their sizes from their first input
            policy_and_value(made, batch.observations, batch.masks)
    return made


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


def recorded_name(network: Any) -> str:
    """Return what a run's settings call `network`: the kind of one of Ludix's own, or "module:name"."""
    found = find_network(network)
    kind = kind_of_class_or_instance(found)
    if kind and (NETWORKS[kind].__module__.startswith("ludix.") or network == kind):
        return kind
    if is_import_name(network):
        return str(network)
    return import_name_of(unwrapped(found) if isinstance(found, nn.Module) else found)
