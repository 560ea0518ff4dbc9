import re

import nbformat
import pytest
from nbclient import NotebookClient

from helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def test_there_are_three():
    assert len(NOTEBOOKS) == 3


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_with_its_pictures_and_runs_from_top_to_bottom(path, tmp_path):
    def pictures(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
        assert not [output for output in outputs if output.output_type == "error"]
        assert not [output.text for output in outputs if output.get("name") == "stderr"]  # painted red
        stills = (output.get("data", {}).get("image/svg+xml") for output in outputs)
        assert all(
            int(re.search(r' width="(\d+)" height="\d+" role', svg)[1]) <= 740 for svg in stills if svg
        )
        return sum(any(kind.startswith("image/") for kind in output.get("data", ())) for output in outputs)

    notebook = nbformat.read(path, as_version=4)
    stored = pictures(notebook)
    assert (
        pictures(NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute())
        == stored
        > 1
    )
