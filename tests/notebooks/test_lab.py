"""The board in JupyterLab, started as `make notebooks` starts it, with real clicks and key presses."""

import itertools
import os
import random
import re
import secrets
import shutil
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

import ludix
from browsing import (
    PATIENCE,
    board_on,
    browser_page,
    button,
    choose,
    double_click,
    focus_of,
    free_port,
    is_over,
    key,
    pick,
    picks,
    press,
    serving,
    settle,
    spot,
    tab_to,
    words,
)
from helpers import CAPTURE, ROOT

QUIET_LAB = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port-retries=0",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.expose_app_in_browser=True",
]
SESSION = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session"
# An opponent that waits while the file `hold` exists, and fails while `fail` does.
MOODY = """
import pathlib, time
def moody(observations, masks):
    while pathlib.Path("hold").exists():
        time.sleep(0.05)
    if pathlib.Path("fail").exists():
        raise RuntimeError("out of <b>ideas</b>")
    return masks
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder, token, port = tmp_path_factory.mktemp("lab"), secrets.token_hex(), free_port()
    for name in ("docs", "notebooks"):
        shutil.copytree(ROOT / name, folder / name)
    # Make hands its variables down, and the ARGS of `make test-notebooks` are pytest's.
    recipe = subprocess.check_output(["make", "--dry-run", "notebooks", "ARGS="], cwd=ROOT, text=True)
    flags = recipe.partition("jupyter lab")[2].splitlines()[0].split()
    private = {f"JUPYTER_{name}_DIR": str(folder / f".{name}") for name in ("CONFIG", "RUNTIME", "DATA")}
    command = [sys.executable, "-m", "jupyterlab", *flags, f"--port={port}", *QUIET_LAB]
    with serving(command, port, cwd=folder, env=os.environ | private | {"JUPYTER_TOKEN": token}):
        yield folder, f"http://127.0.0.1:{port}", token


@pytest.fixture
def open_notebook(lab):
    _, address, token = lab
    with browser_page(address) as page:

        def open_it(path):
            page.goto(f"{address}/lab/workspaces/{secrets.token_hex(4)}/tree/{path}?token={token}")
            page.wait_for_function(f"{SESSION}?.kernel?.status === 'idle'")
            return page

        yield open_it
        page.evaluate("window.jupyterapp.serviceManager.sessions.shutdownAll()")


@pytest.fixture
def folder(lab):
    """Where the test's notebook runs."""
    (folder := lab[0] / secrets.token_hex(4)).mkdir()
    return folder


@pytest.fixture
def run_cell(open_notebook, folder):
    """Runs code in a new notebook, and gives the board that it shows."""

    def run(code, before=""):
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        cells = [nbformat.v4.new_code_cell(each) for each in (f"import ludix\n{before}", code)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "test.ipynb")
        page = open_notebook(f"{folder.name}/test.ipynb")
        page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
        board = board_on(page)
        board.evaluate("root => root.scrollIntoView()")
        return board

    return run


def test_symbolix_by_mouse_then_a_review(run_cell, folder):
    board = run_cell(
        'ludix.play("symbolix", "tactician", advisor="greedy", level="advanced", cards_per_player=2, seed=0,'
        'record="s.jsonl")'
    )
    assert "red-" not in board.inner_html() and len(picks(board, ".legal")) > 60
    assert "swap_tiles: two tiles" in words(board, "legend")
    pick(board, "swap_tiles"), pick(board, "a1"), pick(board, "i5")
    press(board, "Undo"), pick(board, "e4")
    assert picks(board, "g:has(> .mark)") == ["a1", "e4"]
    for _ in range(200):
        if is_over(board):
            break
        press(board, "Hint")
        while hinted := picks(board, ".hinted"):
            pick(board, hinted[0])
    press(board, "Save")
    record = ludix.load_record(folder / "s.jsonl")
    assert [move for _, move in record.moves[:3]] == ["play swap_tiles", "cell a1", "cell e4"]
    assert ("You win" if record.result == {"winner": 0} else "You lose") in words(board, "prompt")

    press(board, "Review")
    worst = ludix.review(record, view=0).mistakes()[0]
    settle(board, lambda: board.locator(f'.graph .mistake[data-step="{worst.number - 1}"]').click(force=True))
    assert f"Better was {worst.best}" in words(board, "verdict") and picks(board, ".hinted")
    stretch = board.locator('.graph rect[data-step="2"]')
    settle(board, lambda: stretch.click(force=True, position={"x": 1, "y": 1}))
    assert words(board, "prompt").startswith("2. Seat 0") and "Next, 3." in words(board, "verdict")
    press(board, "Play on from here")
    assert not is_over(board) and picks(board, ".legal")
    press(board, "Undo")
    assert is_over(board)


