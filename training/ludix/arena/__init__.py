"""The arena: matches, tournaments and benchmarks, with intervals."""

from ludix.arena.benchmarking import Benchmark, RunResult, benchmark
from ludix.arena.comparison import Comparison, compare
from ludix.arena.evaluation import evaluate
from ludix.arena.history import evaluate_history
from ludix.arena.report import AgentResult, Report, UnsavedError

__all__ = [
    "AgentResult",
    "Benchmark",
    "Comparison",
    "Report",
    "RunResult",
    "UnsavedError",
    "benchmark",
    "compare",
    "evaluate",
    "evaluate_history",
]
