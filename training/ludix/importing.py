"""Importing `module:name`. Only what a user typed or passed comes here, and never what a file says."""

import functools
import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ludix_core.checks import brief

# A user's network: a kind, "module:name", a class, a function or a torch module.
NetworkLike = str | Callable[..., Any]


def is_import_name(name: Any) -> bool:
    """Tell whether `name` has the form "module:name"."""
    return isinstance(name, str) and bool(re.fullmatch(r"\w[\w.]*:[\w.]+", name))


def import_object(what: str, name: str) -> Any:
    """Import `name` from the current folder or the path. `what` says what it is, in the error."""
    module, _, attributes = name.partition(":")
    if not {"", str(Path.cwd())} & set(sys.path):  # the `ludix` command lacks it, unlike `python`
        sys.path.append(str(Path.cwd()))
    try:
        found = importlib.import_module(module)
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
        return found
    except (ImportError, AttributeError, SyntaxError) as error:
        raise ValueError(f"cannot load the {what} {name!r}: {error}") from None


def find_function(what: str, given: Any) -> Callable[..., Any]:
    """Return the function that a user has `given` as `what`, or named as "module:function"."""
    function = import_object(what, given) if is_import_name(given) else given
    if not callable(function):
        raise ValueError(f'{what} must be a function or "module:function", not {brief(given)}')
    return function


def class_if_imported(name: str) -> Any:
    """Return the class with this dotted `name`, for `isinstance`, or () if its library is not imported."""
    module, _, attribute = name.rpartition(".")
    return getattr(sys.modules.get(module), attribute, ())


def import_name_of(thing: Any) -> str:
    """Return "module:name" for a class or a function, or else for the class of `thing`."""
    thing = thing.func if isinstance(thing, functools.partial) else thing
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}:{named.__qualname__}"


def needs_import(name: Any) -> bool:
    """Tell a user's code from a built-in name. That includes code with no importable name, like a lambda."""
    return isinstance(name, str) and ":" in name


def last_name(name: Any) -> str:
    """Return the part of "module:Outer.name" that stays when the code moves to another module or function."""
    return re.split("[:.]", str(name))[-1]


def how_to_give(what: str, name: Any) -> str:
    """Tell the user how to supply the network, or whatever else it is, that a file calls `name`."""
    if is_import_name(name) and not name.startswith("__main__:") and len(name) <= 200:
        return f"a file never causes an import, so add --{what} {name}, or in Python {what}={name!r}"
    form = "CLASS" if what in ("network", "algorithm") else "FUNCTION"
    return f"add --{what} MODULE:{form}, or in Python pass it as `{what}`"
