"""Tables as CSV, Markdown and LaTeX, in which a user's names stay text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ludix_core.checks import printable

_LATEX = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[*`"}  # which could join the end of the row above
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--"}
)


def csv_table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Write `rows`, which map each column's name to its value."""
    writer = csv.DictWriter(output := io.StringIO(), rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _csv_cell(value) for name, value in row.items()} for row in rows)
    return output.getvalue()


def _csv_cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if value.lstrip().startswith(("=", "+", "-", "@")) else printable(value)


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]], notes: Sequence[str]) -> str:
    """Write a table whose first column holds names and whose others hold numbers, with `notes` below it."""
    top, *body = (f"| {' | '.join(map(_markdown_text, row))} |" for row in (headings, *rows))
    rule = "| --- |" + " ---: |" * (len(headings) - 1)
    return "\n".join([top, rule, *body, "", _markdown_text(" ".join(notes))]) + "\n"


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]|:(?=/)", r"\\\g<0>", printable(text))


def latex_table(headings: Sequence[str], rows: Sequence[Sequence[str]], notes: Sequence[str]) -> str:
    """Write the same as a `tabular` for the package booktabs, with the `notes` as comments."""
    top, *body = (
        " & ".join(printable(cell).translate(_LATEX) for cell in row) + r" \\" for row in (headings, *rows)
    )
    columns, comments = "l" + "r" * (len(headings) - 1), (f"% {printable(note)}" for note in notes)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", top, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", *comments]) + "\n"
