"""The exact solver of HexRot."""

from typing import Any

from hexrot_env.game import HexRot
from hexrot_env.solving.solution import Solution


class Solver(Solution):
    """The exact solution of HexRot.

    Values are expected rewards for the seat to act, when both seats play perfectly from there on.

    Args:
        **options: The fields of `HexRotOptions`. More than one visible card, separate targets, and options
            whose tables would pass 1.2 GB are refused.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(HexRot(**options))
