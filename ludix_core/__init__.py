"""What any Ludix game needs: the game protocol, the AEC and batch adapters, records and search."""

# What compiled code is made from, each part after those that it imports. It must precede the imports.
COMPILED_FROM = ("caching", "compiling", "layout", "state", "chance", "native", "search")

from ludix_core.envs.aec import GameEnv
from ludix_core.envs.batch import Batch
from ludix_core.game import Game
from ludix_core.records.record import Record

__all__ = ["Batch", "Game", "GameEnv", "Record"]
