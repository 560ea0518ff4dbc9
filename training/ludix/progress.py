"""A progress bar with the time left, on standard error."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


@contextlib.contextmanager
def progress_bar(title: str, wanted: bool = True) -> Iterator[Callable[..., None]]:
    """Yield a function `report(share_done, note="")` that moves a bar. Only a terminal shows it."""
    console = Console(stderr=True)
    if not wanted or not console.is_terminal:
        yield lambda done, note="": None
        return
    columns = (
        TextColumn(title),
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        "left",
        "{task.description}",
    )
    progress = Progress(*columns, console=console, transient=True, refresh_per_second=2)
    task = progress.add_task("", total=1)
    try:
        progress.start()
        yield lambda done, note="": progress.update(task, completed=done, description=note)
    finally:
        with contextlib.suppress(OSError):  # the terminal may have been closed
            progress.stop()
