"""The source files that a compiled function depends on, found by following imports.

Compiled code freezes the functions and constants that it uses, so its cache must follow their files.
Pictures and other Python that it never reaches are left out, so that editing them recompiles nothing.
"""

import ast
import functools
import importlib
import importlib.util
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path


def sources_of(module: str, function: str, also: Iterable[str], packages: Collection[str]) -> list[Path]:
    """List the files behind a module's top-level `function`, and those behind the modules `also`.

    Imports are followed only into `packages`.
    """
    used = _names_used_by(module, function)
    waiting = [*also, *(origin for name, origin in _imports(module, *packages) if name in used)]
    reached = set()
    while waiting:
        if (origin := waiting.pop()) not in reached:
            reached.add(origin)
            waiting += [further for _, further in _imports(origin, *packages)]
    return [path for name in sorted({module, *reached}) if (path := _file_of(name))]


def _names_used_by(module: str, function: str) -> set[str]:
    """Collect the names that `function` or the module's constants use, directly or through helpers."""
    mentions, used, waiting = _mentions(module), {"*"}, ["", function]
    while waiting:
        if (name := waiting.pop()) not in used:
            used.add(name)
            waiting += mentions.get(name, ())
    return used


@functools.cache
def _mentions(module: str) -> dict[str, set[str]]:
    """Map each function or class to the names in it, and "" to those in the other statements."""
    mentions: dict[str, set[str]] = {}
    for statement in _statements(module):
        owner = statement.name if isinstance(statement, ast.FunctionDef | ast.ClassDef) else ""
        mentions.setdefault(owner, set()).update(_names_in(statement))
    return mentions


def _names_in(statement: ast.stmt) -> Iterator[str]:
    """Yield the names in a statement, except those in annotations, which change nothing that runs."""
    waiting: list[object] = [statement]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, list):
            waiting += node
        elif isinstance(node, ast.AST):
            waiting += [
                part for field, part in ast.iter_fields(node) if field not in ("annotation", "returns")
            ]


@functools.cache
def _imports(module: str, *packages: str) -> list[tuple[str, str]]:
    """List each name that `module` imports from `packages`, with the module that it comes from."""
    found = []
    for statement in _nested(_statements(module)):
        if isinstance(statement, ast.Import):
            found += [(each.asname or each.name.partition(".")[0], each.name) for each in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            origin = _absolute_name(statement, module)
            for each in statement.names if origin.partition(".")[0] in packages else ():
                submodule = f"{origin}.{each.name}"
                found.append((each.asname or each.name, submodule if _file_of(submodule) else origin))
    return [(name, origin) for name, origin in found if origin.partition(".")[0] in packages]


def _absolute_name(statement: ast.ImportFrom, module: str) -> str:
    path = _file_of(module)
    package = module if path and path.stem == "__init__" else module.rpartition(".")[0]
    return importlib.util.resolve_name("." * statement.level + (statement.module or ""), package)


def _nested(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield statements and those inside them, without the cost of walking their expressions."""
    for statement in statements:
        yield statement
        for block in ("body", "orelse", "handlers", "finalbody"):
            yield from _nested(getattr(statement, block, ()))


@functools.cache
def _statements(module: str) -> list[ast.stmt]:
    path = _file_of(module)
    return ast.parse(path.read_bytes()).body if path else []


@functools.cache
def _file_of(module: str) -> Path | None:
    """Find a module's file, importing only its top-level package. A notebook's module has none."""
    package, *inside = module.split(".")
    path = Path(getattr(importlib.import_module(package), "__file__", None) or "")
    if not inside:
        return path if path.suffix == ".py" and path.is_file() else None
    stem = path.parent.joinpath(*inside)
    candidates = (stem / "__init__.py", stem.with_suffix(".py")) if path.stem == "__init__" else ()
    return next((candidate for candidate in candidates if candidate.is_file()), None)
