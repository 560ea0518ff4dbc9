"""From whatever a user gives as `network` to a torch module."""

import inspect
from typing import Any

from torch import nn

from ludix.importing import import_name_of, import_object, is_import_name
from ludix.networks.registry import NETWORKS, network_of_kind
from ludix_core import Game
from ludix_core.checks import brief, known_name


def find_network(network: Any) -> Any:
    """Turn a kind or "module:Class" into what it names. Anything else that is callable stays as it is."""
    if is_import_name(network):
        network = import_object("network", network)
    elif isinstance(network, str):
        network = NETWORKS[known_name("network", network, NETWORKS)]
    if not callable(network):
        raise ValueError(
            f'network must be a kind, "module:Class", a torch module with parameters or its class, '
            f"not {brief(network)}"
        )
    return network


def kind_of(network: Any) -> str | None:
    """Return the kind of a registered class, or None for anything else, even an instance of one."""
    return next((kind for kind, registered in NETWORKS.items() if registered is network), None)


def kind_of_class_or_instance(network: Any) -> str | None:
    """Return the kind of a registered class or of an instance of one, or None for anything else."""
    return kind_of(network) or kind_of(type(network))


def make_network(network: Any, game: Game, width: int = 64) -> nn.Module:
    """Return the torch module that a user means, with new weights unless it is an instance already.

    Args:
        network: A kind, "module:Class", a class, a function or an instance. A class or a function is called
            with the game, or with nothing if it takes nothing.
        game: The game that it is to play.
        width: The width of a registered kind.
    """
    network = find_network(network)
    if kind := kind_of(network):
        return network_of_kind(game, kind, {"width": width})
    made = network if isinstance(network, nn.Module) else network(*_arguments_for(network, game))
    if not (isinstance(made, nn.Module) and list(made.parameters())):
        raise ValueError(f"network must be a torch module with parameters, not {brief(made)}")
    return made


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


def recorded_settings(network: Any) -> dict[str, Any]:
    """Return what a run's settings say of `network`: the kind of one of Ludix's own, or "module:name"."""
    found = find_network(network)
    kind = kind_of_class_or_instance(found)
    if kind and (NETWORKS[kind].__module__.startswith("ludix.") or network == kind):
        return {"network": kind} | ({} if kind_of(found) else {"width": found.width})
    return {"network": network if is_import_name(network) else import_name_of(found)}
