"""The exact solution of HexRot, by backward induction. It counts cards and knows the turn limit."""

import functools
from collections.abc import Callable

import numpy as np

from hexrot_env.bots import winning_actions
from hexrot_env.options import HexRotOptions
from hexrot_env.piece import FACES, LEGAL, PLACE, PLACE_AFTER, PLACES
from hexrot_env.solving import exploitability as exact
from hexrot_env.solving.shoes import Layer, Shoes
from ludix_core.contracts import Policy
from ludix_core.game import Game
from ludix_core.state import Position, reward

MOST_TABLE_BYTES = 1_200_000_000


class Solution:
    """The `ExactSolver` of a `game` of HexRot. Its tables are solved as they are first needed."""

    def __init__(self, game: Game) -> None:
        self.game = game
        _refuse_beyond_reach(game.options)
        self.shoes = Shoes(self.game.options)
        self._landings: dict[Layer, np.ndarray] = {}

    def value(self, position: Position) -> float:
        """Return the value of `position`."""
        states = self.game.restore(position)
        if states["over"][0]:
            return reward(states[0], int(states["to_move"][0]))
        return float(np.nanmax(self.values_of_states(states)))

    def action_values(self, position: Position) -> dict[str, float]:
        """Return the value of each legal move of `position`, by its notation."""
        states = self.game.restore(position)
        moves = self.game.legal_moves(states[0])
        values = self.values_of_states(states)[0] if moves else np.zeros(0)
        return {move: float(values[action]) for move, action in moves.items()}

    def values_of_states(self, states: np.ndarray) -> np.ndarray:
        """Return each action's value in `states`, unfinished games from the engine, with NaN if illegal."""
        games, actions = np.arange(len(states)), self.game.action_count
        mover, turns_left = states["to_move"], states["turn_limit"] - states["turns_played"]
        cards, others = states["rows"][games, mover, 0], states["rows"][games, 1 - mover, 0] - 1
        places = PLACE[states["orientation"], states["targets"][:, 0]]
        shoes = self.shoes.index(states["in_shoe"][:, 1 : self.shoes.numbers + 1])
        values = np.empty((len(states), actions))
        for layer in set(zip(turns_left.tolist(), states["shoe_size"].tolist(), strict=True)):
            rows = np.flatnonzero((turns_left == layer[0]) & (states["shoe_size"] == layer[1]))
            landings = self.landings(Layer(*layer))
            values[rows] = landings[
                PLACE_AFTER[places[rows], :actions], others[rows, None], shoes[rows, None]
            ]
        return np.where(LEGAL[places // FACES, cards, :actions], values, np.nan)

    def perfect_policy(self, states: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Share each of `states` equally among its best actions in `masks`, preferring a win at once."""
        values = self.values_of_states(states) + winning_actions(states, masks)
        best = values >= np.nanmax(values, axis=1, keepdims=True) - 1e-12
        return best / best.sum(axis=1, keepdims=True)

    def exploitability(
        self, policy: Policy | None, myopic: bool = False, report: Callable[[float], None] = lambda done: None
    ) -> float:
        """Return the expected reward of a best response to a policy, averaged over both seats.

        Args:
            policy: A function from states to probabilities, or None for the solver's own play.
            myopic: Whether the policy looks only at the target's place and its own card.
            report: A function that is told the fraction of the work done so far.
        """
        if policy is None:
            return exact.exploitability(self.shoes, self._play_perfectly, report)
        ask = exact.asked_once if myopic else exact.asked_everywhere
        return exact.exploitability(self.shoes, ask(self.game, self.shoes, policy), report)

    def _play_perfectly(self, layer: Layer, landings: np.ndarray) -> np.ndarray:
        return self.shoes.best(landings, guide=self.landings(layer))

    def landings(self, layer: Layer) -> np.ndarray:
        """Return the table of landings of `layer`, solving it when it is first needed."""
        if layer not in self._landings:
            following = None
            for link in reversed(list(self.shoes.chain(layer))):
                if link not in self._landings:
                    positions = None if following is None else self.shoes.best(following)
                    self._landings[link] = self.shoes.landings(link, positions)
                following = self._landings[link]
        return self._landings[layer]

    def summary(self) -> dict[str, float]:
        """Return seat 0's `value` over all deals, and the shares `deals_won` and `deals_lost` by force."""
        total = np.zeros(3)
        for layer, deals in self.shoes.deals().items():
            positions = self.shoes.best(self.landings(layer))
            for index, chance in deals.items():
                value = positions[index]
                total += chance * np.array([value, value > 1 - 1e-12, value < 1e-12 - 1])
        return dict(zip(("value", "deals_won", "deals_lost"), total.tolist(), strict=True))


@functools.lru_cache(maxsize=1)
def shared_solution(game: Game) -> Solution:
    """Return the one solution that all agents of `game` share, since its tables are large."""
    return Solution(game)


def _refuse_beyond_reach(options: HexRotOptions) -> None:
    if options.visible_cards > 1:
        raise ValueError(f"the solver handles one visible card, not visible_cards={options.visible_cards}")
    if options.separate_targets:
        raise ValueError("the solver handles a shared target, not separate_targets")
    # Each count of cards replaced at the deal starts a chain. Only odd or only even cards are replaced.
    sizes = options.max_card * options.copies - 1
    chains = min(sizes, (options.max_card + 1) // 2 * options.copies + 1)
    shoes_per_layer = (options.copies + 1) ** options.max_card / sizes
    needed = chains * options.turn_limit * shoes_per_layer * options.max_card * PLACES * 8
    if needed > MOST_TABLE_BYTES:
        raise ValueError(
            f"the solver's tables would take {needed / 1e9:.1f} GB, "
            f"and its limit is {MOST_TABLE_BYTES / 1e9} GB: lower copies, shoe_passes or max_card"
        )
