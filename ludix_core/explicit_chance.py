"""A game's chance as draws whose outcomes are listed, where the engine takes them from an RNG."""

import abc
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ludix_core.state import Position, copy_of_one


class Draw(NamedTuple):
    """One random event.

    Attributes:
        subject: What it decides, in words.
        odds: The probability of each outcome that is possible, by its number, in ascending order.
        names: The name of each outcome, by its number.
        secret_of: In the deal, the only seat that sees the outcome, or None if all do.
    """

    subject: str
    odds: Mapping[int, float]
    names: Sequence[str]
    secret_of: int | None = None


def odds_of(weights: Sequence[float]) -> dict[int, float]:
    """Turn the `weights` of outcomes 0, 1, 2 and so on into the odds of a `Draw`."""
    total = sum(weights)
    return {outcome: weight / total for outcome, weight in enumerate(weights) if weight}


class ExplicitChance(abc.ABC):
    """What gives a game `env.outcomes`, and a place in OpenSpiel.

    Nothing is decided until some seat sees it, so whatever a state holds that nobody has seen is only a
    placeholder. An action makes one draw at most. Here `states` is an array of one state, unless it is said
    to be more.

    Args:
        game: The `Game`, with its options.

    Attributes:
        has_secrets: Whether one seat can know what another does not.
        outcome_count: A number above that of every outcome.
        most_actions: A bound on the actions in a game.
        most_draws: A bound on the draws in a game, with those of the deal.
    """

    has_secrets: bool
    outcome_count: int
    most_actions: int
    most_draws: int

    def __init__(self, game: Any) -> None:
        self.game = game

    @abc.abstractmethod
    def next_in_deal(self, dealt: Sequence[int]) -> Draw | None:
        """Return the draw of the deal that follows the outcomes `dealt`, or None if the deal is complete."""

    @abc.abstractmethod
    def deal(self, dealt: Sequence[int]) -> np.ndarray:
        """Return the state in which a game starts, given all the outcomes `dealt`."""

    @abc.abstractmethod
    def read_deal(self, states: np.ndarray) -> list[int]:
        """List the outcomes that dealt `states`. If no deal gives that state, the list may be anything."""

    @abc.abstractmethod
    def draw_for(self, states: np.ndarray, action: int) -> Draw | None:
        """Return the draw that a legal `action` makes in `states`, or None if it makes none."""

    @abc.abstractmethod
    def play(self, states: np.ndarray, action: int, outcome: int) -> None:
        """Change `states` by an `action` that makes a draw, so that the draw gives `outcome`."""

    @abc.abstractmethod
    def news(self, before: np.ndarray, action: int, after: np.ndarray, seat: int | None) -> str:
        """Name what `action` showed to `seat` between the states `before` and `after` it, if anything.

        None stands for an onlooker.
        """

    @abc.abstractmethod
    def retrace(
        self, states: np.ndarray, actions: Sequence[int], seat: int, random: np.random.Generator
    ) -> tuple[np.ndarray, list[int | None]]:
        """Return a start, and the outcome of each of `actions` or None, that lead to the last of `states`.

        `states` holds the state before each action and after the last, each resampled for `seat` by itself.
        `random` settles whatever the last leaves open. The result need not fit every state on the way.
        """

    def decided(self, states: np.ndarray) -> Position:
        """Return the view of `states` that holds all that any seat knows. By default it is the public one."""
        return self.game.view(states[0], "public")

    def outcomes(self, states: np.ndarray, action: int) -> Iterator[tuple[float, np.ndarray]]:
        """Yield the probability and a new state for each result of `action` that the mover can tell apart.

        `states` has been resampled for the mover, and the new states will be. The default suits a game that
        has no secrets.
        """
        draw = self.draw_for(states, action)
        for outcome, probability in draw.odds.items() if draw else [(None, 1.0)]:
            yield probability, self.after(states, action, outcome)

    def after(self, states: np.ndarray, action: int, outcome: int | None) -> np.ndarray:
        """Return a copy of `states` after a legal `action`, whose draw has `outcome`, or None for no draw."""
        states = copy_of_one(states)
        if outcome is None:
            self.game.loops.try_action(states, action)
        else:
            self.play(states, action, outcome)
        return states
