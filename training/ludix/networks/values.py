"""Networks that value each action in compiled code as well as in torch, for fast self-play and search."""

import abc
import collections
import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from ludix.networks.base import (
    ILLEGAL_LOGIT,
    MIN_ROWS_FOR_A_THREAD,
    BuiltInNetwork,
    as_stored,
    require_shapes,
)
from ludix.networks.outputs import LOGIT_TEMPERATURE
from ludix_core import Game
from ludix_core.compiling import compiled_for
from ludix_core.contracts import ActionValuer
from ludix_core.native.threads import in_slices, thread_budget
from ludix_core.native.unpacking import list_legal

Encoder = Callable[[np.ndarray, np.ndarray], np.ndarray]


class ValueNetwork(BuiltInNetwork, abc.ABC):
    """A network that gives each action a value from -1 to 1, and has a compiled form for TD and search.

    Its logits are those values scaled, and its value for the position is the best of them.

    Args:
        game: The game that it plays.
        width: The width of the hidden layers.

    Attributes:
        compiled_form: The `ActionValuer` module that computes the same values without torch.
    """

    compiled_form: ActionValuer
    is_plain_torch = False
    converts_and_masks = True

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(width)
        self.layout, self.action_count = game.layout, game.action_count

    @abc.abstractmethod
    def compiled_weights(self) -> Any:
        """Return a copy of the weights as the compiled form takes them."""

    @abc.abstractmethod
    def workspace(self) -> Any:
        """Allocate the memory that the compiled form needs for one thread."""

    @abc.abstractmethod
    def sample_size(self, game: Game) -> int:
        """Return the length of the row that the compiled `encode_sample` writes for a decision of `game`."""

    @abc.abstractmethod
    def sample_values(self, samples: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        """Return every seat's value after each of `actions`, from the compiled form's `samples`.

        The columns are the seats in turn order from the mover.
        """

    @abc.abstractmethod
    def action_values(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        """Return a row of values for each of `observations`, by the torch form, wherever `masks` is true."""

    def require_fit(self, game: Game) -> None:
        """Raise `ValueError` unless the compiled form, which checks nothing, can safely play `game`."""
        if (game.layout.size, game.action_count) != (self.layout.size, self.action_count):
            raise ValueError(f"this {type(self).__name__} was built for another game than {game.name}")

    def as_stored(self, observations: torch.Tensor) -> np.ndarray:
        """Return `observations` as a batch stores them, which is how compiled code reads them."""
        return as_stored(observations, self.layout)

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the masked logits and the values for `observations` and `masks`."""
        require_shapes(observations, masks, self.layout.size, self.action_count)
        needs_torch = torch.is_grad_enabled() or self.device.type != "cpu"
        values = (self.action_values if needs_torch else self.compiled_action_values)(observations, masks)
        illegal = ~masks.to(self.device, torch.bool)
        logits = (values / LOGIT_TEMPERATURE).masked_fill(illegal, ILLEGAL_LOGIT)
        return logits, values.masked_fill(illegal, -1).amax(1)

    def compiled_action_values(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        """Do as `action_values` does, by the compiled form."""
        seen, legal = self.as_stored(observations), masks.to("cpu", torch.bool).numpy()
        _, values = self._compiled_actor(seats=1)(seen, legal)
        return torch.from_numpy(np.where(legal, values[:, :, 0], 0))

    def make_encoder(self, game: Game) -> Encoder:
        """Return what turns each game's observation and action into its row for `sample_values`."""
        form, encode = (self.compiled_weights(), self.workspace()), _loops(self.compiled_form).encode

        def encoder(observations: np.ndarray, actions: np.ndarray) -> np.ndarray:
            samples = np.empty((len(actions), self.sample_size(game)), self.layout.dtype)
            encode(*form, observations, np.ascontiguousarray(actions), np.empty(self.action_count), samples)
            return samples

        return encoder

    def make_actor(self, game: Game) -> Callable[[np.ndarray, np.ndarray], tuple[None, np.ndarray]]:
        """Return the compiled form, with a copy of the weights, as a function of observations and masks."""
        self.require_fit(game)
        return self._compiled_actor(game.players)

    def _compiled_actor(self, seats: int) -> Callable[[np.ndarray, np.ndarray], tuple[None, np.ndarray]]:
        weights, value_legal = self.compiled_weights(), _loops(self.compiled_form).value_legal
        workspaces: dict[int, Any] = collections.defaultdict(self.workspace)  # one for each thread's slice

        def actor(observations: np.ndarray, masks: np.ndarray) -> tuple[None, np.ndarray]:
            values = np.empty((*masks.shape, seats), np.float32)  # only the legal actions' are written

            def work(rows: slice) -> None:
                buffers = (np.empty(self.action_count, np.int64), np.empty(self.action_count))
                legal = masks[rows].view(bool)
                value_legal(
                    weights, workspaces[rows.start], observations[rows], legal, *buffers, values[rows]
                )

            in_slices(work, len(masks), min(thread_budget.get(), len(masks) // MIN_ROWS_FOR_A_THREAD))
            return None, values

        return actor


@functools.cache
def _loops(valuer: ActionValuer) -> SimpleNamespace:
    @compiled_for(valuer)
    def value_legal(
        weights: Any,
        work: Any,
        observations: np.ndarray,
        masks: np.ndarray,
        actions: np.ndarray,
        movers_values: np.ndarray,
        out: np.ndarray,
    ) -> None:
        for row in range(len(masks)):
            legal = actions[: list_legal(masks[row], actions)]
            valuer.action_values(weights, work, observations[row], legal, movers_values)
            for index, action in enumerate(legal):
                if out.shape[2] == 1:
                    out[row, action, 0] = movers_values[index]
                else:
                    valuer.seat_values(work, action, out[row, action])

    @compiled_for(valuer)
    def encode(
        weights: Any,
        work: Any,
        observations: np.ndarray,
        actions: np.ndarray,
        movers_values: np.ndarray,
        samples: np.ndarray,
    ) -> None:
        for row, action in enumerate(actions):
            valuer.action_values(weights, work, observations[row], actions[row : row + 1], movers_values)
            valuer.encode_sample(work, observations[row], action, samples[row])

    return SimpleNamespace(value_legal=value_legal, encode=encode)
