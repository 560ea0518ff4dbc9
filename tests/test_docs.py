import importlib
import io
import re
import subprocess
import tomllib
from pathlib import Path
from unittest import mock

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

import ludix
from documentation import OUTSIDE_LIBRARIES, PAGES, blocks, commands, observation_table, options_table
from helpers import ROOT
from ludix.games import GAMES
from ludix.learners.registry import ALGORITHMS
from reference import TABLE_PAGES, network_defaults_table, table_of
from symbolix_env.encoding.features import WIDTH

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
DOCS = {page.stem: page.read_text(encoding="utf-8") for page in PAGES}


@each_page
def test_the_python_examples_run(page, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.syspath_prepend(Path.cwd())
    examples = (block for block in blocks(page, "python") if not OUTSIDE_LIBRARIES.search(block))
    Path(f"docs_{page.stem}.py").write_text(
        "".join(examples), encoding="utf-8"
    )  # tests/libraries runs the rest
    with mock.patch.dict(GAMES), mock.patch.dict(ALGORITHMS):
        importlib.import_module(f"docs_{page.stem}")


@each_page
def test_the_commands_run_in_a_shortened_form(page, cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr("ludix.playing.server.BoardServer.serve_forever", lambda server: None)
    for words in commands(page):
        if words[0] == "make":
            subprocess.run(["make", "--dry-run", "-C", ROOT, *words[1:]], check=True, capture_output=True)
        elif "ludix" in words:
            line = re.sub(r" --minutes \S+", "", " ".join(words[words.index("ludix") + 1 :]))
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


@each_page
def test_the_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#]*)(?:#([^)]+))?\)", DOCS[page.stem]):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall("^#+ (.*)", DOCS[path.stem], re.MULTILINE)
            assert heading in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles]


@pytest.mark.parametrize("name", ["symbolix", "hexrot"])
def test_a_games_tables_are_the_codes(name):
    game = ludix.make_game(name)
    assert options_table(game.options_type) in DOCS[name] and observation_table(game.layout) in DOCS[name]
    assert observation_table(game.observation.HIDDEN) in DOCS[name]
    assert f"layout of {game.layout.size:,} values" in DOCS[name]


def test_the_table_of_tasks_is_the_codes():
    for name, task in ludix.TASKS.items():
        usual = ludix.make_game(task.game).options.as_dict()
        changes = ", ".join(
            f"`{key}={value!r}`" for key, value in task.options.items() if value != usual[key]
        )
        assert re.search(
            rf"\| `{name}` \| `ludix/\w+-v0` \| {re.escape(changes or 'the defaults')} \|", DOCS["tasks"]
        )


def test_every_setting_and_metric_is_explained(short_run):
    assert all(table_of(entry) in DOCS["training"] for entry in TABLE_PAGES if "Settings" in entry)
    assert network_defaults_table() in DOCS["training"]
    assert f"{WIDTH} features" in DOCS["learning"]
    for run in (short_run, ludix.train("hexrot", algorithm="td", steps=1, eval_games=0, quiet=True)):
        assert all(f"`{metric}`" in DOCS["training"] for metric in ludix.read_metrics(run)[-1])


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
