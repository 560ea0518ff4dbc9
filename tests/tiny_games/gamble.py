from ludix_core import Game
from ludix_core.options import Options
from ludix_core.state import restore_result
from tiny_games import gamble_rules


class Gamble(Game):
    name, options_type = "gamble", Options
    rules = observation = bots = gamble_rules
    players = action_count = 3

    def write_options(self, states):
        pass

    def notation(self, state, action):
        return str(action)

    def position(self, state):
        return {"to_move": int(state["to_move"]), "die": int(state["die"])}

    def read_position(self, whole, state):
        restore_result(state, None)
        state["to_move"], state["die"] = whole["to_move"], whole["die"]

    def conceal(self, whole, seat):
        return whole | {"die": "?"}

    def text(self, view):
        return str(view)
