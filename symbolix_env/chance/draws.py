"""The draws of Symbolix. A face-down tile is decided when it is first seen by anyone."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ludix_core.explicit_chance import Draw, ExplicitChance, odds_of
from ludix_core.game import Game
from ludix_core.native.bits import members
from ludix_core.state import Position
from symbolix_env.board import CELL_NAMED, CELL_NAMES, CENTRE, NOWHERE
from symbolix_env.chance import sightings
from symbolix_env.chance.outcomes import outcomes_for_mover
from symbolix_env.engine import actions as a
from symbolix_env.engine import state as s
from symbolix_env.tiles import CHANGE_COPIES, CHANGE_TILE, COLOURS, TILE_NAMES

_DECK = s.CARD_COPIES * s.CARD_KINDS


class SymbolixChance(ExplicitChance):
    """The deal draws each seat's colour, then each seat's cards, and under Strategy each cell's tile."""

    outcome_count = len(TILE_NAMES)

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.options = options = game.options
        is_open = options.variant == "strategy"
        self.hides_cards = options.cards_dealt > 0 and not is_open
        self.has_secrets = options.variant == "grand_secret" or options.secret_colours or self.hides_cards
        self.hands = list(itertools.combinations_with_replacement(range(s.CARD_KINDS), options.cards_dealt))
        self.hand_names = [" and ".join(s.CARDS[card] for card in hand) for hand in self.hands]
        cells = [CELL_NAMED[name] for name in options.size.cell_names() if CELL_NAMED[name] != CENTRE]
        self.open_cells = cells if is_open else []
        self.first_tile = game.players * (2 if options.cards_dealt else 1)  # among the deal's outcomes
        # A turn that is not quiet turns up or captures a tile, and has three actions at most. So has a card.
        eventful = 2 * len(cells) + s.CARD_COPIES
        self.most_actions = (eventful + 1) * options.quiet_limit + 3 * (eventful + _DECK)
        self.most_draws = self.first_tile + len(cells) + 2 * _DECK

    def next_in_deal(self, dealt: Sequence[int]) -> Draw | None:
        players, seat = self.game.players, len(dealt) % self.game.players
        if len(dealt) < players:
            odds = odds_of([colour not in dealt for colour in range(self.options.size.colours)])
            return Draw(f"seat {seat}'s colour", odds, COLOURS, seat if self.options.secret_colours else None)
        if len(dealt) < self.first_tile:
            gone = [card for hand in dealt[players:] for card in self.hands[hand]]
            ways = [
                math.prod(math.comb(s.CARD_COPIES - gone.count(card), hand.count(card)) for card in set(hand))
                for hand in self.hands
            ]
            holder = seat if self.hides_cards else None
            return Draw(f"seat {seat}'s cards", odds_of(ways), self.hand_names, holder)
        if len(laid := dealt[self.first_tile :]) < len(self.open_cells):
            tiles = s.tile_set(self.game.blank_states(1)[0]) & ~sum(1 << tile for tile in set(laid))
            changes = CHANGE_COPIES * self.options.has_special_tiles - laid.count(CHANGE_TILE)
            return _tile_draw(CELL_NAMES[self.open_cells[len(laid)]], tiles, changes)
        return None

    def deal(self, dealt: Sequence[int]) -> np.ndarray:
        states, players = self.game.blank_states(1), self.game.players
        self.game.loops.deal(states, np.zeros(1, np.int64))
        state = states[0]
        state["colours"][:players], state["cards"] = dealt[:players], 0
        for seat, hand in enumerate(dealt[players : self.first_tile]):
            np.add.at(state["cards"][seat], list(self.hands[hand]), 1)
        state["of_colour"] = state["of_kind"] = 0
        for cell, tile in zip(self.open_cells, dealt[self.first_tile :], strict=True):
            s.lay(state, cell, tile, True)
        a.update_legal(state)
        return states

    def read_deal(self, states: np.ndarray) -> list[int]:
        state, players = states[0], self.game.players
        held = [tuple(np.arange(s.CARD_KINDS).repeat(copies)) for copies in state["cards"][:players]]
        hands = [self.hands.index(hand) for hand in held if hand and hand in self.hands]
        return [*state["colours"][:players].tolist(), *hands, *state["tiles"][self.open_cells].tolist()]

    def draw_for(self, states: np.ndarray, action: int) -> Draw | None:
        if (cell := sightings.cell_seen(states, action)) != NOWHERE:
            return _tile_draw(CELL_NAMES[cell], *sightings.undecided_tiles(states))
        if sightings.is_blind(action):
            secrets = sightings.secrets_of(states, sightings.hand_picked_from(states, action))
            return _tile_draw("blind draw", secrets, 0)
        return None

    def play(self, states: np.ndarray, action: int, outcome: int) -> None:
        sightings.play_showing(states, action, outcome)

    def news(self, before: np.ndarray, action: int, after: np.ndarray, seat: int | None) -> str:
        if seat is not None and self.options.secret_colours and a.FIRST_PAIR <= action < a.FIRST_CARD:
            colour = after["colours"][0, seat]
            return f"own colour {COLOURS[colour]}" if colour != before["colours"][0, seat] else ""
        if sightings.cell_seen(before, action) == NOWHERE and not sightings.is_blind(action):
            return ""
        tile, is_secret = sightings.tile_seen(before, after)
        return "a secret tile" if is_secret and seat != before["to_move"][0] else TILE_NAMES[tile]

    def retrace(
        self, states: np.ndarray, actions: Sequence[int], seat: int, random: np.random.Generator
    ) -> tuple[np.ndarray, list[int | None]]:
        # Backward from the end, undoing what each action did to the hidden parts.
        colours, cards = states["colours"][-1].copy(), states["cards"][-1].copy()
        secrets = [sightings.secrets_of(states[-1:], holder) for holder in range(s.MOST_SEATS)]
        outcomes: list[int | None] = [None] * len(actions)
        for move, action in reversed(list(enumerate(actions))):
            before, after, mover = states[move:], states[move + 1 :], states["to_move"][move]
            if sightings.cell_seen(before, action) != NOWHERE:
                tile, is_secret = sightings.tile_seen(before, after)
                if is_secret and mover != seat:
                    tile = int(random.choice(members(secrets[mover])))
                secrets[mover] &= ~(1 << tile)
                outcomes[move] = tile
            elif a.FIRST_PAIR <= action < a.FIRST_CARD:
                pair = list(sightings.seats_swapped(before, action))
                colours[pair] = colours[pair[::-1]]
            elif a.FIRST_CARD <= action < a.FIRST_TILE:
                cards[mover, action - a.FIRST_CARD] += 1
            elif a.FIRST_TILE <= action < a.PASS and (shown := int(after["shown"][0] & ~before["shown"][0])):
                if sightings.is_blind(action):
                    secrets[sightings.hand_picked_from(before, action)] |= shown
                    outcomes[move] = members(shown)[0]
                else:  # only its holder can name a secret tile, which `before` may have dealt elsewhere
                    secrets[mover] |= shown
        start = states[:1].copy()
        start["colours"], start["cards"] = colours, cards
        start["hands"] = start["hands"] & start["shown"] | secrets
        a.update_legal(start[0])
        return start, outcomes

    def decided(self, states: np.ndarray) -> Position:
        return self.game.position(states[0]) | {"board": super().decided(states)["board"]}

    def outcomes(self, states: np.ndarray, action: int) -> Iterator[tuple[float, np.ndarray]]:
        return outcomes_for_mover(states, action)


def _tile_draw(subject: str, tiles: int, changes: int) -> Draw:
    share = 1 / (tiles.bit_count() + changes)
    odds = dict.fromkeys(members(tiles), share)
    if changes:
        odds[CHANGE_TILE] = changes * share
    return Draw(subject, odds, TILE_NAMES)
