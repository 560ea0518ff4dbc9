"""The manual's pages, their examples, and the names that its reference lists."""

import re
import shlex

from helpers import ROOT

_BUILT = {"_build", "tutorials"}
MANUAL = sorted(page for page in ROOT.glob("docs/**/*.md") if not _BUILT & set(page.relative_to(ROOT).parts))
PAGES = [ROOT / "README.md", *MANUAL]
OUTSIDE_LIBRARIES = re.compile(r"^from (sb3_contrib|ray|torchrl)|\bjax\b", re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).with_suffix("").as_posix().removeprefix("docs/")


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def commands(page):
    return [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]


def referenced_names():
    """The dotted name of each function, class and member in the reference."""
    text = "".join(block for page in MANUAL for block in blocks(page, r"\{eval-rst\}"))
    entries = re.findall(r"^\.\. auto\w+:: ([\w.]+).*\n(?: +:members: (.*))?", text, re.MULTILINE)
    members = {f"{entry}.{member}" for entry, listed in entries for member in re.findall(r"\w+", listed)}
    return {entry for entry, _ in entries} | members
