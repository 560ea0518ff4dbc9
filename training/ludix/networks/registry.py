"""The networks that Ludix knows by `kind`, and how a checkpoint describes one."""

from collections.abc import Mapping
from typing import Any, TypeVar

from torch import nn

from ludix.games import base_game
from ludix.networks.base import BuiltInNetwork
from ludix_core import Game
from ludix_core.checks import brief, keyed, known_name

NETWORKS: dict[str, type[BuiltInNetwork]] = {}

NetworkType = TypeVar("NetworkType", bound=type[BuiltInNetwork])


def register_network(network_type: NetworkType) -> NetworkType:
    """Let `build_network` and checkpoints find `network_type` by its `kind`. It serves as a decorator."""
    kind = vars(network_type).get("kind")
    if (
        not issubclass(network_type, BuiltInNetwork)
        or not isinstance(kind, str)
        or kind != kind.strip().lower()
    ):
        raise ValueError(
            f"{brief(network_type)} must extend BuiltInNetwork, with a lower-case kind of its own"
        )
    if not _kind_is_free(network_type):
        raise ValueError(f"the kind {kind!r} is taken: give {network_type.__name__} another")
    NETWORKS[kind] = network_type
    return network_type


def network_of_kind(game: Game, kind: Any, settings: Mapping[str, Any]) -> BuiltInNetwork:
    """Build a registered network for `game`, with new weights."""
    network_type = NETWORKS[known_name("network", kind, NETWORKS)]
    if network_type.game_name not in (None, game.name, base_game(game).name):
        raise ValueError(f"the network {network_type.kind!r} plays {network_type.game_name}, not {game.name}")
    checked = network_type.settings_type(
        **keyed(f"the settings of {network_type.kind}", settings, (), network_type.settings_type.names())
    )
    build: Any = network_type
    return build(game, **checked.as_dict())


def describe_network(network: nn.Module) -> dict[str, Any] | None:
    """Return the kind and the settings of `network`, or None if its class has no kind of its own."""
    if isinstance(network, BuiltInNetwork) and "kind" in vars(type(network)) and _kind_is_free(type(network)):
        return {"kind": network.kind} | network.stored_settings()
    return None


def _kind_is_free(network_type: type[BuiltInNetwork]) -> bool:
    """Tell whether a class's kind is free. A notebook's cell that is run again defines the class anew."""
    kind = network_type.kind
    return kind != "custom" and repr(NETWORKS.get(kind, network_type)) == repr(network_type)
