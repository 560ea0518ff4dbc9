"""What the mover may see after an action, and how likely each is, on the terms of `resample`.

Under Grand Secret the unseen tiles are not equally likely: the other seats' secret tiles are neither
Scientifix nor `change`, and have not won.
"""

from collections.abc import Iterator

import numpy as np

from ludix_core.explicit_chance import odds_of
from ludix_core.native.bits import members
from symbolix_env.board import NOWHERE
from symbolix_env.chance import sightings
from symbolix_env.chance.secret_hands import Hand, SecretHands
from symbolix_env.engine import actions as a
from symbolix_env.engine import rules
from symbolix_env.engine import state as s
from symbolix_env.sizes import COLOURS_ON
from symbolix_env.tiles import CHANGE_TILE, HAND_TILES

# A weight, and a state that the mover cannot tell from any other with the same outcome.
Weighted = Iterator[tuple[float, np.ndarray]]


def outcomes_for_mover(states: np.ndarray, action: int) -> Weighted:
    """Yield the probability and a new state for each result of `action` that the mover can tell apart."""
    if sightings.cell_seen(states, action) != NOWHERE:
        found = list(_face_down_tiles(states, action))
    elif a.FIRST_TILE <= action < a.PASS:
        found = list(_picks(states, action))
    elif a.FIRST_PAIR <= action < a.FIRST_CARD:
        found = list(_colour_swaps(states, action))
    else:
        found = [(1.0, _played(states.copy(), action))]
    for index, probability in odds_of([weight for weight, _ in found]).items():
        yield probability, found[index][1]


def _played(states: np.ndarray, action: int) -> np.ndarray:
    rules.play(states[0], action)
    return states


def _unseen(states: np.ndarray) -> int:
    state = states[0]
    return s.tile_set(state) & ~int(state["shown"] | state["hands"][state["to_move"]])


def _hands(states: np.ndarray) -> list[Hand]:
    """List each seat's hand as the mover knows it."""
    state, hands = states[0], []
    for seat in range(state["players"]):
        secrets = 0 if seat == state["to_move"] else sightings.secrets_of(states, seat)
        hands.append(Hand(secrets.bit_count(), not_winning=(int(state["hands"][seat]) & ~secrets,)))
    return hands


def _secret_hands(states: np.ndarray, unseen: int, hands: list[Hand]) -> SecretHands:
    return SecretHands(unseen & (1 << HAND_TILES) - 1, tuple(hands), int(states["board"][0]))


def _holding(states: np.ndarray, hands: list[Hand], secrets: list[int]) -> np.ndarray:
    """Return a copy of `states` in which each of `hands` has its known tiles and its `secrets`."""
    states = states.copy()
    for seat, (hand, tiles) in enumerate(zip(hands, secrets, strict=True)):
        states["hands"][0, seat] = hand.not_winning[0] | tiles
    return states


def _face_down_tiles(states: np.ndarray, action: int) -> Weighted:
    unseen, hands = _unseen(states), _hands(states)
    secret = _secret_hands(states, unseen, hands)
    weights = {tile: secret.shares[-1, tile] if tile < HAND_TILES else 1 for tile in members(unseen)}
    for tile, weight in (weights | {CHANGE_TILE: sightings.undecided_tiles(states)[1]}).items():
        if weight:
            after = _holding(states, hands, secret.filled(without=1 << tile))
            sightings.play_showing(after, action, tile)
            yield float(weight), after


def _picks(states: np.ndarray, action: int) -> Weighted:
    unseen, hands, seat = _unseen(states), _hands(states), sightings.hand_picked_from(states, action)
    if not sightings.is_blind(action):
        yield from _picks_of(states, action - a.FIRST_TILE, seat, unseen, hands)
        return
    shares, (secrets, (known,), _) = _secret_hands(states, unseen, hands).shares[seat], hands[seat]
    for tile in np.flatnonzero(shares).tolist():
        hands[seat] = Hand(secrets - 1, not_winning=(known | 1 << tile,))
        for probability, after in _picks_of(states, tile, seat, unseen & ~(1 << tile), hands):
            yield float(shares[tile]) * probability, after


def _picks_of(states: np.ndarray, tile: int, seat: int, unseen: int, hands: list[Hand]) -> Weighted:
    """Pick `tile` from the hand of `seat`. If that ends an exchange, secret tiles may decide who wins."""
    if states["phase"][0] != s.EXCHANGE_SECOND:
        secrets = _secret_hands(states, unseen, hands).filled()
        yield 1.0, _played(_holding(states, hands, secrets), a.FIRST_TILE + tile)
        return
    state, endings, going_on = states[0], [], list(hands)
    swapped, traders = 1 << tile | 1 << int(state["picked"]), (seat, s.holder(state, state["picked"]))
    for trader in sorted(traders, key=lambda each: (each - state["to_move"]) % state["players"]):
        secrets_held, (before,), _ = hands[trader]
        endings.append(list(going_on))
        endings[-1][trader] = Hand(secrets_held, not_winning=(before,), winning=(before ^ swapped,))
        going_on[trader] = Hand(secrets_held, not_winning=(before, before ^ swapped))
    cases = [_secret_hands(states, unseen, each) for each in (*endings, going_on)]
    for index, probability in odds_of([case.probability for case in cases]).items():
        yield probability, _played(_holding(states, hands, cases[index].example()), a.FIRST_TILE + tile)


def _colour_swaps(states: np.ndarray, action: int) -> Weighted:
    """A mover that swaps with a seat whose colour it does not know gets any colour that it has not seen."""
    state, pair = states[0], sightings.seats_swapped(states, action)
    mover, colours = int(state["to_move"]), state["colours"][: state["players"]].tolist()
    seen = {colour for seat, colour in enumerate(colours) if state["colour_known_to"][seat] >> mover & 1}
    partner = sum(pair) - mover
    if mover not in pair or colours[partner] in seen:
        yield 1.0, _played(states.copy(), action)
        return
    for colour in sorted(set(range(COLOURS_ON[state["board"]])) - seen):
        before = states.copy()
        before["colours"][0, partner] = colour
        yield 1.0, _played(before, action)
