"""The one way in which Ludix compiles functions, and where it caches them.

Numba's own cache misses an edit in another file and ignores `NUMBA_BOUNDSCHECK`, so each package
caches in a user's folder that is named by a hash of its sources, the core's, and that setting.
"""

import contextlib
import functools
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile `function`. It cannot allocate arrays, which spares it all reference counting."""
    return _compile(function, sys.modules[function.__module__])


def inlined(function: Function) -> Function:
    """Compile a small helper into each of its callers. Python cannot call it."""
    return _compile(function, sys.modules[function.__module__], inline=True)


def compiled_for(owner: ModuleType) -> Callable[[Function], Function]:
    """`compiled`, for generic functions that close over a game's modules.

    Close over modules only: Numba keys its cache on the pickled closure, and a module pickles as
    its name, whereas a compiled function pickles differently at every start.
    """

    def decorate(function: Function) -> Function:
        # Cached code is linked by name: under a shared name, one game could run another's rules.
        function.__qualname__ = f"{owner.__name__}.{function.__name__}"
        return _compile(function, owner)

    return decorate


def _compile(function: Function, owner: ModuleType, inline: bool = False) -> Function:
    folder = _cache_folder(owner.__name__.partition(".")[0])
    usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder or ""
    try:
        dispatcher = numba.njit(
            cache=folder is not None,
            nogil=True,
            error_model="numpy",
            no_cfunc_wrapper=True,
            _nrt=False,
            forceinline=inline,  # said even when False, or callees inherit it and compile for minutes
            no_cpython_wrapper=inline,
        )(function)
    finally:
        numba.config.CACHE_DIR = usual_folder
    dispatcher.belongs_to_ludix = True
    return dispatcher


def _cache_root() -> Path:
    return Path(os.environ.get("LUDIX_CACHE_DIR") or platformdirs.user_cache_dir("ludix"))


@functools.cache
def _cache_folder(package: str) -> str | None:
    """None if there is nowhere to write: every start then compiles."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in _sources(package):
        digest.update(source.read_bytes())
    folder = _cache_root() / f"{package}-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


def _sources(package: str) -> list[Path]:
    """The files of the core, of `package`, and of the packages that its `COMPILES_IN` names."""
    files = []
    for name in ("ludix_core", package, *getattr(sys.modules[package], "COMPILES_IN", ())):
        module = __import__(name)
        path = Path(getattr(module, "__file__", None) or "")
        files += sorted(path.parent.rglob("*.py")) if hasattr(module, "__path__") else [path]
    return [file for file in files if file.is_file()]


class _Compiling(event.Listener):
    """Says once why nothing seems to happen, and lets one process compile at a time.

    Numba's index of cached signatures is not safe against two writers, such as workers that start together.
    """

    def __init__(self) -> None:
        self.said, self.depth, self.held = False, 0, contextlib.ExitStack()

    def on_start(self, happening: Any) -> None:
        if not hasattr(happening.data["dispatcher"], "belongs_to_ludix"):
            return
        if not self.said:
            self.said = True
            print("ludix: compiling for this machine; later starts reuse the result.", file=sys.stderr)
        if self.depth == 0:
            import filelock

            with contextlib.suppress(OSError, NotImplementedError):  # then there is no cache to guard
                self.held.enter_context(filelock.FileLock(_cache_root() / "compiling.lock"))
        self.depth += 1

    def on_end(self, happening: Any) -> None:
        if hasattr(happening.data["dispatcher"], "belongs_to_ludix"):
            self.depth -= 1
            if self.depth == 0:
                self.held.close()


event.register("numba:compile", _Compiling())
