"""The disk cache of compiled code. Damage or a failed write costs a compilation, and nothing else.

Numba has no public way to check its cache, so this extends its classes. That is why its version is capped.
"""

import contextlib
import functools
import hashlib
import io
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching

UNUSED_DAYS = 30  # after which a folder is deleted
_CHECKSUM_BYTES = 32


def cache_root() -> Path:
    """Return the folder that holds the cache's folders."""
    return Path(os.environ.get("LUDIX_CACHE_DIR") or platformdirs.user_cache_dir("ludix")).expanduser()


@functools.cache
def folder_for(package: str, *sources: Path) -> Path:
    """Return the folder for code that is compiled from `sources`, and mark it as in use."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sources:
        digest.update(_digest_of(source))
    folder = cache_root() / f"{package}-{digest.hexdigest()[:16]}"
    with contextlib.suppress(OSError):
        os.utime(folder)
    return folder


@functools.cache
def _digest_of(source: Path) -> bytes:
    return hashlib.sha256(source.read_bytes()).digest()


def has_changed(source: Path) -> bool:
    """Tell whether `source` has been edited since this process first read it."""
    return _digest_of(source) != _digest_of.__wrapped__(source)


def prune() -> None:
    """Delete the folders that no program has used lately, and nothing that is not the cache's own."""
    for folder in cache_root().glob("*-*"):
        with contextlib.suppress(OSError):
            if (
                re.fullmatch(r"\w+-[0-9a-f]{16}", folder.name)
                and time.time() - folder.stat().st_mtime > UNUSED_DAYS * 24 * 3600
                and all(each.is_dir() or {".nbi", ".nbc"} & set(each.suffixes) for each in folder.rglob("*"))
            ):
                shutil.rmtree(folder)


def cache_in(folder: Path, dispatcher: Any) -> None:
    """Make a Numba `dispatcher` keep its compiled code in `folder`."""
    dispatcher.py_func.cache_folder = folder
    dispatcher._cache = _Cache(dispatcher.py_func)


class _Locator:
    """Where a function's files are. The folder's name stands for the sources, so they need no stamp."""

    def __init__(self, function: Any) -> None:
        self.function = function

    def get_cache_path(self) -> str:
        return str(self.function.cache_folder)

    def ensure_cache_path(self) -> None:
        self.function.cache_folder.mkdir(parents=True, exist_ok=True)

    def get_disambiguator(self) -> str:
        return str(self.function.__code__.co_firstlineno)

    def get_source_stamp(self) -> None:
        return None


class _Files(caching.IndexDataCacheFile):
    """One function's index and code. Each file ends with its checksum, and code is stored with its key."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        # After a lost index, or with two writers, the index can name the code of another signature.
        stored_key, data = super().load(key) or (None, None)
        return data if stored_key == key else None

    def _load_index(self) -> Any:
        return super()._load_index() if _is_intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_intact(self._data_path(name)) else None

    @contextlib.contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (content := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + hashlib.sha256(content.getvalue()).digest())


def _is_intact(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-_CHECKSUM_BYTES]).digest() == content[-_CHECKSUM_BYTES:]


class _Implementation(caching.CompileResultCacheImpl):
    def __init__(self, function: Any) -> None:
        # Numba's own would take its locator from the environment, and so a folder that misses edits.
        self._locator, self._lineno = _Locator(function), function.__code__.co_firstlineno
        name = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}"
        self._filename_base = self.get_filename_base(name, getattr(sys, "abiflags", ""))


class _Cache(caching.FunctionCache):
    _impl_class = _Implementation

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, None)

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, data)
