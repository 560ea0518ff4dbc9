"""Opening game records, and turning one into an animation."""

import io
import itertools
import os
from collections.abc import Iterator
from typing import Any

from ludix.games import find_game
from ludix_core import Record
from ludix_core.checks import brief, real_number, whole_number
from ludix_core.files import PathLike, require_file_name, write_atomically
from ludix_core.game import Viewer
from ludix_core.pictures import rasterise
from ludix_core.records.reading import read_record, read_records

MOST_FRAMES = 1500
PERSON = "you"  # the name, in a record, of whoever played on the board or in a terminal


def load_records(path: PathLike) -> list[Record]:
    """Read every game in the file at `path`, each checked by replaying it."""
    return list(read_records(path, find_game))


def load_record(path: PathLike, number: int = 1) -> Record:
    """Read one game of the file at `path`, by its `number`, counted from 1."""
    return read_record(path, find_game, whole_number("the game's number", number, 1, 10**9))


def as_record(record: Record | PathLike) -> Record:
    """Return a user's `record`, for which the path of a file stands if that holds one game."""
    if isinstance(record, Record):
        return record
    if not isinstance(record, str | os.PathLike):
        raise ValueError(f"expected a Record, or the path of a file that holds one, not {brief(record)}")
    first, *more = itertools.islice(read_records(record, find_game), 2)
    if more:
        raise ValueError(f"{record} holds several games: pick one with load_record(path, number)")
    return first


def captions(record: Record) -> list[str]:
    """List a caption for each of the record's views."""
    names = [f" ({name})" for name in record.names] if record.names else [""] * record.game.players
    moves = (
        f"{number}. Seat {seat}{names[seat]}: {move}" for number, (seat, move) in enumerate(record.moves, 1)
    )
    return ["The start", *moves]


def save_gif(
    record: Record | PathLike, path: PathLike, view: Viewer = "public", seconds: float = 0.8
) -> None:
    """Save a game as an animated GIF, with one frame for each move.

    Args:
        record: The game, or a file that holds it alone.
        path: The file to write.
        view: Whose eyes to use: a seat's number, "public" or "all".
        seconds: How long each frame is shown.
    """
    from PIL import Image

    require_file_name(path, "the animation", [record] if isinstance(record, str | os.PathLike) else [])
    record = as_record(record)
    milliseconds = round(1000 * real_number("seconds", seconds, 0.02, 20))
    if len(record.moves) >= MOST_FRAMES:
        raise ValueError(f"the game has {len(record.moves):,} moves, and a GIF can show {MOST_FRAMES - 1:,}")
    views = record.views(view)
    frames: Iterator[Any] = (Image.fromarray(rasterise(record.game.svg(seen))) for seen in views)
    first, last = next(frames), Image.fromarray(rasterise(record.game.svg(views[-1])))
    # One palette for all frames, so that what does not change is stored once and does not flicker.
    both = Image.new("RGB", (first.width, 2 * first.height))
    both.paste(first)
    both.paste(last, (0, first.height))
    palette = both.quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (
        frame.quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in itertools.chain([first], frames)
    )
    animation = io.BytesIO()
    durations = [milliseconds] * len(rest) + [max(3000, milliseconds)]
    first.save(animation, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    write_atomically(path, animation.getvalue())
