"""The disk cache, on copies of the two tiny games: they compile in a moment."""

import ast
import os
import re
import shutil
import subprocess
import sys

import grimp
import pytest

from helpers import ROOT
from ludix_core.compiling import sources_of
from release.interface import PACKAGES, source_files

DECORATOR = re.compile(r"^ *@(compiled|inlined|generic)", re.MULTILINE)
PLAY = """
import tiny_games.nim as nim, tiny_games.trees as trees
for game in (nim.Nim(most_sticks=1), trees.Tree(root=2)):
    game.rules.deal((states := game.blank_states(1))[0])
    game.loops.try_action(states, 0)
    print(states["winner"][0])
"""
WINNERS = ["0", "-1"]


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "tests" / "tiny_games", tmp_path / "tiny_games")
    (tmp_path / "tiny_games" / "__init__.py").write_text("")

    def run(program=PLAY, **settings):
        environment = os.environ | {"LUDIX_CACHE_DIR": str(tmp_path / "cache")} | settings
        done = subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, text=True
        )
        return done.stdout.split(), done.stderr

    return run


def test_a_second_start_compiles_nothing_and_an_edit_in_another_file_takes_effect(run, tmp_path):
    output, errors = run()
    assert output == WINNERS and errors.count("compiling") == 1
    assert run() == (WINNERS, "")  # and each game still runs its own rules
    rules = tmp_path / "tiny_games" / "nim_rules.py"
    rules.write_text(
        rules.read_text().replace("end_game(state, state.to_move)", "end_game(state, 1 - state.to_move)")
    )
    assert run()[0] == ["1", "-1"]


@pytest.mark.parametrize("declared", ["", 'COMPILED_FROM = ("amounts", "paying")'])
def test_an_edit_of_a_constant_takes_effect_and_a_package_can_spare_its_plain_python(run, tmp_path, declared):
    folder, program = tmp_path / "tiny_games", "from tiny_games.paying import pay; print(pay())"
    (folder / "__init__.py").write_text(declared)
    (folder / "amounts.py").write_text("BONUS = 1")
    (folder / "paying.py").write_text(
        "from .amounts import BONUS\nfrom ludix_core.compiling import compiled\n"
        "@compiled\ndef pay():\n    return BONUS\n"
    )
    assert run(program)[0] == ["1"]
    (folder / "nim.py").write_text("")
    assert ("compiling" in run(program)[1]) == (not declared)
    (folder / "amounts.py").write_text("BONUS = 22")
    assert run(program)[0] == ["22"]


def test_no_setting_of_numbas_and_no_reload_runs_stale_code(run, tmp_path):
    source = (
        "from ludix_core.compiling import compiled\nLIMIT = {}\n@compiled\ndef limit():\n    return LIMIT\n"
    )
    program = "import limits; print(limits.limit())"
    elsewhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "numba"),
    }
    for limit in ("1", "200"):
        (tmp_path / "limits.py").write_text(source.format(limit))
        assert run(program, **elsewhere)[0] == [limit]
    reload = "; import importlib; print(importlib.reload(limits).limit())"
    assert run(program + reload)[0] == ["200", "200"]
    output, errors = run(f"{program}; open('limits.py', 'a').write('LIMIT = 3'){reload}")
    assert output == ["200"] and "restart Python" in errors
    assert "unset NUMBA_DISABLE_JIT" in run(program, NUMBA_DISABLE_JIT="1")[1]


def test_all_that_compiled_code_imports_is_hashed_and_no_picture_is():
    files, imports = dict(source_files()), grimp.build_graph(*PACKAGES, cache_dir=None)
    # These give annotations, checks, messages and the cache itself: nothing that compiled code could freeze.
    harmless = {f"ludix_core.{name}" for name in ("checks", "contracts", "notices", "options")}
    compiling = [name for name, path in files.items() if DECORATOR.search(path.read_text(encoding="utf-8"))]
    for module in compiling:
        hashed, taken = (
            sources_of(module) | sources_of("ludix_core.native"),
            imported_by_compiled_code(files[module]),
        )
        needed = {each for name in taken for each in (name, *imports.find_upstream_modules(name))} - harmless
        assert {name for name in needed if files[name] not in hashed} == set(), module
        assert not {"display", "text", "pictures.py", "game.py"} & {
            part for path in hashed for part in path.parts[-2:]
        }
    assert len(compiling) > 30


