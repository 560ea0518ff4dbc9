"""The rules of HexRot, over the tables of `piece`."""

import numpy as np

from hexrot_env.engine.soundness import is_sound as is_sound
from hexrot_env.options import HIGHEST_CARD, LONGEST_ROW, MOST_COPIES
from hexrot_env.piece import END, FACES, IN_SLOT, LEGAL, ORIENTATIONS, PLACE, PLACE_AFTER, SLOT_PLACE
from ludix_core.chance import draw_below, shuffle
from ludix_core.compiling import compiled, inlined
from ludix_core.state import NOBODY, State, begin_game, end_game, state_dtype

STATE = state_dtype(
    [
        ("max_card", np.int8),
        ("copies", np.int8),
        ("visible_cards", np.int8),
        ("separate_targets", np.bool_),
        ("shoe_passes", np.int8),
        ("turn_limit", np.int16),
        ("turns_played", np.int16),
        ("orientation", np.int8),
        ("targets", np.int8, (2,)),
        ("rows", np.int8, (2, LONGEST_ROW)),
        ("used", np.int8, (HIGHEST_CARD + 1,)),  # copies of each number
        ("in_shoe", np.int8, (HIGHEST_CARD + 1,)),
        ("shoe_size", np.int8),
        ("shoe", np.int8, (HIGHEST_CARD * MOST_COPIES,)),  # the top card last
    ]
)

_LEGAL_COUNT = LEGAL.sum(axis=2)
_LEGAL_ACTIONS = np.argsort(-LEGAL, axis=2, kind="stable").astype(np.int16)
# CAN_WIN[place of the target, card]
CAN_WIN = (LEGAL.repeat(FACES, axis=0) & (PLACE_AFTER == SLOT_PLACE)[:, None]).any(axis=2)


@compiled
def deal(state: State) -> None:
    """Draw the orientation, the targets and the cards of a new game, in which seat 0 cannot win at once."""
    begin_game(state)
    state.turns_played = 0
    state.orientation = draw_below(state, ORIENTATIONS)
    state.targets[0] = _draw_target(state, NOBODY)
    state.targets[1] = _draw_target(state, state.targets[0]) if state.separate_targets else state.targets[0]
    for card in range(1, state.max_card + 1):
        state.used[card], state.in_shoe[card] = state.copies, 0
    state.shoe_size = 0
    for seat in range(2):
        for place in range(state.visible_cards):
            state.rows[seat, place] = _draw_card(state)
    while CAN_WIN[target_place(state, 0), state.rows[0, 0]]:
        state.used[state.rows[0, 0]] += 1
        state.rows[0, 0] = _draw_card(state)


@inlined
def _draw_target(state: State, taken: int) -> int:
    while True:
        face = draw_below(state, FACES)
        if face != taken and face != IN_SLOT[state.orientation]:
            return face


@inlined
def _draw_card(state: State) -> int:
    if state.shoe_size == 0:
        for card in range(1, state.max_card + 1):
            state.in_shoe[card], state.used[card] = state.used[card], 0
        _shuffle_shoe(state)
    state.shoe_size -= 1
    card = state.shoe[state.shoe_size]
    state.in_shoe[card] -= 1
    return card


@compiled
def _shuffle_shoe(state: State) -> None:
    """Shuffle from the counts alone, so that the new order says nothing of the old."""
    size = 0
    for card in range(1, state.max_card + 1):
        for _ in range(state.in_shoe[card]):
            state.shoe[size] = card
            size += 1
    state.shoe_size = size
    shuffle(state, state.shoe, size)


@compiled
def resample(state: State, seat: int) -> None:
    """Shuffle the shoe, whose order is all that a seat cannot know."""
    _shuffle_shoe(state)


@compiled
def redraw(states: np.ndarray, games: np.ndarray) -> None:
    """In each of `games`, draw again which card is on top of the shoe.

    The card is picked by its count, not by its place, so the shoe's hidden order has no say in it.
    """
    for game in games:
        state = states[game]
        if state.shoe_size == 0:  # it will be shuffled before the next draw
            continue
        card, rank = 1, draw_below(state, state.shoe_size)
        while rank >= state.in_shoe[card]:
            card, rank = card + 1, rank - state.in_shoe[card]
        place = top = state.shoe_size - 1
        while state.shoe[place] != card:
            place -= 1
        state.shoe[place], state.shoe[top] = state.shoe[top], card


@inlined
def target_place(state: State, seat: int) -> int:
    """Return the place of the target of `seat`, as seen from the support."""
    return PLACE[state.orientation, state.targets[seat]]


@inlined
def card_to_play(state: State) -> int:
    """Return the number on the card that the mover must use."""
    return state.rows[state.to_move, 0]


@compiled
def play(state: State, action: int) -> None:
    """Change `state` by `action`, which must be legal."""
    mover = state.to_move
    state.orientation = END[state.orientation, action]
    state.used[card_to_play(state)] += 1
    for place in range(LONGEST_ROW - 1):
        state.rows[mover, place] = state.rows[mover, place + 1]
    state.rows[mover, state.visible_cards - 1] = _draw_card(state)
    state.turns_played += 1
    state.to_move = 1 - mover
    if IN_SLOT[state.orientation] == state.targets[mover]:
        end_game(state, mover)
    elif state.turns_played == state.turn_limit:
        end_game(state, NOBODY)


@compiled
def is_legal(state: State, action: int) -> bool:
    """Tell whether the mover may play `action`."""
    return LEGAL[state.orientation & 1, card_to_play(state), action] == 1


@compiled
def count_actions(state: State) -> int:
    """Count the legal actions."""
    return _LEGAL_COUNT[state.orientation & 1, card_to_play(state)]


@compiled
def nth_action(state: State, rank: int) -> int:
    """Return the legal action that has `rank` smaller ones."""
    return int(_LEGAL_ACTIONS[state.orientation & 1, card_to_play(state), rank])


@compiled
def write_mask(state: State, mask: np.ndarray) -> None:
    """Fill `mask` with 1 for each legal action, and 0 for the others."""
    legal = LEGAL[state.orientation & 1, card_to_play(state)]
    for action in range(len(mask)):
        mask[action] = legal[action]
