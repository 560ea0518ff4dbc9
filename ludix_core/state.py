"""The fields that every game's state has, and how a game ends."""

from typing import Any

import numpy as np

from ludix_core.checks import brief, whole_number
from ludix_core.compiling import compiled, inlined

# One record of a structured array. Compiled code reads `state.field`, and Python `state["field"]`.
State = Any
# Plain JSON values: a whole position, or the part of one that somebody sees.
Position = dict[str, Any]

NOBODY = -1
_FIRST = np.zeros(1, np.int64)
_COMMON_FIELDS = [
    ("stream", np.uint64),
    ("players", np.int8),
    ("to_move", np.int8),
    ("over", np.bool_),
    ("winner", np.int8),
    ("offender", np.int8),  # who lost by an illegal action
]


def state_dtype(fields: list[tuple[Any, ...]]) -> np.dtype:
    """Make a game's `STATE` from its own `fields`, adding those that every game has."""
    return np.dtype([*_COMMON_FIELDS, *fields], align=True)


def copy_of_one(states: np.ndarray) -> np.ndarray:
    """Return a copy of `states`, an array of one state."""
    return states.take(_FIRST)  # `copy` goes field by field, which is ten times slower


@inlined
def begin_game(state: State) -> None:
    """Mark `state` as a game in progress, with seat 0 to act."""
    state.to_move = 0
    state.over = False
    state.winner = state.offender = NOBODY


@inlined
def end_game(state: State, winner: int) -> None:
    """Mark `state` as over. `winner` is a seat, or `NOBODY` for a draw."""
    state.over = True
    state.winner = winner


@inlined
def is_draw(state: State) -> bool:
    """Tell whether the game is over, with no winner and no offender."""
    return state.over and state.winner == NOBODY and state.offender == NOBODY


@inlined
def seat_after(state: State, seat: int, offset: int) -> int:
    """Return the seat at `offset` round the table from `seat`, for an offset up to the number of players."""
    seat += offset
    return seat - state.players if seat >= state.players else seat


@compiled
def reward(state: State, seat: int) -> float:
    """Return the reward of `seat`. A win is worth 1, a forfeit -1, and all rewards sum to 0."""
    share = 1 / (state.players - 1)
    if state.winner != NOBODY:
        return 1.0 if seat == state.winner else -share
    if state.offender != NOBODY:
        return -1.0 if seat == state.offender else share
    return 0.0


def result_of(state: State) -> Any:
    """Return the result of `state` for a position: None, "draw", {"winner": seat} or {"offender": seat}."""
    if not state["over"]:
        return None
    return next(
        ({role: int(state[role])} for role in ("winner", "offender") if state[role] != NOBODY), "draw"
    )


def restore_result(state: State, result: Any) -> None:
    """Write a user's `result` into `state`, or raise `ValueError`."""
    state["over"] = result is not None
    state["winner"] = state["offender"] = NOBODY
    if isinstance(result, dict) and list(result) in (["winner"], ["offender"]):
        [(role, seat)] = result.items()
        state[role] = whole_number(f"the result's {role}", seat, 0, int(state["players"]) - 1)
    elif result is not None and not (isinstance(result, str) and result.strip().lower() == "draw"):
        raise ValueError(
            f'result must be null, "draw", {{"winner": seat}} or {{"offender": seat}}, not {brief(result)}'
        )


def describe_result(result: Any) -> str:
    """Put the `result` of a finished game into a sentence."""
    if result == "draw":
        return "The game is drawn."
    if "winner" in result:
        return f"Seat {result['winner']} wins."
    return f"Seat {result['offender']} loses by an illegal action."


def seat_name(seat: int, you: int | None) -> str:
    """Return the heading of the panel of `seat`, in a picture for the seat `you`."""
    return f"Seat {seat} (you)" if seat == you else f"Seat {seat}"


def seat_mark(view: dict[str, Any], seat: int) -> str:
    """Return what a picture writes beside `seat`, which may be nothing."""
    if view["result"] is None:
        return "to move" if seat == view["to_move"] else ""
    return "wins" if view["result"] == {"winner": seat} else ""
