"""From a user's observations to images, by whichever way of drawing suits them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ludix_core.checks import unknown
from symbolix_env.board import SIDE
from symbolix_env.encoding.hands import Array, library_of
from symbolix_env.encoding.observation import LAYOUT
from symbolix_env.encoding.planes import PLANE_NAMES


class Drawer:
    """One kind of image, whose channels have these `names`. Its two ways to draw give the same.

    Args:
        names: The name of each channel.
        compiled: It draws bytes into bytes, and is far quicker.
        arithmetic: It draws floats, on any device and with gradients, and can be exported.
    """

    def __init__(
        self, names: Sequence[str], compiled: Callable[..., None], arithmetic: Callable[..., Array]
    ) -> None:
        self.shape, self._compiled, self._arithmetic = (len(names), SIDE, SIDE), compiled, arithmetic
        self._channel_named = {name: channel for channel, name in enumerate(names)}

    def compact(self, observations: np.ndarray) -> np.ndarray:
        """Draw `observations` in `uint8` as images in `uint8`."""
        if getattr(observations, "dtype", None) != np.uint8 or observations.shape[-1:] != (LAYOUT.size,):
            raise ValueError(
                f"observations must be a NumPy array of uint8, with {LAYOUT.size} values in a row"
            )
        flat = np.ascontiguousarray(observations).reshape(-1, LAYOUT.size)
        images = np.empty((len(flat), self.shape[0] * SIDE * SIDE), np.uint8)
        self._compiled(flat, images, np.empty(len(PLANE_NAMES), np.int64))
        return images.reshape(*observations.shape[:-1], *self.shape)

    def draw(self, observations: Array, names: Sequence[str] | None = None) -> Array:
        """Draw the channels `names`, or all, in the library, the floating type and the device given."""
        library, channels = library_of(observations), self._channels(names)
        dtype = observations.dtype if "float" in str(observations.dtype) else library.float32
        if tuple(observations.shape[-3:]) == self.shape:
            return _as_type(observations if names is None else observations[..., channels, :, :], dtype)
        if tuple(observations.shape[-1:]) != (LAYOUT.size,):
            raise ValueError(
                f"expected observations of {LAYOUT.size} values, not {tuple(observations.shape)}"
            )
        if (stored := _as_bytes(observations)) is not None:
            images = self.compact(stored) if names is None else self.compact(stored).take(channels, -3)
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
            raise unknown("plane", error.args[0], self._channel_named) from None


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
