"""What any Ludix game needs: the game protocol, the AEC and batch adapters, records and search."""

from ludix_core.aec import GameEnv
from ludix_core.batch import Batch
from ludix_core.game import Game
from ludix_core.records import Record

__all__ = ["Batch", "Game", "GameEnv", "Record"]
