"""What a one-seat view hands to its learner: which observation, in which type, and in whose memory."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ludix_core.checks import brief, known_name
from ludix_core.envs.seated import SeatedBatch
from ludix_core.native.buffers import aligned_rows

OPTIONS = ("observation", "dtype", "copy", "final_mask")


class Observer:
    """The maker of the learners' observations and masks in `batch`. `SeatEnv` explains the rest."""

    def __init__(
        self,
        batch: SeatedBatch,
        observation: Any = "flat",
        dtype: Any = "float32",
        copy: Any = True,
        final_mask: Any = "ones",
    ) -> None:
        self._batch, self._all, game = batch, np.arange(len(batch)), batch.game
        images = game.images_for(observation)
        self._draw_planes = getattr(images, "compact_planes", images.planes) if images else None
        named = np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else dtype
        self._dtype = np.dtype(known_name("dtype", named, ("float32", "uint8")))
        if not np.can_cast(game.layout.dtype, self._dtype):
            raise ValueError(f"the observations of {game.name} hold fractions, so dtype must be float32")
        self._flat_dtype = game.layout.dtype if images else self._dtype
        highest = (images.HIGHEST if images else game.layout.highest).astype(self._dtype)
        self.space = spaces.Box(0, highest, dtype=self._dtype.type)
        self._fills_final_masks = known_name("final_mask", final_mask, ("zeros", "ones")) == "ones"
        if not isinstance(copy, bool | np.bool_):
            raise ValueError(f"copy must be True or False, not {brief(copy)}")
        self._buffers = [] if copy else [self._aligned_arrays()]

    def last_one_step_longer(self) -> None:
        """Without `copy`, use two sets of arrays in turn, for a library that keeps one across a step."""
        self._buffers += [self._aligned_arrays() for _ in self._buffers]

    def _aligned_arrays(self) -> tuple[np.ndarray, np.ndarray]:
        rows, game = len(self._all), self._batch.game
        observations = aligned_rows(rows, game.layout.size, self._flat_dtype)
        return observations, np.empty((rows, game.action_count), np.int8)

    def observe(self, games: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the observations and the masks of all games, or new arrays for only some `games`."""
        if self._buffers and games is None:
            self._buffers.reverse()
            games, (observations, masks) = self._all, self._buffers[0]
        else:
            games, game = self._all if games is None else self._batch.indices(games), self._batch.game
            observations = np.empty((len(games), game.layout.size), self._flat_dtype)
            masks = np.empty((len(games), game.action_count), np.int8)
        self._batch.observe_learners(games, observations, masks, self._fills_final_masks)
        if self._draw_planes:
            observations = self._draw_planes(observations).astype(self._dtype, copy=False)
        return observations, masks

    def masks(self) -> np.ndarray:
        """Return a new array of all the games' masks, as booleans."""
        masks = np.empty((len(self._all), self._batch.game.action_count), np.int8)
        self._batch.observe_learners(self._all, np.empty((0, 0), self._dtype), masks, self._fills_final_masks)
        return masks.view(bool)
