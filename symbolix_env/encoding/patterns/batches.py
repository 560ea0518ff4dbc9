"""Many afterstates at once, for torch: encoding them, and the first layer with its gradient."""

import numpy as np

from ludix_core.compiling import compiled
from ludix_core.native.lanes import LANES, broadcast, load, store, where_positive
from ludix_core.state import reward
from symbolix_env.board import CELLS
from symbolix_env.encoding.mover_view import rebuild, seat_count
from symbolix_env.encoding.patterns.afterstates import AT, MARKS, UNMARKED
from symbolix_env.encoding.patterns.lines import FIRST_MARK_ROW, LINE_COUNT_THROUGH, ORBIT_ROW, SLOTS_OF_CELL
from symbolix_env.encoding.patterns.values import Workspace, add_row, encode_sample, pool, sum_cells
from symbolix_env.engine import actions as a


@compiled
def count_seats(observations: np.ndarray, out: np.ndarray) -> None:
    """Write the number of seats in each of `observations`."""
    for index in range(len(observations)):
        out[index] = seat_count(observations[index])


@compiled
def encode_afterstates(
    work: Workspace, observations: np.ndarray, entries: np.ndarray, samples: np.ndarray, outcomes: np.ndarray
) -> None:
    """Encode each entry, `511 * observation + action`. Its outcome is its final reward, or else NaN."""
    current, view, after = -1, work.before[0], work.after[0]
    for index, entry in enumerate(entries):
        if entry // a.ACTION_COUNT != current:
            current = entry // a.ACTION_COUNT
            rebuild(observations[current], view)
        encode_sample(work, observations[current], entry % a.ACTION_COUNT, samples[index])
        outcomes[index] = reward(after, 0) if after.over else np.nan


@compiled
def pool_rows(
    work: Workspace, rows: np.ndarray, inputs: tuple[np.ndarray, np.ndarray, np.ndarray], pooled: np.ndarray
) -> None:
    """Write the first layer's output for each of `rows`. Its `inputs` are the two tables and the biases."""
    lines, cells, biases = inputs
    for index in range(len(rows)):
        sum_cells(lines, cells, biases[index:], rows[index], work.line_rows, work.sums)
        pool(work.sums, pooled[index:])


@compiled
def add_pooling_gradients(
    work: Workspace,
    rows: np.ndarray,
    inputs: tuple[np.ndarray, np.ndarray, np.ndarray],
    of_pooled: np.ndarray,
    gradients: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Add to the `gradients` of the `inputs` of `pool_rows`, given the gradient of its output."""
    (lines, cells, biases), (of_lines, of_cells, of_biases), of_sums = inputs, gradients, work.sums
    for index in range(len(rows)):
        row = rows[index]
        sum_cells(lines, cells, biases[index:], row, work.line_rows, work.sums)  # quicker than storing them
        for at in range(0, of_sums.shape[1], LANES):
            of_bias = broadcast(0)
            for cell in range(CELLS):
                of_sum = where_positive(load(work.sums, cell, at), load(of_pooled, index, at))
                store(of_sums, cell, at, of_sum)
                of_bias = of_bias + of_sum
                for own in (row[cell], ORBIT_ROW[cell]):
                    store(of_cells, own, at, load(of_cells, own, at) + of_sum)
                for line in range(9):
                    if line < LINE_COUNT_THROUGH[cell]:
                        looked_up = work.line_rows[SLOTS_OF_CELL[cell, line]]
                        store(of_lines, looked_up, at, load(of_lines, looked_up, at) + of_sum)
            store(of_biases, index, at, of_bias)
        for mark in range(MARKS):
            if row[AT.marks + mark] != UNMARKED:
                add_row(of_cells, FIRST_MARK_ROW + mark, of_sums, row[AT.marks + mark])
