"""From a user's object to an agent, without importing a library that the user has not."""

from typing import Any

from ludix.agents.base import Agent
from ludix.agents.scripted import FunctionAgent
from ludix.importing import class_if_imported
from ludix_core import Game
from ludix_core.checks import brief

_SB3_MODEL = "stable_baselines3.common.base_class.BaseAlgorithm"
_SB3_POLICY = "stable_baselines3.common.policies.BasePolicy"
_OPENSPIEL_CLASSES = ("pyspiel.Bot", "pyspiel.Policy", "open_spiel.python.policy.Policy")


def adapt(source: Any, name: str, game: Game) -> Agent:
    """Make an agent of `source`: an `Agent` or its class, a library's model, a network or a function."""
    if isinstance(source, Agent):
        source.require_game(game)
        return source
    if isinstance(source, type) and issubclass(source, Agent):
        return source(name, game)
    if isinstance(source, class_if_imported(_SB3_POLICY)):
        raise ValueError(
            "a Stable-Baselines3 policy does not say whether it learnt on normalised observations: give its "
            "model, or ludix.agents.stable_baselines.SB3Network(policy, game, normaliser=None)"
        )
    if isinstance(source, class_if_imported(_SB3_MODEL)):
        from ludix.agents.stable_baselines import SB3Agent

        return SB3Agent(name, game, source)
    if any(isinstance(source, class_if_imported(each)) for each in _OPENSPIEL_CLASSES):
        from ludix.agents.openspiel import agent_of

        return agent_of(name, game, source)
    torch_module = class_if_imported("torch.nn.Module")
    if isinstance(source, type) and issubclass(source, torch_module):
        raise ValueError(
            f"{brief(name)} is a network's class, with no weights: name a run or a checkpoint as the agent, "
            "and give the class as its network"
        )
    if isinstance(source, torch_module):
        from ludix.agents.recurrent import network_agent

        return network_agent(name, game, source)
    if not callable(source):
        raise ValueError(
            f"an agent is a name, a path, a function, a network or an Agent, not {brief(source)}"
        )
    return FunctionAgent(name, game, source)
