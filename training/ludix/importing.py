"""Importing `module:name`. Only what a user typed or passed comes here, and never what a file says."""

import functools
import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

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


def class_if_imported(name: str) -> Any:
    """Return the class with this dotted `name`, for `isinstance`, or () if its library is not imported."""
    module, _, attribute = name.rpartition(".")
    return getattr(sys.modules.get(module), attribute, ())


def import_name_of(thing: Any) -> str:
    """Return "module:name" for a class or a function, or else for the class of `thing`."""
    thing = thing.func if isinstance(thing, functools.partial) else thing
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}:{named.__qualname__}"


def how_to_give_network(name: Any) -> str:
    """Tell the user how to supply the network that a file calls `name`."""
    if is_import_name(name) and not name.startswith("__main__:") and len(name) <= 200:
        return f"a file never causes an import, so add --network {name}, or in Python network={name!r}"
    return "add --network MODULE:CLASS, or in Python pass its class or an instance as `network`"
