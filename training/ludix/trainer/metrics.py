"""A run's metrics, as JSON Lines and for TensorBoard."""

import contextlib
import io
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ludix.trainer.folder import METRICS, TENSORBOARD
from ludix_core.files import PathLike, parse_json

_MOST_PLOTTED_ROWS = 2000


class MetricsLog:
    """A run's metrics, written in the caller's thread so that a full disk stops the run.

    Opening it drops the rows after `steps_saved`, which a killed run logged after its last save.
    """

    def __init__(self, folder: Path, steps_saved: int | None) -> None:
        self.lines, self.events = folder / METRICS, folder / TENSORBOARD / "events.out.tfevents.ludix"
        self.plotted: list[dict[str, Any]] = []
        self._rows = 0
        self._stride = 1
        self.events.parent.mkdir(exist_ok=True)
        self.events.write_bytes(_record(Event(wall_time=time.time(), file_version="brain.Event:2")))
        self.lines.touch()
        kept_bytes = 0
        for row, end in _rows(self.lines):
            if steps_saved is None or row["steps"] > steps_saved:
                break
            kept_bytes = end
            self._mirror(row)
        with self.lines.open("r+b") as file:
            file.truncate(kept_bytes)

    def add(self, row: dict[str, Any]) -> None:
        """Append one update's `row`."""
        with self.lines.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        self._mirror(row)

    def _mirror(self, row: dict[str, Any]) -> None:
        values = [
            Summary.Value(tag=name, simple_value=value)
            for name, value in row.items()
            if isinstance(value, float)
        ]
        with self.events.open("ab") as file:
            file.write(
                _record(Event(wall_time=time.time(), step=row["steps"], summary=Summary(value=values)))
            )
        # Thinned as the run goes, so that memory stays flat.
        if self._rows % self._stride == 0 or "score" in row:
            self.plotted.append(row)
        self._rows += 1
        if len(self.plotted) > _MOST_PLOTTED_ROWS:
            self.plotted, self._stride = self.plotted[::2], 2 * self._stride


def _record(event: Any) -> bytes:
    framed = io.BytesIO()
    RecordWriter(framed).write(event.SerializeToString())
    return framed.getvalue()


def _rows(path: Path) -> Iterator[tuple[dict[str, Any], int]]:
    """Yield each whole line's row, and where the line ends."""
    end = 0
    with path.open("rb") as file:
        for line in file:
            end, row = end + len(line), None
            with contextlib.suppress(ValueError):
                row = parse_json(line.decode("utf-8-sig"))
            if line.endswith(b"\n") and isinstance(row, dict) and isinstance(row.get("steps"), int):
                yield row, end


def read_metrics(run: PathLike) -> list[dict[str, Any]]:
    """Read the metrics of `run`, which may be its folder, as one dict for each update."""
    if not Path(run, METRICS).is_file():
        raise ValueError(f"{run} is not a run's folder: it has no {METRICS}")
    return [row for row, _ in _rows(Path(run, METRICS))]
