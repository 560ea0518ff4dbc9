"""The agents in the other seats of a one-seat view."""

import traceback
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AsyncVectorEnv

from ludix.agents import load_agent
from ludix.agents.base import network_of
from ludix.agents.names import parse_name
from ludix.opponents import Pool
from ludix_core import Game
from ludix_core.checks import cumulative_shares

# What runs an environment in a subprocess, in Gymnasium, Stable-Baselines3, Tianshou and TorchRL.
_WORKERS = (
    ("gymnasium.vector.async_vector_env", "_async_worker"),
    ("stable_baselines3.common.vec_env.subproc_vec_env", "_worker"),
    ("tianshou.env.worker.subproc", "_worker"),
    ("torchrl.envs.batched_envs", "_run_worker_pipe_shared_mem"),
    ("torchrl.envs.batched_envs", "_run_worker_pipe_direct"),
)


def opponent_sources(opponent: Any) -> list[Any]:
    """List the agents in a user's `opponent`: just one, a list, or a mapping to their weights."""
    return list(opponent) if isinstance(opponent, list | tuple | Mapping) else [opponent]


def load_pool(opponent: Any, game: Game, temperature: float) -> Pool:
    """Load a user's `opponent`."""
    if not (sources := opponent_sources(opponent)):
        raise ValueError("the list of opponents is empty")
    is_weighted = isinstance(opponent, Mapping)
    shares = (
        cumulative_shares("the opponents", opponent.values())
        if is_weighted
        else np.full(len(sources), np.nan)
    )
    return Pool([load_agent(source, game, temperature=temperature) for source in sources], shares)


def can_follow(opponent: Any, agents: Sequence[Any]) -> bool:
    """Tell whether a new environment will follow the networks among a user's `opponent` as they learn.

    Gymnasium makes one environment before it forks its workers. That one moves the weights to shared memory.
    """
    given = zip(opponent_sources(opponent), agents, strict=True)
    objects = (agent for source, agent in given if parse_name(source) is None and not agent.files)
    learning = [
        network
        for network in map(network_of, objects)
        if network is not None and any(each.requires_grad for each in network.parameters())
    ]
    callers = [frame for frame, _ in traceback.walk_stack(None)] if learning else []
    if any((frame.f_globals.get("__name__"), frame.f_code.co_name) in _WORKERS for frame in callers):
        return all(each.is_cpu and each.is_shared() for network in learning for each in network.parameters())
    if any(frame.f_code is AsyncVectorEnv.__init__.__code__ for frame in callers):
        for network in learning:
            network.share_memory()
    return True
