"""Dealing a game, and dealing again all that one seat cannot know."""

import numpy as np

from ludix_core.chance import draw_below
from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count, has, lowest, nth
from ludix_core.state import State, begin_game
from symbolix_env.board import CENTRE, NOWHERE
from symbolix_env.engine import state as s
from symbolix_env.engine.actions import count_actions, uncovered_cell, update_legal
from symbolix_env.sizes import TILES_ON, TO_WIN_ON
from symbolix_env.tiles import (
    CHANGE_TILE,
    CIRCLE_TILES,
    JOKER_TILES,
    NO_TILE,
    SYMBOLIX_TILES,
    TILES_OF_COLOUR,
)

_UNIFORM_TRIES = 2_000


@compiled
def clear(state: State) -> None:
    """Empty the table, leaving it at the start of seat 0's turn."""
    begin_game(state)
    state.phase = s.TURN
    state.selected = state.step_from = state.step_to = state.last_from = state.last_to = NOWHERE
    state.picked = NO_TILE
    state.quiet_turns = state.step_bans = state.capture_bans = state.changes_captured = 0
    state.occupied = state.face_down = state.shown = 0
    state.tiles[:] = NO_TILE
    state.of_colour[:] = 0
    state.of_kind[:] = 0
    state.hands[:] = 0
    state.played[:] = 0
    for seat in range(state.players):
        state.colour_known_to[seat] = 1 << seat if state.secret_colours else s.all_seats(state)
        for card in range(s.CARD_KINDS):
            state.cards[seat, card] = 0


@compiled
def deal(state: State) -> None:
    """Deal the tiles, the colours and the action cards of a new game."""
    clear(state)
    state.occupied = state.face_down = s.cells_in_play(state) & ~(1 << CENTRE)
    _deal_face_down_tiles(state, s.tile_set(state))
    _deal_colours(state, s.all_seats(state))
    deck = (1 << s.CARD_COPIES * s.CARD_KINDS) - 1
    for seat in range(state.players):
        deck = _deal_cards(state, seat, state.cards_dealt, deck)
    while state.strategy and state.face_down:
        s.turn_up(state, lowest(state.face_down))
    update_legal(state)


@inlined
def draw_member(state: State, members: int) -> int:
    """Draw one of the set `members`, each with an equal chance."""
    return nth(members, draw_below(state, count(members)))


@inlined
def _draw_tile(state: State, tiles: int, changes: int) -> int:
    """Draw one of the set `tiles` or of so many `change` tiles, each with an equal chance."""
    rank = draw_below(state, count(tiles) + changes) - changes
    return CHANGE_TILE if rank < 0 else nth(tiles, rank)


@compiled
def _deal_face_down_tiles(state: State, tiles: int) -> None:
    """Fill the face-down cells from `tiles` and the `change` tiles not yet seen."""
    cells, changes = state.face_down, s.unseen_changes(state)
    while cells:
        tile = _draw_tile(state, tiles, changes)
        changes -= tile == CHANGE_TILE
        tiles &= ~(1 << tile)
        state.tiles[lowest(cells)] = tile
        cells &= cells - 1


@compiled
def _deal_colours(state: State, seats: int) -> None:
    free = (1 << s.colour_count(state)) - 1
    for seat in range(state.players):
        if not has(seats, seat):
            free &= ~(1 << state.colours[seat])
    for seat in range(state.players):
        if has(seats, seat):
            state.colours[seat] = draw_member(state, free)
            free &= ~(1 << state.colours[seat])


