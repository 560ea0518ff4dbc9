"""Reading files as people save them, and writing files that are whole or absent."""

import codecs
import io
import json
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ludix_core.checks import brief

PathLike = str | os.PathLike[str]
Result = TypeVar("Result")

DEEPEST_NESTING = 16
PICTURE_TYPES = (".png", ".svg", ".pdf")
PARTIAL_SUFFIX = ".partial"
SECONDS_FOR_READERS = 10.0  # to let go of a file that is to be replaced
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]')
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def user_path(path: PathLike) -> Path:
    """Return a user's path, in which a leading `~` is the home folder. A folder called `~` is `./~`."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"expected the path of a file or folder, not {brief(path)}")
    expanded = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's version raises for an unknown user)
    return expanded.absolute() if str(expanded).startswith("~") else expanded  # or it would expand next time


def read_text(path: PathLike, most_bytes: int) -> str:
    """Read a text file in UTF-8, or in UTF-16 with a byte-order mark, with any line ends."""
    try:
        with user_path(path).open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > most_bytes:
        raise ValueError(f"{path} is larger than the limit of {most_bytes:,} bytes")
    try:
        return content.decode(_encoding_of(content)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8 text") from None


def read_lines(path: PathLike, longest: int) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line that is not blank, from a file such as `read_text` reads.

    It reads no further than it is asked to. A line keeps its line feed, which only the last can lack.
    """
    number = 0
    try:
        with (
            user_path(path).open("rb") as file,
            io.TextIOWrapper(file, _encoding_of(file.peek(2)), errors="surrogateescape") as text,
        ):
            while line := text.readline(longest + 1):
                number += 1
                if len(line) > longest and not line.endswith("\n"):
                    raise ValueError(
                        f"{path}, line {number}: the line is longer than the limit of {longest:,} characters"
                    )
                if not line.isascii() and _UNDECODED_BYTE.search(line):
                    raise ValueError(f"{path}, line {number}: not UTF-8 text")
                if (line := line.removeprefix("\ufeff")).strip():  # files that were joined keep their marks
                    yield number, line
    except UnicodeError:
        raise ValueError(f"{path}, after line {number}: damaged UTF-16 text") from None
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None


def _encoding_of(start: bytes) -> str:
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def parse_json(text: str) -> Any:
    """Parse like `json.loads`, but refuse deep nesting and repeated keys."""
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > DEEPEST_NESTING:
            raise ValueError(f"JSON nested deeper than the limit of {DEEPEST_NESTING}")
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise ValueError(f"not valid JSON at {line}column {error.colno}: {error.msg}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {brief(key)} is given twice")
        mapping[key] = value
    return mapping


def require_file_name(path: PathLike, what: str, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse before the work what could not be saved after it, or would replace one of its `inputs`."""
    target = user_path(path)
    try:
        if target.is_dir() or not target.parent.is_dir():
            raise ValueError(f"cannot save {what} as {path}: that must name a file in a folder that exists")
        if _is_stream(target):
            return
        if any(_are_one_file(target, user_path(each)) for each in inputs):
            raise ValueError(f"cannot save {what} as {path}: that would replace a file that is in use here")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise ValueError(f"cannot save {what} as {path}: {error.strerror}") from None


def _is_stream(path: Path) -> bool:
    """Tell whether `path` is a device or a pipe, which is written to and not replaced."""
    return path.exists() and not path.is_file()


def _are_one_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def write_atomically(path: PathLike, content: bytes | Iterable[bytes]) -> None:
    """Write so that `path` holds its old content or all of the new, even if the process dies meanwhile."""
    path, pieces = user_path(path), [content] if isinstance(content, bytes | bytearray) else content
    if _is_stream(path):
        with path.open("wb") as file:
            file.writelines(pieces)
        return
    partial = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        when_released(lambda: partial.replace(path))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def when_released(change: Callable[[], Result]) -> Result:
    """Call `change`, again and again if need be: Windows refuses to change a file that a reader has open."""
    deadline = time.monotonic() + SECONDS_FOR_READERS
    while True:
        try:
            return change()
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
