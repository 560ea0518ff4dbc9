"""What the trainer and agents ask of a network."""

import abc
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import nn

from ludix.networks.modules import input_form, unwrapped
from ludix_core.checks import brief
from ludix_core.layout import Layout
from ludix_core.options import Options, option

ILLEGAL_LOGIT = -1e9  # finite, so that 0 * log 0 stays 0
_LOWEST_USUAL_LOGIT = -1e6
WIDEST = 2048


@dataclasses.dataclass(frozen=True)
class NetworkSettings(Options):
    """All that it takes to build a network again. A kind of network that needs more extends it."""

    width: int = option(64, "The width of the hidden layers.", within=(2, WIDEST))


class BuiltInNetwork(nn.Module):
    """A network that a checkpoint can rebuild, once its class is passed to `register_network`.

    `forward(observations, masks)` takes any dtype on any device. It returns a logit for each action, with
    `ILLEGAL_LOGIT` for the illegal ones, and the value for the observer. A subclass is built as
    `Network(game, **settings)`, and keeps each setting in an attribute of the same name.

    Args:
        width: The width of the hidden layers.

    Attributes:
        kind: The name under which checkpoints store it. A kind never changes its meaning.
        game_name: The one game that it can play, or None if it can play any.
        settings_type: The `NetworkSettings` class that declares and checks its settings.
        is_plain_torch: Whether `forward` uses nothing but torch, which exporting it needs.
        ppo_defaults: The settings of PPO that suit it, by name, where they are not the usual ones.
    """

    kind: str
    game_name: ClassVar[str | None] = None
    settings_type: ClassVar[type[NetworkSettings]] = NetworkSettings
    is_plain_torch: ClassVar[bool] = True
    ppo_defaults: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def stored_settings(self) -> dict[str, Any]:
        """Return the settings that its checkpoints hold."""
        return {name: getattr(self, name) for name in self.settings_type.names()}

    @property
    def device(self) -> torch.device:
        """The device that holds its weights."""
        return next(self.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        """The precision of its weights."""
        return next(self.parameters()).dtype


class ActionScores(NamedTuple):
    """What an `ActionCritic` makes of each action, laid out as the masks."""

    logits: np.ndarray
    values: np.ndarray  # for each seat, in turn order from the mover
    ends: np.ndarray  # whether the action ends the game, so that its logit and value are not learnt


Scorer = Callable[[np.ndarray, np.ndarray], ActionScores]  # of observations and masks, as a batch has them


class ActionCritic(BuiltInNetwork, abc.ABC):
    """A network that scores each action by itself in compiled code, with a value as well as a logit."""

    @abc.abstractmethod
    def scorer(self, seats: int, threads: int) -> Scorer:
        """Return what scores every legal action in games of so many `seats`, from a copy of the weights."""

    @abc.abstractmethod
    def score_listed(
        self, observations: np.ndarray, actions: np.ndarray, threads: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the logits of a row of legal `actions` for each game, and all seats' values after its first.

        A row is padded with -1, which gets `ILLEGAL_LOGIT`. Values are NaN where the game ends.
        """


def require_shapes(observations: torch.Tensor, masks: torch.Tensor, size: int, action_count: int) -> None:
    """Refuse `observations` and `masks` unless their rows have this `size` and `action_count`."""
    if observations.shape != (len(masks), size) or masks.shape[1:] != (action_count,):
        raise ValueError(
            f"expected observations of shape (n, {size}) and masks of shape (n, {action_count}), "
            f"not {tuple(observations.shape)} and {tuple(masks.shape)}"
        )


def as_stored(observations: torch.Tensor, layout: Layout) -> np.ndarray:
    """Return `observations` as a batch stores them for compiled code, unless that would change them."""
    given = observations.detach().cpu()
    stored = given.to(getattr(torch, layout.dtype.name)).contiguous().numpy()
    if given.dtype != torch.uint8:
        values = given.float().numpy()
        if not ((values == stored) & (stored >= 0) & (stored <= layout.highest)).all():
            raise ValueError(
                "this network reads the game from its observations, so it needs them as they were "
                "given: remove any wrapper that scales or normalises them, such as NormalizeObservation"
            )
    return stored


def perceptron(sizes: Sequence[int]) -> nn.Sequential:
    """Build a ReLU perceptron. Its last layer starts near zero, so the first policy is nearly uniform."""
    layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
    for layer in layers:
        nn.init.orthogonal_(layer.weight, 0.01 if layer is layers[-1] else 2**0.5)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(
        *(part for layer in layers[:-1] for part in (layer, nn.ReLU(inplace=True))), layers[-1]
    )


def policy_and_value(
    network: nn.Module, observations: np.ndarray, masks: np.ndarray, seats: int = 1
) -> tuple[torch.Tensor, torch.Tensor]:
    """Run any `network` on NumPy `observations` and `masks`, and return masked log-probabilities and values.

    A network of your own is any module whose `forward(observations, masks)` returns logits and values. It
    gets boolean masks, which it need not apply, and observations on its own device. They are `float32`,
    unless all its weights have another precision. `seats` is as for `logits_and_values`.
    """
    logits, values = run_on_arrays(network, observations, masks, seats)
    return log_policy_of(network, logits, masks), values


def run_on_arrays(
    network: nn.Module, observations: np.ndarray, masks: np.ndarray, seats: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Do as `policy_and_value` does, but return the network's own logits, which may be unmasked."""
    if not isinstance(network, nn.Module):
        raise ValueError(f"network must be a torch module, not {brief(network)}")
    seen, legal = torch.from_numpy(observations), torch.from_numpy(masks).view(torch.bool)
    if is_shipped(network):
        logits, values = network(seen, legal)
        return logits.float(), values.float()
    device, precision = input_form(network)
    return _checked_outputs(network, seen.to(device, precision, copy=True), legal.to(device), seats)


def log_policy_of(network: nn.Module, logits: torch.Tensor, masks: np.ndarray) -> torch.Tensor:
    """Turn the `logits` that `network` gave into log-probabilities of the legal actions."""
    if not is_shipped(network):
        logits = _masked(logits, torch.from_numpy(masks).view(torch.bool).to(logits.device))
    return logits.log_softmax(1)


def is_shipped(network: nn.Module) -> bool:
    """Tell whether `network` is one of Ludix's own, which take any input and whose outputs need no check."""
    return type(unwrapped(network)).__module__.startswith("ludix.networks.")


def logits_and_values(
    network: nn.Module, observations: torch.Tensor, masks: torch.Tensor, seats: int = 1
) -> tuple[torch.Tensor, torch.Tensor]:
    """Run any `network` on `observations` and boolean `masks` in torch, and return masked logits and values.

    They are in `float32`, with one row and one value for each game. An illegal action gets `ILLEGAL_LOGIT`,
    and every legal one gets far more, however low the network put it. If you give the number of `seats`, the
    network may instead value each of them, in turn order from the observer, and the values keep that axis.
    """
    logits, values = _checked_outputs(network, observations, masks, seats)
    return _masked(logits, masks), values


def _checked_outputs(
    network: nn.Module, observations: torch.Tensor, masks: torch.Tensor, seats: int
) -> tuple[torch.Tensor, torch.Tensor]:
    output, rows = network(observations, masks.clone()), masks.shape[0]
    parts = output if isinstance(output, tuple | list) else ()
    shapes = [tuple(part.shape) if isinstance(part, torch.Tensor) else None for part in parts]
    values_each_seat = seats > 1 and shapes[1:] == [(rows, seats)]
    # With one game, `squeeze` drops its axis too.
    fits = len(shapes) == 2 and (
        (shapes[0] == masks.shape or (rows == 1 and shapes[0] == masks.shape[1:]))
        and (values_each_seat or shapes[1] in ((rows,), (rows, 1)) or (rows == 1 and shapes[1] == ()))
    )
    if not fits:
        raise ValueError(
            f"a network must return logits of shape {tuple(masks.shape)} and values of shape ({rows},), "
            f"but {type(unwrapped(network)).__name__} returned {shapes or type(output).__name__}"
        )
    logits, values = output[0].float().reshape(masks.shape), output[1].float()
    return logits, values if values_each_seat else values.reshape(-1)


def _masked(logits: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    best = logits.detach().masked_fill(~masks, -torch.inf).amax(1, keepdim=True)
    raised = logits - torch.where(best < _LOWEST_USUAL_LOGIT, best, 0)
    return raised.clamp(min=ILLEGAL_LOGIT / 10).masked_fill(~masks, ILLEGAL_LOGIT)


def observers_values(values: torch.Tensor) -> torch.Tensor:
    """Return the observer's own `values`, whether or not a network gave the other seats' too."""
    return values if values.dim() == 1 else values[:, 0]
