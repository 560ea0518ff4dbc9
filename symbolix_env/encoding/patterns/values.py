"""The value of each action under the pattern network. This module is an `ActionValuer`.

The network runs once for each rival, and gives the odds that this seat wins rather than the mover. Each cell
sums the rows that its lines look up. Then come ReLU, a sum over the cells and one hidden layer. A step or a
reveal changes at most 16 lines, so its sums are the position's plus those changes.
"""

import functools
import threading
from typing import NamedTuple, Self

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import lowest
from ludix_core.native.buffers import aligned_rows
from ludix_core.native.lanes import LANES, broadcast, load, store, total, where_positive
from ludix_core.state import NOBODY, State
from symbolix_env.board import CELLS, NEIGHBOUR
from symbolix_env.encoding.mover_view import rebuild
from symbolix_env.encoding.patterns.afterstates import (
    AT,
    BEING_REVEALED_CODE,
    EMPTY_CODE,
    FACE_DOWN_CODE,
    FIRST_GLOBAL,
    GLOBALS,
    MARKS,
    ONE,
    ROW_SIZE,
    STEP_FROM,
    STEP_TO,
    UNMARKED,
    encode_afterstate,
    is_reveal,
    is_step,
)
from symbolix_env.encoding.patterns.lines import (
    FIRST_MARK_ROW,
    IN_LINE_WITH,
    LINE_COUNT,
    LINE_COUNT_THROUGH,
    LINES,
    LINES_THROUGH,
    ORBIT_ROW,
    SLOTS_OF_CELL,
    rows_of_line,
)
from symbolix_env.engine import actions as a
from symbolix_env.engine.state import MOST_SEATS, STATE

HIDDEN_WIDTH = LANES
# What is summed over lines and cells is a multiple of 1 / GRID. Such sums are exact in `float32`, so their
# order does not matter, and a rotated position has the same value to the last bit.
GRID = 4096
VALUE, POLICY = range(2)  # the heads; a network may have only the first
_CERTAIN = 2.0**100  # odds beside which 1 is lost in rounding


class Weights(NamedTuple):
    """The network's weights, as `float32` arrays whose width is a multiple of LANES."""

    lines: np.ndarray  # the rows that lines look up
    cells: np.ndarray  # the rows that cells look up by themselves
    globals_to_cells: np.ndarray
    pooled_to_hidden: np.ndarray
    globals_to_hidden: np.ndarray
    heads: np.ndarray  # a row for each head, to minus half the logarithm of its odds


class Workspace(NamedTuple):
    """One thread's memory for valuing actions."""

    before: np.ndarray  # one state: the mover's view
    after: np.ndarray  # one state: what an action leaves
    row: np.ndarray  # the position whose sums stand below
    line_rows: np.ndarray  # the three rows that each of its lines looked up
    sums: np.ndarray  # for each cell, before ReLU
    changes: np.ndarray  # what an action adds to `sums`; zero between actions
    bias: np.ndarray  # what the globals add to each cell
    pooled: np.ndarray  # the sum over cells of the position, then of an action's afterstate
    hidden_bias: np.ndarray  # what the globals add to the hidden layer
    odds: np.ndarray  # for each action and seat: that this seat wins, rather than the mover
    against: np.ndarray  # the same from the policy's head, as logarithms, which no drift can overflow
    ends: np.ndarray  # whether each action ends the game, and so has an exact value

    @classmethod
    def of_width(cls, width: int) -> Self:
        """Allocate the memory for a network of this `width`."""

        def zeros(rows: int, columns: int) -> np.ndarray:
            table = aligned_rows(rows, columns, np.float32)
            table[:] = 0
            return table

        return cls(
            before=np.zeros(1, STATE),
            after=np.zeros(1, STATE),
            row=np.zeros(ROW_SIZE, np.uint8),
            line_rows=np.zeros(3 * LINE_COUNT, np.uint16),
            sums=zeros(CELLS, width),
            changes=zeros(CELLS, width),
            bias=zeros(1, width),
            pooled=zeros(2, width),
            hidden_bias=zeros(1, HIDDEN_WIDTH),
            odds=np.ones((a.ACTION_COUNT, MOST_SEATS)),
            against=np.zeros((a.ACTION_COUNT, MOST_SEATS)),
            ends=np.zeros(a.ACTION_COUNT, bool),
        )


def own_workspace(width: int) -> Workspace:
    """Return this thread's workspace of this `width`, which is dearer to allocate than to use once."""
    return _workspace_of(threading.get_ident(), width)


@functools.lru_cache(64)
def _workspace_of(thread: int, width: int) -> Workspace:
    return Workspace.of_width(width)


