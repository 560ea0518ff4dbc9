"""Reading files as people save them, and writing files that are whole or absent."""

import contextlib
import io
import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import filelock
import webencodings

from ludix_core.checks import brief

PathLike = str | os.PathLike[str]
Result = TypeVar("Result")

DEEPEST_NESTING = 16
PARTIAL_SUFFIX = ".partial"
SECONDS_FOR_READERS = 10.0  # to let go of a file that is to be replaced
_SECONDS_FOR_WRITERS = 60
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]')
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def user_path(path: PathLike) -> Path:
    """Return a user's path, in which a leading `~` is the home folder. A folder called `~` is `./~`."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"expected the path of a file or folder, not {brief(path)}")
    expanded = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's version raises for an unknown user)
    return expanded.absolute() if str(expanded).startswith("~") else expanded  # or it would expand next time


class AnchoredPath:
    """A user's path that goes on leading to the same file, whatever the current folder becomes.

    It reads as it was given for as long as that is still right.
    """

    def __init__(self, path: PathLike) -> None:
        self._given = user_path(path)
        self.absolute = self._given.absolute()

    def __fspath__(self) -> str:
        with contextlib.suppress(OSError):  # the current folder may be gone
            if self._given.absolute() == self.absolute:
                return str(self._given)
        return str(self.absolute)

    __str__ = __fspath__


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
        return webencodings.decode(content, "utf-8", "strict")[0].replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8 text") from None


def read_lines(path: PathLike, longest: int, is_log: bool = False) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line that is not blank, from a file such as `read_text` reads.

    It reads no further than it is asked to. A line keeps its line feed, which only the last can lack. In a
    file that `is_log`, nothing is refused: a bad byte is written as an escape, and a long line is split.
    """
    number, errors = 0, "backslashreplace" if is_log else "surrogateescape"
    try:
        with (
            user_path(path).open("rb") as file,
            io.TextIOWrapper(file, webencodings.decode(file.peek(), "utf-8")[1].name, errors) as text,
        ):
            while line := text.readline(longest + 1):
                number += 1
                if len(line) > longest and not line.endswith("\n") and not is_log:
                    raise ValueError(
                        f"{path}, line {number}: the line is longer than the limit of {longest:,} characters"
                    )
                if not line.isascii() and _UNDECODED_BYTE.search(line):
                    raise ValueError(f"{path}, line {number}: not UTF-8 text")
                if (
                    line := line.removeprefix("\ufeff")
                ).strip():  # on any line, since files may have been joined
                    yield number, line
    except UnicodeError:
        raise ValueError(f"{path}, after line {number}: damaged UTF-16 text") from None
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None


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
        if is_stream(target):
            return
        if any(_are_one_file(target, user_path(each)) for each in inputs):
            raise ValueError(f"cannot save {what} as {path}: that would replace a file that is in use here")
        if target.exists() and not os.access(target, os.W_OK):
            raise ValueError(f"cannot save {what} as {path}: that file is read-only")
        # Not `tempfile`, which on Windows tries a folder that refuses it two billion times.
        (trial := _partial_of(_behind_links(target))).touch(exist_ok=False)
        trial.unlink()
    except OSError as error:
        raise ValueError(f"cannot save {what} as {path}: {error.strerror}") from None


def is_stream(path: Path) -> bool:
    """Tell whether `path` is a device or a pipe, which is written to and not replaced."""
    return path.exists() and not path.is_file()


def _are_one_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return _behind_links(first) == _behind_links(second)


def _behind_links(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _partial_of(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")


def write_atomically(path: PathLike, content: bytes | Iterable[bytes]) -> None:
    """Write so that `path` holds its old content or all of the new, even if the process dies meanwhile.

    A symbolic link stays one, and a file keeps its permissions.
    """
    path, pieces = user_path(path), [content] if isinstance(content, bytes | bytearray) else content
    if is_stream(path):
        with path.open("wb") as file:
            file.writelines(pieces)
        return
    partial = _partial_of(target := _behind_links(path))
    try:
        with partial.open("wb") as file:
            _copy_permissions(target, partial)  # first, so that what is private is never open to others
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        when_released(lambda: partial.replace(target))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    with contextlib.suppress(OSError):  # there may be no old file, or a disk that has no permissions
        shutil.copymode(old, new)
        if hasattr(os, "chown"):
            os.chown(new, -1, old.stat().st_gid)
            os.chown(new, old.stat().st_uid, -1)  # which only root may do


@contextlib.contextmanager
def sole_writer(path: PathLike) -> Iterator[None]:
    """Wait until no other thread or process is changing the file at `path`, and keep them waiting."""
    if is_stream(user_path(path)):
        yield
        return
    target = _behind_links(user_path(path))
    lock = target.with_name(f".{target.name[:50]}.lock")
    # The system frees this lock however its holder ends, so a file that is left over means nothing.
    with filelock.FileLock(lock, timeout=_SECONDS_FOR_WRITERS):
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # on Windows, `filelock` deletes it
                lock.unlink()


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
