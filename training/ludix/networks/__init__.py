"""The built-in networks. A checkpoint names its network's `kind`, so a kind never changes its meaning."""

from typing import Any

from ludix.networks.base import BuiltInNetwork, policy_and_value
from ludix.networks.flat import FlatNetwork
from ludix.networks.hexrot import HexRotNetwork
from ludix.networks.symbolix import SymbolixNetwork
from ludix_core import Game
from ludix_core.checks import known_name, whole_number

__all__ = [
    "BuiltInNetwork",
    "FlatNetwork",
    "HexRotNetwork",
    "SymbolixNetwork",
    "build_network",
    "policy_and_value",
]

WIDEST = 2048
_OF_GAME = {"symbolix": SymbolixNetwork, "hexrot": HexRotNetwork}


def build_network(game: Game, width: Any = 64, kind: Any = None) -> BuiltInNetwork:
    """By default, of the kind that suits `game` best."""
    best = _OF_GAME.get(game.name, FlatNetwork)
    kinds = {network.kind: network for network in (best, FlatNetwork)}
    network = best if kind is None else kinds[known_name("network", kind, kinds)]
    return network(game, whole_number("the network's width", width, 2, WIDEST))
