"""How `tactician` scores an action: what the turn captures, plus what it then threatens, minus what
the next seat can then capture. Moves are tried on the state, and taken back."""

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count, has, lowest
from ludix_core.state import State, seat_after
from symbolix_env.board import NEIGHBOUR
from symbolix_env.bots.prospects import WIN, needs_of, strength
from symbolix_env.engine import actions as a
from symbolix_env.engine import state as s
from symbolix_env.engine.captures import Needs, best_gain, gain
from symbolix_env.engine.dealing import draw_member
from symbolix_env.tiles import CHANGE_TILE, HAND_TILES, JOKER_TILES, TILES_OF_COLOUR

# A threat can be parried, so even the threat of a win counts for less than a capture.
THREAT_WEIGHT, LARGEST_THREAT = 0.35, 2.0
REPLY_WEIGHT = 0.9
# A card is played once it gains more than this.
CARD_VALUE = 0.9
WORST = -1e9


@inlined
def both_needs(state: State) -> tuple[Needs, Needs]:
    """Return the needs of the mover's hand and of the next seat's, as the mover sees them."""
    mover = state.to_move
    return needs_of(state, state.hands[mover], mover), needs_of(state, state.hands[_next_seat(state)], mover)


@inlined
def _next_seat(state: State) -> int:
    return seat_after(state, state.to_move, 1)


@inlined
def _capture_open_to(state: State, seat: int, needs: Needs) -> float:
    return 0.0 if a.is_banned(state.capture_bans, seat) else best_gain(state, needs, a.jumpers(state, seat))


@compiled
def _aftermath(state: State, mine: Needs, theirs: Needs) -> float:
    """Score ending the turn with the board as it is."""
    threat = min(best_gain(state, mine, a.jumpers(state, state.to_move)), LARGEST_THREAT)
    if has(state.step_bans, state.to_move):
        threat *= 2  # it is much harder to parry
    return THREAT_WEIGHT * threat - REPLY_WEIGHT * _capture_open_to(state, _next_seat(state), theirs)


@compiled
def _score_use(state: State, cell: int, direction: int, mine: Needs, theirs: Needs) -> float:
    neighbour = NEIGHBOUR[cell, direction]
    if not a.is_jump(state, cell, direction):
        s.slide(state, cell, neighbour)
        score = _aftermath(state, mine, theirs)
        s.slide(state, neighbour, cell)
        return score
    captured, landing = gain(state, mine, neighbour), NEIGHBOUR[neighbour, direction]
    tile, face_up = s.lift(state, neighbour)
    if face_up and tile < HAND_TILES:
        mine = needs_of(state, state.hands[state.to_move] | 1 << tile, state.to_move)
    s.slide(state, cell, landing)
    wins = captured + strength(state, state.hands[state.to_move]) > WIN - 1e-6
    score = WIN if wins else captured + _aftermath(state, mine, theirs)
    s.slide(state, landing, cell)
    s.lay(state, neighbour, tile, face_up)
    return score


@compiled
def _score_revealed_as(state: State, cell: int, tile: int, mine: Needs, theirs: Needs) -> float:
    hidden_tile, _ = s.lift(state, cell)
    s.lay(state, cell, tile, True)
    a.allow_uses(state, 1 << cell)
    best = WORST
    for direction in range(6):
        if state.legal[direction]:
            best = max(best, _score_use(state, cell, direction, mine, theirs))
    if best == WORST:
        best = _aftermath(state, mine, theirs)
    s.lift(state, cell)
    s.lay(state, cell, hidden_tile, False)
    return best


@compiled
def _score_reveal(state: State, cell: int, mine: Needs, theirs: Needs) -> float:
    """Average the score over whose tile it could be, with one tile standing for each sort."""
    unseen = s.unseen_tiles(state, state.to_move)
    own = unseen & (TILES_OF_COLOUR[state.colours[state.to_move]] | JOKER_TILES)
    next_seats = unseen & TILES_OF_COLOUR[state.colours[_next_seat(state)]]
    total, tiles = 0.0, count(unseen) + s.unseen_changes(state)
    for sort in (own, next_seats, unseen & ~own & ~next_seats):
        if sort:
            total += count(sort) * _score_revealed_as(state, cell, draw_member(state, sort), mine, theirs)
    if s.unseen_changes(state):
        total += s.unseen_changes(state) * _score_revealed_as(state, cell, CHANGE_TILE, mine, theirs)
    a.update_legal(state)
    return total / tiles


@compiled
def score_move(state: State, action: int, mine: Needs, theirs: Needs) -> float:
    """Score a step, a jump, a reveal or the pass."""
    if action < a.FIRST_CELL:
        return _score_use(state, a.cell_of(action), a.direction_of(action), mine, theirs)
    if action < a.FIRST_PAIR:
        return _score_reveal(state, a.cell_of(action), mine, theirs)
    return _aftermath(state, mine, theirs)


@compiled
def best_move_score(state: State, mine: Needs, theirs: Needs) -> float:
    """Return the best score among the legal steps, jumps, reveals and passes."""
    best = WORST
    for rank in range(a.count_actions(state)):
        action = a.nth_action(state, rank)
        if action < a.FIRST_PAIR or action == a.PASS:
            best = max(best, score_move(state, action, mine, theirs))
    return best


