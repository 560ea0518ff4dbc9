from ludix_core import Game
from ludix_core.options import Options
from ludix_core.state import restore_result, result_of
from tiny_games import recall_rules

FIELDS = ("symbols", "turn", "is_first_right", "to_move")


class Recall(Game):
    name, options_type = "recall", Options
    rules = observation = recall_rules
    players, action_count = 2, 3

    def write_options(self, states):
        pass

    def notation(self, state, action):
        return str(action)

    def position(self, state):
        return {name: state[name].tolist() for name in FIELDS} | {"result": result_of(state)}

    def read_position(self, whole, state):
        restore_result(state, whole["result"])
        for name in FIELDS:
            state[name] = whole[name]

    def conceal(self, whole, seat):
        return whole | {"symbols": "?", "is_first_right": "?"}

    def text(self, view):
        return str(view)
