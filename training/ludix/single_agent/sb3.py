"""A Stable-Baselines3 `VecEnv` on one compiled batch."""

import functools
import time
from typing import Any

import numpy as np

from ludix.extras import needs
from ludix.single_agent.episodes import Episodes, info_of
from ludix.single_agent.view import SeatView
from ludix_core.checks import known_name
from ludix_core.envs.resetting import reset_options

with needs("sb3"):
    from stable_baselines3.common.vec_env import VecEnv


class SeatVecEnv(SeatView, VecEnv):
    """Many games of `SeatEnv`, as a Stable-Baselines3 `VecEnv` on one compiled batch.

    The library keeps an observation across a step, so with `copy=False` two sets of arrays take turns.
    A finished game's info has its `episode`, so the library logs it with no `VecMonitor`.

    Args:
        game: A game's or a task's name.
        num_envs: The number of games.
        render_mode: "rgb_array", for pictures of what each learner's seat sees.
        **options: The game's options, and the others that `SeatEnv` takes.
    """

    render_mode: str | None = None

    def __init__(self, game: str, num_envs: int, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = render_mode and known_name("render_mode", render_mode, ["rgb_array"])
        self._games = Episodes(game, num_envs, **options)
        self._games.observer.last_one_step_longer()
        self.game, self.shaping = self._games.game, self._games.shaping
        self.has_own_rewards = bool(self._games.batch.own_reward or self._games.batch.own_potential)
        self._returns, self._made_at = np.zeros(num_envs), time.time()
        self._each_game = [_OneGame(self, game) for game in range(num_envs)]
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
        self._games.reset(np.arange(self.num_envs), seeds, positions)
        self._returns[:] = 0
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
        self._returns += rewards
        episodes = list(zip(self._returns[ended].tolist(), self._games.steps[ended].tolist(), strict=True))
        self._returns[ended], seconds = 0, time.time() - self._made_at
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
            infos[game]["episode"] = {"r": episodes[row][0], "l": episodes[row][1], "t": seconds}
        return observations, rewards, done, infos

    def get_images(self) -> list[np.ndarray | None]:
        """Return a picture of each game, which `render` tiles into one."""
        return [self._games.picture(game, "rgb_array") for game in range(self.num_envs)]

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any
    ) -> list[Any]:
        """Call `method_name` with `arguments` and `keywords` on the games `indices`, and list the results."""
        games = self._games_at(indices)
        if method_name == "action_masks":  # at each step, so for all the games at once
            return list(self.action_masks(*arguments, **keywords)[games])
        if method_name == "set_opponent":
            functools.partial(self._games.set_opponent, games=games)(*arguments, **keywords)
            return [None] * len(games)
        if method_name in vars(_OneGame):
            return [getattr(self._each_game[game], method_name)(*arguments, **keywords) for game in games]
        if len(games) < self.num_envs:
            raise ValueError(f"{method_name} acts on all the games at once, so it takes no indices")
        return [getattr(self, method_name)(*arguments, **keywords)] * len(games)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """Return the attribute `attr_name` of each of the games `indices`."""
        return self.env_method("get_wrapper_attr", attr_name, indices=indices)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Set the attribute `attr_name` to `value`, for the games `indices`."""
        self.env_method("set_wrapper_attr", attr_name, value, indices=indices)
        if len(self._games_at(indices)) == self.num_envs:
            setattr(self, attr_name, value)

    def _games_at(self, indices: Any) -> np.ndarray:
        return np.arange(self.num_envs)[
            slice(None) if indices is None else np.array(indices, np.int64, ndmin=1)
        ]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        """Return False for each of `indices`, since no game is inside a `wrapper_class`."""
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """Do nothing, since the games hold no resources."""


class _OneGame:
    """One game, answering as an environment in the library's own `VecEnv`s does."""

    def __init__(self, envs: SeatVecEnv, game: int) -> None:
        self._envs, self._game = envs, game
        self._own: dict[str, Any] = {}

    def get_wrapper_attr(self, name: str) -> Any:
        if name in self._own:
            return self._own[name]
        return getattr(self if name in vars(_OneGame) else self._envs, name)

    def has_wrapper_attr(self, name: str) -> bool:
        return name in self._own or hasattr(self, name) or hasattr(self._envs, name)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        if is_set := force or self.has_wrapper_attr(name):
            self._own[name] = value
        return is_set

    def action_masks(self) -> np.ndarray:
        return self._envs.action_masks()[self._game]

    def state(self) -> np.ndarray:
        return self._envs._games.batch.state([self._game])[0]

    def legal_moves(self) -> dict[str, int]:
        return self._envs._games.legal_moves(self._game)

    def set_opponent(self, opponent: Any) -> None:
        self._envs.env_method("set_opponent", opponent, indices=self._game)

    def render(self) -> np.ndarray:
        return self._envs._games.picture(self._game, "rgb_array")
