"""Results as tables in a terminal or a notebook."""

import io
from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ludix_core.checks import printable

# Only a rule under the headings, in characters that every console's encoding has.
_RULED = box.Box("    \n    \n -- \n" + "    \n" * 5, ascii=True)


class PrintsAsTable:
    """A result whose `__rich__` also gives its text."""

    def __str__(self) -> str:
        output = io.StringIO()
        Console(file=output, width=120, force_jupyter=False, color_system=None).print(self)
        return "\n".join(line.rstrip() for line in output.getvalue().splitlines() if line.strip())

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": str(self)}  # IPython would prefer a dataclass's repr to `_repr_pretty_` here


def plain(words: str) -> Text:
    """Return `words`, which may be a user's, as text that is neither markup nor a control sequence."""
    return Text(printable(words))


def table_of(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> Table:
    """Make a table whose first column holds names, and whose others hold numbers."""
    table = Table(box=_RULED, pad_edge=False, collapse_padding=True)
    for column, heading in enumerate(headings):
        may_fold = column == 0 or " " in heading  # in a narrow window, a name gives way before a number
        table.add_column(
            plain(heading), justify="right" if column else "left", overflow="fold", no_wrap=not may_fold
        )
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def percentages(interval: tuple[float, float]) -> str:
    """Write an interval of scores."""
    return "({:.1%}, {:.1%})".format(*interval)
