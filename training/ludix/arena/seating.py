"""Who sits where. Every deal is arranged alike and by its own RNG, so deals are independent."""

import numpy as np


def games_per_deal(agents: int, players: int) -> int:
    """Return how many games each agent plays on one deal."""
    return players * players if agents > players else players


def games_in_a_deal(agents: int, players: int) -> int:
    """Return how many games are played on one deal, at all its tables together."""
    return players * (agents if agents > players else 1)


def seatings(agents: int, players: int, deals: int, random: np.random.Generator | None) -> np.ndarray:
    """Return the agent in each seat, in an array of shape (deals, games of the deal, players).

    For each deal the agents stand in a ring, in a new order, or without `random` in their own. With no more
    agents than seats the ring is the table, and the last agent fills the spare seats. With more, each run of
    neighbours is a table. Each table plays the deal once in each rotation.
    """
    ring = np.minimum(np.arange(max(agents, players)), agents - 1)
    rings = np.tile(ring, (deals, 1))
    rings = rings if random is None else random.permuted(rings, axis=1)
    rotations = (np.arange(players)[:, None] + np.arange(players)) % players
    firsts = np.arange(agents if agents > players else 1)
    return rings[:, (firsts[:, None, None] + rotations).reshape(-1, players) % len(ring)]