@compiled
def action_values(
    weights: Weights, work: Workspace, observation: np.ndarray, actions: np.ndarray, out: np.ndarray
) -> None:
    """Write the mover's expected reward after each of the legal `actions`."""
    view = work.before[0]
    rebuild(observation, view)
    for rival in range(1, view.players):
        _judge_steps(weights, work, rival, actions)
        _judge_reveals(weights, work, rival, actions)
        for action in actions:
            if not (is_step(view, action) or is_reveal(view, action)):
                encode_afterstate(view, action, rival, work.after, work.row)
                _sum_position(weights, work)
                _judge(weights, work, 0, action, rival)
    for index, action in enumerate(actions):
        out[index] = _expected_reward(work, action, 0)


@compiled
def seat_values(work: Workspace, action: int, out: np.ndarray) -> None:
    """Write every seat's expected reward after an `action` just valued, in turn order from the mover."""
    for seat in range(len(out)):
        out[seat] = _expected_reward(work, action, seat)


@inlined
def _expected_reward(work: Workspace, action: int, seat: int) -> float:
    players, all_odds = work.before[0].players, 0.0
    for each in range(players):
        all_odds += work.odds[action, each]
    return (players * work.odds[action, seat] / all_odds - 1) / (players - 1)


@inlined
def _final_odds(state: State, rival: int) -> float:
    return 1.0 if state.winner == NOBODY else _CERTAIN if state.winner == rival else 0.0


@compiled
def encode_sample(work: Workspace, observation: np.ndarray, action: int, out: np.ndarray) -> None:
    """Write a row for each rival, after `action` in the position that `action_values` was last given."""
    for rival in range(1, work.before[0].players):
        encode_afterstate(work.before[0], action, rival, work.after, out[(rival - 1) * ROW_SIZE :][:ROW_SIZE])


@compiled
def _judge_steps(weights: Weights, work: Workspace, rival: int, actions: np.ndarray) -> None:
    """All steps leave the same globals, so the first gives them, and each is a change to one position."""
    view, row, is_summed = work.before[0], work.row, False
    for action in actions:
        if not is_step(view, action):
            continue
        origin = a.cell_of(action)
        landing = NEIGHBOUR[origin, a.direction_of(action)]
        if not is_summed:
            encode_afterstate(view, action, rival, work.after, row)
            row[origin], row[landing] = row[landing], EMPTY_CODE
            row[AT.marks + STEP_FROM] = row[AT.marks + STEP_TO] = UNMARKED
            _sum_position(weights, work)
            is_summed = True
        code = row[origin]
        _change_cell(weights, work, origin, EMPTY_CODE)
        _change_cell(weights, work, landing, code)
        if not view.step_back:
            add_row(work.changes, origin, weights.cells, FIRST_MARK_ROW + STEP_FROM)
            add_row(work.changes, landing, weights.cells, FIRST_MARK_ROW + STEP_TO)
        _pool_with_changes(weights, work, origin, landing)
        _judge(weights, work, 1, action, rival)
        row[origin], row[landing] = code, EMPTY_CODE


@compiled
def _judge_reveals(weights: Weights, work: Workspace, rival: int, actions: np.ndarray) -> None:
    view, row, is_summed = work.before[0], work.row, False
    for action in actions:
        if not is_reveal(view, action):
            continue
        cell = a.cell_of(action)
        if not is_summed:
            encode_afterstate(view, action, rival, work.after, row)
            row[cell] = FACE_DOWN_CODE
            _sum_position(weights, work)
            is_summed = True
        _change_cell(weights, work, cell, BEING_REVEALED_CODE)
        _pool_with_changes(weights, work, cell, cell)
        _judge(weights, work, 1, action, rival)
        row[cell] = FACE_DOWN_CODE


@inlined
def add_row(sums: np.ndarray, cell: int, table: np.ndarray, row: int) -> None:
    """Add `table[row]` to `sums[cell]`."""
    for at in range(0, sums.shape[1], LANES):
        store(sums, cell, at, load(sums, cell, at) + load(table, row, at))


@inlined
def _replace_row(changes: np.ndarray, cell: int, table: np.ndarray, old: int, new: int) -> None:
    for at in range(0, changes.shape[1], LANES):
        store(changes, cell, at, load(changes, cell, at) + (load(table, new, at) - load(table, old, at)))


@inlined
def _change_cell(weights: Weights, work: Workspace, cell: int, code: int) -> None:
    _replace_row(work.changes, cell, weights.cells, work.row[cell], code)
    work.row[cell] = code


@inlined
def _change_line(weights: Weights, work: Workspace, line: int) -> None:
    first, middle, last = rows_of_line(work.row, line)
    _replace_row(work.changes, LINES[line, 0], weights.lines, work.line_rows[3 * line], first)
    _replace_row(work.changes, LINES[line, 1], weights.lines, work.line_rows[3 * line + 1], middle)
    _replace_row(work.changes, LINES[line, 2], weights.lines, work.line_rows[3 * line + 2], last)


