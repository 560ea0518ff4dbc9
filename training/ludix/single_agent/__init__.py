"""One seat's view of a game, with agents in the other seats: for Gymnasium and single-agent libraries."""

from ludix.single_agent.env import SeatEnv
from ludix.single_agent.episodes import IllegalActionWarning
from ludix.single_agent.vector import SeatVectorEnv

__all__ = ["IllegalActionWarning", "SeatEnv", "SeatVectorEnv"]