def imported_by_compiled_code(path):
    """The modules of Ludix from which a file's compiled functions take any name, annotations aside."""
    nodes, modules = list(ast.walk(ast.parse(path.read_bytes()))), dict(source_files())
    functions = [each for each in nodes if isinstance(each, ast.FunctionDef)]
    bodies = [
        each.body
        for each in functions
        if any(DECORATOR.match(f"@{ast.unparse(d)}") for d in each.decorator_list)
    ]
    used = {
        each.id for body in bodies for line in body for each in ast.walk(line) if isinstance(each, ast.Name)
    }
    return {
        inner if (inner := f"{each.module}.{alias.name}") in modules else each.module
        for each in nodes
        if isinstance(each, ast.ImportFrom) and each.module in modules
        for alias in each.names
        if (alias.asname or alias.name) in used
    }


def test_bounds_checks_take_effect_after_a_start_without_them(run):
    program = """
import numpy as np, tiny_games.nim_rules as rules
rules.write_mask(np.zeros(1, rules.STATE)[0], np.zeros(3, np.int8)[:2])
print("passed")
"""
    assert run(program, NUMBA_BOUNDSCHECK="0")[0] == ["passed"]
    assert "IndexError" in run(program, NUMBA_BOUNDSCHECK="1")[1]


def test_the_vector_writer_is_bounds_checked_too():
    import numpy as np

    import symbolix_env

    game = symbolix_env.Symbolix()
    with pytest.raises(IndexError):
        game.rules.write_mask(game.blank_states(1)[0], np.zeros(600, np.int8)[:510])


def test_with_nowhere_to_cache_it_still_works_and_writes_nothing_beside_the_sources(run, tmp_path):
    (tmp_path / "a file").touch()
    assert run(LUDIX_CACHE_DIR=str(tmp_path / "a file" / "cache"))[0] == WINNERS
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbi", lambda content: b""),
        ("*.nbc", lambda content: content[:600] + bytes(2000) + content[2600:]),
    ],
    ids=["an empty index", "zeros in the code"],
)
def test_a_damaged_cache_is_compiled_again(run, tmp_path, pattern, damage):
    run()
    for path in (tmp_path / "cache").rglob(pattern):
        path.write_bytes(damage(path.read_bytes()))
    output, errors = run()
    assert output == WINNERS and "compiling" in errors
    assert run() == (WINNERS, "")


def test_a_full_disk_costs_only_the_cache_and_never_runs_the_code_of_another_signature(run, tmp_path):
    (tmp_path / "halving.py").write_text(
        "from ludix_core.compiling import compiled\n@compiled\ndef half(number):\n    return number / 2\n"
    )
    assert run("from halving import half; print(half(3))")[0] == ["1.5"]
    [index] = (tmp_path / "cache").rglob("halving*.nbi")
    index.unlink()
    # Room for the new index, which names the old code, but not for the new code.
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000));"
    for start in (full, ""):
        assert run(start + "from halving import half; print(half(3.5))")[0] == ["1.75"] and index.exists()


def test_folders_long_unused_are_pruned_and_no_others(run, tmp_path):
    run()
    cache = tmp_path / "cache"
    for folder, name in (("old-" + "0" * 16, "f.py311.1.nbc"), ("theirs-" + "0" * 16, "thesis.tex")):
        (cache / folder).mkdir()
        (cache / folder / name).touch()
    folders = set(cache.iterdir())
    for folder in folders:
        os.utime(folder, (0, 0))
    next(cache.rglob("loops.*.try_action_*.nbi")).unlink()  # pruning goes with compiling
    assert run()[0] == WINNERS
    assert (cache / ("theirs-" + "0" * 16)).exists() and not (cache / ("old-" + "0" * 16)).exists()
    assert run() == (WINNERS, "")
