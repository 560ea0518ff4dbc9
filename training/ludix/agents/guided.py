"""Tree search with a network as its guide."""

import numpy as np

from ludix.agents.base import sample
from ludix.agents.network import NetworkAgent
from ludix.agents.scripted import SearchingAgent, search_threads
from ludix.agents.turns import Turns
from ludix.networks import ValueNetwork
from ludix.networks.modules import unwrapped
from ludix_core import Game
from ludix_core.search.guided import search_in_batches, search_with_values
from ludix_core.search.heuristic import SearchResult


class GuidedSearchAgent(SearchingAgent):
    """The agents `search:N:AGENT` and `master`, which search with the network of `guide`.

    It plays the most visited action. If the guide has a temperature above zero, it samples from the visits.
    """

    def __init__(self, name: str, game: Game, guide: NetworkAgent, simulations: int) -> None:
        super().__init__(name, game, simulations)
        guide.require_values()
        self.guide, self.network, self.files = guide, guide.network, guide.files
        self.trained_on, self.caveat = guide.trained_on, guide.caveat

    def search(self, game: Game, states: np.ndarray, questions: np.ndarray | None = None) -> SearchResult:
        """Search from each of `states`, to choose an action, or else to answer one of `questions`."""
        network = unwrapped(self.network)
        if not isinstance(network, ValueNetwork):
            return search_in_batches(self._evaluate, game, states, self.simulations, questions)
        network.require_fit(game)
        weights = network.compiled_weights()
        if not all(np.isfinite(table).all() for table in weights):  # ReLU would hide a NaN
            raise ValueError(f"the network of {self.name!r} holds NaN or infinity")
        return search_with_values(
            network.compiled_form,
            weights,
            network.workspace,
            game,
            states,
            self.simulations,
            search_threads(),
            questions,
        )

    def _evaluate(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_policy, values = self.guide.evaluate(observations, masks)
        return log_policy.float().numpy(), values.float().numpy()

    def choose(self, turns: Turns) -> np.ndarray:
        actions, has_choice = turns.masks.argmax(axis=1), turns.masks.sum(axis=1) > 1
        found = self.search(turns.game, turns.checked_states()[has_choice])
        actions[has_choice] = found.actions
        if temperature := self.guide.temperature:
            weights = (found.visits / found.visits.max(axis=1, keepdims=True)) ** (1 / temperature)
            with np.errstate(divide="ignore"):
                log_policy = np.log(weights / weights.sum(axis=1, keepdims=True))
            actions[has_choice] = sample(log_policy, turns.masks[has_choice], turns.uniforms()[has_choice])
        return actions
