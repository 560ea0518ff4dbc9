"""Calling NumPy from compiled JAX, once for a whole batch."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback


def on_host(fill: Callable[..., None], outputs: Any, *inputs: Any) -> Any:
    """Return the arrays that `fill(out, *inputs)` writes. It must be pure, and write all of `out`.

    Args:
        fill: It gets NumPy arrays with one leading axis of games, however many `vmap`s are around the call.
        outputs: A pytree of one game's shapes and dtypes, which `out` follows.
        *inputs: Pytrees of one game's arrays.
    """
    input_shapes = jax.tree.map(jax.typeof, inputs)

    def fill_rows(out: Any, *given: Any) -> None:
        fill(_as_rows(out, outputs), *_as_rows(given, input_shapes))

    def fill_new_arrays(*given: Any) -> Any:
        first, one_game = jax.tree.leaves(given)[0], jax.tree.leaves(input_shapes)[0]
        batch_shape = first.shape[: first.ndim - one_game.ndim]
        out = jax.tree.map(lambda each: np.empty(batch_shape + each.shape, each.dtype), outputs)
        fill_rows(out, *given)
        return out

    def in_place(*given: Any) -> Any:
        call = buffer_callback(lambda _, *arrays: fill_rows(*arrays), outputs, vmap_method="broadcast_all")
        return call(*given)

    def by_copying(*given: Any) -> Any:
        return jax.pure_callback(fill_new_arrays, outputs, *given, vmap_method="broadcast_all")

    # On an accelerator, `buffer_callback` would hand over device memory, which NumPy cannot read.
    return jax.lax.platform_dependent(*inputs, cpu=in_place, default=by_copying)


def _as_rows(arrays: Any, one_game: Any) -> Any:
    return jax.tree.map(lambda array, each: np.asarray(array).reshape(-1, *each.shape), arrays, one_game)
