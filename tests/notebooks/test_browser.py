"""Whole games, clicked in JupyterLab in Chromium. `CHROMIUM` names the browser if it is not on the path."""

import os
import random
import secrets
import shutil
import socket
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

import ludix

QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
QUIET_LAB = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.expose_app_in_browser=True",
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    private = {f"JUPYTER_{name}_DIR": str(folder / f".{name}") for name in ("CONFIG", "RUNTIME", "DATA")}
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--port-retries=0",
    ]
    server = subprocess.Popen(
        [*command, *QUIET_LAB], cwd=folder, env=os.environ | private | {"JUPYTER_TOKEN": token}
    )
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield folder, f"http://127.0.0.1:{port}", token
    finally:
        server.terminate()
        server.wait(60)


@pytest.fixture
def run_cell(lab, request):
    """Runs code in a new notebook, and gives the board that it shows."""
    folder, address, token = lab
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "install Chromium, or name it in CHROMIUM"
    outside = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER).new_page(
            viewport={"width": 1400, "height": 1300}
        )
        page.set_default_timeout(240_000)
        page.route(
            lambda url: not url.startswith(address),
            lambda route: (outside.append(route.request.url), route.abort()),
        )

        def run(code):
            kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
            name = request.node.name
            nbformat.write(
                nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)], metadata=kernel),
                folder / f"{name}.ipynb",
            )
            page.goto(f"{address}/lab/workspaces/{name}/tree/{name}.ipynb?token={token}")
            page.wait_for_function(
                "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
            )
            page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
            page.wait_for_selector(".ludix[data-frame]")
            return page.locator(".ludix")

        yield run
    assert not outside


def settle(board, act):
    """Do something, and wait for the frame that answers it."""
    before = board.get_attribute("data-frame")
    act()
    expect(board).not_to_have_attribute("data-frame", before, timeout=240_000)


def pick(board, name):
    settle(board, board.locator(f'.legal[data-pick="{name}"]').first.click)


def press(board, label):
    settle(board, board.get_by_role("button", name=label, exact=True).click)


def picks(board, selector):
    return board.locator(selector).evaluate_all("groups => groups.map(group => group.dataset.pick)")


def is_over(board):
    return "game is over" in board.locator(".prompt").inner_text()


def test_symbolix(run_cell, lab):
    board = run_cell(
        'import ludix\nludix.play("symbolix", "greedy", advisor="tactician",'
        'level="advanced", cards_per_player=2, seed=0, record="s.jsonl")'
    )
    assert "red-" not in board.inner_html() and len(picks(board, ".legal")) > 60
    pick(board, "swap_tiles"), pick(board, "a1"), pick(board, "i5")
    press(board, "Undo"), pick(board, "e4")
    for _ in range(200):
        if is_over(board):
            break
        press(board, "Hint")
        while hinted := picks(board, ".hinted"):
            pick(board, hinted[0])
    press(board, "Save")
    record = ludix.load_record(lab[0] / "s.jsonl")
    assert [move for _, move in record.moves[:3]] == [
        "play swap_tiles",
        "cell a1",
        "cell e4",
    ] and record.result
    press(board, "New game")
    assert not is_over(board)


def test_hexrot(run_cell, lab):
    board, chance = (
        run_cell('import ludix\nludix.play("hexrot", "perfect", seed=0, record="h.jsonl")'),
        random.Random(0),
    )
    settle(board, lambda: board.locator("select[name=overlay]").select_option(label="exact values"))
    assert board.locator(".badge").count() == 5
    while not is_over(board):
        if board.get_by_role("button", name="Commit").is_enabled():
            press(board, "Commit")
        elif "not allowed" in board.locator(".prompt").inner_text():
            press(board, "Back")
        else:
            pick(board, chance.choice(picks(board, ".legal")))
    press(board, "Save")
    assert ludix.load_record(lab[0] / "h.jsonl").result == {"winner": 1}


def test_replay(run_cell):
    board = run_cell(
        'import ludix\nludix.evaluate("hexrot", {"<img src=x>": "greedy", "b": "random"},'
        'games=2, record="r.jsonl")\nludix.replay("r.jsonl")'
    )
    press(board, "Next")
    assert board.locator(".prompt").inner_text().startswith("1. Seat 0")
    press(board, "Last")
    assert "<img src=x>" in board.locator(".log").inner_text() and board.locator("img").count() == 0
