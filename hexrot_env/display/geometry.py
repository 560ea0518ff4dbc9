"""The truncated icosahedron in space, in any orientation. Up is z, and direction 0 is along x."""

import functools
import math
from typing import NamedTuple

import numpy as np

from hexrot_env.piece import AFTER_MOVE, PENTAGON, roll_direction

# The angle between the centres of two touching hexagons.
_ROLL_ANGLE = math.acos(math.sqrt(5) / 3)
# The angle between a face's centre and its corners, on the icosahedron that is truncated.
_CORNER_ANGLE = math.acos(math.sqrt((5 + 2 * math.sqrt(5)) / 15))


class Face(NamedTuple):
    """One hexagon or pentagon of the piece, in space."""

    number: int  # or PENTAGON
    corners: np.ndarray  # in order round the face


def _rising_from_below(angle: float, direction: int) -> np.ndarray:
    bearing = direction * math.pi / 3
    return np.array(
        [math.sin(angle) * math.cos(bearing), math.sin(angle) * math.sin(bearing), -math.cos(angle)]
    )


def _tilt(direction: int) -> np.ndarray:
    """Return the rotation that takes the bottom of the piece to the hexagon in `direction`."""
    x, y = math.sin(direction * math.pi / 3), -math.cos(direction * math.pi / 3)
    cross = np.array([[0, 0, y], [0, 0, -x], [-y, x, 0]])
    return np.eye(3) + math.sin(_ROLL_ANGLE) * cross + (1 - math.cos(_ROLL_ANGLE)) * cross @ cross


@functools.cache
def faces(orientation: int) -> list[Face]:
    """List the faces in an orientation. Rolling under the rules finds them, so pictures agree."""
    triangles: dict[int, np.ndarray] = {}
    reached = [(orientation, np.eye(3))]
    for current, rotation in reached:
        if current // 6 not in triangles:
            directions = [roll_direction(current, roll) for roll in range(3)]
            triangles[current // 6] = np.array(
                [rotation @ _rising_from_below(_CORNER_ANGLE, d + 1) for d in directions]
            )
            reached += [
                (int(AFTER_MOVE[current, roll]), rotation @ _tilt(d)) for roll, d in enumerate(directions)
            ]
    # Cutting each corner a third of the way along its edges turns the triangles into hexagons.
    hexagons = [
        Face(
            number,
            np.array([(k * corners[i - 1] + (3 - k) * corners[i]) / 3 for i in range(3) for k in (2, 1)]),
        )
        for number, corners in triangles.items()
    ]
    tips: list[np.ndarray] = []
    for tip in np.concatenate(list(triangles.values())):
        if all(tip @ other < 0.99 for other in tips):
            tips.append(tip)
    return hexagons + [_pentagon(tip, tips) for tip in tips]


def _pentagon(tip: np.ndarray, tips: list[np.ndarray]) -> Face:
    neighbours = [other for other in tips if 0.4 < tip @ other < 0.5]
    first, across = neighbours[0] - (neighbours[0] @ tip) * tip, np.cross(tip, neighbours[0])
    neighbours.sort(key=lambda other: math.atan2(other @ across, other @ first))
    return Face(PENTAGON, (2 * tip + np.array(neighbours)) / 3)
