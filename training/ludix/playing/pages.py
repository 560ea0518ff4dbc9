"""The board as a web page of one file: served for play, or saved with a game in it."""

import base64
import hashlib
import html
import json
import os
import re
from pathlib import Path
from typing import Any

from ludix.playing.replay_screen import ReplayScreen
from ludix.playing.screens import BLANK_FRAME
from ludix.replays import as_record
from ludix_core import Record
from ludix_core.files import PathLike, require_file_name, write_atomically
from ludix_core.game import Viewer

MOST_MOVES = 5000
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
<main></main>
<script type="application/json">{data}</script>
<script type="module">{script}</script>
</html>
"""


def source(name: str) -> str:
    """Return the text of one of the files that run in the browser."""
    return (Path(__file__).parent / "browser" / name).read_text(encoding="utf-8")


def board_script() -> str:
    """Return the script that every board shares. A widget takes one module, so its files are joined."""
    return "\n".join(map(source, ("elements.js", "pictures.js", "controls.js", "messages.js", "board.js")))


def page(title: str, start: str, data: Any = None, connect: str = "'none'") -> str:
    """Write a page that runs the board with the file `start`, holds `data`, and may `connect` somewhere."""
    script, style = board_script() + source(start), source("board.css") + source("page.css")
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        f"img-src data:; connect-src {connect}; base-uri 'none'; form-action 'none'"
    )
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")  # or a name could end the element
    return _PAGE.format(policy=policy, title=html.escape(title), style=style, data=text, script=script)


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def save_html(record: Record | PathLike, path: PathLike, view: Viewer = "public") -> None:
    """Save a game as one web page that steps through it, with no server and no network.

    Args:
        record: The game, or a file that holds it alone.
        path: The file to write.
        view: Whose eyes to use: a seat's number, "public" or "all". The page holds nothing beyond them.
    """
    require_file_name(path, "the page", [record] if isinstance(record, str | os.PathLike) else [])
    record = as_record(record)
    if len(record.moves) > MOST_MOVES:
        raise ValueError(f"the game has {len(record.moves):,} moves, and a page can show {MOST_MOVES:,}")
    screen, frames = ReplayScreen(record, view), []
    pieces: dict[str, int] = {}  # frames differ little, so each piece of their JSON is stored once
    for step in range(len(record.moves) + 1):
        screen.do_go(step)
        text = json.dumps(BLANK_FRAME | screen.frame())
        frames.append(
            [pieces.setdefault(piece, len(pieces)) for piece in re.split('(?=<g data-|", ")', text)]
        )
    data = {"pieces": list(pieces), "frames": frames}
    write_atomically(path, page(f"A game of {type(record.game).__name__}", "saved.js", data).encode())
