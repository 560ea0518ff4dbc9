"""Information-set Monte Carlo tree search.

The `driver` repeats one `simulation` on a `tree`. It chooses actions by `puct` or by `gumbel`, and values
leaves by one of the `evaluators`.
"""

from ludix_core.search.driver import SearchResult, search_with

__all__ = ["SearchResult", "search_with"]
