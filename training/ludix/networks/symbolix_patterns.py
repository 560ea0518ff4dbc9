"""The torch form of the pattern network, which learns Symbolix from patterns of three cells."""

import dataclasses
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ludix.networks.base import NetworkSettings
from ludix.networks.registry import register_network
from ludix.networks.values import ValueNetwork
from ludix_core import Game
from ludix_core.native.lanes import LANES
from symbolix_env.board import CELLS
from symbolix_env.encoding.patterns import afterstates, batches, lines
from symbolix_env.encoding.patterns import values as compiled_values
from symbolix_env.encoding.patterns.values import GRID, HIDDEN_WIDTH, Weights, Workspace

POOLED_SCALE = 1 / 16  # so that a sum over 61 cells is of the size of the other inputs


@dataclasses.dataclass(frozen=True)
class PatternSettings(NetworkSettings):
    """The settings of the pattern network, whose width must be a multiple of 32."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % LANES or self.width > 512:
            raise ValueError(
                f"the width of symbolix_patterns is a multiple of {LANES} up to 512, not {self.width}"
            )


@register_network
class PatternNetwork(ValueNetwork):
    """It values the position that each action leaves, from a learnt vector for each line of three cells."""

    kind, game_name = "symbolix_patterns", "symbolix"
    settings_type, compiled_form = PatternSettings, compiled_values

    def __init__(self, game: Game, width: int) -> None:
        super().__init__(game, PatternSettings(width).width)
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

    def _line_table(self) -> torch.Tensor:
        classes = torch.from_numpy(afterstates.CLASS_OF_CODE).to(self.device, torch.int64)
        return self.by_class.float().index_select(0, classes).add_(self.by_code).flatten(0, 1)

    def compiled_weights(self) -> Weights:
        with torch.no_grad():
            tables = (
                self._line_table().mul_(GRID).round_().div_(GRID),
                _on_grid(self.cells.float()),
                self.globals_to_cells.clone(),
                self.pooled_to_hidden * POOLED_SCALE,
                self.globals_to_hidden.clone(),
                self.hidden_to_value.clone(),
            )
        return Weights(*(table.float().cpu().numpy() for table in tables))

    def workspace(self) -> Workspace:
        return Workspace.of_width(self.width)

    def sample_size(self, game: Game) -> int:
        return (game.players - 1) * afterstates.ROW_SIZE

    def sample_values(self, samples: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        rows = samples.reshape(-1, afterstates.ROW_SIZE)
        codes, marks = (afterstates.ROW.split(rows.numpy())[name] for name in ("cells", "marks"))
        if (codes >= afterstates.CODES).any() or ((marks >= CELLS) & (marks != afterstates.UNMARKED)).any():
            raise ValueError("these samples are not encoded afterstates")
        log_odds = self._compiled_log_odds if self.device.type == "cpu" else self._log_odds
        return _expected_rewards(log_odds(rows), samples.shape[1] // afterstates.ROW_SIZE)

    def action_values(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        seen, legal, work = (
            self.as_stored(observations),
            masks.to("cpu", torch.bool).numpy(),
            self.workspace(),
        )
        seat_counts, values = np.empty(len(seen), np.int64), self.cells.new_zeros(masks.numel())
        batches.count_seats(work, seen, seat_counts)
        for rivals in np.unique(seat_counts - 1).tolist():
            entries = np.flatnonzero(legal & (seat_counts == rivals + 1)[:, None])
            samples = np.empty((len(entries), rivals * afterstates.ROW_SIZE), np.uint8)
            outcomes = np.empty(len(entries), np.float32)
            batches.encode_afterstates(work, seen, entries, samples, outcomes)
            log_odds = self._log_odds(torch.from_numpy(samples.reshape(-1, afterstates.ROW_SIZE)))
            known = torch.from_numpy(outcomes).to(self.device)
            found = torch.where(known.isnan(), _expected_rewards(log_odds, rivals)[:, 0], known)
            values = values.scatter(0, _indices(entries, values), found)
        return values.view(masks.shape)

    def _compiled_log_odds(self, rows: torch.Tensor) -> torch.Tensor:
        """Training can do without the grid, and the compiled first layer is several times quicker."""
        global_values = _globals(rows)
        biases = global_values @ self.globals_to_cells
        return self._head(_CompiledPooling.apply(rows, self._line_table(), self.cells, biases), global_values)

    def _log_odds(self, rows: torch.Tensor) -> torch.Tensor:
        """Compute the whole network in plain torch, as the compiled form does."""
        rows = rows.to(self.device)
        global_values, cells = _globals(rows), _on_grid(self.cells)
        codes, marks = (afterstates.ROW.split(rows)[name].long() for name in ("cells", "marks"))
        is_marked = marks[:, None, :] == torch.arange(CELLS, device=self.device)[:, None]
        sums = (
            _line_sums(codes, _on_grid(self._line_table()))
            + functional.embedding(codes, cells)
            + cells[_indices(lines.ORBIT_ROW, codes)]
            + is_marked.float() @ cells[lines.FIRST_MARK_ROW :]
            + _on_grid(global_values @ self.globals_to_cells)[:, None]
        )
        return self._head(sums.relu().sum(1), global_values)

    def _head(self, pooled: torch.Tensor, global_values: torch.Tensor) -> torch.Tensor:
        hidden = (pooled * POOLED_SCALE) @ self.pooled_to_hidden + global_values @ self.globals_to_hidden
        return -2 * (hidden.relu() * self.hidden_to_value).sum(1)


def _expected_rewards(log_odds: torch.Tensor, rivals: int) -> torch.Tensor:
    """Turn the odds that each rival wins rather than the mover into every seat's expected reward."""
    winning = functional.pad(log_odds.view(-1, rivals), (1, 0)).softmax(1)
    return winning - (1 - winning) / rivals


def _globals(rows: torch.Tensor) -> torch.Tensor:
    return rows[:, afterstates.FIRST_GLOBAL :].float() / afterstates.ONE


def _on_grid(weights: torch.Tensor) -> torch.Tensor:
    """Round to a multiple of 1 / GRID, and let the gradient pass straight through."""
    return (weights.detach() * GRID).round() / GRID + (weights - weights.detach())


def _indices(table: np.ndarray, beside: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(table).to(beside.device, torch.int64)


def _line_sums(codes: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
    """Sum, for each cell of each position, the rows that its lines look up."""
    cells_of_lines = _indices(lines.LINES, codes)
    first, middle, last = codes[:, cells_of_lines].unbind(2)
    first, last = (_indices(afterstates.CLASS_OF_CODE, codes)[end] for end in (first, last))
    as_end, as_middle = afterstates.CLASSES, _indices(lines.MIDDLE_ROW, codes)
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
    def forward(context: Any, rows: torch.Tensor, *inputs: torch.Tensor) -> torch.Tensor:
        pooled = torch.empty_like(inputs[-1])
        context.save_for_backward(rows, *inputs)
        context.work = Workspace.of_width(pooled.shape[1])
        batches.pool_rows(context.work, rows.numpy(), _arrays(inputs), pooled.numpy())
        return pooled

    @staticmethod
    def backward(context: Any, *of_outputs: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        rows, *inputs = context.saved_tensors
        gradients, of_pooled = [torch.zeros_like(each) for each in inputs], of_outputs[0].contiguous().numpy()
        batches.add_pooling_gradients(
            context.work, rows.numpy(), _arrays(inputs), of_pooled, _arrays(gradients)
        )
        return None, *gradients


def _arrays(tensors: Any) -> Any:
    return tuple(tensor.detach().numpy() for tensor in tensors)
