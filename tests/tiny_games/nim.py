import dataclasses

from ludix_core import Game
from ludix_core.checks import keyed, whole_number
from ludix_core.options import Options, option
from ludix_core.state import restore_result, result_of
from tiny_games import nim_rules


@dataclasses.dataclass(frozen=True)
class NimOptions(Options):
    most_sticks: int = option(10, "the largest pile dealt", within=(1, nim_rules.MOST_STICKS))


class Nim(Game):
    name, options_type = "nim", NimOptions
    rules = observation = nim_rules
    players, action_count = 2, 3

    def write_options(self, states):
        states["most_sticks"] = self.options.most_sticks

    def notation(self, state, action):
        return f"take {action + 1}"

    def position(self, state):
        return {
            "game": "nim",
            "sticks": int(state["sticks"]),
            "to_move": int(state["to_move"]),
            "result": result_of(state),
        }

    def read_position(self, whole, state):
        whole = keyed("the position", whole, ("game", "sticks", "to_move"), ["result"])
        restore_result(state, whole.get("result"))
        state["sticks"] = whole_number("sticks", whole["sticks"], not state["over"], self.options.most_sticks)
        state["to_move"] = whole_number("to_move", whole["to_move"], 0, 1)

    def conceal(self, whole, seat):
        return whole

    def text(self, view):
        return "|" * view["sticks"] + f"\nSeat {view['to_move']} to take."
