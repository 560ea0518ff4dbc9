"""A Stable-Baselines3 `VecEnv` on one compiled batch."""

from typing import Any

import numpy as np

from ludix.extras import needs
from ludix.single_agent.seat_batch import SeatBatch, info_of
from ludix_core.checks import known_name
from ludix_core.move_log import Listener, Past
from ludix_core.resetting import reset_options

with needs("sb3"):
    from stable_baselines3.common.vec_env import VecEnv


class SeatVecEnv(VecEnv):
    """Many games of `SeatEnv`, as a Stable-Baselines3 `VecEnv` on one compiled batch.

    The library keeps an observation across a step, so with `copy=False` two sets of arrays take turns.

    Args:
        game: The game's name.
        num_envs: The number of games.
        render_mode: "rgb_array", for pictures of what each learner's seat sees.
        **options: The game's options, and the others that `SeatEnv` takes.
    """

    render_mode: str | None = None

    def __init__(self, game: str, num_envs: int, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = render_mode and known_name("render_mode", render_mode, ["rgb_array"])
        self._games = SeatBatch(game, num_envs, **options)
        self._games.observer.last_one_step_longer()
        self.game = self._games.game
        super().__init__(num_envs, self._games.observation_space, self._games.action_space)
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": 2}

    def reset(self) -> np.ndarray:
        """Start every game, from what `seed` and `set_options` were given, and return the observations."""
        seeds, options = self._seeds, self._options
        self._reset_seeds()
        self._reset_options()
        if len(options) != self.num_envs:
            raise ValueError(f"a list of options needs {self.num_envs}, one a game, not {len(options)}")
        positions = [reset_options(self.game, each).get("position") for each in options]
        random = self._games.random if seeds[0] is None else np.random.default_rng(seeds[0])
        self._games.reset(np.arange(self.num_envs), seeds, positions, random)
        observations, infos = self._games.observe()
        self.reset_infos = [info_of(infos, game) for game in range(self.num_envs)]
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        """Keep `actions` for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        """Play the actions and the replies, and deal again the games that ended."""
        rewards, done = self._games.step(self._actions)
        truncated, done = self._games.truncated & ~done, self._games.waiting
        ended = np.flatnonzero(done)
        last_observations, last = self._games.observe(ended)
        self._games.deal(ended)
        observations, shared = self._games.observe()
        infos = [
            {"action_mask": mask, "seat": seat, "illegal_action": False, "TimeLimit.truncated": False}
            for mask, seat in zip(shared["action_mask"], shared["seat"].tolist(), strict=True)
        ]
        for row, game in enumerate(ended.tolist()):
            self.reset_infos[game], infos[game] = info_of(shared, game), info_of(last, row)
            infos[game]["TimeLimit.truncated"] = bool(truncated[game])
            infos[game]["terminal_observation"] = last_observations[row]
        return observations, rewards, done, infos

    def action_masks(self) -> np.ndarray:
        """Return a row of booleans for each game, true for its legal actions."""
        return self._games.masks()

    def set_opponent(self, opponent: Any) -> None:
        """Seat `opponent` from the next action on. It may be a list or weights, as at the start."""
        self._games.set_opponent(opponent)

    def snapshot(self) -> np.ndarray:
        """Return a copy of the engine's states, which lets an `Agent` act for the learners."""
        return self._games.batch.snapshot()

    def past(self, games: Any = None, listener: Listener | None = None) -> Past:
        """Do as `Batch.past` does with `games` and `listener`, which lets that agent remember."""
        return self._games.batch.past(games, listener)

    def get_images(self) -> list[np.ndarray | None]:
        """Return a picture of each game, which `render` tiles into one."""
        return [self._games.picture(game, "rgb_array") for game in range(self.num_envs)]

    # The games share one object, so these act on all of them whatever `indices` says.
    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any
    ) -> list[Any]:
        """Call `method_name` once with `arguments` and `keywords`, and return it for each of `indices`."""
        result = getattr(self, method_name)(*arguments, **keywords)
        return [
            result[game] if method_name == "action_masks" else result for game in self._get_indices(indices)
        ]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """Return the shared attribute `attr_name`, once for each of `indices`."""
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Set the attribute `attr_name` to `value`. All the games share it, whatever `indices` says."""
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        """Return False for each of `indices`, since no game is inside a `wrapper_class`."""
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """Do nothing, since the games hold no resources."""
        pass
