"""A user's callback, as the run loop hears it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ludix_core.checks import brief


class Watcher:
    """Hand rows of metrics to `callback`. Any error from it is kept, so that the run can be saved first."""

    def __init__(self, callback: Callable[[dict[str, Any]], object] | None) -> None:
        if callback is not None and not callable(callback):
            raise ValueError(f"callback must be a function of one row of metrics, not {brief(callback)}")
        self.callback, self.wants_to_stop = callback, False
        self.has_seen_an_update = False
        self.error: BaseException | None = None

    def show(self, row: dict[str, Any]) -> None:
        """Call it with a copy of `row`."""
        self.has_seen_an_update |= row["steps"] > 0
        if self.callback is not None:
            try:
                answer = self.callback(dict(row))
            except BaseException as error:  # `sys.exit` too
                answer, self.error = False, error
            self.wants_to_stop |= isinstance(answer, bool | np.bool_) and not answer
