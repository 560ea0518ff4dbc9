"""All that changes a score beside the agents' names, as every report gives it."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from ludix.agents import Agent
from ludix_core import Game


def facts_of(agent: Agent) -> dict[str, Any]:
    """Return the fields by which a report tells `agent` from another of its name."""
    return {
        "weights_hash": agent.weights_hash(),
        "steps": agent.training_steps,
        "init_steps": agent.init_steps,
        "temperature": float(agent.temperature or 0),
    }


def agent_in_words(name: str, facts: Mapping[str, Any]) -> str:
    """Write the `facts_of` the agent `name` as a sentence. One with no network has none."""
    if facts["weights_hash"] is None:
        return ""
    steps = "an unknown number of" if facts["steps"] is None else f"{facts['steps']:,}"
    init = "" if facts["init_steps"] is None else f", from weights with {facts['init_steps']:,}"
    return f"{name}: {steps} steps of training{init}; temperature {facts['temperature']:g}."


def game_in_words(game: Game) -> str:
    """Name `game`, with each option that is not at its default."""
    changed = [
        f"{field.name}={getattr(game.options, field.name)}"
        for field in dataclasses.fields(game.options)
        if getattr(game.options, field.name) != field.default
    ]
    return f"{game.name} with {', '.join(changed) or 'default options'}"