def test_hexrot_by_mouse(run_cell, folder):
    board, chance = run_cell('ludix.play("hexrot", "perfect", seed=0, record="h.jsonl")'), random.Random(0)
    choose(board, "overlay", "exact values")
    assert board.locator(".badge").count() == 5
    while not is_over(board):
        if button(board, "Commit").get_attribute("aria-disabled") == "false":
            assert "Its exact value is" in words(board, "prompt")
            press(board, "Commit")
        elif "not allowed" in words(board, "prompt"):
            press(board, "Back")
        else:
            pick(board, chance.choice(picks(board, ".legal")))
    press(board, "Save")
    assert ludix.load_record(folder / "h.jsonl").result == {"winner": 1} and "You lose" in words(
        board, "prompt"
    )


def test_a_whole_game_of_symbolix_by_keyboard(run_cell):
    board = run_cell('ludix.play("symbolix", "random", advisor="tactician", level="advanced", seed=1)')
    button(board, "Undo").focus()
    tab_to(board, lambda at: at == "a1")
    for arrow, reached in (("Right", "a2"), ("Down", "b[23]"), ("Up", "a[123]")):
        board.page.keyboard.press(f"Arrow{arrow}")
        assert re.fullmatch(reached, focus_of(board))
    board.page.keyboard.press("Tab")
    assert focus_of(board) == "Latest moves"
    for turn in range(300):
        if is_over(board):
            break
        tab_to(board, lambda at: at == "Hint", "Shift+Tab")
        key(board, "Enter")
        assert focus_of(board) == "Hint"
        tab_to(board, lambda at: at in picks(board, ".legal"))
        while hinted := picks(board, ".hinted"):
            tab_to(board, lambda at: at == hinted[0], "ArrowRight")
            key(board, ("Space", "Enter")[turn % 2])
            assert is_over(board) or focus_of(board) in picks(board, ".legal")
    assert "You win" in words(board, "prompt") and focus_of(board)


def test_a_whole_game_of_hexrot_by_keyboard(run_cell):
    board, chance = run_cell('ludix.play("hexrot", "perfect", seed=0)'), random.Random(0)
    button(board, "Undo").focus()
    tab_to(board, lambda at: at in picks(board, ".legal"))
    while not is_over(board):
        if button(board, "Commit").get_attribute("aria-disabled") == "false":
            tab_to(board, lambda at: at == "Commit")
            key(board, "Space")
            assert focus_of(board) == "Commit"
            board.page.keyboard.press("Shift+Tab")
        elif "not allowed" in words(board, "prompt"):
            key(board, "Escape")
        else:
            wanted = chance.choice(picks(board, ".legal"))
            tab_to(board, lambda at, wanted=wanted: at == wanted, "ArrowLeft")
            key(board, "Enter")
    assert "You lose" in words(board, "prompt")


def test_keys_stay_in_the_board(run_cell):
    board = run_cell('ludix.play("symbolix", "greedy", seed=0)')
    cells, keyboard = board.page.locator(".jp-Notebook .jp-CodeCell"), board.page.keyboard
    for place in (board.locator("input[name=move]"), button(board, "Save"), spot(board, "a1")):
        place.focus()
        for name in ("r", "d", "d", "m", "x", "a", "ArrowDown"):
            keyboard.press(name)
    board.locator(".prompt").click()
    keyboard.type("ddr")
    board.page.wait_for_timeout(1500)  # Jupyter waits a second for the rest of a chord
    assert cells.count() == 2 and board.is_visible() and words(board, "log") == ""
    board.locator("input[name=move]").fill("")
    keyboard.type("reveal b2")
    key(board, "Enter")
    assert "Seat 0 (you): reveal b2" in words(board, "log") and focus_of(board) == "move"


