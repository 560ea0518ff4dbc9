"""Rewrite the manual's tables of options, settings and observations from the code: python docs/tables.py"""

import dataclasses
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import ludix
from ludix.learners.settings import PPOSettings, RunSettings, TDSettings
from ludix.trainer.start import default_settings
from ludix_core.layout import Layout
from ludix_core.options import Options, value_type

DOCS = Path(__file__).parent


def markdown(headings: list[str], rows: Iterable[list[str]]) -> str:
    """Write a table."""
    return "".join(f"| {' | '.join(row)} |\n" for row in (headings, ["---"] * len(headings), *rows))


def options_table(
    options_type: type[Options], defaults: Mapping[str, Mapping[str, Any]], without: Collection[str] = ()
) -> str:
    """Write a row for each field of `options_type`, and a column for each set of `defaults`."""
    rows = []
    for field in dataclasses.fields(options_type):
        least, most = field.metadata["within"]
        values = f"{least:,} to {most:,}" if most < 10**5 else f"{least:,} or more"
        if value_type(field) in (str, bool):
            values = ", ".join(f"`{name}`" for name in field.metadata["among"] or (True, False))
        if field.name not in without:
            shown = [f"`{each[field.name]}`" for each in defaults.values()]
            rows.append([f"`{field.name}`", *shown, values, field.metadata["meaning"]])
    return markdown(["name", *defaults, "values", "meaning"], rows)


def observation_table(layout: Layout) -> str:
    """Write a row for each part of `layout`."""
    rows = (
        [
            f"`{part.name}`",
            str(layout.slices[part.name].start),
            " × ".join(map(str, part.shape)),
            part.meaning,
        ]
        for part in layout.parts
    )
    return markdown(["part", "starts at", "shape", "holds"], rows)


def tables() -> dict[tuple[str, str], str]:
    """Map a page and a heading to the table that follows that heading."""
    symbolix, hexrot = ludix.make_game("symbolix"), ludix.make_game("hexrot")
    ppo = {
        "Symbolix": default_settings(symbolix, "ppo"),
        "`symbolix_jumps`": default_settings(symbolix, "ppo", "symbolix_jumps"),
        "`cnn`": default_settings(symbolix, "ppo", "cnn"),
        "others": default_settings(hexrot, "ppo"),
    }
    td, shared, page = {"TD": default_settings(symbolix, "td")}, RunSettings.names(), "reference/settings.md"
    found = {
        (page, "Settings of every run"): options_table(RunSettings, ppo | td),
        (page, "Settings of PPO"): options_table(PPOSettings, ppo, without=shared),
        (page, "Settings of TD"): options_table(TDSettings, td, without=shared),
    }
    for game in (symbolix, hexrot):
        page = f"environments/{game.name}.md"
        defaults = {field.name: field.default for field in dataclasses.fields(game.options)}
        found[page, "Options"] = options_table(game.options_type, {"default": defaults})
        found[page, "Observation"] = observation_table(game.layout)
        found[page, "The hidden part"] = observation_table(game.observation.HIDDEN)
    return found


def with_table(text: str, heading: str, table: str) -> str:
    """Return a page's `text`, with `table` in place of the first table after `heading`."""
    old = re.search(rf"^#+ {heading}\n.*?((?:^\|[^\n]*\n)+)", text, re.MULTILINE | re.DOTALL)
    assert old, f"there is no table under {heading}"
    return text[: old.start(1)] + table + text[old.end(1) :]


if __name__ == "__main__":
    for (name, title), rewritten in tables().items():
        path = DOCS / name
        path.write_text(with_table(path.read_text(encoding="utf-8"), title, rewritten), encoding="utf-8")
