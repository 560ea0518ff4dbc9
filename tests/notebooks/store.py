"""Run the notebooks, and store them with outputs that need no trust: python tests/notebooks/store.py

Jupyter hides SVG and widgets in a notebook that it does not trust, so pictures are stored as PNG. It trusts a
notebook once every cell that displays anything has been run, so no such output is stored after a board.
"""

import base64
import io
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

from ludix_core.pictures import rasterise

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"


def executed(path, folder):
    notebook = nbformat.read(path, as_version=4)
    settings = {"timeout": 900, "record_timing": False, "store_widget_state": False}
    return NotebookClient(notebook, resources={"metadata": {"path": folder}}, **settings).execute()


def for_storing(notebook):
    follows_a_board = False
    for cell in notebook.cells:
        if "outputs" in cell:
            cell.outputs = [each for each in cell.outputs if "ludix: compiling" not in each.get("text", "")]
        if follows_a_board and "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if "data" not in output]
        for shown in (output.data for output in cell.get("outputs", ()) if "data" in output):
            follows_a_board |= bool(shown.pop(WIDGET, None))
            if svg := shown.pop("image/svg+xml", None):
                Image.fromarray(rasterise(svg)).save(png := io.BytesIO(), "PNG")
                shown["image/png"] = base64.b64encode(png.getvalue()).decode()
    return notebook


if __name__ == "__main__":
    for path in sys.argv[1:] or NOTEBOOKS:
        with tempfile.TemporaryDirectory() as scratch:
            nbformat.write(for_storing(executed(path, scratch)), path)
