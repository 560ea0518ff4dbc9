"""The scripted players of Symbolix, and the evaluator that guides `search`.

They are given states in which all that the mover cannot know has been sampled again.
"""

import numpy as np

from ludix_core.chance import draw_below
from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import lowest
from ludix_core.state import State, reward
from symbolix_env.board import NEIGHBOUR, facing
from symbolix_env.bots import tactician
from symbolix_env.bots.prospects import needs_of, strength
from symbolix_env.engine import actions as a
from symbolix_env.engine import state as s
from symbolix_env.engine.captures import Needs, gain
from symbolix_env.engine.rules import play

NAMES = ("greedy", "tactician")
GREEDY = 0
BLIND = ("greedy",)  # it values a face-down tile at the mean of the unseen ones

_TIE = 1e-9
PRIOR_SCALE = 3.0
PLAYOUT_ACTIONS = 6
STRENGTH_SCALE = 0.8


@compiled
def choose(bot: int, state: State) -> int:
    """Return the action of the bot at index `bot` of `NAMES`."""
    return _greedy(state) if bot == GREEDY else _tactician(state)


@inlined
def _better(state: State, score: float, best: float, ties: int) -> tuple[bool, float, int]:
    """Take one step in finding the best score, giving each of its ties an equal chance."""
    if score > best + _TIE:
        return True, score, 1
    if score < best - _TIE:
        return False, best, ties
    return draw_below(state, ties + 1) == 0, best, ties + 1


@compiled
def _greedy(state: State) -> int:
    needs = needs_of(state, state.hands[state.to_move], state.to_move)
    choice, best, ties = -1, -1.0, 0
    for direction in range(6):
        jumps = state.legal[direction] & facing(state.occupied, direction)
        while jumps:
            cell = lowest(jumps)
            jumps &= jumps - 1
            chosen, best, ties = _better(state, gain(state, needs, NEIGHBOUR[cell, direction]), best, ties)
            if chosen:
                choice = a.move_action(cell, direction)
    return choice if choice >= 0 else a.nth_action(state, draw_below(state, a.count_actions(state)))


@inlined
def _best_move_if_needed(state: State, mine: Needs, theirs: Needs) -> float:
    has_cards = state.phase == s.TURN and state.legal[a.PAIR_AND_CARD_SET] != 0
    return tactician.best_move_score(state, mine, theirs) if has_cards else 0.0


@compiled
def _score(state: State, action: int, best_move: float, mine: Needs, theirs: Needs) -> float:
    if state.phase > s.USE_REVEALED:
        return tactician.score_choice(state, action, mine, theirs)
    if a.FIRST_CARD <= action < a.FIRST_TILE:
        gained = tactician.card_gain(state, action - a.FIRST_CARD, best_move, mine, theirs)
        return best_move + gained - tactician.CARD_VALUE
    return tactician.score_move(state, action, mine, theirs)


@compiled
def _tactician(state: State) -> int:
    mine, theirs = tactician.both_needs(state)
    best_move = _best_move_if_needed(state, mine, theirs)
    choice, best, ties = 0, -np.inf, 0
    for rank in range(a.count_actions(state)):
        action = a.nth_action(state, rank)
        if best_move == tactician.WIN and a.FIRST_CARD <= action < a.FIRST_TILE:
            continue
        chosen, best, ties = _better(state, _score(state, action, best_move, mine, theirs), best, ties)
        if chosen:
            choice = action
    return choice


@compiled
def prior_logits(state: State, actions: np.ndarray, out: np.ndarray) -> None:
    """Write a logit for each of `actions`, in proportion to `tactician`'s score for it."""
    mine, theirs = tactician.both_needs(state)
    best_move = _best_move_if_needed(state, mine, theirs)
    for index in range(len(actions)):
        out[index] = PRIOR_SCALE * _score(state, int(actions[index]), best_move, mine, theirs)


@compiled
def evaluate(state: State, out: np.ndarray) -> None:
    """Play on greedily for a while, then take the stronger hands as the likelier winners."""
    for _ in range(PLAYOUT_ACTIONS * state.players // 2):
        if state.over:
            break
        play(state, _greedy(state))
    total = 0.0
    for seat in range(state.players):
        out[seat] = np.exp(STRENGTH_SCALE * strength(state, state.hands[seat]))
        total += out[seat]
    for seat in range(state.players):
        expected = (state.players * out[seat] / total - 1) / (state.players - 1)
        out[seat] = reward(state, seat) if state.over else expected
