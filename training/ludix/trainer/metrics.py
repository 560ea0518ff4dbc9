"""A run's metrics, as JSON Lines and for TensorBoard."""

import contextlib
import json
import math
import numbers
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from ludix.checkpoints import METRICS
from ludix.trainer.folder import MAX_ROW_BYTES, TENSORBOARD
from ludix.trainer.migrations import rename_first_events
from ludix_core.checks import brief
from ludix_core.files import PathLike, parse_json, read_lines, user_path, when_released, write_atomically

_MAX_PLOTTED_ROWS = 2000

Row = dict[str, Any]


class MetricsLog:
    """A run's metrics. Each row is on the disk when `add` returns, so a full disk stops the run.

    Opening it drops the rows from `first_unsaved` steps on, which a killed run logged after its last save.
    Lines that are not rows stay as they are, and never keep a run from going on.
    """

    def __init__(self, folder: Path, first_unsaved: int) -> None:
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from torch.utils.tensorboard import FileWriter, SummaryWriter

        self.lines, self.events = folder / METRICS, folder / TENSORBOARD
        self.plotted: list[Row] = []
        self._rows, self._stride = 0, 1
        kept = [] if not self.lines.exists() else _lines(self.lines)
        write_atomically(
            self.lines,
            (f"{line}\n".encode() for line, row in kept if row is None or row["steps"] < first_unsaved),
        )
        rename_first_events(self.events)
        has_events = any(self.events.glob("*tfevents*"))
        # A new file, since a TensorBoard that is open would lose its place in one that was rewritten.
        self._writer = SummaryWriter(self.events)
        self._file = cast(FileWriter, self._writer.file_writer)
        # At each start but the first that it reads, TensorBoard drops the steps from there on.
        for _ in range(1 + has_events):
            start = Event(session_log=SessionLog(status=SessionLog.START))
            self._file.add_event(start, first_unsaved if has_events else 0)
        for row in _rows(self.lines):
            self._keep_for_plot(row)
            if not has_events:
                self._mirror(row)

    def add(self, row: Row) -> None:
        """Append one update's `row`."""
        with when_released(lambda: self.lines.open("a", encoding="utf-8")) as file:
            file.write(json.dumps(row) + "\n")
        self._keep_for_plot(row)
        self._mirror(row)
        self._writer.flush()

    def add_settings(self, values: dict[str, Any]) -> None:
        """Give TensorBoard the run's `values` as hyper-parameters."""
        from torch.utils.tensorboard.summary import hparams

        plain = {
            name: json.dumps(value) if isinstance(value, dict) else value
            for name, value in values.items()
            if value is not None
        }
        # Only the values: given a list of columns, TensorBoard would show one run's for all.
        _, values_summary, _ = hparams(plain, {})
        self._file.add_summary(values_summary)

    def close(self) -> None:
        """Close TensorBoard's file."""
        with contextlib.suppress(OSError):  # `add` has reported it
            self._writer.close()

    def _mirror(self, row: Row) -> None:
        """Write the `row` as one event, since each costs a checksum in Python."""
        from tensorboard.compat.proto.summary_pb2 import Summary

        scalars = (name for name, value in row.items() if isinstance(value, int | float) and name != "steps")
        values = [Summary.Value(tag=name, simple_value=row[name]) for name in scalars]
        self._file.add_summary(Summary(value=values), row["steps"])

    def _keep_for_plot(self, row: Row) -> None:
        """Thin the rows as the run goes, so that memory stays flat. The few that are rated stay."""
        if self._rows % self._stride == 0 or "score" in row:
            self.plotted.append(row)
        self._rows += 1
        if len(self.plotted) > _MAX_PLOTTED_ROWS:
            keeps_scores = sum("score" in each for each in self.plotted) < _MAX_PLOTTED_ROWS // 2
            rows, self._stride = enumerate(self.plotted), 2 * self._stride
            self.plotted = [each for at, each in rows if at % 2 == 0 or (keeps_scores and "score" in each)]


def plain_metric(value: Any) -> Any:
    """Return a number from Python, NumPy or torch as a Python number, and anything else as it is."""
    if hasattr(value, "tolist"):
        value = value.item() if math.prod(value.shape) == 1 else value.tolist()
    is_other_number = isinstance(value, numbers.Number) and not isinstance(value, int)
    return float(cast(Any, value)) if is_other_number else value


def _lines(path: Path) -> Iterator[tuple[str, Row | None]]:
    """Yield each line with its row, if it is one. A last line that a kill cut short is left out."""
    for _, line in read_lines(path, MAX_ROW_BYTES, is_log=True):
        row = None
        with contextlib.suppress(ValueError):
            row = parse_json(line)
        if isinstance(row, dict) and isinstance(row.get("steps"), int) and 0 <= row["steps"] < 2**63:
            yield line.rstrip("\n"), row
        elif line.endswith("\n"):
            yield line.rstrip("\n"), None


def _rows(path: Path) -> Iterator[Row]:
    return (row for _, row in _lines(path) if row is not None)


def read_metrics(run: PathLike) -> list[dict[str, Any]]:
    """Read the metrics of `run`, which may be its folder, as one dict for each update.

    It warns of lines that are not rows of metrics, and passes over them.
    """
    if not (path := user_path(run) / METRICS).is_file():
        raise ValueError(f"{run} is not a run's folder: it has no {METRICS}")
    lines = list(_lines(path))
    others = [line for line, row in lines if row is None]
    if others and len(others) == len(lines):
        raise ValueError(f"{path} holds no row of metrics: it must be JSON Lines, in UTF-8 or marked UTF-16")
    if others:
        warnings.warn(f"{path} has lines that are not metrics, such as {brief(others[0])}", stacklevel=2)
    return [row for _, row in lines if row is not None]
