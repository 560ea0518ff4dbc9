"""Agents: one interface, and everything that can be named as one."""

from ludix.agents.base import Agent, Turns
from ludix.agents.loading import OtherOptionsWarning, load_agent

__all__ = ["Agent", "OtherOptionsWarning", "Turns", "load_agent"]
