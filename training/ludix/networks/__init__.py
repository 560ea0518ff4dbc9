"""The built-in networks, and which of them is each game's default."""

from typing import Any

from ludix.games import game_of
from ludix.networks.base import BuiltInNetwork, NetworkSettings
from ludix.networks.choosing import make_network
from ludix.networks.cnn import ConvolutionalNetwork
from ludix.networks.flat import FlatNetwork, FlatValueNetwork
from ludix.networks.hexrot import HexRotNetwork
from ludix.networks.outputs import logits_and_values, policy_and_value
from ludix.networks.registry import network_of_kind, register_network
from ludix.networks.symbolix import SymbolixNetwork
from ludix.networks.symbolix_afterstates import AfterstateNetwork
from ludix.networks.symbolix_patterns import PatternNetwork
from ludix.networks.values import ValueNetwork
from ludix_core import Game

__all__ = [
    "DEFAULT_KINDS",
    "DEFAULT_VALUE_KINDS",
    "AfterstateNetwork",
    "BuiltInNetwork",
    "ConvolutionalNetwork",
    "FlatNetwork",
    "FlatValueNetwork",
    "HexRotNetwork",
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

# Only new networks go by this: a checkpoint names its own kind. Any other game gets "flat".
DEFAULT_KINDS = {"symbolix": "symbolix_afterstates", "hexrot": "hexrot_places"}
# The same for TD learning. Any other game gets "flat_values".
DEFAULT_VALUE_KINDS = {"symbolix": "symbolix_patterns"}


def default_kind(game: Game) -> str:
    """Return the kind of network that suits `game`, for a learner that needs a policy."""
    return DEFAULT_KINDS.get(game.name, "flat")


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
