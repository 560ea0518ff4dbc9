"""What the core asks of a game's modules. A module meets a protocol by having these names at its top level.

Compiled functions take `state`, one record of the game's `STATE`. They check nothing and allocate nothing.
"""

from collections.abc import Callable, Hashable
from typing import Any, Protocol

import numpy as np

from ludix_core.layout import Layout
from ludix_core.state import Position, State

# A policy maps an array of states to the probability of each action, with one row for each state.
Policy = Callable[[np.ndarray], np.ndarray]


class Rules(Hashable, Protocol):
    """The compiled rules of a game. All their chance comes from the state's own RNG.

    Every seat sees which action is played. One more name is optional. A compiled `is_sound(state, twin)`
    tells whether a state that a user may have changed is fit to play on from, and may change `twin`, a copy
    of it. The options and the fields that every game has are checked already. Without it, `Batch.restore`
    checks each state as a position, which is slow.

    Attributes:
        STATE: The structured dtype of a state, as `ludix_core.state.state_dtype` makes it.
    """

    STATE: np.dtype

    def deal(self, state: State, /) -> None:
        """Start a new game in `state`, whose options and RNG are already set."""

    def is_legal(self, state: State, action: int, /) -> bool:
        """Tell whether the seat to act in `state` may play `action`."""

    def play(self, state: State, action: int, /) -> None:
        """Change `state` by a legal `action`, calling `end_game` if that ends the game."""

    def count_actions(self, state: State, /) -> int:
        """Count the legal actions in `state`. An unfinished game has at least one."""

    def nth_action(self, state: State, rank: int, /) -> int:
        """Return the legal action in `state` that has `rank` others before it, in any fixed order."""

    def write_mask(self, state: State, mask: np.ndarray, /) -> None:
        """Fill all of `mask`, with 1 for each legal action in `state` and 0 for the others."""

    def resample(self, state: State, seat: int, /) -> None:
        """Resample all of `state` that `seat` cannot know, from only what it knows and the RNG."""


class Observation(Hashable, Protocol):
    """The compiled encoding of what a seat sees.

    Two more names are optional, and go together. `HIDDEN` is the `Layout` of what seat 0's observation lacks,
    in values from 0 to 1, and a compiled `observe_hidden(state, out)` fills all of `out` with it.

    Attributes:
        LAYOUT: The names, shapes and dtype of the parts of an observation.
    """

    LAYOUT: Layout

    def observe(self, state: State, seat: int, out: np.ndarray, /) -> None:
        """Fill all of `out` with what `seat` sees of `state`, and with nothing that is hidden from it."""


class Images(Protocol):
    """A game's observations as images, which environments give with `observation="planes"`.

    It may also have `compact_planes`, which draws a batch's observations in the type that they have.

    Attributes:
        HIGHEST: The greatest value of each entry of an image. The least is 0.
    """

    HIGHEST: np.ndarray

    @property
    def PLANE_NAMES(self) -> tuple[str, ...]:
        """The name of each channel."""

    def planes(self, observations: Any, /) -> Any:
        """Turn flat `observations` into images of shape (..., channels, rows, columns)."""


class Bots(Hashable, Protocol):
    """A game's compiled scripted players. Their states have been resampled for the seat to act.

    The module may also be an `Evaluator`, which gives the game `search`. Three more names are optional.
    `probabilities(bot, states, masks)` gives the probability of each action, which exploitability needs.
    `MYOPIC` names the bots that look at no more than `ExactSolver.exploitability` allows for `myopic`.
    `BLIND` names those that read nothing hidden, for which the Gymnasium environments skip the resampling.
    """

    @property
    def NAMES(self) -> tuple[str, ...]:
        """The bots' names, from the weakest to the strongest."""

    def choose(self, bot: int, state: State, /) -> int:
        """Return the action that the bot at index `bot` of `NAMES` plays in `state`."""


class Evaluator(Hashable, Protocol):
    """Compiled priors and values for the leaves of a search tree."""

    def prior_logits(self, state: State, actions: np.ndarray, out: np.ndarray, /) -> None:
        """Write a logit for each of `actions` at the start of `out`, and leave `state` unchanged."""

    def evaluate(self, state: State, out: np.ndarray, /) -> None:
        """Write each seat's expected reward into `out`. It may play on in `state`, which is a copy."""


class ActionValuer(Hashable, Protocol):
    """The compiled form of a network that values actions, for self-play and search to call in their loops.

    `weights` and `work` are tuples of arrays of the module's own design. Each thread has its own `work`.
    """

    def action_values(
        self, weights: Any, work: Any, observation: np.ndarray, actions: np.ndarray, out: np.ndarray, /
    ) -> None:
        """Write at the start of `out` the observer's expected reward after each of its legal `actions`.

        It reads `weights` and the `observation`, and may leave in `work` whatever the other two need.
        """

    def seat_values(self, work: Any, action: int, out: np.ndarray, /) -> None:
        """Fill `out` with each seat's value of an `action` just valued in `work`, from the mover on."""

    def encode_sample(self, work: Any, observation: np.ndarray, action: int, out: np.ndarray, /) -> None:
        """Fill `out` with what torch needs to value `action`, for the `observation` just valued in `work`."""


class ExactSolver(Protocol):
    """The exact solution of a two-player game. Values are expected rewards for the seat to act."""

    def value(self, position: Position) -> float:
        """Return the value of `position` when both seats play perfectly."""

    def action_values(self, position: Position) -> dict[str, float]:
        """Return the value of each legal move of `position`, by its notation."""

    def values_of_states(self, states: np.ndarray) -> np.ndarray:
        """Return the value of each action in each of `states`, with NaN for illegal actions."""

    def perfect_policy(self, states: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Return perfect play's probability for each action, given `states` and their action `masks`."""

    def summary(self) -> dict[str, float]:
        """Return seat 0's `value` over all deals, and the shares `deals_won` and `deals_lost` by force."""

    def exploitability(
        self, policy: Policy | None, myopic: bool = False, report: Callable[[float], None] = ...
    ) -> float:
        """Return the expected reward of a best response to a policy, averaged over both seats.

        Args:
            policy: A function from states to probabilities, or None for the solver's own play.
            myopic: Whether the policy looks only at what decides an action's immediate outcome. It is then
                asked about far fewer positions.
            report: A function that is told the fraction of the work done so far.
        """
