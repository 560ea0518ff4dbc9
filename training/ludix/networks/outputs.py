"""Running any network: what it is given, what it may return, and the masking of its logits.

Shapes are written with B games, A actions, and S seats valued. S is 1, or the number of players, who are
then in turn order from the mover.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from ludix.networks.base import ILLEGAL_LOGIT
from ludix.networks.modules import class_name, declared, input_form, to_device, unwrapped
from ludix_core.checks import brief

# A network with no policy has its action values over this as logits, which favours the few best actions.
LOGIT_TEMPERATURE = 0.05
_LOWEST_USUAL_LOGIT = -1e6


class Output(NamedTuple):
    """What a network gave, checked and in `float32`."""

    logits: torch.Tensor | None  # [B, A], not masked yet; None if it has no policy
    values: torch.Tensor  # [B, S] of the positions, or [B, A, S] of the actions
    extras: dict[str, torch.Tensor]  # its third output, if it gave one


def memory_size(network: nn.Module) -> int:
    """Return the length of the memory that `network` has for each seat: 0 unless it is recurrent."""
    return getattr(unwrapped(network), "memory_size", 0)


def blank_memory(network: nn.Module, games: int) -> np.ndarray:
    """Return the memory of `network` at the start of so many `games`."""
    return np.zeros((games, memory_size(network)), np.float32)


def has_critic(network: nn.Module) -> bool:
    """Tell whether `network` has a critic that sees the true state."""
    return hasattr(unwrapped(network), "value_from_state")


def policy_and_value(
    network: nn.Module, observations: np.ndarray, masks: np.ndarray, seats: int = 1
) -> tuple[torch.Tensor, torch.Tensor]:
    """Run any `network` on NumPy `observations` and `masks`, and return masked log-probabilities and values.

    A network of your own is any module whose `forward(observations, masks)` returns logits and values. It
    gets boolean masks, which it need not apply, and observations on its own device. They are `float32`,
    unless all its weights have another precision. `seats` is as for `logits_and_values`.
    """
    logits, values = run_on_arrays(network, observations, masks, seats)
    return masked_for(network, logits, masks).log_softmax(1), values


def logits_and_values(
    network: nn.Module, observations: torch.Tensor, masks: torch.Tensor, seats: int = 1
) -> tuple[torch.Tensor, torch.Tensor]:
    """Run any `network` on `observations` and boolean `masks` in torch, and return masked logits and values.

    They are in `float32`, with one row and one value for each game. An illegal action gets `ILLEGAL_LOGIT`,
    and every legal one gets far more, however low the network put it. If you give the number of `seats`, the
    network may instead value each of them, in turn order from the observer, and the values keep that axis.
    """
    logits, values = _for_positions(_run(network, observations, masks, seats), masks)
    return _masked(logits, masks), values


def run_on_arrays(
    network: nn.Module,
    observations: np.ndarray,
    masks: np.ndarray,
    seats: int,
    memory: np.ndarray | None = None,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Do as `policy_and_value` does, but the logits may be unmasked. Any `memory` is advanced in place."""
    if not isinstance(network, nn.Module):
        raise ValueError(f"network must be a torch module, not {brief(network)}")
    seen, legal = inputs_for(network, observations, masks)
    return _for_positions(_run(network, seen, legal, seats, memory), legal)


def observers_values(values: torch.Tensor) -> torch.Tensor:
    """Return the observer's own `values`, whether or not a network gave the other seats' too."""
    return values if values.dim() == 1 else values[:, 0]


def seat_shares(seats: int) -> np.ndarray:
    """Return what each of so many `seats` gets when the mover gains 1: the others share the cost."""
    return np.array([1] + [-1 / (seats - 1) for _ in range(1, seats)], np.float32)


