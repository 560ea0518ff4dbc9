"""Environments in wrappers. Ludix plays the game inside, so it refuses a wrapper that this would undo."""

from collections.abc import Collection
from typing import Any

from ludix.importing import class_if_imported

# A function that plays new games never calls a wrapper. These, which `make` adds, only check the calls.
HARMLESS_IN_NEW_GAMES = (
    "gymnasium.wrappers.OrderEnforcing",
    "gymnasium.wrappers.PassiveEnvChecker",
    "pettingzoo.utils.wrappers.AssertOutOfBoundsWrapper",
    "pettingzoo.utils.wrappers.OrderEnforcingWrapper",
)
# An agent acts in games that the user steps. These change no observation, action or legal move's reward.
HARMLESS_TO_AGENTS = (
    *HARMLESS_IN_NEW_GAMES,
    "gymnasium.wrappers.Autoreset",
    "gymnasium.wrappers.HumanRendering",
    "gymnasium.wrappers.RecordEpisodeStatistics",
    "gymnasium.wrappers.RecordVideo",
    "gymnasium.wrappers.RenderCollection",
    "gymnasium.wrappers.TimeLimit",
    "gymnasium.wrappers.vector.DictInfoToList",
    "gymnasium.wrappers.vector.RecordEpisodeStatistics",
    "pettingzoo.utils.wrappers.CaptureStdoutWrapper",
    "pettingzoo.utils.wrappers.TerminateIllegalWrapper",
    "stable_baselines3.common.monitor.Monitor",
    "stable_baselines3.common.vec_env.VecMonitor",
    "sb3_contrib.common.wrappers.ActionMasker",
)


def unwrapped_env(env: Any, harmless: Collection[str] = HARMLESS_TO_AGENTS) -> Any:
    """Return the environment inside `env`, or raise `ValueError` if a wrapper is not among the `harmless`."""
    inner = getattr(env, "unwrapped", env)
    while env is not inner:
        if type(env) not in map(class_if_imported, harmless):
            raise ValueError(
                f"Ludix works on the game itself, where {type(env).__name__} would have no effect: "
                "to go without it, give env.unwrapped"
            )
        env = env.venv if "venv" in vars(env) else env.env
    return inner