@compiled
def _deal_cards(state: State, seat: int, how_many: int, deck: int) -> int:
    """Deal from `deck`, a set with a member for each copy of each card, and return what is left of it."""
    for _ in range(how_many):
        copy = draw_member(state, deck)
        state.cards[seat, copy // s.CARD_COPIES] += 1
        deck &= ~(1 << copy)
    return deck


@compiled
def redraw(states: np.ndarray, games: np.ndarray, actions: np.ndarray) -> None:
    """In each of `games`, draw again the face-down tile that its action would uncover."""
    for game in games:
        state = states[game]
        cell = uncovered_cell(state, actions[game])
        if cell == NOWHERE:
            continue
        tile = _draw_tile(state, s.undecided_tiles(state), s.unseen_changes(state))
        others = state.face_down
        while others and state.tiles[lowest(others)] != tile:
            others &= others - 1
        if others:  # a position may leave tiles off the board
            state.tiles[lowest(others)] = state.tiles[cell]
        state.tiles[cell] = tile


@compiled
def resample(state: State, seat: int) -> None:
    """Resample the tiles, cards and colours that `seat` cannot know."""
    _deal_face_down_tiles(state, _resample_secret_tiles(state, seat))
    if not state.strategy:
        _resample_cards(state, seat)
    unknown_colours = 0
    for other in range(state.players):
        unknown_colours |= (not has(state.colour_known_to[other], seat)) << other
    while True:
        _deal_colours(state, unknown_colours)
        update_legal(state)
        # A mover that is still to use its revealed tile has a colour that lets it.
        if state.over or count_actions(state):
            return


@compiled
def _resample_cards(state: State, seat: int) -> None:
    deck = 0
    for card in range(s.CARD_KINDS):
        unseen = s.CARD_COPIES - state.played[card] - state.cards[seat, card]
        deck |= ((1 << unseen) - 1) << s.CARD_COPIES * card
    for other in range(state.players):
        if other != seat:
            held = 0
            for card in range(s.CARD_KINDS):
                held += state.cards[other, card]
                state.cards[other, card] = 0
            deck = _deal_cards(state, other, held, deck)


@compiled
def _resample_secret_tiles(state: State, seat: int) -> int:
    """Draw the other seats' secret tiles again, and return the unseen tiles left for the board.

    Drawing every hand again until all fit is exactly uniform. Hands so large that almost every draw would win
    are drawn within one shape and one colour short of a win instead, which fits them but is not uniform.
    """
    unseen, tries = s.unseen_tiles(state, seat), 0
    while True:
        tries += 1
        left, fits = unseen, True
        for other in range(state.players):
            if other != seat and fits:
                left, fits = _redraw_hand(state, other, left, tries > _UNIFORM_TRIES)
        if fits:
            return left


@compiled
def _redraw_hand(state: State, seat: int, unseen: int, narrowly: bool) -> tuple[int, bool]:
    hand, secrets = state.hands[seat] & state.shown, count(state.hands[seat] & ~state.shown)
    pool = unseen & (SYMBOLIX_TILES | JOKER_TILES)
    if narrowly and seat != state.winner:
        pool = _narrowed(state, hand, pool)
    if count(pool) < secrets:
        return unseen, False
    for _ in range(secrets):
        hand |= 1 << draw_member(state, pool & ~hand)
    state.hands[seat] = hand
    # Only an exchange can leave a winning hand with a seat that did not win.
    wins = s.hand_wins(state, hand)
    fits = wins if seat == state.winner else state.winner >= 0 or not wins
    return unseen & ~hand, fits


@compiled
def _narrowed(state: State, hand: int, pool: int) -> int:
    """Return the tiles of `pool` in as many random shapes and colours as leave `hand` short of a win."""
    jokers = (hand | pool & draw_below(state, 4) * (JOKER_TILES & -JOKER_TILES)) & JOKER_TILES
    room, tiles = TO_WIN_ON[state.board] - 1 - count(jokers), SYMBOLIX_TILES & TILES_ON[state.board]
    by_shape = by_colour = 0
    for _ in range(room):
        shapeless, colourless = hand & tiles & ~by_shape, hand & tiles & ~by_colour
        by_shape |= CIRCLE_TILES << draw_member(state, shapeless or tiles & ~by_shape) % 9
        by_colour |= TILES_OF_COLOUR[draw_member(state, colourless or tiles & ~by_colour) // 9]
    return pool & (by_shape & by_colour | jokers)
