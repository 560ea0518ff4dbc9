from ludix_core.state import restore_result
from tiny_games import branching_rules
from tiny_games.trees import Tree


class Branching(Tree):
    name = "branching"
    rules = observation = branching_rules
    action_count = branching_rules.ACTIONS

    def write_options(self, states):
        pass

    def read_position(self, whole, state):
        restore_result(state, None)
        state["node"], state["to_move"] = whole["node"], branching_rules.MOVERS[whole["node"]]
