"""Tree search as an agent."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from ludix.agents.base import Agent, network_of, sample
from ludix.agents.turns import Turns
from ludix_core import Game
from ludix_core.native.threads import usable_cores
from ludix_core.search.driver import SearchResult, checked_budget, search_with
from ludix_core.search.evaluators import Guide, heuristic_guide, heuristics_of

DEFAULT_SIMULATIONS = 2000
_MOST_THREADS = 8


@runtime_checkable
class _CanGuide(Protocol):
    def as_guide(self, game: Game) -> Guide: ...


class SearchAgent(Agent):
    """The agents `search`, `search:N:AGENT` and `master`. With no `guide`, the bots' heuristics guide it.

    If the guide has a temperature above zero, it samples its action from the visits.
    """

    def __init__(
        self, name: str, game: Game, simulations: int = DEFAULT_SIMULATIONS, guide: Agent | None = None
    ) -> None:
        super().__init__(name, game)
        self.simulations = checked_budget(simulations)
        self.guide: Any = guide.guide or guide if isinstance(guide, SearchAgent) else guide
        self._guide_for(self.game)  # refuses now, and not at the first move
        if self.guide:
            self.files, self.trained_on, self.caveat = (
                self.guide.files,
                self.guide.trained_on,
                self.guide.caveat,
            )
        self.network = network_of(self.guide)

    def _guide_for(self, game: Game) -> Guide:
        if self.guide is None:
            return heuristic_guide(heuristics_of(game))
        if not isinstance(self.guide, _CanGuide):
            raise ValueError(
                f"search needs a network as its guide, and the agent {self.guide.name!r} has none"
            )
        return self.guide.as_guide(game)

    def search(self, game: Game, states: np.ndarray, **settings: Any) -> SearchResult:
        """Search from each of `states`, with any `settings` of `search_with`."""
        threads = min(usable_cores(), _MOST_THREADS)
        return search_with(self._guide_for(game), game, states, self.simulations, threads, **settings)

    def choose(self, turns: Turns) -> np.ndarray:
        found = self.search(turns.game, turns.checked_states(), skip_forced=True)
        if not (temperature := getattr(self.guide, "temperature", 0)):
            return found.actions
        weights = (found.visits / found.visits.max(axis=1, keepdims=True)) ** (1 / temperature)
        with np.errstate(divide="ignore"):
            return sample(np.log(weights / weights.sum(axis=1, keepdims=True)), turns.masks, turns.uniforms())

    def advice(self, turns: Turns) -> tuple[np.ndarray, np.ndarray]:
        found = self.search(turns.game, turns.checked_states())
        return found.visits, found.values
