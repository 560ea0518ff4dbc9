"""The scripted player of HexRot, and the evaluator that guides `search`."""

import numpy as np

from hexrot_env.engine.rules import CAN_WIN, card_to_play, count_actions, nth_action, target_place
from hexrot_env.piece import PLACE, PLACE_AFTER, SLOT_PLACE
from ludix_core.chance import draw_below
from ludix_core.compiling import compiled, inlined
from ludix_core.state import State

NAMES = ("greedy",)
MYOPIC = ("greedy",)  # it looks only at the target's place and its own card
BLIND = ("greedy",)
_DECISIVE = 8.0


@compiled
def choose(bot: int, state: State) -> int:
    """Win at once if possible, and otherwise play at random."""
    place = target_place(state, state.to_move)
    while True:
        action = nth_action(state, draw_below(state, count_actions(state)))
        if not CAN_WIN[place, card_to_play(state)] or PLACE_AFTER[place, action] == SLOT_PLACE:
            return action


def winning_actions(states: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Return a mask of the legal actions that win at once, for each of `states`."""
    places = PLACE[states["orientation"], states["targets"][np.arange(len(states)), states["to_move"]]]
    return masks & (PLACE_AFTER[places, : masks.shape[1]] == SLOT_PLACE)


def probabilities(bot: int, states: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Return the chance with which `choose` picks each action."""
    winning = winning_actions(states, masks)
    choices = np.where(winning.any(axis=1, keepdims=True), winning, masks)
    return choices / choices.sum(axis=1, keepdims=True)


@inlined
def _immediate_value(state: State, action: int) -> float:
    """Return 1 for a win, -1 for handing the other seat one, and otherwise 0."""
    other = 1 - state.to_move
    if PLACE_AFTER[target_place(state, state.to_move), action] == SLOT_PLACE:
        return 1.0
    last_turn = state.turns_played + 1 == state.turn_limit
    return (
        -1.0
        if CAN_WIN[PLACE_AFTER[target_place(state, other), action], state.rows[other, 0]] and not last_turn
        else 0.0
    )


@compiled
def prior_logits(state: State, actions: np.ndarray, out: np.ndarray) -> None:
    """Write a logit for each of `actions`, by looking one move ahead."""
    for index in range(len(actions)):
        out[index] = _DECISIVE * _immediate_value(state, actions[index])


@compiled
def evaluate(state: State, out: np.ndarray) -> None:
    """Write each seat's expected reward, by looking one move ahead."""
    best = -1.0
    for rank in range(count_actions(state)):
        best = max(best, _immediate_value(state, nth_action(state, rank)))
    out[state.to_move], out[1 - state.to_move] = best, -best
