import dataclasses

from ludix_core import Game
from ludix_core.options import Options, option
from ludix_core.state import restore_result
from tiny_games import tree_rules


@dataclasses.dataclass(frozen=True)
class TreeOptions(Options):
    root: int = option(0, "the first node", within=(0, 4))


class Tree(Game):
    name, options_type = "tree", TreeOptions
    rules = observation = tree_rules
    action_count = 2

    def __init__(self, **options):
        super().__init__(**options)
        self.players = 3 if self.options.root == 4 else 2

    def write_options(self, states):
        states["root"] = self.options.root

    def notation(self, state, action):
        return str(action)

    def position(self, state):
        return {"node": int(state["node"])}

    def read_position(self, whole, state):
        restore_result(state, None)
        state["node"], state["to_move"] = whole["node"], tree_rules.NODES[whole["node"], 0]

    def conceal(self, whole, seat):
        return whole

    def text(self, view):
        return str(view)
