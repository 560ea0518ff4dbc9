import importlib
import io
import re
import shutil
import subprocess
import tomllib
from pathlib import Path
from unittest import mock

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

import figures
import ludix
import tables
from documentation import OUTSIDE_LIBRARIES, PAGES, blocks, commands, name_of
from helpers import ROOT
from ludix.games import GAMES
from ludix.learners.registry import ALGORITHMS
from symbolix_env.encoding.features import WIDTH

DOCS = {name_of(page): page.read_text(encoding="utf-8") for page in PAGES}


def each_page_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=name_of)


@each_page_with("python")
def test_the_python_examples_run_and_print_what_is_shown(page, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.syspath_prepend(Path.cwd())
    # tests/libraries runs the rest.
    examples = (block for block in blocks(page, "python") if not OUTSIDE_LIBRARIES.search(block))
    module = re.sub(r"\W", "_", f"docs_{name_of(page)}")
    Path(f"{module}.py").write_text("".join(examples), encoding="utf-8")
    with mock.patch.dict(GAMES), mock.patch.dict(ALGORITHMS):
        importlib.import_module(module)
    printed = "\n" + capsys.readouterr().out
    for shown in blocks(page, "text"):
        assert f"\n{shown}" in printed, printed


@each_page_with("sh")
def test_the_commands_run_in_a_shortened_form(page, cli, monkeypatch):
    if page.stem == "quickstart":  # its command plays the run that its Python made
        ludix.train("symbolix-small-v0", steps=1, eval_games=0, out="runs/quickstart", quiet=True)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr("ludix.playing.server.BoardServer.serve_forever", lambda server: None)
    for words in commands(page):
        if words[0] == "make":
            subprocess.run(["make", "--dry-run", "-C", ROOT, *words[1:]], check=True, capture_output=True)
        elif words[0] == "cp":
            shutil.copy(ROOT / words[1], words[2])
        elif "ludix" in words:
            line = re.sub(r" --(minutes|steps) \S+", "", " ".join(words[words.index("ludix") + 1 :]))
            shorter = {
                "train": "--steps 1 --parallel-games 8 --eval-games 2",
                "eval": "--games 4",
                "benchmark": "--games 4",
                "exploit": "--steps 1 --games 4",
                "play": "--no-browser --port 0" * ("--web" in line),
            }
            status, _, errors = cli(*line.split(), *shorter.get(line.split()[0], "").split())
            assert status == 0, errors
        else:  # tests/installation and tests/libraries run these
            assert words[0] == "pip" or all((ROOT / word).is_file() for word in words if word.endswith(".py"))


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("notebooks/*.ipynb")], ids=name_of
)
def test_the_links_lead_somewhere_in_the_repository(page):
    for target, heading in re.findall(r"\]\(([\w./-]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall("^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles]


def test_the_tables_are_the_codes():
    for (page, heading), table in tables.tables().items():
        text = DOCS[page.removesuffix(".md")]
        assert tables.with_table(text, heading, table) == text, "run python docs/tables.py"
    for game in map(ludix.make_game, ("symbolix", "hexrot")):
        assert f"layout of {game.layout.size:,} values" in DOCS[f"environments/{game.name}"]


def test_the_pictures_are_the_renderers():
    for name, svg in figures.figures().items():
        assert (figures.IMAGES / name).read_text(encoding="utf-8") == svg, "run python docs/figures.py"


def test_the_worked_action_is_the_jump_in_its_picture():
    assert figures.lesson().legal_moves()["g3xe5"] == 106 and figures.CELL_NAMES.index("g3") == 45
    assert "61 × 1 + 45 = 106" in DOCS["environments/symbolix"]


def test_the_table_of_tasks_is_the_codes():
    for name, task in ludix.TASKS.items():
        usual = ludix.make_game(task.game).options.as_dict()
        changes = ", ".join(
            f"`{key}={value!r}`" for key, value in task.options.items() if value != usual[key]
        )
        assert re.search(
            rf"\| `{name}` \| `ludix/\w+-v0` \| {re.escape(changes or 'the defaults')} \|",
            DOCS["environments/tasks"],
        )


def test_every_metric_is_explained(short_run):
    assert f"{WIDTH} features" in DOCS["background/networks"]
    for run in (short_run, ludix.train("hexrot", algorithm="td", steps=1, eval_games=0, quiet=True)):
        assert all(f"`{metric}`" in DOCS["reference/settings"] for metric in ludix.read_metrics(run)[-1])


def test_the_bounds_on_compiled_libraries_are_releases_that_are_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    allowed = {each.name: each.specifier for each in map(Requirement, project["dependencies"])}
    oldest, pinned = (
        {
            name: Version(version)
            for name, version in re.findall("(.+)==(.+)", (ROOT / "requirements" / file).read_text())
        }
        for file in ("oldest.txt", "base.txt")
    )
    assert {"numba", "torch"} <= oldest.keys()
    for name, version in oldest.items():
        assert [Version(each.version) for each in allowed[name] if each.operator == ">="] == [version]
    assert pinned["numba"] in allowed["numba"] and f"0.{pinned['numba'].minor + 1}" not in allowed["numba"]


@pytest.mark.parametrize(
    ("torch", "words"),
    [("default", "2.7 GB of CUDA"), ("cpu", "--torch-backend cpu"), ("gpu", "must be cpu")],
)
def test_make_says_which_torch_it_installs_before_it_starts(torch, words):
    done = subprocess.run(
        ["make", "--dry-run", "--always-make", "-C", ROOT, "train", f"TORCH={torch}"],
        capture_output=True,
        text=True,
    )
    assert words in (done.stdout + done.stderr).partition("--requirement")[0]
