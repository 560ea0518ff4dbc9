"""Where a search gets its priors and values. Each module here has one compiled function:

    evaluate(tree, descent, memory, source, rules) -> bool

It may expand the node at which the descent stands, and may write seats' values into the tree's. It returns
False if the descent must wait for Python. A `Guide` says which module to use, and with what.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple, cast

import numpy as np

from ludix_core.contracts import ActionValuer, Evaluator
from ludix_core.game import Game
from ludix_core.search.evaluators import batched, heuristic, valuing
from ludix_core.search.tree import Tree


class Guide(NamedTuple):
    """A leaf evaluator, ready for a search.

    Attributes:
        evaluator: One of this package's modules.
        source: The module of compiled functions that it draws on, if any.
        new_memory: What allocates its memory for a forest.
        c_puct: The constant of PUCT that suits it. The better its values, the less a search need explore.
        value_of_logit: What turns its logits into the actions' values, or NaN if they are only a policy.
        function: What answers the descents that wait, if any do.
    """

    evaluator: ModuleType
    source: Any
    new_memory: Callable[[Tree], Any]
    c_puct: float
    value_of_logit: float = np.nan
    function: batched.BatchFunction | None = None


def heuristics_of(game: Game) -> Evaluator:
    """Return the heuristics in the game's `bots`, or raise `ValueError` if it has none."""
    if hasattr(game.bots, "prior_logits") and hasattr(game.bots, "evaluate"):
        return cast(Evaluator, game.bots)
    raise ValueError(f"search needs `prior_logits` and `evaluate` in the bots of {game.name}")


def heuristic_guide(heuristics: Evaluator) -> Guide:
    """Make a guide of compiled functions that read a state."""
    return Guide(heuristic, heuristics, lambda forest: None, 1.0)


def valuing_guide(valuer: ActionValuer, weights: Any, new_workspace: Callable[[], Any]) -> Guide:
    """Make a guide of a compiled network that values every action."""

    def new_memory(forest: Tree) -> tuple[Any, ...]:
        return weights, new_workspace(), np.empty(forest.values.shape[1])

    return Guide(valuing, valuer, new_memory, 0.25, valuing.PRIOR_TEMPERATURE)


def batched_guide(function: batched.BatchFunction) -> Guide:
    """Make a guide of a Python function, which gets the leaves of many trees and descents at once."""
    return Guide(batched, None, batched.Leaves.for_forest, 0.5, function=function)