def inputs_for(
    network: nn.Module, observations: np.ndarray, masks: np.ndarray
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return a batch's `observations` and `masks` as the tensors that `network` takes."""
    if declared(network, "converts_and_masks"):
        return torch.from_numpy(observations), torch.from_numpy(masks).view(torch.bool)
    device, precision = input_form(network)
    seen = to_device(observations.copy(), device, precision)  # a copy, which the network may write into
    return seen, to_device(masks.view(bool), device)


def masked_for(network: nn.Module, logits: torch.Tensor, masks: np.ndarray) -> torch.Tensor:
    """Mask the `logits` that `network` gave, unless it has done so itself."""
    if declared(network, "converts_and_masks"):
        return logits
    return _masked(logits, to_device(masks.view(bool), logits.device))


def call_forward(
    network: nn.Module, observations: torch.Tensor, masks: torch.Tensor, seats: int, memory: Any = None
) -> Output:
    """Call the network's `forward`, and check what it returns. A `memory` in NumPy is advanced in place."""
    games, actions = masks.shape
    if memory_size(network):
        output, extras = _call_with_memory(network, observations, _own_copy(network, masks), memory)
    else:
        output, extras = _without_extras(network(observations, _own_copy(network, masks)))
    logit_shape, value_shape = _shapes_of(output)
    of_actions = value_shape in ((games, actions, 1), (games, actions, seats))
    of_positions = value_shape in ((games,), (games, 1), (games, seats))
    is_squeezed = games == 1 and value_shape in ((), (seats,))
    has_logits = logit_shape == (games, actions) or (games == 1 and logit_shape == (actions,))
    if has_logits and (of_positions or is_squeezed):
        return Output(output[0].float().reshape(games, actions), _with_seat_axis(output[1], games), extras)
    if of_actions and (has_logits or output[0] is None):
        return Output(
            output[0].float().reshape(games, actions) if has_logits else None, output[1].float(), extras
        )
    raise ValueError(
        f"a network must return logits of shape {(games, actions)} and values of shape ({games},), "
        f"or {(games, actions, 1)} for each action, but {class_name(network)} returned {_described(output)}"
    )


def _call_with_memory(
    network: nn.Module, observations: torch.Tensor, masks: torch.Tensor, memory: Any
) -> tuple[Any, dict[str, torch.Tensor]]:
    if memory is None:
        raise ValueError(f"{class_name(network)} is recurrent, and only PPO and agents carry its memory")
    output, extras = _without_extras(
        network(observations, masks, to_device(memory, *input_form(network)).clone())
    )
    if getattr(extras.get("memory"), "shape", None) != memory.shape:
        raise ValueError(
            f'{class_name(network)} has a memory_size, so it must return a third output, {{"memory": ...}}, '
            f"with its next memory, of shape {tuple(memory.shape)}"
        )
    if isinstance(memory, np.ndarray):
        memory[:] = extras["memory"].detach().float().cpu().numpy()
    return output, extras


def _without_extras(output: Any) -> tuple[Any, dict[str, torch.Tensor]]:
    has_extras = isinstance(output, tuple | list) and len(output) == 3 and isinstance(output[2], dict)
    return (output[:2], output[2]) if has_extras else (output, {})


def call_critic(
    network: nn.Module, observations: np.ndarray, states: np.ndarray, movers: np.ndarray, seats: int
) -> torch.Tensor:
    """Call the network's `value_from_state`, and return values [B, S] for so many `seats`."""
    (device, precision), critic = input_form(network), unwrapped(network).value_from_state
    inputs = (to_device(each.copy(), device, precision) for each in (observations, states))
    values = critic(*inputs, to_device(movers.copy(), device))  # type: ignore[operator]
    if getattr(values, "shape", None) not in ((len(movers),), (len(movers), 1)):
        raise ValueError(
            f"value_from_state must return values of shape ({len(movers)},), not {_described([values])}"
        )
    return values.float().reshape(-1, 1) * to_device(seat_shares(seats), device)


def call_score_actions(
    network: nn.Module,
    observations: torch.Tensor,
    masks: torch.Tensor,
    seats: int,
    games: torch.Tensor,
    actions: torch.Tensor,
) -> Output:
    """Call the network's `score_actions` on M actions, and return logits [M] and values [M, S]."""
    scorer: Any = unwrapped(network)
    output, extras = _without_extras(
        scorer.score_actions(observations, _own_copy(network, masks), games, actions)
    )
    logit_shape, value_shape = _shapes_of(output)
    count = len(actions)
    has_logits = logit_shape in ((count,), (count, 1))
    if value_shape in ((count,), (count, 1), (count, seats)) and (has_logits or output[0] is None):
        return Output(
            output[0].float().flatten() if has_logits else None, _with_seat_axis(output[1], count), extras
        )
    raise ValueError(
        f"score_actions must return logits of shape ({count},) and values of shape ({count},) or "
        f"{(count, seats)}, but that of {class_name(network)} returned {_described(output)}"
    )


def score_legal_actions(
    network: nn.Module, observations: torch.Tensor, masks: torch.Tensor, seats: int
) -> Output:
    """Call the network's `score_actions` on every legal action, and lay the results out as `masks`."""
    legal = masks.nonzero(as_tuple=True)
    logits, values, extras = call_score_actions(network, observations, masks, seats, *legal)
    if logits is not None:
        logits = logits.new_full(masks.shape, ILLEGAL_LOGIT).index_put_(legal, logits)
    return Output(logits, values.new_zeros(*masks.shape, values.shape[1]).index_put_(legal, values), extras)


def _own_copy(network: nn.Module, masks: torch.Tensor) -> torch.Tensor:
    return masks if declared(network, "converts_and_masks") else masks.clone()  # a user's may write into them


def _run(
    network: nn.Module, observations: torch.Tensor, masks: torch.Tensor, seats: int, memory: Any = None
) -> Output:
    if declared(network, "score_actions") and not declared(network, "forward"):
        return score_legal_actions(network, observations, masks, seats)
    return call_forward(network, observations, masks, seats, memory)


def _for_positions(output: Output, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return logits [B, A], and the positions' values: [B], or [B, S] if S is above 1.

    From action values Q, a position is worth Σ π(a) Q(a). With no policy π, it is worth its best Q.
    """
    logits, values, _ = output
    if values.dim() == 3:
        masks = masks.to(values.device)
        values = values.masked_fill(~masks[:, :, None], 0)
        if logits is None:
            logits = _masked(values[:, :, 0] / LOGIT_TEMPERATURE, masks)
            policy = nn.functional.one_hot(logits.argmax(1), masks.shape[1])
        else:
            policy = _masked(logits.detach(), masks).softmax(1)
        values = (policy[:, :, None] * values).sum(1)
    assert logits is not None
    return logits, values.squeeze(1)


def _masked(logits: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    best = logits.detach().masked_fill(~masks, -torch.inf).amax(1, keepdim=True)
    raised = logits - torch.where(best < _LOWEST_USUAL_LOGIT, best, 0)
    return raised.clamp(min=ILLEGAL_LOGIT / 10).masked_fill(~masks, ILLEGAL_LOGIT)


def _with_seat_axis(values: torch.Tensor, rows: int) -> torch.Tensor:
    has_axis = values.dim() == 2
    return values.float() if has_axis else values.float().reshape(rows, -1 if rows else 1)


def _shapes_of(output: Any) -> list[tuple[int, ...] | None]:
    """Return the shapes of a pair of tensors, with None for whatever is not one."""
    pair = output if isinstance(output, tuple | list) and len(output) == 2 else (None, None)
    return [tuple(part.shape) if isinstance(part, torch.Tensor) else None for part in pair]


def _described(output: Any) -> Any:
    if not isinstance(output, tuple | list):
        return type(output).__name__
    return [tuple(part.shape) if isinstance(part, torch.Tensor) else type(part).__name__ for part in output]
