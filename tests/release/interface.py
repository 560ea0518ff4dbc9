"""What a program can reach of Ludix: each module's public names, their arguments, and the flags."""

import ast
import contextlib
import importlib
import inspect
import io
import re
import sys
from pathlib import Path
from unittest import mock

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


def _names_defined(statements):
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield statement.name, statement
        elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    yield node.id, statement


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


def public_names():
    """From "module:name" and "module:Class.member" to the arguments."""
    found = {}
    for name, path in source_files():
        module = import_module(name)
        defined = dict(_names_defined(ast.parse(path.read_text(encoding="utf-8")).body))
        for own in (*defined, *getattr(module, "__all__", ())):
            if own.startswith("_") or not hasattr(module, own):
                continue
            thing = getattr(module, own)
            found[f"{name}:{own}"] = arguments_of(thing)
            if isinstance(defined.get(own), ast.ClassDef):
                for member, _ in _names_defined(defined[own].body):
                    if not member.startswith("_") and hasattr(thing, member):
                        found[f"{name}:{own}.{member}"] = arguments_of(getattr(thing, member))
    return found


def flags_of(command):
    from ludix.cli import main

    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
        main([command, "--help"])
    headings = re.findall(r"^  (-.*?)(?:  |$)", output.getvalue(), re.MULTILINE)
    return sorted(set(re.findall("--[a-z-]+", " ".join(headings))))