def test_ctrl_s_saves_the_notebook_and_ctrl_enter_keeps_the_game(run_cell, folder):
    board = run_cell('ludix.play("symbolix", "greedy", seed=0)')
    pick(board, "a1")
    log, keyboard = words(board, "log"), board.page.keyboard
    board.locator(".log").focus()
    keyboard.press("Control+Enter"), keyboard.press("Control+s")
    for _ in range(100):
        if "widget-view" in (folder / "test.ipynb").read_text(encoding="utf-8"):
            break
        board.page.wait_for_timeout(100)
    assert nbformat.read(folder / "test.ipynb", 4).cells[1].execution_count == 2
    board.page.reload()
    expect(board.locator(".log")).to_have_text(log, use_inner_text=True, timeout=PATIENCE)


def test_a_replay_comes_back_with_its_review_after_playing_on(run_cell):
    board = run_cell(
        'ludix.replay("r.jsonl", advisor="perfect")',
        'ludix.evaluate("hexrot", "random", "greedy", games=2, record="r.jsonl")',
    )
    press(board, "Next"), press(board, "Review")
    verdict = words(board, "verdict")
    for way_back in ("Undo", "Back to the replay"):
        double_click(board, "Play on from here")
        assert words(board, "prompt").startswith("You are seat") and not board.locator(".failed").count()
        if way_back != "Undo":
            pick(board, picks(board, ".legal")[0])
        press(board, way_back)
        assert words(board, "verdict") == verdict
    double_click(board, "Back to the game")
    assert "Trying" in words(board, "prompt")


def test_a_game_is_taken_up_after_a_restart_of_the_kernel(run_cell, folder):
    board = run_cell(
        'ludix.play("symbolix", record="mine.jsonl", **(dict(resume=True) if os.path.exists("mine.jsonl") '
        'else dict(opponent="greedy", seat=1, board="small")))',
        "import os",
    )
    pick(board, picks(board, ".legal")[0])
    log, page = words(board, "log"), board.page
    page.evaluate(f"{SESSION}.kernel.restart()")
    expect(board.locator(".notice")).to_contain_text("resume=True")
    page.wait_for_function(f"{SESSION}.kernel.status === 'idle'")
    page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(board.locator(".notice")).to_have_text("", timeout=PATIENCE)
    assert words(board, "log") == log and "You are seat 1" in words(board, "prompt")


def test_a_replay_by_keyboard_keeps_names_as_text(run_cell):
    board = run_cell(
        'ludix.replay("r.jsonl")',
        'ludix.evaluate("symbolix", {"<img src=x>": "greedy", "b": "random"}, games=2, record="r.jsonl")',
    )
    board.locator("input[type=range]").focus()
    for name, step in (("ArrowRight", 1), ("ArrowUp", 2), ("ArrowUp", 3), ("ArrowDown", 2), ("ArrowLeft", 1)):
        key(board, name)
        assert words(board, "prompt").startswith(f"{step}. Seat") and focus_of(board) == "move"
    key(board, "End")
    assert "<img src=x>" in words(board, "log") and board.locator("img").count() == 0


def test_no_game_is_lost(run_cell, folder):
    board, logs = run_cell('ludix.play("symbolix", "greedy", seed=0, record="mine.jsonl")'), []
    for cell in ("a1", "i5"):
        pick(board, cell)
        logs.append(words(board, "log"))
        for label in ("Save", "New game"):
            button(board, label).focus()
            key(board, "Enter")
    games = ludix.load_records(folder / "mine.jsonl")
    assert [game.moves[0][1] for game in games] == ["reveal a1", "reveal i5"] and words(board, "log") == ""
    tab_to(board, lambda at: at == "Undo", "Shift+Tab")
    key(board, "Enter")
    assert words(board, "log") == logs[1]


