"""From whatever a user gives as `network` to a torch module."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from ludix.games import game_of
from ludix.importing import NetworkLike, import_name_of, import_object, is_import_name
from ludix.networks.base import BuiltInNetwork, policy_and_value
from ludix.networks.modules import class_name, copy_of, unwrapped
from ludix.networks.registry import NETWORKS, network_of_kind
from ludix_core import Batch, Game
from ludix_core.checks import brief, known_name


@dataclasses.dataclass(frozen=True)
class NetworkChoice:
    """A user's `network`, once it has been read. Called with a game, it gives the module.

    Attributes:
        source: An instance, or a class or a function that makes one.
        kind: The registered kind of that class or instance, or None.
        name: What a run's settings call it: the kind of one of Ludix's own, or "module:name".
    """

    source: Callable[..., Any]
    kind: str | None
    name: str

    @classmethod
    def of(cls, network: NetworkLike) -> "NetworkChoice":
        """Read a kind, "module:Class", a class, a function or an instance."""
        if isinstance(network, NetworkChoice):
            return network
        source: Any = network
        if isinstance(network, str):
            is_import = is_import_name(network)
            source = (
                import_object("network", network)
                if is_import
                else NETWORKS[known_name("network", network, NETWORKS)]
            )
        if not callable(source):
            raise ValueError(
                f'network must be a kind, "module:Class", a torch module or its class, not {brief(source)}'
            )
        maker = type(unwrapped(source)) if isinstance(source, nn.Module) else source
        kind = next((kind for kind, registered in NETWORKS.items() if registered is maker), None)
        if kind and (maker.__module__.startswith("ludix.") or network == kind):
            return cls(source, kind, kind)
        return cls(source, kind, str(network) if is_import_name(network) else import_name_of(maker))

    @property
    def is_built_by_kind(self) -> bool:
        """Whether it is a registered class, which takes settings such as a width."""
        return self.kind is not None and not isinstance(self.source, nn.Module)

    def copy(self) -> "NetworkChoice":
        """Return the same choice, with a copy of any instance."""
        return dataclasses.replace(self, source=copy_of(self.source))

    def __call__(self, game: Game, width: int | None = None) -> nn.Module:
        if self.is_built_by_kind:
            return network_of_kind(game, self.kind, {} if width is None else {"width": width})
        source = self.source
        made = source if isinstance(source, nn.Module) else source(*_arguments_for(source, game))
        if not isinstance(made, nn.Module):
            raise ValueError(f"network must be a torch module, not {brief(made)}")
        require_width(made, width)
        if any(map(nn.parameter.is_lazy, made.state_dict(keep_vars=True).values())):
            batch = Batch(game, 2, 0)
            with torch.no_grad():  # lazy layers take their sizes from their first input
                policy_and_value(made, batch.observations, batch.masks, game.players)
        return made


def make_network(network: NetworkLike, game: Game, width: int | None = None) -> nn.Module:
    """Return the torch module that a user means, with new weights unless it is an instance already.

    Args:
        network: A kind, "module:Class", a class, a function or an instance. A class or a function is called
            with the game, or with nothing if it takes nothing.
        game: The game that it is to play.
        width: The width of a registered kind, by default its own. Any other refuses one that it lacks.
    """
    return NetworkChoice.of(network)(game_of(game), width)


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
