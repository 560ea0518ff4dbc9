"""A compiled perceptron from any game's observation to a value for each action. It is an `ActionValuer`."""

from typing import NamedTuple

import numpy as np

from ludix_core.compiling import compiled, inlined


class Weights(NamedTuple):
    """Each layer's weights as `float32`, with a row for each input and a last row for the bias."""

    first: np.ndarray
    second: np.ndarray
    last: np.ndarray


class Workspace(NamedTuple):
    """One thread's memory for the output of each layer."""

    first: np.ndarray
    second: np.ndarray
    last: np.ndarray


@compiled
def action_values(
    weights: Weights, work: Workspace, observation: np.ndarray, actions: np.ndarray, out: np.ndarray
) -> None:
    """Write the mover's expected reward after each of the legal `actions`."""
    _layer(observation, weights.first, work.first)
    _layer(work.first, weights.second, work.second)
    _layer(work.second, weights.last, work.last)
    for index, action in enumerate(actions):
        out[index] = np.tanh(work.last[action])


@compiled
def seat_values(work: Workspace, action: int, out: np.ndarray) -> None:
    """Write every seat's expected reward. They sum to zero, so the last seat needs no outputs of its own."""
    action_count, out[-1] = len(work.last) // (len(out) - 1), 0
    for offset in range(len(out) - 1):
        out[offset] = np.tanh(work.last[offset * action_count + action])
        out[-1] -= out[offset]


@inlined
def _layer(inputs: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Apply ReLU to the inputs, then the layer. An observation is never negative, and mostly zero."""
    for column in range(len(out)):
        out[column] = weights[len(inputs), column]
    for row in range(len(inputs)):
        if inputs[row] > 0:
            scale, weights_of_input = np.float32(inputs[row]), weights[row]
            for column in range(len(out)):
                out[column] += scale * weights_of_input[column]


@compiled
def encode_sample(work: Workspace, observation: np.ndarray, action: int, out: np.ndarray) -> None:
    """Copy the observation, which with the action is all that the torch form needs."""
    for index in range(len(observation)):
        out[index] = observation[index]