def test_an_overlay_keeps_to_the_chosen_view(run_cell):
    board = run_cell(
        "ludix.replay(env.record(), 2, advisor=lambda observations, masks: masks * np.arange(511.0) ** 9)",
        "import numpy as np\n"
        'env = ludix.make_env("symbolix", players=3, level="advanced")\nenv.reset(seed=0)\n'
        'env.reset(options={"position": env.position() | {"cards": [["ban_steps"], [], []]}})',
    )
    board.locator("select[name=overlay]").focus()
    key(board, "ArrowDown")
    assert "ban_steps" not in board.locator(".layout").inner_html() and "secrets" in words(board, "notes")
    choose(board, "view", "seat 0")
    assert "play ban_steps" in words(board, "advice")


def test_an_opponents_error_and_a_restart_show_on_the_board(run_cell, folder):
    board = run_cell('ludix.play("symbolix", moody, seed=0)', MOODY)
    (folder / "fail").touch()
    spot(board, "a1").focus()
    key(board, "Enter")
    assert "RuntimeError: out of <b>ideas</b>" in words(board, "notice") and words(board, "log") == ""
    choose(board, "opponent", "greedy")
    spot(board, "a1").focus()
    key(board, "Enter")
    assert "Seat 1 (greedy)" in words(board, "log") and words(board, "notice") == ""

    board.page.evaluate(f"{SESSION}.kernel.restart()")
    expect(board.locator(".notice")).to_contain_text("kernel has restarted")
    board.page.keyboard.press("Enter")
    board.page.wait_for_timeout(500)
    expect(board.locator(".notice")).to_contain_text("the cell again", timeout=10_000)
    expect(board).to_have_class("ludix")
    assert "Seat 1 (greedy)" in words(board, "log")


def test_a_click_counts_once_a_busy_kernel_is_free(run_cell, folder):
    board = run_cell('ludix.play("symbolix", "greedy", seed=0)', MOODY)
    (folder / "hold").touch()
    board.page.evaluate(f"void {SESSION}.kernel.requestExecute({{code: 'moody(None, None)'}})")
    board.page.wait_for_function(f"{SESSION}.kernel.status === 'busy'")
    spot(board, "e4").click()
    # A kernel with subshells answers at once. Any other must be said to be silent.
    expect(board).to_contain_text(re.compile("reveal e4 — turns up|has not answered"), timeout=PATIENCE)
    spot(board, "e5").click()
    (folder / "hold").unlink()
    expect(board.locator(".log")).to_contain_text("Seat 0 (you): e4-e5", timeout=PATIENCE)
    assert words(board, "notice") == ""


def test_clicks_made_while_waiting_all_count(run_cell, folder):
    walls = {
        "a2": "?blue-star",
        "b1": "?blue-drop",
        "b2": "?blue-cross",
    }  # so that revealing a1 ends the turn
    position = CAPTURE | {"board": CAPTURE["board"] | walls}
    board = run_cell(f'ludix.play("symbolix", moody, seed=0, position={position})', MOODY)
    (folder / "hold").touch()
    spot(board, "a1").click()
    expect(board.locator(".waiting")).to_be_visible()
    button(board, "Hint").focus()
    tab_to(board, lambda at: at == "Undo", "Shift+Tab")
    board.page.keyboard.press("Enter")
    spot(board, "e3").click(), spot(board, "e5").click()
    board.page.wait_for_timeout(5000)
    assert board.locator(".waiting").is_visible() and words(board, "notice") == ""
    (folder / "hold").unlink()
    expect(board.locator(".prompt")).to_contain_text("You win", timeout=PATIENCE)
    assert words(board, "log") == "Seat 0 (you): e3xe5 — captures the blue moon"
    assert not board.locator(".waiting").is_visible()


def test_all_of_a_seat_counts_in_a_colour_swap(run_cell):
    position = CAPTURE | {
        "hands": [["green-circle"], ["blue-star"]],
        "cards": [["change_colour"], ["ban_steps"]],
    }
    board = run_cell(f'ludix.play("symbolix", "greedy", level="advanced", seed=0, position={position})')
    for inside_the_other in (spot(board, "blue-star"), board.locator("text", has_text=re.compile("^card$"))):
        pick(board, "change_colour")
        settle(board, spot(board, "green-circle").click)
        settle(board, inside_the_other.click)
        assert "colours 0 1" in words(board, "log")
        press(board, "Undo"), press(board, "Undo")


