from ludix_core.options import Options
from ludix_core.state import restore_result
from tiny_games import branching_rules
from tiny_games.trees import Tree


class Branching(Tree):
    name, options_type = "branching", Options
    rules = observation = branching_rules
    players, action_count = 2, branching_rules.ACTIONS

    def __init__(self):
        super(Tree, self).__init__()

    def write_options(self, states):
        pass

    def read_position(self, whole, state):
        restore_result(state, None)
        state["node"], state["to_move"] = whole["node"], branching_rules.MOVERS[whole["node"]]