@inlined
def _pool_with_changes(weights: Weights, work: Workspace, first: int, second: int) -> None:
    """Pool the summed position with new codes on two cells, which may be one, and clear the changes."""
    for index in range(LINE_COUNT_THROUGH[first]):
        _change_line(weights, work, LINES_THROUGH[first, index])
    for index in range(LINE_COUNT_THROUGH[second] if second != first else 0):
        line = LINES_THROUGH[second, index]
        if LINES[line, 0] != first and LINES[line, 1] != first and LINES[line, 2] != first:
            _change_line(weights, work, line)
    for at in range(0, work.sums.shape[1], LANES):
        pooled, cells = load(work.pooled, 0, at), IN_LINE_WITH[first] | IN_LINE_WITH[second]
        while cells:
            cell = lowest(cells)
            cells &= cells - 1
            old = load(work.sums, cell, at)
            new = old + load(work.changes, cell, at)
            pooled = pooled + (where_positive(new, new) - where_positive(old, old))
            store(work.changes, cell, at, broadcast(0))
        store(work.pooled, 1, at, pooled)


@compiled
def _sum_position(weights: Weights, work: Workspace) -> None:
    _map_globals(work.row, weights.globals_to_cells, work.bias)
    _map_globals(work.row, weights.globals_to_hidden, work.hidden_bias)
    for column in range(work.bias.shape[1]):
        work.bias[0, column] = np.rint(work.bias[0, column] * np.float32(GRID)) / np.float32(GRID)
    sum_cells(weights.lines, weights.cells, work.bias, work.row, work.line_rows, work.sums)
    pool(work.sums, work.pooled)


@inlined
def _map_globals(row: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for at in range(0, out.shape[1], LANES):
        mapped = broadcast(0)
        for index in range(GLOBALS):
            if row[FIRST_GLOBAL + index]:  # most are 0
                mapped = mapped + broadcast(row[FIRST_GLOBAL + index]) * load(table, index, at)
        store(out, 0, at, mapped * broadcast(1 / ONE))


@compiled
def sum_cells(
    lines: np.ndarray,
    cells: np.ndarray,
    bias: np.ndarray,
    row: np.ndarray,
    line_rows: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Write each cell's sum for an encoded position, and note in `line_rows` what each line looked up."""
    for line in range(LINE_COUNT):
        line_rows[3 * line], line_rows[3 * line + 1], line_rows[3 * line + 2] = rows_of_line(row, line)
    for at in range(0, sums.shape[1], LANES):
        for cell in range(CELLS):
            summed = load(bias, 0, at) + load(cells, row[cell], at) + load(cells, ORBIT_ROW[cell], at)
            for index in range(9):
                if index < LINE_COUNT_THROUGH[cell]:
                    summed = summed + load(lines, line_rows[SLOTS_OF_CELL[cell, index]], at)
            store(sums, cell, at, summed)
    for mark in range(MARKS):
        if row[AT.marks + mark] != UNMARKED:
            add_row(sums, row[AT.marks + mark], cells, FIRST_MARK_ROW + mark)


@inlined
def pool(sums: np.ndarray, out: np.ndarray) -> None:
    """Write the sum over the cells, after ReLU, into the first row of `out`."""
    for at in range(0, sums.shape[1], LANES):
        pooled = broadcast(0)
        for cell in range(CELLS):
            pooled = pooled + where_positive(load(sums, cell, at), load(sums, cell, at))
        store(out, 0, at, pooled)


@inlined
def _judge(weights: Weights, work: Workspace, which: int, action: int, rival: int) -> None:
    """Note the odds that `rival` wins rather than the mover, from one row of `work.pooled`."""
    even, odd = load(work.hidden_bias, 0, 0), broadcast(0)  # two chains of additions run side by side
    for column in range(0, work.pooled.shape[1], 2):
        even = even + broadcast(work.pooled[which, column]) * load(weights.pooled_to_hidden, column, 0)
        odd = odd + broadcast(work.pooled[which, column + 1]) * load(weights.pooled_to_hidden, column + 1, 0)
    hidden = even + odd
    hidden, after = where_positive(hidden, hidden), work.after[0]
    odds = np.exp(-2.0 * total(hidden * load(weights.heads, VALUE, 0)))
    learnt = _CERTAIN if odds > _CERTAIN else odds
    work.odds[action, rival], work.ends[action] = (
        _final_odds(after, rival) if after.over else learnt,
        after.over,
    )
    if len(weights.heads) > POLICY:
        work.against[action, rival] = -2.0 * total(hidden * load(weights.heads, POLICY, 0))
