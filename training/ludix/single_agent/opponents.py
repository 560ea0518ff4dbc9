"""The agents in the other seats of a one-seat view."""

import multiprocessing
import os
import warnings
from typing import Any

from ludix.agents import Agent, load_agent
from ludix.agents.scripted import Bot, RandomAgent
from ludix_core import Game
from ludix_core.seat_loops import NOT_COMPILED, RANDOM


class FrozenOpponentWarning(UserWarning):
    """An opponent's network is a copy in a subprocess, which does not follow the original as it learns."""


def load_opponents(opponent: Any, game: Game, temperature: float) -> list[Agent]:
    """Load anything that `load_agent` takes, or a list of them."""
    pool = opponent if isinstance(opponent, list | tuple) else [opponent]
    if not pool:
        raise ValueError("the list of opponents is empty")
    agents = [load_agent(source, game, temperature=temperature) for source in pool]
    given_as_objects = (agent for source, agent in zip(pool, agents, strict=True) if not _is_name(source))
    # The workers of Gymnasium's and Stable-Baselines3's vector environments are daemons.
    if multiprocessing.current_process().daemon and any(map(_is_private_copy, given_as_objects)):
        warnings.warn(
            "this environment runs in a subprocess, so its opponent is a frozen copy of any network that "
            'the main process trains. To follow one, pass it to call("set_opponent", network) on the vector '
            "environment. If it is meant to be frozen, say so with network.requires_grad_(False).",
            FrozenOpponentWarning,
            stacklevel=4,
        )
    return agents


def compiled_bots(agents: list[Agent]) -> list[int]:
    """Return which compiled bot each of `agents` is. Unless all are, the table moves them all."""
    if not all(type(agent) in (Bot, RandomAgent) for agent in agents):
        return [NOT_COMPILED] * len(agents)
    return [agent.index if isinstance(agent, Bot) else RANDOM for agent in agents]


def _is_name(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_private_copy(agent: Agent) -> bool:
    parameters = getattr(getattr(agent, "network", None), "parameters", tuple)
    return not agent.files and any(each.requires_grad and not each.is_shared() for each in parameters())
