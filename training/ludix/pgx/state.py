"""The state that JAX carries, and its picture."""

import dataclasses
from typing import Any

import jax
import numpy as np
import pgx

from ludix.pgx.sealing import Sealed, unseal
from ludix_core import Game
from ludix_core.checks import brief, real_number
from ludix_core.files import PathLike, write_atomically
from ludix_core.game import Viewer
from ludix_core.pictures import for_a_page, in_a_grid

MAX_GAMES_IN_A_NOTEBOOK = 4


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State(pgx.State):
    """One game, as a pytree. Under `vmap`, each array gains the batch's axes.

    Attributes:
        current_player: The seat to act, `int32[]`. A seat may act several times in a row.
        observation: What that seat sees, in the dtype of the game's layout.
        rewards: Each seat's reward for the last step, `float32[players]`.
        terminated: Whether the game has ended, `bool[]`.
        truncated: False, unless a wrapper sets it.
        legal_action_mask: `bool[actions]`. It is all True in a finished game.
    """

    _sealed: Sealed
    _game: Game = dataclasses.field(metadata={"static": True})
    _env_id: str = dataclasses.field(metadata={"static": True})

    @property
    def env_id(self) -> str:
        """The `id` of its environment."""
        return self._env_id

    def snapshot(self) -> np.ndarray:
        """Return the engine's states, with a row for each game, as `Batch.restore` takes them.

        They hold the hidden parts too. It cannot be called under `jit`.
        """
        rows = (np.asarray(array).reshape(-1, array.shape[-1]) for array in self._sealed)
        return unseal(self._game, Sealed(*rows))

    def to_svg(self, viewer: Viewer = "public", *, color_theme: Any = None, scale: Any = None) -> str:
        """Return a picture of the game, or of a batch's games in a grid.

        Args:
            viewer: Whose eyes to use: "public", a seat's number, or "all".
            color_theme: "light", which is the only one.
            scale: A factor on the picture's size.
        """
        if color_theme not in (None, "light"):
            raise ValueError(f'the only color_theme is "light", not {brief(color_theme)}')
        factor = 1.0 if scale is None else real_number("scale", scale, 0.01, 100)
        return self._draw(self.snapshot(), viewer, factor)

    def save_svg(self, filename: PathLike, viewer: Viewer = "public", **look: Any) -> None:
        """Save the picture of `to_svg`, with the same `viewer` and `look`, as `filename`."""
        write_atomically(filename, self.to_svg(viewer, **look).encode())

    def _repr_html_(self) -> str:
        states = self.snapshot()
        shown = states[:MAX_GAMES_IN_A_NOTEBOOK]
        caption = (
            f"<p>The first {len(shown)} of {len(states):,} games</p>" if len(shown) < len(states) else ""
        )
        return for_a_page(self._draw(shown, "public", 1.0)) + caption

    def _draw(self, states: np.ndarray, viewer: Viewer, scale: float) -> str:
        pictures = [self._game.svg(self._game.view(state, viewer)) for state in states]
        return in_a_grid(pictures, self._env_id, scale)
