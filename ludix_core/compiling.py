"""The one way in which Ludix compiles functions, and where it caches them.

Numba's own cache misses an edit in another file and ignores `NUMBA_BOUNDSCHECK`. So each function is cached
in a user's folder, named by a hash of that setting and of the sources that the function depends on.
"""

import functools
import importlib
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numba
from numba.core import event

from ludix_core import caching
from ludix_core.notices import say

Function = TypeVar("Function", bound=Callable[..., Any])

if numba.config.DISABLE_JIT:
    raise ImportError("Ludix's rules run only as compiled code: unset NUMBA_DISABLE_JIT")

_defined: set[tuple[object, ...]] = set()  # each function that this process has given a folder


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
        modules = [each.__name__ for each in (owner, *others) if isinstance(each, ModuleType)]
        folder = _cache_folder(function, *modules)
        # Cached code is linked by name: under a shared name, one game could run another's rules.
        function.__qualname__ = f"{owner.__name__}.{function.__name__}_{zlib.crc32(str(modules).encode()):x}"
        return _compile(function, folder)

    return decorate


def _compile(function: Function, folder: Path | None, inline: bool = False) -> Function:
    dispatcher = numba.njit(
        nogil=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        _nrt=False,  # private, but the only way to be rid of reference counting
        forceinline=inline,  # said even when False, or callees inherit it and compile for minutes
        no_cpython_wrapper=inline,
    )(function)
    if folder is not None:
        caching.cache_in(folder, dispatcher)
    dispatcher.belongs_to_ludix = True
    return dispatcher


def _cache_folder(function: Callable[..., Any], *modules: str) -> Path | None:
    """Return the folder for `function`, closed over `modules`. One in a notebook has no file, and so none."""
    if not (file := Path(function.__code__.co_filename)).is_file():
        return None
    names = (*modules, function.__module__)
    sources = {file} | {source for name in ("ludix_core.native", *names) for source in sources_of(name)}
    # A reloaded module would find its old code, on disk and in the loops that are built already.
    if (key := (file, function.__qualname__, modules)) in _defined and any(map(caching.has_changed, sources)):
        raise ImportError(
            f"{file} holds compiled code, which cannot be reloaded after an edit: restart Python"
        )
    _defined.add(key)
    return caching.folder_for(names[0].partition(".")[0], file, *sorted(sources))


@functools.cache
def sources_of(module: str) -> frozenset[Path]:
    """List the files that compiled code in `module` may depend on: by default, all of its package.

    A package can narrow that with `COMPILED_FROM`, which names its modules and folders that compiled code
    uses, each after those that it imports. Its `COMPILES_IN` adds other packages.
    """
    package = importlib.import_module(module.partition(".")[0])
    return frozenset(file for name in (module, *getattr(package, "COMPILES_IN", ())) for file in _files(name))


def _files(module: str) -> Iterator[Path]:
    package, *inside = module.split(".")
    top = vars(importlib.import_module(package))
    parts = top.get("COMPILED_FROM", ("",))
    if inside and inside[0] in parts:
        parts = parts[: parts.index(inside[0]) + 1]
    folders = [Path(folder, part) for folder in top.get("__path__", ()) for part in parts]
    found = [
        Path(getattr(sys.modules.get(module), "__file__", None) or ""),
        *(file for folder in folders for file in (*folder.rglob("*.py"), folder.with_suffix(".py"))),
    ]
    return filter(Path.is_file, found)


class _FirstCompilation(event.Listener):
    """Say once why nothing seems to happen, and clear out the cache before it grows."""

    has_begun = False

    def on_start(self, happening: Any) -> None:
        if not self.has_begun and hasattr(happening.data["dispatcher"], "belongs_to_ludix"):
            self.has_begun = True
            say("ludix: compiling for this machine; later starts reuse the result.")
            caching.prune()

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
