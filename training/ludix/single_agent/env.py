"""The Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from ludix.single_agent.episodes import Episodes
from ludix.single_agent.view import SeatView
from ludix_core import GameEnv
from ludix_core.checks import known_name, whole_number
from ludix_core.envs.aec import RENDER_MODES, USUAL_ACTION_TYPES, warn_of_no_render_mode
from ludix_core.envs.resetting import reset_options
from ludix_core.seeds import checked_seed

_ONLY_GAME = np.zeros(1, np.int64)


class SeatEnv(SeatView, gymnasium.Env[np.ndarray, Any]):
    """One seat of a game as a Gymnasium environment, with agents in the other seats.

    A step plays the learner's action, then the other seats' until the learner is to act again.

    Args:
        game: A game's or a task's name.
        render_mode: "ansi", "human" or "rgb_array". Each shows only what the learner's seat sees.
        **options: The game's options, and `opponent`, `temperature`, `seat`, `observation`, `dtype`, `copy`,
            `shaping`, `potential`, `reward`, `history`, `on_illegal`, `final_mask` and `max_episode_steps`.
            The manual's page on Gymnasium explains each.
    """

    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = (
            None if render_mode is None else known_name("render_mode", render_mode, RENDER_MODES)
        )
        if "autoreset_mode" in options:
            raise ValueError(
                'autoreset_mode is for a vector environment. With "sync" or "async", give it to make_vec as '
                'vector_kwargs={"autoreset_mode": ...}'
            )
        self._games = Episodes(game, 1, **options)
        self.game = self._games.game
        self.observation_space, self.action_space = self._games.observation_space, self._games.action_space
        self._action, self._is_over = np.zeros(1, np.int64), False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Deal from `seed`, or start from the "position" in `options`, and play up to the learner's turn.

        With no seed, it takes one from `np_random`.
        """
        position = reset_options(self.game, options).get("position")
        super().reset(seed=None if seed is None else whole_number("seed", seed, 0))
        seed = int(self.np_random.bit_generator.random_raw()) if seed is None else checked_seed(seed)
        try:
            if position is None:  # the usual case, in which the checks of `reset` would be much of an episode
                self._games.opponents.seed(seed)
                self._games.deal(_ONLY_GAME, np.array([seed], np.uint64))
            else:
                self._games.reset(_ONLY_GAME, [seed], [position])
        except BaseException:
            self._is_over = self._games.waiting.item()
            raise
        self._is_over = False
        return self._observe(False)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Play `action` and the replies, and return Gymnasium's five values. The mask is in the info."""
        if self._is_over:
            raise RuntimeError("the game is over: call reset()")
        games, is_usual = self._games, type(action) in USUAL_ACTION_TYPES and abs(action) < 2**62
        self._action[0] = action if is_usual else whole_number("an action", action, -(2**62), 2**62)
        rewards, ended = games.step(self._action)
        terminated, truncated = ended.item(), games.steps.item() >= games.most_steps
        self._is_over = terminated or truncated
        observation, info = self._observe(terminated and games.was_illegal.item())
        return observation, rewards.item(), terminated, truncated, info

    def _observe(self, was_illegal: bool) -> tuple[np.ndarray, dict[str, Any]]:
        observations, masks = self._games.observer.observe()
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": masks[0], "seat": self._games.seats.item(), "illegal_action": was_illegal}
        return observations[0], info

    def action_masks(self) -> np.ndarray:
        """Return a boolean for each action, true if it is legal."""
        return self._games.masks()[0]

    def state(self) -> np.ndarray:
        """Return the true state, secrets included, for a critic or as labels."""
        return self._games.state()[0]

    def legal_moves(self) -> dict[str, int]:
        """Map the notation of each legal move, such as "e3xe5", to its action."""
        return self._games.legal_moves(0)

    def as_aec(self) -> GameEnv:
        """Return a copy of the game as a `GameEnv`. Its `record` of the moves so far needs `history=True`."""
        return self._games.batch.env(0, render_mode=self.render_mode, view=int(self._games.seats[0]))

    def render(self) -> Any:
        """Show what the learner's seat sees, in the environment's `render_mode`."""
        if self.render_mode is None:
            warn_of_no_render_mode(RENDER_MODES)
            return None
        return self._games.picture(0, self.render_mode)

    def close(self) -> None:
        """Close the environment, which holds no resources."""
        self._games.close()
