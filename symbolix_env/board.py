"""The hexagon of 61 cells, and sets of cells as bitboards.

The cell at axial coordinates (q, r) is bit `(q + 14 r) mod 61`. Under that numbering, moving a whole
set one cell in any direction is a rotation and a mask. Users never meet it: actions and observations
take the cells in reading order, a1 to i5.
"""

import numpy as np

from ludix_core.compiling import inlined

CELLS = 61
NOWHERE = -1
CENTRE = 0

DIRECTION_NAMES = ("east", "north-east", "north-west", "west", "south-west", "south-east")
_DIRECTIONS = ((1, 0), (1, -1), (0, -1), (-1, 0), (-1, 1), (0, 1))


def _cell(q: int, r: int) -> int:
    return (q + 14 * r) % CELLS if max(abs(q), abs(r), abs(q + r)) <= 4 else NOWHERE


# Both in reading order.
COORDINATES = {
    f"{'abcdefghi'[r + 4]}{number}": (q, r)
    for r in range(-4, 5)
    for number, q in enumerate(range(max(-4, -4 - r), min(4, 4 - r) + 1), 1)
}
CELL_NAMED = {name: _cell(q, r) for name, (q, r) in COORDINATES.items()}

SIDE = 9
GRID = np.array([(r, q) for q, r in COORDINATES.values()]) + SIDE // 2  # each cell's row and column
GRID.flags.writeable = False

CELL_NAMES = {cell: name for name, cell in CELL_NAMED.items()}
CELL_OF_NUMBER = np.array(list(CELL_NAMED.values()))
NUMBER_OF_CELL = np.argsort(CELL_OF_NUMBER)

# NEIGHBOUR[cell, direction]
NEIGHBOUR = np.array([[_cell(q + dq, r + dr) for dq, dr in _DIRECTIONS] for q, r in COORDINATES.values()])[
    NUMBER_OF_CELL
]
AROUND = np.array([sum(1 << int(cell) for cell in row if cell != NOWHERE) for row in NEIGHBOUR])

_STRIDE = np.array([_cell(dq, dr) for dq, dr in _DIRECTIONS])
_DIRECTION_OF_STRIDE = np.zeros(CELLS, np.uint8)
_DIRECTION_OF_STRIDE[_STRIDE] = range(6)
_HAS_NEIGHBOUR = np.array(
    [sum(1 << cell for cell in range(CELLS) if column[cell] >= 0) for column in NEIGHBOUR.T]
)


@inlined
def facing(cells: int, direction: int) -> int:
    """Return the cells whose neighbour in `direction` is one of `cells`."""
    stride = _STRIDE[direction]
    return ((cells >> stride) | (cells << (CELLS - stride))) & _HAS_NEIGHBOUR[direction]


@inlined
def direction_between(cell: int, neighbour: int) -> int:
    """Return the direction from `cell` to its `neighbour`."""
    return _DIRECTION_OF_STRIDE[neighbour - cell]  # a negative index wraps round, as the numbering does


@inlined
def opposite(direction: int) -> int:
    """Return the direction opposite to `direction`."""
    return direction + 3 if direction < 3 else direction - 3


@inlined
def only(cell: int) -> int:
    """Return the set that holds just `cell`, which is empty for NOWHERE."""
    return 0 if cell == NOWHERE else 1 << cell
