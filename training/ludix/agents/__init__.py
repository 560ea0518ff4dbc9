"""Agents: one interface, and everything that can be named as one."""

from ludix.agents.base import Agent, Turns
from ludix.agents.loading import load_agent
from ludix.agents.own_options import OtherOptionsWarning

__all__ = ["Agent", "OtherOptionsWarning", "Turns", "load_agent"]
