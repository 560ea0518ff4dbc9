"""The chance of HexRot, draw by draw. A card is decided when it leaves the shoe."""

from collections.abc import Sequence

import numpy as np

from hexrot_env.engine import rules
from hexrot_env.piece import FACES, IN_SLOT, PLACE
from ludix_core.compiling import compiled
from ludix_core.explicit_chance import Draw, ExplicitChance, odds_of
from ludix_core.game import Game
from ludix_core.state import begin_game

_NUMBERS = tuple(map(str, range(FACES)))
_POSE = (Draw("resting face", odds_of([1] * FACES), _NUMBERS), Draw("heading", odds_of([1] * 6), _NUMBERS))


class HexRotChance(ExplicitChance):
    """The deal draws the piece's pose, the targets, the rows, and any cards that replace seat 0's first."""

    has_secrets, outcome_count = False, FACES

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.options = options = game.options
        self.first_card = len(_POSE) + 1 + options.separate_targets  # its index among the deal's outcomes
        self.most_actions = options.turn_limit
        self.most_draws = self.first_card + options.max_card * options.copies + options.turn_limit

    def next_in_deal(self, dealt: Sequence[int]) -> Draw | None:
        if len(dealt) < len(_POSE):
            return _POSE[len(dealt)]
        orientation, targets, cards = self._parts(dealt)
        if len(dealt) < self.first_card:
            taken = (int(IN_SLOT[orientation]), *targets)
            return Draw("target", odds_of([face not in taken for face in range(FACES)]), _NUMBERS)
        if len(cards) >= 2 * self.options.visible_cards:
            rows, _ = self._rows_and_used(cards)
            if not rules.CAN_WIN[PLACE[orientation, targets[0]], rows[0]]:
                return None
        left = [self.options.copies - cards.count(card) for card in range(1, self.options.max_card + 1)]
        return Draw("card", odds_of([0, *left]), _NUMBERS)

    def _parts(self, dealt: Sequence[int]) -> tuple[int, Sequence[int], Sequence[int]]:
        return 6 * dealt[0] + dealt[1], dealt[len(_POSE) : self.first_card], dealt[self.first_card :]

    def _rows_and_used(self, cards: Sequence[int]) -> tuple[list[int], list[int]]:
        in_rows = 2 * self.options.visible_cards
        *replaced, first = cards[0], *cards[in_rows:]
        return [first, *cards[1:in_rows]], replaced

    def deal(self, dealt: Sequence[int]) -> np.ndarray:
        orientation, targets, cards = self._parts(dealt)
        states = self.game.blank_states(1)
        rows, used = (np.array(each, np.int64) for each in self._rows_and_used(cards))
        _set_up(states, orientation, targets[0], targets[-1], rows, used)
        return states

    def read_deal(self, states: np.ndarray) -> list[int]:
        view = self.game.position(states[0])
        first, *others = (card for row in view["cards"] for card in row)
        in_turn = [*view["used"], first]  # the cards that were first in seat 0's row
        targets = view["targets"][: self.first_card - len(_POSE)]
        return [view["resting"], view["heading"], *targets, in_turn[0], *others, *in_turn[1:]]

    def draw_for(self, states: np.ndarray, action: int) -> Draw:
        # The engine knows when to reshuffle: let it draw, and count what it drew from.
        after = self.after(states, action, None)
        copies = after["in_shoe"][0].tolist()
        copies[_last_drawn(after)] += 1
        return Draw("card", odds_of(copies), _NUMBERS)

    def play(self, states: np.ndarray, action: int, outcome: int) -> None:
        self.game.loops.try_action(states, action)
        _draw_instead(states, outcome)

    def news(self, before: np.ndarray, action: int, after: np.ndarray, seat: int | None) -> str:
        return f"card {_last_drawn(after)}"

    def retrace(
        self, states: np.ndarray, actions: Sequence[int], seat: int, random: np.random.Generator
    ) -> tuple[np.ndarray, list[int | None]]:
        return states[:1], [_last_drawn(states[move + 1 :]) for move in range(len(actions))]


@compiled
def _set_up(
    states: np.ndarray, orientation: int, target: int, other_target: int, rows: np.ndarray, used: np.ndarray
) -> None:
    state = states[0]
    begin_game(state)
    state.orientation, state.targets[0], state.targets[1] = orientation, target, other_target
    for card in range(1, state.max_card + 1):
        state.in_shoe[card] = state.copies
    for index, card in enumerate(rows):
        state.rows[index // state.visible_cards, index % state.visible_cards] = card
        state.in_shoe[card] -= 1
    for card in used:
        state.used[card] += 1
        state.in_shoe[card] -= 1
    rules.resample(state, 0)


@compiled
def _last_drawn(states: np.ndarray) -> int:
    return states[0].rows[1 - states[0].to_move, states[0].visible_cards - 1]


@compiled
def _draw_instead(states: np.ndarray, card: int) -> None:
    """Put the card just drawn back in the shoe, and take `card`."""
    state = states[0]
    state.in_shoe[_last_drawn(states)] += 1
    state.in_shoe[card] -= 1
    state.rows[1 - state.to_move, state.visible_cards - 1] = card
    rules.resample(state, 0)
