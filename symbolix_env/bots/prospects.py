"""The bots' own measure of a hand. Networks must not use it, since it may be tuned."""

from ludix_core.compiling import compiled, inlined
from ludix_core.state import State
from symbolix_env.engine.captures import (
    Needs,
    needs_under,
    strength_table,
)
from symbolix_env.engine.state import standing

WIN = 20.0
STRENGTH = strength_table(further_weight=0.25, win=WIN)


@inlined
def strength(state: State, hand: int) -> float:
    """Return how near `hand` is to a win."""
    shapes, colours = standing(state, hand)
    return STRENGTH[shapes, colours]


@compiled
def needs_of(state: State, hand: int, viewer: int) -> Needs:
    """Work out what each tile would gain `hand`, from what the seat `viewer` has seen."""
    return needs_under(STRENGTH, state, hand, viewer)
