"""The built-in networks, and which of them is each game's default."""

import warnings
from typing import Any

from ludix.games import base_game, game_of, has_base_rules
from ludix.networks.base import BuiltInNetwork, NetworkSettings
from ludix.networks.choosing import make_network
from ludix.networks.cnn import ConvolutionalNetwork
from ludix.networks.flat import FlatNetwork, FlatValueNetwork
from ludix.networks.gru import GRUNetwork
from ludix.networks.hexrot import HexRotNetwork
from ludix.networks.outputs import logits_and_values, policy_and_value
from ludix.networks.registry import NETWORKS, network_of_kind, register_network
from ludix.networks.symbolix import SymbolixNetwork
from ludix.networks.symbolix_afterstates import AfterstateNetwork
from ludix.networks.symbolix_jumps import JumpNetwork
from ludix.networks.symbolix_patterns import PatternNetwork
from ludix.networks.values import ValueNetwork
from ludix_core import Game

__all__ = [
    "AfterstateNetwork",
    "BuiltInNetwork",
    "ConvolutionalNetwork",
    "FlatNetwork",
    "FlatValueNetwork",
    "GRUNetwork",
    "HexRotNetwork",
    "JumpNetwork",
    "NetworkSettings",
    "PatternNetwork",
    "SymbolixNetwork",
    "ValueNetwork",
    "build_network",
    "default_kind",
    "logits_and_values",
    "make_network",
    "policy_and_value",
    "register_network",
]

register_network(JumpNetwork)  # here and not in its file, so that a copy of that file runs as it is

# Each game's networks for PPO and for TD, the best first. A checkpoint names its own kind.
DEFAULT_KINDS = {"symbolix": ("symbolix_afterstates", "symbolix_lines"), "hexrot": ("hexrot_places",)}
DEFAULT_VALUE_KINDS = {"symbolix": ("symbolix_patterns",)}


def default_kind(game: Game, has_policy: bool = True) -> str:
    """Return the best kind of network that fits `game`. Warn a variant that falls back to a flat one."""
    kinds, flat = (DEFAULT_KINDS, "flat") if has_policy else (DEFAULT_VALUE_KINDS, "flat_values")
    for kind in kinds.get(base_game(game).name, ()):
        if has_base_rules(game) or not NETWORKS[kind].knows_the_rules:
            return kind
    for parent in kinds.keys() & {getattr(each, "name", None) for each in type(game).__mro__}:
        warnings.warn(f"no network of {parent} fits {game.name}, which gets the weak {flat!r}", stacklevel=1)
    return flat


def build_network(game: Game, width: Any = None, kind: Any = None, **settings: Any) -> BuiltInNetwork:
    """Build a network with new weights.

    Args:
        game: The game that it is to play.
        width: The width of its hidden layers. By default it is 64, or 32 for `symbolix_afterstates`.
        kind: The name of a registered network. By default it is the one that suits the game.
        **settings: Any other settings that this kind declares.
    """
    game = game_of(game)
    settings |= {} if width is None else {"width": width}
    return network_of_kind(game, default_kind(game) if kind is None else kind, settings)
