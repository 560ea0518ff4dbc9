"""The docs' examples and the tables that come from the code."""

import dataclasses
import re
import shlex

from helpers import ROOT
from ludix_core.options import value_type

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OUTSIDE_LIBRARIES = re.compile(r"^from (sb3_contrib|ray|torchrl)", re.MULTILINE)


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def commands(page):
    return [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]


def options_table(options_type, without=(), defaults=None):
    """`defaults` maps a heading to a subclass, for a column of its defaults."""
    defaults = defaults or {"default": options_type}
    rows = [f"| name | {' | '.join(defaults)} | values | meaning |", "| --- " * (3 + len(defaults)) + "|"]
    for field in (each for each in dataclasses.fields(options_type) if each.name not in without):
        kind, (least, most) = value_type(field), field.metadata["within"]
        values = f"{least:,} to {most:,}" if most < 10**5 else f"{least:,} or more"
        if kind in (str, bool):
            values = ", ".join(f"`{name}`" for name in field.metadata["among"] or (True, False))
        shown = " | ".join(f"`{getattr(each, field.name)}`" for each in defaults.values())
        rows.append(f"| `{field.name}` | {shown} | {values} | {field.metadata['meaning']} |")
    return "\n".join(rows)


def observation_table(layout):
    rows = ["| part | starts at | shape | holds |", "| --- | --- | --- | --- |"]
    for name, shape, meaning, _ in layout.parts:
        rows.append(f"| `{name}` | {layout.slices[name].start} | {' × '.join(map(str, shape))} | {meaning} |")
    return "\n".join(rows)
