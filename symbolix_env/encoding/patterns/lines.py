"""The board's lines of three cells, and the row of weights that each cell of a line looks up.

A row depends on the middle cell's code and on the classes of the two ends, never on a direction. So all 12
symmetries of the board hold by construction.
"""

import numpy as np

from ludix_core.compiling import inlined
from symbolix_env.board import CELL_NAMED, CELLS, COORDINATES, NEIGHBOUR, NOWHERE
from symbolix_env.encoding.patterns.afterstates import CLASS_OF_CODE, CLASSES, CODES, MARKS

# LINES[line] is its first end, its middle and its other end.
LINES = np.array(
    [
        line
        for middle in range(CELLS)
        for direction in range(3)
        if NOWHERE not in (line := (NEIGHBOUR[middle, direction + 3], middle, NEIGHBOUR[middle, direction]))
    ],
    np.uint8,
)
LINE_COUNT = len(LINES)

_through = [np.flatnonzero(cell == LINES) // 3 for cell in range(CELLS)]
LINE_COUNT_THROUGH = np.array([len(lines) for lines in _through], np.uint8)
LINES_THROUGH = np.array([np.resize(lines, 9) for lines in _through], np.uint8)
# For each cell and each of its lines, where it stands in `LINES.ravel()`.
SLOTS_OF_CELL = np.array([np.resize(np.flatnonzero(cell == LINES), 9) for cell in range(CELLS)], np.uint16)
# The set of cells that share a line with each cell.
IN_LINE_WITH = np.array([sum(1 << int(cell) for cell in np.unique(LINES[lines])) for lines in _through])

# Each code of the middle has a row for an end, by its own class and the far end's, and a row for the middle
# itself, by the ends' classes in either order.
_first, _second = np.indices((CLASSES, CLASSES))
_higher, _lower = np.maximum(_first, _second), np.minimum(_first, _second)
MIDDLE_ROW = (CLASSES * CLASSES + _higher * (_higher + 1) // 2 + _lower).astype(np.uint8)
ROWS_OF_CODE = int(MIDDLE_ROW.max()) + 1

# Cells that a symmetry maps onto each other form an orbit. There are nine.
_distances = {CELL_NAMED[name]: sorted(map(abs, (q, r, q + r))) for name, (q, r) in COORDINATES.items()}
_orbits, _ORBIT_OF_CELL = np.unique([_distances[cell] for cell in range(CELLS)], axis=0, return_inverse=True)

# A second table has the rows that a cell looks up by itself: for its code, its orbit and any mark.
ORBIT_ROW = (CODES + _ORBIT_OF_CELL.ravel()).astype(np.uint8)
FIRST_MARK_ROW = CODES + len(_orbits)
CELL_ROWS = FIRST_MARK_ROW + MARKS


@inlined
def rows_of_line(codes: np.ndarray, line: int) -> tuple[int, int, int]:
    """Return the rows that the three cells of `line` look up, in the order of `LINES`."""
    first, last = CLASS_OF_CODE[codes[LINES[line, 0]]], CLASS_OF_CODE[codes[LINES[line, 2]]]
    start = ROWS_OF_CODE * codes[LINES[line, 1]]
    return start + CLASSES * first + last, start + MIDDLE_ROW[first, last], start + CLASSES * last + first
