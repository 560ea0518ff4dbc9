"""What the docs show of Ludix: names, their arguments, and flags."""

import contextlib
import functools
import importlib
import inspect
import io
import json
import re
import sys
from pathlib import Path
from unittest import mock

from documentation import PAGES, referenced_names
from helpers import ROOT

PACKAGES = ("ludix_core", "symbolix_env", "hexrot_env", "ludix")


def source_files():
    """Each module's name and file."""
    for package in PACKAGES:
        folder = Path(importlib.import_module(package).__file__).parent
        for path in sorted(folder.rglob("*.py")):
            if path.stem != "__main__":
                parts = (package, *path.relative_to(folder).with_suffix("").parts)
                yield ".".join(parts).removesuffix(".__init__"), path


def import_module(name):
    """Stable-Baselines3 is an extra, so a bare class stands in for its `VecEnv` where it is missing."""
    if name.endswith(".sb3") and not importlib.util.find_spec("stable_baselines3"):
        stand_in = {"stable_baselines3.common.vec_env": mock.Mock(VecEnv=type("VecEnv", (), {}))}
        importlib.import_module(name.rpartition(".")[0])
        sys.modules.update(stand_in)
        try:
            return importlib.import_module(name)
        finally:
            del sys.modules[name], sys.modules["stable_baselines3.common.vec_env"]
    return importlib.import_module(name)


def resolve(dotted):
    """The module, class, function or member with this dotted name."""
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        with contextlib.suppress(ImportError):
            return functools.reduce(getattr, parts[length:], import_module(".".join(parts[:length])))


def arguments_of(thing):
    """As `name`, `name=default`, `*`, `*names` and `**names`; None for what is not a function or a class."""
    thing = getattr(thing, "py_func", thing)  # a compiled function
    if not (
        inspect.isfunction(thing)
        or inspect.ismethod(thing)
        or inspect.isclass(thing)
        or hasattr(thing, "cache_info")
    ):
        return None
    try:
        signature = inspect.signature(thing)
    except ValueError:  # an exception's class
        return None
    written = []
    for argument in signature.parameters.values():
        if argument.kind is argument.KEYWORD_ONLY and not any(word.startswith("*") for word in written):
            written.append("*")
        stars = {argument.VAR_POSITIONAL: "*", argument.VAR_KEYWORD: "**"}.get(argument.kind, "")
        default = "<function>" if callable(argument.default) else repr(argument.default)
        written.append(stars + argument.name + ("" if argument.default is argument.empty else f"={default}"))
    return written


def documented_names():
    """From each dotted name in the docs, the notebooks and the files to copy, to its arguments."""
    pages = [*PAGES, *ROOT.glob("training/*.py")]
    texts = [path.read_text(encoding="utf-8") for path in (*pages, *ROOT.glob("tests/tiny_games/*.py"))]
    for path in ROOT.glob("notebooks/*.ipynb"):
        texts += ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]
    text, package = "\n".join(texts), f"(?:{'|'.join(PACKAGES)})"
    names = set(re.findall(rf"\b{package}(?:\.\w+)+", text))
    for module, imported in re.findall(rf"from ({package}[\w.]*) import ([\w, ]+)", text):
        names |= {f"{module}.{name.strip()}" for name in imported.split(",")}
    names |= referenced_names()
    return {name: arguments_of(resolve(name)) for name in sorted(names)}


def flags_of(command):
    from ludix.cli import main

    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
        main([command, "--help"])
    headings = re.findall(r"^  (-.*?)(?:  |$)", output.getvalue(), re.MULTILINE)
    return sorted(set(re.findall("--[a-z-]+", " ".join(headings))))
