"""An observation as a 9 × 9 image by role: whose tile each is, and what it would add to each hand.

The image is computed from the flat observation alone, so it can show nothing that the seat does not see.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ludix_core.checks import unknown
from symbolix_env.board import CELLS, GRID, SIDE
from symbolix_env.encoding import planes as compiled_planes
from symbolix_env.encoding.hands import Array, constant, library_of, read_hands
from symbolix_env.encoding.observation import AT, LAYOUT
from symbolix_env.encoding.planes import PLANE_NAMES
from symbolix_env.sizes import MEDIUM_CELLS, SMALL_CELLS, TO_WIN_ON
from symbolix_env.tiles import JOKER, SCIENTIFIX, SHAPES

_REST = LAYOUT.highest[AT.hands :].reshape(-1, SIDE, SIDE)

# The greatest value of each entry. A hand can show every shape, and both jokers.
HIGHEST = np.ones((len(PLANE_NAMES), SIDE, SIDE), np.float32)
HIGHEST[["_count_" in name for name in PLANE_NAMES]] = len(SHAPES) + 2
HIGHEST[-len(_REST) :] = _REST

_TO_WIN = TO_WIN_ON.tolist()
_CELLS_TO_SQUARES = np.eye(SIDE * SIDE)[GRID[:, 0] * SIDE + GRID[:, 1]]


class Drawer:
    """One kind of image, as the core's `Images`. It has two ways to draw, which give the same.

    Compiled code is far quicker. Arithmetic runs on any device, has gradients, and can be exported.
    """

    def __init__(
        self,
        names: tuple[str, ...],
        highest: np.ndarray,
        compiled: Callable[..., None],
        arithmetic: Callable[[Array], Array],
    ) -> None:
        self.PLANE_NAMES, self.HIGHEST = names, highest
        self._channel_named = {name: channel for channel, name in enumerate(names)}
        self._compiled, self._arithmetic = compiled, arithmetic

    def compact_planes(self, observations: np.ndarray) -> np.ndarray:
        """Do as `geometry.compact_planes` does."""
        if getattr(observations, "dtype", None) != np.uint8 or observations.shape[-1:] != (LAYOUT.size,):
            raise ValueError(
                f"observations must be a NumPy array of uint8, with {LAYOUT.size} values in a row"
            )
        flat = np.ascontiguousarray(observations).reshape(-1, LAYOUT.size)
        images = np.empty((len(flat), self.HIGHEST.size), np.uint8)
        self._compiled(flat, images, np.empty(len(PLANE_NAMES), np.int64))
        return images.reshape(*observations.shape[:-1], *self.HIGHEST.shape)

    def planes(self, observations: Array, names: Sequence[str] | None = None) -> Array:
        """Do as `geometry.jump_planes` does."""
        library, channels = library_of(observations), self._channels(names)
        dtype = observations.dtype if "float" in str(observations.dtype) else library.float32
        if tuple(observations.shape[-3:]) == self.HIGHEST.shape:
            return _as_type(observations if names is None else observations[..., channels, :, :], dtype)
        if tuple(observations.shape[-1:]) != (LAYOUT.size,):
            raise ValueError(
                f"expected observations of {LAYOUT.size} values, not {tuple(observations.shape)}"
            )
        if (stored := _as_bytes(observations)) is not None:
            images = self.compact_planes(stored)
            images = images if names is None else images.take(channels, -3)
            return _as_type(images if library is np else library.from_numpy(images), dtype)
        flat = _as_type(observations, library.float32).reshape(-1, LAYOUT.size)  # half precision would round
        images = self._arithmetic(flat) if names is None else self._arithmetic(flat)[:, channels]
        return _as_type(images, dtype).reshape(*observations.shape[:-1], images.shape[1], SIDE, SIDE)

    def _channels(self, names: Sequence[str] | None) -> list[int]:
        if isinstance(names, str):
            raise ValueError(f"names must be a list of names, such as [{names!r}]")
        try:
            return [self._channel_named[name] for name in (() if names is None else names)]
        except KeyError as error:
            raise unknown("plane", error.args[0], self.PLANE_NAMES) from None


def _as_type(array: Array, dtype: Any) -> Array:
    return array.astype(dtype, copy=False) if isinstance(array, np.ndarray) else array.to(dtype)


def _as_bytes(observations: Array) -> np.ndarray | None:
    """Return `observations` as a batch stores them, or None if they need arithmetic."""
    if isinstance(observations, np.ndarray):
        return observations if observations.dtype == np.uint8 else None
    torch = library_of(observations)
    if torch.compiler.is_compiling() or torch.jit.is_tracing() or type(observations) is not torch.Tensor:
        return None
    is_transformed = torch.func.debug_unwrap(observations) is not observations  # as under `vmap`
    if is_transformed or observations.requires_grad or observations.device.type != "cpu":
        return None
    values = (observations if observations.dtype == torch.uint8 else observations.float()).numpy()
    with np.errstate(invalid="ignore"):
        stored = values.astype(np.uint8, copy=False)
    return stored if stored is values or np.array_equal(stored, values) else None


def by_board(cells: Array, values: Sequence[int]) -> Array:
    """Pick among the `values` of the full, medium and small boards, for boards of so many `cells`."""
    full, medium, small = values
    return small + (medium - small) * (cells > SMALL_CELLS) + (full - medium) * (cells > MEDIUM_CELLS)


def draw_planes(flat: Array) -> Array:
    """Draw `flat` observations [B, 2112] by arithmetic, as [B, planes, 81]."""
    library = library_of(flat)
    by_cell = flat[:, : AT.hands].reshape(-1, CELLS) @ constant(_CELLS_TO_SQUARES, flat)
    by_cell = by_cell.reshape(-1, AT.hands // CELLS, SIDE * SIDE)

    def part(name: str) -> Array:
        return by_cell[:, LAYOUT.slices[name].start // CELLS : LAYOUT.slices[name].stop // CELLS]

    colours, kinds, seen = part("tile_colours"), part("tile_kinds"), LAYOUT.split(flat)
    shapes, jokers = kinds[:, :SCIENTIFIX], kinds[:, JOKER, None]
    board = part("empty") + part("face_down") + kinds.sum(1)[:, None]
    hands, seated = read_hands(seen["hands"]), seen["seats"][:, :, None]
    shape_counts, colour_counts = hands.shape_counts[:, :, None], hands.colour_counts[:, :, None]
    new_shape = seated * ((1 - hands.shapes) @ shapes + jokers)
    new_colour = seated * ((1 - hands.colours) @ colours * (1 - kinds[:, SCIENTIFIX, None]) + jokers)
    one_short = by_board(board.sum(2)[:, :, None], _TO_WIN) - 1
    wins = library.maximum(new_shape * (shape_counts >= one_short), new_colour * (colour_counts >= one_short))
    channels = [
        *(board, part("empty"), part("face_down")),
        *(
            seen["colours"] @ colours,
            new_shape,
            new_colour,
            wins,
            shape_counts * board,
            colour_counts * board,
        ),
        *(kinds[:, SCIENTIFIX:], part("selected"), part("previous_step")),
        *(colours, shapes),
        flat[:, AT.hands :].reshape(-1, len(_REST), SIDE * SIDE),
    ]
    return library.concat(channels, 1)


PLANES = Drawer(PLANE_NAMES, HIGHEST, compiled_planes.draw_planes, draw_planes)


def planes(observations: Array) -> Array:
    """Turn flat `observations`, in NumPy or torch, into images of shape (..., channels, 9, 9).

    The result is `float32`, unless they have another floating type. Images are returned as they are, so a
    network that starts with this takes either kind of observation. In torch it runs on their device.
    """
    return PLANES.planes(observations)


def compact_planes(observations: np.ndarray) -> np.ndarray:
    """Turn flat `observations` in `uint8`, as a batch holds them, into images in `uint8`. It is compiled."""
    return PLANES.compact_planes(observations)
