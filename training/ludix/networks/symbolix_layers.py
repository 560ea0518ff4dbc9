"""The layers that judge an afterstate of Symbolix from its lines of three cells, in torch.

`symbolix_patterns` and `symbolix_afterstates` put their own heads on them. `symbolix_env.encoding.patterns`
is the same layers in compiled code.
"""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ludix.networks.base import MIN_ROWS_FOR_A_THREAD
from ludix.networks.modules import to_device
from ludix_core.native.lanes import LANES
from ludix_core.native.threads import in_slices, share_rows, thread_budget
from symbolix_env.board import CELLS
from symbolix_env.encoding.patterns import afterstates, batches, lines
from symbolix_env.encoding.patterns.values import GRID, HIDDEN_WIDTH, Weights, own_workspace
from symbolix_env.engine.actions import ACTION_COUNT

_ROWS_IN_A_PART, _MAX_PARTS = 512, 8  # of the backward pass
POOLED_SCALE = 1 / 16  # so that a sum over 61 cells is of the size of the other inputs


class Tables(NamedTuple):
    """The weights as the layers use them: `Weights`, in tensors that have gradients."""

    lines: torch.Tensor
    cells: torch.Tensor
    globals_to_cells: torch.Tensor
    pooled_to_hidden: torch.Tensor
    globals_to_hidden: torch.Tensor
    heads: torch.Tensor

    def compiled(self) -> Weights:
        """Return a copy as the compiled form takes it."""
        lines, cells, *others = (table.detach() for table in self)
        on_grid = (table.mul(GRID).round_().div_(GRID) for table in (lines, cells))
        return Weights(*(table.cpu().numpy() for table in (*on_grid, *map(torch.clone, others))))

    def log_odds(self, rows: torch.Tensor) -> torch.Tensor:
        """Give each head's logarithm of the odds that the rival wins, for encoded afterstates.

        Training can do without the grid, and on the CPU the compiled first layer is several times quicker.
        """
        if self.cells.device.type != "cpu":
            return self.plain_log_odds(rows)
        global_values = _globals(rows)
        biases = global_values @ self.globals_to_cells
        threads = min(thread_budget.get(), len(rows) // MIN_ROWS_FOR_A_THREAD)
        pooled = _CompiledPooling.apply(rows.numpy(), threads, self.lines, self.cells, biases)
        return self._heads(pooled, global_values)

    def plain_log_odds(self, rows: torch.Tensor) -> torch.Tensor:
        """Do as `log_odds` does in plain torch, and on the grid, as the compiled form does."""
        rows = to_device(rows, self.cells.device)
        global_values, cells = _globals(rows), _on_grid(self.cells)
        codes, marks = (afterstates.ROW.split(rows)[name].long() for name in ("cells", "marks"))
        is_marked = marks[:, None, :] == torch.arange(CELLS, device=rows.device)[:, None]
        sums = (
            _line_sums(codes, _on_grid(self.lines))
            + functional.embedding(codes, cells)
            + cells[indices(lines.ORBIT_ROW, codes)]
            + is_marked.float() @ cells[lines.FIRST_MARK_ROW :]
            + _on_grid(global_values @ self.globals_to_cells)[:, None]
        )
        return self._heads(sums.relu().sum(1), global_values)

    def _heads(self, pooled: torch.Tensor, global_values: torch.Tensor) -> torch.Tensor:
        hidden = pooled @ self.pooled_to_hidden + global_values @ self.globals_to_hidden
        hidden = hidden.relu_()
        return -2 * torch.stack([(hidden * head).sum(1) for head in self.heads], 1)


class PatternLayers(nn.Module):
    """The parameters of the layers and of the value's head, for a network to inherit."""

    def add_layers(self, width: int) -> None:
        """Make the parameters, with vectors of this `width`."""
        # A line's vector is one for its middle's code, plus one shared by all the codes of that class. So
        # a pattern that is rarely seen starts from what similar ones have learnt.
        self.by_code = nn.Parameter(torch.zeros(afterstates.CODES, lines.ROWS_OF_CODE, width))
        self.by_class = nn.Parameter(0.1 * torch.randn(afterstates.CLASSES, lines.ROWS_OF_CODE, width))
        self.cells = nn.Parameter(0.1 * torch.randn(lines.CELL_ROWS, width))
        # Zero, so that a global value which training never met has no effect.
        self.globals_to_cells = nn.Parameter(torch.zeros(afterstates.GLOBALS, width))
        self.globals_to_hidden = nn.Parameter(torch.zeros(afterstates.GLOBALS, HIDDEN_WIDTH))
        self.pooled_to_hidden = nn.Parameter(torch.randn(width, HIDDEN_WIDTH) / width**0.5)
        self.hidden_to_value = nn.Parameter(0.02 * torch.randn(1, HIDDEN_WIDTH))

    def tables(self, *more_heads: torch.Tensor) -> Tables:
        """Return the weights in `float32`, widened with zeros to whole vectors of the compiled form."""
        by_class = self.by_class.float().index_select(0, indices(afterstates.CLASS_OF_CODE, self.cells))
        wide = [by_class.add_(self.by_code).flatten(0, 1), self.cells.float(), self.globals_to_cells.float()]
        to_hidden = self.pooled_to_hidden.float() * POOLED_SCALE
        if missing := -len(to_hidden) % LANES:
            wide = [functional.pad(table, (0, missing)) for table in wide]
            to_hidden = functional.pad(to_hidden, (0, 0, 0, missing))
        heads = torch.cat([self.hidden_to_value, *more_heads]).float()
        return Tables._make([*wide, to_hidden, self.globals_to_hidden.float(), heads])


class Afterstates(NamedTuple):
    """Some actions in games of one number of seats, encoded."""

    places: np.ndarray  # of these actions, among those that were asked for
    rivals: int
    rows: torch.Tensor  # for each action, one against each rival
    outcomes: torch.Tensor  # the mover's final reward, or NaN where the game goes on

    def values(self, log_odds: torch.Tensor) -> torch.Tensor:
        """Return the mover's expected reward after each action, from the value head's `log_odds`."""
        known = self.outcomes.to(log_odds.device)
        return torch.where(known.isnan(), expected_rewards(log_odds, self.rivals)[:, 0], known)


def encoded(observations: np.ndarray, entries: np.ndarray) -> Iterator[Afterstates]:
    """Encode each of `entries`, `511 * observation + action`, in a group for each number of seats."""
    seat_counts = np.empty(len(observations), np.int64)
    batches.count_seats(observations, seat_counts)
    for seats in np.unique(seat_counts).tolist():
        places = np.flatnonzero(seat_counts[entries // ACTION_COUNT] == seats)
        samples = np.empty((len(places), (seats - 1) * afterstates.ROW_SIZE), np.uint8)
        outcomes = np.empty(len(places), np.float32)
        arrays = (entries[places], samples, outcomes)
        share_rows(_encode, arrays, thread_budget.get(), MIN_ROWS_FOR_A_THREAD, observations)
        rows = torch.from_numpy(samples.reshape(-1, afterstates.ROW_SIZE))
        yield Afterstates(places, seats - 1, rows, torch.from_numpy(outcomes))


def _encode(entries: np.ndarray, samples: np.ndarray, outcomes: np.ndarray, observations: np.ndarray) -> None:
    batches.encode_afterstates(own_workspace(LANES), observations, entries, samples, outcomes)


def expected_rewards(log_odds: torch.Tensor, rivals: int) -> torch.Tensor:
    """Turn the odds that each rival wins rather than the mover into every seat's expected reward."""
    winning = functional.pad(log_odds.reshape(-1, rivals), (1, 0)).softmax(1)
    return winning - (1 - winning) / rivals


def _globals(rows: torch.Tensor) -> torch.Tensor:
    return rows[:, afterstates.FIRST_GLOBAL :].float() / afterstates.ONE


def _on_grid(weights: torch.Tensor) -> torch.Tensor:
    """Round to a multiple of 1 / GRID, and let the gradient pass straight through."""
    return (weights.detach() * GRID).round() / GRID + (weights - weights.detach())


def indices(table: np.ndarray, beside: torch.Tensor) -> torch.Tensor:
    """Return `table` as indices on the device of `beside`."""
    return to_device(table, beside.device, torch.int64)


def _line_sums(codes: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
    """Sum, for each cell of each position, the rows that its lines look up."""
    cells_of_lines = indices(lines.LINES, codes)
    first, middle, last = codes[:, cells_of_lines].unbind(2)
    first, last = (indices(afterstates.CLASS_OF_CODE, codes)[end] for end in (first, last))
    as_end, as_middle = afterstates.CLASSES, indices(lines.MIDDLE_ROW, codes)
    rows = torch.stack([as_end * first + last, as_middle[first, last], as_end * last + first], 2)
    rows = (rows + lines.ROWS_OF_CODE * middle[:, :, None]).flatten(1)
    # One bag of rows for each cell.
    cell_of_row, by_cell = cells_of_lines.flatten().sort(stable=True)
    starts = torch.searchsorted(cell_of_row, torch.arange(CELLS, device=codes.device))
    starts = starts + rows.shape[1] * torch.arange(len(rows), device=codes.device)[:, None]
    bags = functional.embedding_bag(rows[:, by_cell].flatten(), table, starts.flatten(), mode="sum")
    return bags.view(len(codes), CELLS, table.shape[1])


class _CompiledPooling(torch.autograd.Function):
    """The first layer on the CPU: from encoded rows, the two tables and the biases, to the sum over cells."""

    @staticmethod
    def forward(context: Any, rows: np.ndarray, threads: int, *inputs: torch.Tensor) -> torch.Tensor:
        (line_table, cells, biases), pooled = _arrays(inputs), torch.empty_like(inputs[-1])
        context.save_for_backward(*inputs)
        context.rows, context.threads = rows, threads

        def pool(own: slice) -> None:
            work = own_workspace(pooled.shape[1])
            batches.pool_rows(work, rows[own], (line_table, cells, biases[own]), pooled.numpy()[own])

        in_slices(pool, len(rows), threads)
        return pooled

    @staticmethod
    def backward(context: Any, *of_outputs: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        line_table, cells, biases = _arrays(context.saved_tensors)
        of_pooled = of_outputs[0].contiguous().numpy()
        of_biases = torch.empty(biases.shape, dtype=torch.float32)
        # The rows alone decide the parts, so the order of the sums never depends on the threads.
        count = int(np.clip(len(biases) // _ROWS_IN_A_PART, 1, _MAX_PARTS))
        edges = len(biases) * np.arange(count + 1) // count
        of_lines = [torch.zeros(line_table.shape, dtype=torch.float32) for _ in range(count)]
        of_cells = [torch.zeros(cells.shape, dtype=torch.float32) for _ in range(count)]

        def add_up(parts: slice) -> None:
            work = own_workspace(cells.shape[1])
            for part in range(count)[parts]:
                own = slice(edges[part], edges[part + 1])
                inputs = (line_table, cells, biases[own])
                gradients = (of_lines[part].numpy(), of_cells[part].numpy(), of_biases.numpy()[own])
                batches.add_pooling_gradients(work, context.rows[own], inputs, of_pooled[own], gradients)

        in_slices(add_up, count, context.threads)
        totals = (functools.reduce(torch.Tensor.add_, parts) for parts in (of_lines, of_cells))
        return None, None, *totals, of_biases


def _arrays(tensors: Any) -> Any:
    return tuple(tensor.detach().numpy() for tensor in tensors)
