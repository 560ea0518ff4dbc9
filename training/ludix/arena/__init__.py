"""The arena: matches and tournaments, with intervals."""

from ludix.arena.comparison import Comparison, compare
from ludix.arena.evaluation import evaluate
from ludix.arena.history import evaluate_history
from ludix.arena.report import AgentResult, Report, UnsavedError

__all__ = ["AgentResult", "Comparison", "Report", "UnsavedError", "compare", "evaluate", "evaluate_history"]
