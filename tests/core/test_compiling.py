"""The disk cache, on copies of the two tiny games: they compile in a moment."""

import os
import shutil
import subprocess
import sys

import pytest

from helpers import ROOT

PLAY = """
import tiny_games.nim as nim, tiny_games.trees as trees
from ludix_core import Batch
for game in (nim.Nim(most_sticks=1), trees.Tree(root=2)):
    print(Batch(game, 1, 0).step([0])[0][0, 0])
"""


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
    assert output == ["1.0", "0.0"] and errors.count("compiling") == 1
    assert run() == (["1.0", "0.0"], "")  # and each game still runs its own rules
    rules = tmp_path / "tiny_games" / "nim_rules.py"
    rules.write_text(
        rules.read_text().replace("end_game(state, state.to_move)", "end_game(state, 1 - state.to_move)")
    )
    assert run()[0] == ["-1.0", "0.0"]


@pytest.mark.parametrize(
    "imported", ["from tiny_games.bonus import BONUS", "from . import bonus\nBONUS = bonus.BONUS"]
)
def test_an_edit_takes_effect_through_imports_but_one_of_plain_python_compiles_nothing(
    run, tmp_path, imported
):
    folder = tmp_path / "tiny_games"
    (folder / "amounts.py").write_text("def amount():\n    return 1\n")
    (folder / "bonus.py").write_text("from tiny_games import amounts\nBONUS = amounts.amount()\n")
    (folder / "paying.py").write_text(
        f"{imported}\nfrom ludix_core.compiling import compiled\nfrom tiny_games.nim import Nim\n"
        "def make():\n    return Nim()\n@compiled\ndef pay():\n    return BONUS\n"
    )
    program = PLAY + "from tiny_games.paying import pay\nprint(pay())"
    assert run(program)[0][-1] == "1"
    (folder / "nim.py").write_text((folder / "nim.py").read_text().replace('"|"', '"/"'))
    assert run(program) == (["1.0", "0.0", "1"], "")
    (folder / "amounts.py").write_text("def amount():\n    return 22\n")
    assert run(program)[0][-1] == "22"


def test_no_compiled_function_depends_on_a_picture(run):
    program = """
from ludix_core import caching
files, folder_for = set(), caching.folder_for
caching.folder_for = lambda package, *sources: files.update(sources) or folder_for(package, *sources)
import ludix, ludix.trainer.loop
for game in ("symbolix", "hexrot"):
    ludix.make_game(game).solver()
    ludix.evaluate(game, "search:1", "greedy", games=1)
print(*(file.stem for file in files))
"""
    hashed = set(run(program, LUDIX_CACHE_DIR=os.environ.get("LUDIX_CACHE_DIR", ""))[0])
    assert hashed >= {"rules", "board", "piece", "options", "layout", "tactician", "tree", "columns", "ppo"}
    assert not hashed & {"drawing", "tile_art", "pictures", "text", "captions", "clicks", "game", "plots"}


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
    assert run(LUDIX_CACHE_DIR=str(tmp_path / "a file" / "cache"))[0] == ["1.0", "0.0"]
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
    assert output == ["1.0", "0.0"] and "compiling" in errors
    assert run() == (["1.0", "0.0"], "")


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
    next(cache.rglob("loops.*.step-*.nbi")).unlink()  # pruning goes with compiling
    assert run()[0] == ["1.0", "0.0"]
    assert (cache / ("theirs-" + "0" * 16)).exists() and not (cache / ("old-" + "0" * 16)).exists()
    assert run() == (["1.0", "0.0"], "")
