"""The board for people who write networks. Cells are in the order of observations and actions, a1 to i5.

`NEIGHBOURS[cell, direction]` is the next cell that way, or -1 off the board. `GRID[cell]` is the cell's row
and column in a 9 × 9 array. `planes` draws observations on that array, and `PLANE_NAMES` names its channels.
`jump_planes` and `JUMP_PLANE_NAMES` do likewise for an image that also counts the jumps through each cell.
"""

from symbolix_env.board import GRID
from symbolix_env.encoding.jump_planes import JUMP_PLANE_NAMES
from symbolix_env.encoding.planes import PLANE_NAMES
from symbolix_env.geometry.grid import NEIGHBOURS
from symbolix_env.geometry.images import HIGHEST, compact_planes, planes
from symbolix_env.geometry.jumps import jump_planes

__all__ = [
    "GRID",
    "HIGHEST",
    "JUMP_PLANE_NAMES",
    "NEIGHBOURS",
    "PLANE_NAMES",
    "compact_planes",
    "jump_planes",
    "planes",
]