@pytest.mark.parametrize("players", [2, 6])
def test_the_board_can_be_read_in_a_laptops_window_and_in_a_narrow_one(run_cell, players):
    board = run_cell(
        f'ludix.play("symbolix", players={players}, level="advanced", variant="strategy", seed=0)'
    )
    page = board.page
    assert (
        "not trained on" in words(board, "notes")
        and "Warning" not in page.locator(".jp-Notebook").inner_text()
    )
    press(board, "Hint")
    while hinted := picks(board, ".hinted"):
        pick(board, hinted[0])
    choose(board, "overlay", "an agent's probabilities")
    board.evaluate("root => root.scrollIntoView()")
    for part in (".bar", ".board", ".prompt", ".log"):
        expect(board.locator(part)).to_be_in_viewport(ratio=0.99)
    boxes = "all => all.map(each => each.getBoundingClientRect().toJSON())"
    badges = board.locator(".badge rect").evaluate_all(boxes)
    initials = board.locator("[data-pick] g > .fine").evaluate_all(boxes)
    assert badges and len(initials) > 40
    for badge, initial in itertools.product(badges, initials):
        assert any(
            badge[low] >= initial[high] - 1 or initial[low] >= badge[high] - 1
            for low, high in (("left", "right"), ("top", "bottom"))
        )

    page.set_viewport_size({"width": 700, "height": 800})
    page.wait_for_timeout(1000)
    above, below = (board.locator(part).bounding_box() for part in (".board", ".panels"))
    assert below["y"] >= above["y"] + above["height"]
    size = "all => all.map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)"
    assert min(board.locator("[data-pick] text, .badge text, [data-section] > text").evaluate_all(size)) >= 7


def test_the_first_notebooks_pictures_fit_and_its_link_to_the_rules_opens(open_notebook):
    page = open_notebook("notebooks/1-the-games.ipynb")
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
    fits = "img => img.width > 600 && img.parentElement.scrollWidth <= img.parentElement.clientWidth"
    page.evaluate("window.jupyterapp.shell.currentWidget.content.scrollToItem(1)")
    page.locator(".jp-RenderedSVG img").first.scroll_into_view_if_needed()
    assert page.locator(".jp-RenderedSVG img").first.evaluate(fits)
    page.evaluate("window.jupyterapp.shell.currentWidget.content.scrollToItem(0)")
    page.get_by_role("link", name="Symbolix in pictures").click()
    expect(page.locator(".jp-MarkdownViewer h2").first).to_contain_text("How to win", timeout=60_000)


def test_a_fresh_notebook_shows_its_pictures_and_keeps_its_board_across_a_reload(open_notebook, folder):
    shutil.copy(ROOT / "notebooks" / "1-the-games.ipynb", path := folder / "fresh.ipynb")
    page = open_notebook(f"{folder.name}/fresh.ipynb")
    notebook, execute = "window.jupyterapp.shell.currentWidget.content", "window.jupyterapp.commands.execute"
    page.evaluate(f"{notebook}.scrollToItem(1)")
    expect(page.locator(".jp-RenderedImage img").first).to_be_visible(timeout=PATIENCE)
    first_board = next(
        at for at, cell in enumerate(nbformat.read(path, 4).cells) if "ludix.play(" in cell.source
    )
    page.evaluate(f"{notebook}.activeCellIndex = {first_board + 1}; {execute}('notebook:run-all-above')")
    page.evaluate(f"{notebook}.scrollToItem({first_board})")
    pick(board := board_on(page), "c3")
    log = words(board, "log")
    page.evaluate(f"{execute}('docmanager:save')")
    page.reload()
    page.wait_for_function(f"{SESSION}?.kernel?.status === 'idle'")
    page.evaluate(f"{notebook}.scrollToItem({first_board})")
    expect(board.locator(".log")).to_have_text(log, use_inner_text=True, timeout=60_000)
