"""A logit and a value for every legal action, from the two heads of `symbolix_afterstates`."""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.native.unpacking import list_legal
from symbolix_env.encoding.patterns.values import Weights, Workspace, action_values, seat_values

# A logit is this many times its head's output, so that the policy can grow sharp while the head stays small.
SHARPNESS = 30.0
# What the policy counts a draw as. Self-play seldom meets the clock, so it cannot be left to learn this.
DRAW_WORTH = -0.25
LEARNT = -1  # in place of an anchor


@compiled
def score_actions(
    observations: np.ndarray,
    masks: np.ndarray,
    logits: np.ndarray,
    values: np.ndarray,
    anchors: np.ndarray,
    weights: Weights,
    work: Workspace,
    room: tuple[np.ndarray, np.ndarray],
) -> None:
    """Write the legal actions' `logits`, `values` and `anchors`, which are laid out as `masks`.

    Each action has room for the values of so many seats, in turn order from the mover.

    An action that ends the game has an exact value, and leaves nothing to judge. Its logit is that of its
    anchor, the likeliest action that plays on, moved by the difference in their values. So a win comes
    first, and a draw does only for a seat that is well behind.
    """
    listed, listed_values = room
    for row in range(len(masks)):
        legal = listed[: list_legal(masks[row], listed)]
        action_values(weights, work, observations[row], legal, listed_values)
        anchor, anchor_logit, anchor_value = listed[0], 0.0, 0.0
        for index, action in enumerate(legal):
            logit = _learnt_logit(work, action)
            logits[row, action] = logit
            seat_values(work, action, values[row, action])
            if not work.ends[action] and (index == 0 or work.ends[anchor] or logit > anchor_logit):
                anchor, anchor_logit, anchor_value = action, logit, listed_values[index]
        for index, action in enumerate(legal):
            if work.ends[action]:
                worth = listed_values[index] if listed_values[index] else DRAW_WORTH
                logits[row, action] = anchor_logit + SHARPNESS * (worth - anchor_value)
                anchors[row, action] = anchor


@inlined
def _learnt_logit(work: Workspace, action: int) -> float:
    """The rivals' odds add up, as they do for the value, so the most dangerous rival counts most."""
    against = work.against[action, 1]
    for rival in range(2, work.before[0].players):
        against = np.logaddexp(against, work.against[action, rival])
    return -SHARPNESS / 2 * against
