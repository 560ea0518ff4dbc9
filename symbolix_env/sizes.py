"""The three sizes of board, and what each leaves in the game."""

from typing import NamedTuple

import numpy as np

from ludix_core.compiling import inlined
from symbolix_env.board import CELL_NAMED, COORDINATES
from symbolix_env.tiles import COLOUR_OF, KIND_OF, NO_COLOUR, SCIENTIFIX, TO_WIN


class Size(NamedTuple):
    """A board: the cells within `radius` steps of the centre, with the first `colours` and `shapes`."""

    radius: int
    colours: int  # also the most players, since each takes a colour card
    shapes: int
    to_win: int

    def cell_names(self) -> list[str]:
        """List the cells in play, in reading order."""
        return [name for name, (q, r) in COORDINATES.items() if max(map(abs, (q, r, q + r))) <= self.radius]

    def tile_set(self) -> int:
        """Return the set of the tiles that have no colour or shape beyond this board's."""
        has_colour = (self.colours > COLOUR_OF) | (COLOUR_OF == NO_COLOUR)
        has_shape = (self.shapes > KIND_OF) | (KIND_OF >= SCIENTIFIX)
        return sum(1 << int(tile) for tile in np.flatnonzero(has_colour & has_shape))


# A state's `board` is an index into these.
SIZES = {"full": Size(4, 6, 9, TO_WIN), "medium": Size(3, 4, 8, 4), "small": Size(2, 3, 5, 3)}
CELLS_ON = np.array([sum(1 << CELL_NAMED[name] for name in size.cell_names()) for size in SIZES.values()])
TILES_ON = np.array([size.tile_set() for size in SIZES.values()])
COLOURS_ON = np.array([size.colours for size in SIZES.values()])
TO_WIN_ON = np.array([size.to_win for size in SIZES.values()])
_, MEDIUM_CELLS, SMALL_CELLS = (len(size.cell_names()) for size in SIZES.values())


@inlined
def board_with(cells: int) -> int:
    """Return the smallest board that has so many `cells`. That is how an observation tells its board."""
    return (cells <= MEDIUM_CELLS) + (cells <= SMALL_CELLS)