@compiled
def score_choice(state: State, action: int, mine: Needs, theirs: Needs) -> float:
    """Score a choice for a card or a colour change. Only scores from one phase compare."""
    if action < a.FIRST_PAIR:
        cell = a.cell_of(action)
        if state.phase == s.SWAP_FIRST:
            return _best_swap(state, 1 << cell, state.occupied, mine, theirs)
        if state.phase == s.SWAP_SECOND:
            return _best_swap(state, 1 << state.selected, 1 << cell, mine, theirs)
        return _best_return(state, 1 << state.picked, 1 << cell)
    if action < a.FIRST_CARD:
        first, second = a.seats_of(state, action)
        return _score_colours(state, first, second, mine, theirs)
    tile = action - a.FIRST_TILE
    if action >= a.FIRST_BLIND:
        seat = seat_after(state, state.to_move, action - a.FIRST_BLIND)
        tile = draw_member(state, state.hands[seat] & ~state.shown)
    if state.phase == s.RETURN_PICK:
        return _best_return(state, 1 << tile, s.empty_cells(state))
    return _best_exchange(
        state, 1 << tile, _held(state) if state.phase == s.EXCHANGE_FIRST else 1 << state.picked
    )


@compiled
def card_gain(state: State, card: int, best_move: float, mine: Needs, theirs: Needs) -> float:
    """Return how much better the turn gets for playing `card`."""
    mover, as_it_is = state.to_move, _outlook(state, mine, theirs)
    if card == s.CHANGE_COLOUR:
        best = WORST
        for second in range(state.players):
            for first in range(second):
                best = max(best, _score_colours(state, first, second, mine, theirs))
        return best - as_it_is
    if card == s.SWAP_TILES:
        movers = a.jumpers(state, mover) | a.jumpers(state, _next_seat(state))
        return _best_swap(state, movers, state.occupied, mine, theirs) - as_it_is
    if card == s.RETURN_TILE:
        return _best_return(state, _held(state) & state.shown, s.empty_cells(state)) - _lead(state) - as_it_is
    if card == s.EXCHANGE_TILES:
        visible = _held(state) & state.shown | state.hands[mover]
        return _best_exchange(state, visible, visible) - _lead(state)
    step_bans, capture_bans = state.step_bans, state.capture_bans
    state.step_bans |= (card == s.BAN_STEPS) << mover
    state.capture_bans |= (card == s.BAN_CAPTURES) << mover
    with_ban = best_move_score(state, mine, theirs)
    state.step_bans, state.capture_bans = step_bans, capture_bans
    # A ban is worth less than the other cards, so it is played for less.
    return with_ban - best_move + CARD_VALUE / 3


@inlined
def _held(state: State) -> int:
    tiles = 0
    for seat in range(state.players):
        tiles |= state.hands[seat]
    return tiles


@compiled
def _lead(state: State) -> float:
    own, best_other = strength(state, state.hands[state.to_move]), 0.0
    for offset in range(1, state.players):
        best_other = max(best_other, strength(state, state.hands[seat_after(state, state.to_move, offset)]))
    return own if own == WIN else own - best_other


@compiled
def _outlook(state: State, mine: Needs, theirs: Needs) -> float:
    """Score quickly for a mover that is still to move, and so may yet parry."""
    danger = _capture_open_to(state, _next_seat(state), theirs)
    return _capture_open_to(state, state.to_move, mine) - THREAT_WEIGHT * min(danger, LARGEST_THREAT)


@compiled
def _score_colours(state: State, first: int, second: int, mine: Needs, theirs: Needs) -> float:
    colours = state.colours
    colours[first], colours[second] = colours[second], colours[first]
    score = (
        _outlook(state, mine, theirs)
        if state.phase in (s.TURN, s.COLOURS_BY_CARD)
        else _aftermath(state, mine, theirs)
    )
    colours[first], colours[second] = colours[second], colours[first]
    return score


@compiled
def _best_swap(state: State, firsts: int, seconds: int, mine: Needs, theirs: Needs) -> float:
    best = WORST
    while firsts:
        first = lowest(firsts)
        firsts &= firsts - 1
        left = seconds & ~(1 << first)
        while left:
            s.swap_cells(state, first, lowest(left))
            best = max(best, _outlook(state, mine, theirs))
            s.swap_cells(state, first, lowest(left))
            left &= left - 1
    return best


@compiled
def _best_return(state: State, tiles: int, cells: int) -> float:
    best = WORST
    while tiles:
        tile = lowest(tiles)
        tiles &= tiles - 1
        seat, left = s.holder(state, tile), cells
        state.hands[seat] ^= 1 << tile
        lead, (mine, theirs) = _lead(state), both_needs(state)
        while left:
            s.lay(state, lowest(left), tile, True)
            best = max(best, lead + _outlook(state, mine, theirs))
            s.lift(state, lowest(left))
            left &= left - 1
        state.hands[seat] ^= 1 << tile
    return best


@compiled
def _best_exchange(state: State, firsts: int, seconds: int) -> float:
    best = WORST
    while firsts:
        first = lowest(firsts)
        firsts &= firsts - 1
        left = seconds & ~state.hands[s.holder(state, first)]
        while left:
            s.exchange(state, first, lowest(left))
            best = max(best, _lead(state))
            s.exchange(state, first, lowest(left))
            left &= left - 1
    return best
