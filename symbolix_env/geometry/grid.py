"""Which cells touch, and the 12 ways to turn or mirror the board onto itself."""

import itertools

import numpy as np

from ludix_core.layout import Symmetry
from symbolix_env.board import CELL_OF_NUMBER, CELLS, COORDINATES, NEIGHBOUR, NOWHERE, NUMBER_OF_CELL
from symbolix_env.encoding.observation import LAYOUT
from symbolix_env.engine.actions import ACTION_COUNT, FIRST_CELL, FIRST_PAIR

NEIGHBOURS = np.where(NEIGHBOUR == NOWHERE, -1, NUMBER_OF_CELL[NEIGHBOUR])[CELL_OF_NUMBER]
NEIGHBOURS.flags.writeable = False


def symmetries() -> list[Symmetry]:
    """List the six rotations, the identity first, and then their mirror images."""
    return [_symmetry(_moved_cells(*way)) for way in itertools.product((False, True), range(6))]


def _moved_cells(is_mirrored: bool, turns: int) -> np.ndarray:
    coordinates, moved = list(COORDINATES.values()), []
    for q, r in coordinates:
        q, r = (r, q) if is_mirrored else (q, r)
        for _ in range(turns):
            q, r = -r, q + r
        moved.append(coordinates.index((q, r)))
    return np.array(moved)


def _symmetry(cells: np.ndarray) -> Symmetry:
    """Make the symmetry under which each cell shows what its entry in `cells` held."""
    observation, action = np.arange(LAYOUT.size), np.arange(ACTION_COUNT)
    for part in LAYOUT.split(observation).values():
        if part.shape[-1] == CELLS:
            part[:] = part[..., cells]
    around_centre = NEIGHBOURS[CELLS // 2].tolist()
    directions = np.array([around_centre.index(cell) for cell in cells[around_centre]])
    action[:FIRST_CELL] = (CELLS * directions[:, None] + cells).ravel()
    action[FIRST_CELL:FIRST_PAIR] = FIRST_CELL + cells
    return Symmetry(observation, action)
