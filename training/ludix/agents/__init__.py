"""Agents: one interface, and everything that can be named as one."""

from ludix.agents.base import Agent
from ludix.agents.loading import load_agent
from ludix.agents.own_options import OtherOptionsWarning
from ludix.agents.turns import Turns

__all__ = ["Agent", "OtherOptionsWarning", "Turns", "load_agent"]
