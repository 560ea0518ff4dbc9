"""What the Show menu lays over the board."""

from typing import Any

from ludix.playing.advice import Advice, Advisor
from ludix.playing.controls import Control, menu
from ludix_core import GameEnv
from ludix_core.checks import known_name
from ludix_core.clicks import Clicks


class Overlay:
    """The chosen overlay. It keeps the advice for the last position, so that clicking does not ask again."""

    def __init__(self, advisor: Advisor, has_tries: bool = False) -> None:
        self.advisor, self._has_tries = advisor, has_tries
        self.name = "tried" if "tried" in self._choices() else "none"
        self._last: tuple[Any, Advice] | None = None

    def _choices(self) -> dict[str, str]:
        has_solver = self.advisor.has_solver
        return {
            "none": "nothing",
            **({"tried": "my move's value"} if has_solver and self._has_tries else {}),
            "agent": "an agent's probabilities",
            **({"search": "what search finds"} if self.advisor.can_search else {}),
            **({"solver": "exact values"} if has_solver else {}),
        }

    def choose(self, name: Any) -> None:
        """Show the overlay with this `name` from now on."""
        self.name = known_name("overlay", name, self._choices())

    def follow(self, advisor: Advisor) -> None:
        """Take advice from `advisor` from now on, and drop an overlay that it cannot give."""
        self.advisor, self._last = advisor, None
        self.name = self.name if self.name in self._choices() else "none"

    def menu(self) -> Control:
        """Describe the Show menu."""
        return menu("overlay", "Show", self._choices(), self.name)

    def parts(self, env: GameEnv, clicks: Clicks) -> dict[str, Any]:
        """Return a frame's badges and list of advice for the seat to act, who has made `clicks`."""
        if self.name in ("none", "tried") or not clicks.spellings:
            return {}
        advice = self._advice(env)
        best = list(map(list, advice.best_moves()))
        return {"badges": _badges(advice, clicks), "advice": {"heading": advice.heading(), "moves": best}}

    def on_tried_move(self, env: GameEnv, move: str | None) -> str:
        """Give the exact value of a `move` that waits to be committed, unless nothing is to be shown."""
        if move is None or self.name == "none" or not self.advisor.has_solver:
            return ""
        exact = self.advisor.solution(env)
        value, best = exact.format(exact.moves[move]), exact.format(max(exact.moves.values()))
        return f" Its exact value is {value}, " + (
            "which is the best." if value == best else f"and the best is {best}."
        )

    def _advice(self, env: GameEnv) -> Advice:
        key = (self.name, env.snapshot().tobytes())
        if self._last is None or self._last[0] != key:
            ask = {
                "agent": self.advisor.policy,
                "search": self.advisor.search,
                "solver": self.advisor.solution,
            }
            self._last = key, ask[self.name](env)
        return self._last[1]


def _badges(advice: Advice, clicks: Clicks) -> dict[str, str]:
    """Label each next pick with the best value, or the total probability, of the moves that it leads to."""
    combine: Any = max if advice.exact else sum
    numbers = {pick: combine(advice.moves[move] for move in moves) for pick, moves in clicks.offers().items()}
    return {pick: advice.format(number) for pick, number in numbers.items() if advice.exact or number >= 0.01}
