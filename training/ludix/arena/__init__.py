"""The arena: matches, tournaments and benchmarks, with intervals."""

from ludix.arena.benchmarking import benchmark
from ludix.arena.comparison import Comparison, compare
from ludix.arena.evaluation import evaluate
from ludix.arena.history import evaluate_history
from ludix.arena.methods import Aggregate, Methods
from ludix.arena.panel import Benchmark, RunResult
from ludix.arena.report import AgentResult, Report, UnsavedError

__all__ = [
    "AgentResult",
    "Aggregate",
    "Benchmark",
    "Comparison",
    "Methods",
    "Report",
    "RunResult",
    "UnsavedError",
    "benchmark",
    "compare",
    "evaluate",
    "evaluate_history",
]
