"""The one way in which Ludix compiles functions, and where it caches them.

Numba's own cache misses an edit in another file and ignores `NUMBA_BOUNDSCHECK`. So each function is cached
in a user's folder, named by a hash of that setting and of the sources that the function depends on.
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

from ludix_core.sources import sources_of

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile `function`. It cannot allocate arrays, which spares it all reference counting."""
    return _compile(function, _cache_folder(function))


def inlined(function: Function) -> Function:
    """Compile `function`, a small helper, into each of its callers. Python cannot call it."""
    return _compile(function, _cache_folder(function), inline=True)


def generic(function: Function) -> Function:
    """Let `function` take a game's modules as arguments. Only a `compiled_for` function may call it.

    It is compiled into its caller, and has no cache of its own in which two games could meet.
    """
    return _compile(function, None, inline=True)


def compiled_for(owner: Any) -> Callable[[Function], Function]:
    """Make a decorator like `compiled`, for a function that closes over `owner` and a game's other modules.

    Close over modules only: Numba keys its cache on the pickled closure, and a module pickles as
    its name, whereas a compiled function pickles differently at every start.
    """

    def decorate(function: Function) -> Function:
        others = [cell.cell_contents for cell in function.__closure__ or ()]
        # A module that only renames another's functions is `__wrapped__` around the real source.
        modules = [
            vars(each).get("__wrapped__", each) for each in (owner, *others) if isinstance(each, ModuleType)
        ]
        folder = _cache_folder(function, *(module.__name__ for module in modules))
        # Cached code is linked by name: under a shared name, one game could run another's rules.
        function.__qualname__ = f"{owner.__name__}.{function.__name__}"
        return _compile(function, folder)

    return decorate


def _compile(function: Function, folder: str | None, inline: bool = False) -> Function:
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


def _cache_folder(function: Callable[..., Any], *modules: str) -> str | None:
    """Return the folder for `function`, closed over `modules`, or None if there is nowhere to write.

    Imports are followed into the core, their own packages, and those that a package's `COMPILES_IN` names.
    """
    own = [name.partition(".")[0] for name in (*modules, function.__module__)]
    named = [name for package in own for name in getattr(sys.modules[package], "COMPILES_IN", ())]
    packages, outermost = sorted({"ludix_core", *own, *named}), function.__qualname__.partition(".")[0]
    return _folder_for(own[0], *sources_of(function.__module__, outermost, [__name__, *modules], packages))


@functools.cache
def _folder_for(package: str, *sources: Path) -> str | None:
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sources:
        digest.update(_digest_of(source))
    folder = _cache_root() / f"{package}-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


@functools.cache
def _digest_of(source: Path) -> bytes:
    return hashlib.sha256(source.read_bytes()).digest()


class _Compiling(event.Listener):
    """Say once why nothing seems to happen, and let one process compile at a time.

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
