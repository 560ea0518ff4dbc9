"""Information-set Monte Carlo tree search: the `tree`, grown under `heuristic` or `guided` by a network."""

from ludix_core.search.heuristic import SearchResult, search_with

__all__ = ["SearchResult", "search_with"]
