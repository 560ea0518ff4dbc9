"""The polyhedron on its support, and tables of where every sequence of moves takes it.

An orientation is `6 * resting face + heading`. A basic move is 0, 1 or 2 for a roll toward the lowest,
middle or highest direction that has a hexagon, 3 for a spin to the left, and 4 for one to the right.
"""

import itertools

import numpy as np

from hexrot_env.options import HIGHEST_CARD

# The three hexagons that touch each face, counter-clockwise as seen from above while it is resting.
TOUCHES = (
    (1, 2, 3), (0, 4, 5), (0, 6, 7), (0, 8, 9), (1, 9, 10),
    (1, 11, 6), (2, 5, 12), (2, 13, 8), (3, 7, 14), (3, 15, 4),
    (4, 16, 11), (5, 10, 17), (6, 17, 13), (7, 12, 18), (8, 18, 15),
    (9, 14, 16), (10, 15, 19), (11, 19, 12), (13, 19, 14), (16, 18, 17),
)  # fmt: skip
FACES, ORIENTATIONS, PLACES = 20, 120, 40
LEFT, RIGHT = 3, 4
PENTAGON = -1


def roll_direction(orientation: int, move: int) -> int:
    """Return the direction, from 0 to 5, in which the basic `move` rolls the piece."""
    return 2 * move + orientation % 2


def face_toward(orientation: int, direction: int) -> int:
    """Return the hexagon next to the resting face in `direction`, or PENTAGON."""
    face, heading = divmod(orientation, 6)
    turn = (direction - heading) % 6
    return PENTAGON if turn % 2 else TOUCHES[face][turn // 2]


def _after(orientation: int, move: int) -> int:
    face, heading = divmod(orientation, 6)
    if move >= LEFT:
        return 6 * face + (heading + (1 if move == LEFT else -1)) % 6
    direction = roll_direction(orientation, move)
    new_face = face_toward(orientation, direction)
    # The former resting face now lies in the opposite direction.
    return 6 * new_face + (direction + 3 - 2 * TOUCHES[new_face].index(face)) % 6


AFTER_MOVE = np.array(
    [[_after(orientation, move) for move in range(5)] for orientation in range(ORIENTATIONS)]
)
IN_SLOT = np.array([face_toward(orientation, 0) for orientation in range(ORIENTATIONS)])

# An action is an index into SEQUENCES; those of a card run from FIRST_ACTION[card] to FIRST_ACTION[card + 1].
_CARDS = range(1, HIGHEST_CARD + 1)
SEQUENCES = [moves for card in _CARDS for moves in itertools.product(range(5), repeat=card)]
FIRST_ACTION = np.cumsum([0, 0, *(5**card for card in _CARDS)])


def _ends() -> np.ndarray:
    ends = [AFTER_MOVE]
    for _ in _CARDS[1:]:
        ends.append(AFTER_MOVE[ends[-1]].reshape(ORIENTATIONS, -1))
    return np.concatenate(ends, axis=1).astype(np.int8)


END = _ends()  # END[orientation, action]

# LEGAL[heading % 2, card, action]: as many moves as the card says, and not back to the start.
_LENGTHS = np.array([len(moves) for moves in SEQUENCES])
LEGAL = np.array(
    [[(card == _LENGTHS) & (END[odd] != odd) for card in range(HIGHEST_CARD + 1)] for odd in (0, 1)], np.int8
)


def _places() -> np.ndarray:
    """Where each face is as seen from the support, which is all that matters about a target.

    Place `20 * heading + f` is where face f is when face 0 rests with that heading, 0 or 1.
    """
    places = np.empty((ORIENTATIONS, FACES), np.int8)
    for start in range(ORIENTATIONS):
        # The same rolls, from `start` and from that reference, bring down faces that had the same place.
        odd = start % 2
        pairs, reached = [(start, odd)], set()
        for orientation, reference in pairs:
            if orientation // 6 not in reached:
                reached.add(orientation // 6)
                places[start, orientation // 6] = FACES * odd + reference // 6
                pairs += [(AFTER_MOVE[orientation, roll], AFTER_MOVE[reference, roll]) for roll in range(3)]
    return places


PLACE = _places()  # PLACE[orientation, face]
SLOT_PLACE = int(PLACE[0, IN_SLOT[0]])
# PLACE_AFTER[place, action]
PLACE_AFTER = np.array([PLACE[END[place // FACES], place % FACES] for place in range(PLACES)])
