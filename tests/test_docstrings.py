"""The docstrings, and the API reference that is made from them."""

import ast
import dataclasses
import inspect
import re

import pytest

import ludix
from documentation import referenced_names
from ludix_core.options import Options
from release.interface import import_module, resolve, source_files


def is_in_sentences(text):
    return bool(re.fullmatch(r"[A-Z`].*[.:]", (text or "").split("\n\n")[0], re.DOTALL))


def public_definitions():
    for module, path in source_files():
        for statement in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(statement, ast.FunctionDef | ast.ClassDef) and not statement.name.startswith("_"):
                yield f"{module}:{statement.name}", statement


def test_the_reference_covers_all_that_ludix_exports():
    defined = {name for name in ludix.__all__ if not inspect.ismodule(getattr(ludix, name))}
    constants = {"ludix.__version__", "ludix.TASKS"}
    assert {f"ludix.{name}" for name in defined} - referenced_names() == constants


def test_every_public_class_function_and_setting_is_explained_in_sentences():
    lacking = []
    for entry, statement in public_definitions():
        texts = {"": ast.get_docstring(statement)}
        if isinstance(statement, ast.ClassDef):
            thing = getattr(import_module(entry.split(":")[0]), statement.name)
            methods = (each.name for each in statement.body if isinstance(each, ast.FunctionDef))
            # An override may inherit its docstring.
            texts |= {name: inspect.getdoc(getattr(thing, name)) for name in methods if name[0] != "_"}
            if inspect.isclass(thing) and issubclass(thing, Options):  # a decorator may have replaced it
                texts |= {field.name: field.metadata["meaning"] for field in dataclasses.fields(thing)}
        lacking += [f"{entry} {name}" for name, text in texts.items() if not is_in_sentences(text)]
    assert not lacking


@pytest.mark.parametrize("name", ["symbolix", "hexrot"])
def test_a_games_env_names_the_options_that_it_takes_as_keywords(name):
    explained = resolve(f"{name}_env.env").__doc__
    assert all(f"`{option}`" in explained for option in ludix.make_game(name).options.names())
