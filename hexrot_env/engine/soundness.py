"""Whether a state that a user may have changed is still one of HexRot.

It refuses all that `read_position` does, and also counts that disagree with the shoe.
"""

from hexrot_env.options import HIGHEST_CARD
from hexrot_env.piece import FACES, IN_SLOT, ORIENTATIONS
from ludix_core.compiling import compiled
from ludix_core.state import NOBODY, State, is_draw


@compiled
def is_sound(state: State, twin: State) -> bool:
    """Tell whether `state` could be played on from. `twin` is a copy of it, which this changes."""
    first, second = state.targets[0], state.targets[1]
    return (
        0 <= state.orientation < ORIENTATIONS
        and 0 <= first < FACES
        and 0 <= second < FACES
        and (first != second) == state.separate_targets
        and 0 <= state.turns_played <= state.turn_limit - (not state.over)
        and (state.winner == NOBODY or IN_SLOT[state.orientation] == state.targets[state.winner])
        and (not is_draw(state) or state.turns_played == state.turn_limit)
        and _cards_add_up(state, twin)
    )


@compiled
def _cards_add_up(state: State, twin: State) -> bool:
    """Count the cards afresh in `twin`: those of the shoe, and as used all that are not there or in a row."""
    if not 0 <= state.shoe_size <= state.max_card * state.copies:
        return False
    for card in range(HIGHEST_CARD + 1):
        twin.in_shoe[card], twin.used[card] = 0, state.copies * (1 <= card <= state.max_card)
    for place in range(state.shoe_size):
        if not 1 <= state.shoe[place] <= state.max_card:
            return False
        twin.in_shoe[state.shoe[place]] += 1
    for seat in range(2):
        for place in range(state.visible_cards):
            if not 1 <= state.rows[seat, place] <= state.max_card:
                return False
            twin.used[state.rows[seat, place]] -= 1
    for card in range(HIGHEST_CARD + 1):
        used = twin.used[card] - twin.in_shoe[card]
        if used < 0 or used != state.used[card] or twin.in_shoe[card] != state.in_shoe[card]:
            return False
    return True
