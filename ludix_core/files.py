"""Reading files as people save them, and writing files that are whole or absent."""

import codecs
import json
import os
import re
from pathlib import Path
from typing import Any

from ludix_core.checks import brief

PathLike = str | os.PathLike[str]

DEEPEST_NESTING = 16
PARTIAL_SUFFIX = ".partial"
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]')


def read_text(path: PathLike, most_bytes: int) -> str:
    """Read a text file in UTF-8, or in UTF-16 with a byte-order mark, with any line ends."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > most_bytes:
        raise ValueError(f"{path} is larger than the limit of {most_bytes:,} bytes")
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8 text") from None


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


def require_file_name(path: PathLike, what: str) -> None:
    """Refuse before the work what could not be saved after it."""
    if Path(path).is_dir() or not Path(path).parent.is_dir():
        raise ValueError(f"cannot save {what} as {path}: that must name a file in a folder that exists")


def write_atomically(path: PathLike, content: bytes) -> None:
    """Write so that `path` holds its old content or all of the new, even if the process dies meanwhile."""
    path = Path(path)
    if path.exists() and not path.is_file():  # a device or a pipe is written to, not replaced
        path.write_bytes(content)
        return
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
