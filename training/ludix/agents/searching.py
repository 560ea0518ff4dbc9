"""Tree search as an agent."""

import copy
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from ludix.agents.base import Agent, network_of, sample
from ludix.agents.turns import Turns
from ludix_core import Game
from ludix_core.native.threads import default_threads
from ludix_core.search.driver import SearchResult, checked_budget, search_with
from ludix_core.search.evaluators import Guide, heuristics_of

DEFAULT_SIMULATIONS = 2000
_MAX_THREADS = 8


@runtime_checkable
class _CanGuide(Protocol):
    def require_values(self) -> None: ...

    def as_guide(self, game: Game) -> Guide: ...


class SearchAgent(Agent, may_remember=False):
    """The agents `search`, `search:N:AGENT` and `master`. With no `guide`, the bots' heuristics guide it.

    At a temperature above zero, which it takes from its guide, it samples its action from the visits.
    """

    def __init__(
        self, name: str, game: Game, simulations: int = DEFAULT_SIMULATIONS, guide: Agent | None = None
    ) -> None:
        super().__init__(name, game)
        self.simulations = checked_budget(simulations)
        self.guide: Any = guide.guide or guide if isinstance(guide, SearchAgent) else guide
        self.network = network_of(self.guide)
        if guide is None:
            heuristics_of(game)  # refuses now, and not at the first move
            return
        if not isinstance(self.guide, _CanGuide):
            raise ValueError(f"search needs a network as its guide, and the agent {guide.name!r} has none")
        self.guide.require_values()
        self.files, self.trained_on, self.caveat = guide.files, guide.trained_on, guide.caveat
        self.training_steps, self.init_steps = guide.training_steps, guide.init_steps
        self.temperature = guide.temperature

    def with_temperature(self, temperature: float) -> Self:
        warmed = copy.copy(self)
        if self.network is not None:
            warmed.temperature = temperature
        return warmed

    def search(self, game: Game, states: np.ndarray, **settings: Any) -> SearchResult:
        """Search from each of `states`, with any `settings` of `search_with`."""
        guide = self.guide.as_guide(game) if self.guide else heuristics_of(game)
        threads = min(default_threads(), _MAX_THREADS)
        return search_with(guide, game, states, self.simulations, threads, **settings)

    def choose(self, turns: Turns) -> np.ndarray:
        found = self.search(turns.game, turns.checked_states(), skip_forced=True)
        if not self.temperature:
            return found.actions
        weights = (found.visits / found.visits.max(axis=1, keepdims=True)) ** (1 / self.temperature)
        with np.errstate(divide="ignore"):
            return sample(np.log(weights / weights.sum(axis=1, keepdims=True)), turns.masks, turns.uniforms())

    def advice(self, turns: Turns) -> tuple[np.ndarray, np.ndarray]:
        found = self.search(turns.game, turns.checked_states())
        return found.visits, found.values
