"""The Gymnasium vector environment, on one compiled batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ludix.single_agent.env import SeatEnv
from ludix.single_agent.episodes import Episodes, for_each_game
from ludix.single_agent.view import SeatView
from ludix_core.checks import known_name, whole_number
from ludix_core.envs.aec import warn_of_no_render_mode
from ludix_core.envs.resetting import reset_options
from ludix_core.seeds import checked_seed

_MODES = {mode.value.lower(): mode for mode in AutoresetMode}


class SeatVectorEnv(SeatView, VectorEnv):
    """Many games of `SeatEnv`, as a Gymnasium vector environment on one compiled batch.

    Args:
        game: A game's or a task's name.
        num_envs: The number of games.
        autoreset_mode: When a finished game is dealt again: "NextStep", "SameStep" or "Disabled".
        render_mode: "ansi" or "rgb_array".
        **options: The game's options, and the others that `SeatEnv` takes.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        **SeatEnv.metadata,
        "render_modes": ["ansi", "rgb_array"],
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        named = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        self.autoreset_mode = _MODES[known_name("autoreset_mode", named, _MODES)]
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode and known_name(
            "render_mode", render_mode, self.metadata["render_modes"]
        )
        self._games = Episodes(game, num_envs, **options)
        self.game, self.num_envs = self._games.game, len(self._games.batch)
        self.single_observation_space, self.single_action_space = (
            self._games.observation_space,
            self._games.action_space,
        )
        self._every_game = np.ones(self.num_envs, bool)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start new games, and return the observations and the infos.

        Args:
            seed: A seed for each game, or one number, which stands for itself and those after it. A game
                whose seed in a list is None goes on with its own RNG, as after an episode's end. With no
                seed and no mask, all come from `np_random`.
            options: A "reset_mask" picks the games. A "position", or a list of one for each game, is where
                they start instead of a deal.
        """
        options = reset_options(self.game, options, ("position", "reset_mask"))
        chosen = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise ValueError(
                f"reset_mask must be {self.num_envs} booleans, not {chosen.dtype} of shape {chosen.shape}"
            )
        if seed is None and "reset_mask" not in options:
            seed = self.np_random.integers(2**63, size=self.num_envs).tolist()
        elif isinstance(seed, Sequence | np.ndarray):
            if given := [checked_seed(each) for each in seed if each is not None]:
                self.np_random = np.random.default_rng(given)
        elif seed is not None:
            super().reset(seed=(first := whole_number("seed", seed, 0)))
            seed = range(first, first + self.num_envs)
        seeds = for_each_game("seeds", seed, self.num_envs)
        positions = for_each_game("positions", options.get("position"), self.num_envs)
        games = np.flatnonzero(chosen)
        seeds, positions = ([values[game] for game in games] for values in (seeds, positions))
        self._games.reset(games, seeds, positions)
        return self._observe()

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Play `actions`, one for each game, and the replies, and return Gymnasium's five arrays."""
        games, waiting = self._games, self._games.waiting
        if self.autoreset_mode is AutoresetMode.DISABLED and waiting.any():
            raise RuntimeError(f'game {waiting.argmax()} is over: call reset(options={{"reset_mask": ...}})')
        rewards, done = games.step(actions)
        truncated = games.truncated & ~waiting
        finals: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and (done | truncated).any():
            waiting = done | truncated
            finals = self._final_infos(waiting)
        games.deal(np.flatnonzero(waiting))
        observations, infos = self._observe()
        return observations, rewards.astype(np.float64), done, truncated, infos | finals

    def _final_infos(self, is_final: np.ndarray) -> dict[str, Any]:
        """Describe the games that ended as Gymnasium does: each array has a twin that marks their rows."""
        games = np.flatnonzero(is_final)
        observations, infos = self._games.observe(games)
        final_observations, final_info = np.full(self.num_envs, None, object), {}
        for game, observation in zip(games.tolist(), observations, strict=True):
            final_observations[game] = observation
        for name, rows in infos.items():
            final_info[name] = np.zeros((self.num_envs, *rows.shape[1:]), rows.dtype)
            final_info[name][games], final_info[f"_{name}"] = rows, is_final.copy()
        return {
            "final_obs": final_observations,
            "_final_obs": is_final.copy(),
            "final_info": final_info,
            "_final_info": is_final,
        }

    def _observe(self) -> tuple[np.ndarray, dict[str, Any]]:
        observations, infos = self._games.observe()
        return observations, infos | {f"_{name}": self._every_game.copy() for name in infos}

    def legal_moves(self) -> tuple[dict[str, int], ...]:
        """For each game, map the notation of each legal move to its action."""
        return tuple(map(self._games.legal_moves, range(self.num_envs)))

    def render(self) -> tuple[Any, ...] | None:
        """Show each game as its learner's seat sees it, in the environment's `render_mode`."""
        if self.render_mode is None:
            warn_of_no_render_mode(self.metadata["render_modes"])
            return None
        return tuple(self._games.picture(game, self.render_mode) for game in range(self.num_envs))
