import re

import nbformat
import pytest
from nbclient import NotebookClient

import ludix
from notebooks.store import NOTEBOOKS, executed, for_storing


def outputs_of(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def test_each_of_the_seven_says_its_time_and_its_score():
    openings = [nbformat.read(path, as_version=4).cells[0].source for path in NOTEBOOKS]
    assert len(openings) == 7 and all(
        "**Time:**" in each and "**Score to expect:**" in each for each in openings
    )


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_with_its_pictures_and_runs_from_top_to_bottom(path, tmp_path):
    def kinds_shown(notebook):
        assert not [output for output in outputs_of(notebook) if output.output_type == "error"]
        assert not [
            output.text for output in outputs_of(notebook) if output.get("name") == "stderr"
        ]  # in red
        return [sorted(output.data) for output in outputs_of(notebook) if "data" in output]

    stored, fresh = kinds_shown(nbformat.read(path, as_version=4)), executed(path, tmp_path)
    for svg in filter(None, (output.get("data", {}).get("image/svg+xml") for output in outputs_of(fresh))):
        assert int(re.search(r' width="(\d+)" height="\d+" role', svg)[1]) <= 740
    assert stored == kinds_shown(for_storing(fresh)) != []


INTERRUPTED = """
import signal, ludix
presses = [signal.SIGINT]
def press_once(row):
    if row["steps"] and presses:
        signal.raise_signal(presses.pop())
for task in ("hexrot-basic-v0", "hexrot-three-v0"):
    ludix.train(task, steps=50_000, eval_games=0, quiet=True, callback=press_once)
"""


def test_an_interrupt_gets_short_advice_that_works_as_given(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(INTERRUPTED)])
    NotebookClient(
        notebook, timeout=900, allow_errors=True, resources={"metadata": {"path": tmp_path}}
    ).execute()
    *printed, error = outputs_of(notebook)
    said = "".join(output.text for output in printed)
    assert error.traceback == ["KeyboardInterrupt"] and "Ctrl-C" not in said and "--" not in said
    assert eval(re.search("To go on, run (.*)", said)[1], {"ludix": ludix}).steps >= 50_000
