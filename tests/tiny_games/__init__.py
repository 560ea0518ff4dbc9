"""Games small enough to know the answers to."""

import ludix
from tiny_games.gamble import Gamble
from tiny_games.nim import Nim
from tiny_games.recall import Recall
from tiny_games.trees import Tree

ludix.register_game(Gamble)
ludix.register_game(Nim)
ludix.register_game(Recall)
ludix.register_game(Tree)
