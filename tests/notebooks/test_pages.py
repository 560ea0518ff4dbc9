"""The board outside Jupyter, in Chromium: served by `ludix play --web`, saved as a page, and in marimo."""

import dataclasses
import os
import re
import signal
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import ludix
from browsing import (
    board_on,
    browser_page,
    button,
    choose,
    focus_of,
    free_port,
    key,
    pick,
    picks,
    press,
    served_board,
    serving,
    settle,
    spot,
    words,
)
from helpers import DATA

HOSTILE = "</script><img src=x onerror=alert(1)><!--<script>"


@pytest.fixture
def served():
    Path("agents.py").write_text("def mine(observations, masks):\n    return masks\n")
    with served_board("symbolix --seed 0 --opponent agents:mine --record mine.jsonl") as started:
        yield started


def test_a_served_game_survives_a_reload_and_is_saved_on_leaving(served):
    server, board = served
    pick(board, "e4")
    assert picks(board, ".picked") == ["e4"]
    pick(board, "e5")
    log = words(board, "log")
    board.page.reload()
    assert words(board, "log") == log and "Seat 1 (agents:mine)" in log
    server.send_signal(signal.SIGINT)
    assert server.wait(60) == 0 and ludix.load_record("mine.jsonl").moves[1] == (0, "e4-e5")
    expect(board.page.locator("main > .alert")).to_contain_text("The server is not answering")
    expect(board.locator(".prompt")).to_be_hidden()
    assert board.evaluate("root => root.inert")


def test_a_served_board_has_the_rules_and_the_options(served):
    _, board = served
    board.get_by_text("Rules", exact=True).click(), board.get_by_text("Options", exact=True).click()
    assert "Jump:" in words(board, "rules") and "swap_tiles" not in words(board, "rules")
    for name, label in (
        ("players", "4"),
        ("level", "advanced"),
        ("variant", "strategy"),
        ("secret_colours", "yes"),
    ):
        board.locator(f"select[name={name}]").select_option(label=label)
    board.locator("input[name='your seat']").fill("3")
    press(board, "Start")
    assert "secret_colours cannot go with" in words(board, "notice")
    board.locator("select[name=secret_colours]").select_option(label="no")
    choose(board, "opponent", "greedy")
    press(board, "Start")
    assert "You are seat 3" in words(board, "prompt") and "Seat 2 (greedy)" in words(board, "log")
    assert "swap_tiles" in words(board, "rules") and "Seat 3 (you)" in board.locator(".side").text_content()


def test_a_click_across_a_redraw_counts(served):
    _, board = served
    spot(board, "e4").hover()
    board.page.mouse.down()
    settle(board, lambda: button(board, "Save").dispatch_event("click"))
    settle(board, board.page.mouse.up)
    assert "reveal e4" in words(board, "log")


def test_a_saved_page_steps_through_a_game_with_nothing_else():
    record = ludix.load_record(DATA / "playthroughs" / "symbolix-advanced.jsonl")
    record = dataclasses.replace(record, names=(HOSTILE,) * record.game.players)
    ludix.save_html(record, "game.html", view=1)
    with browser_page(address := Path("game.html").resolve().as_uri()) as page:
        complaints = []
        page.on("console", complaints.append), page.on("pageerror", complaints.append)
        page.goto(address)
        board = board_on(page)
        press(board, "Next"), key(board, "Enter")
        board.locator(".board").focus()
        key(board, "ArrowRight")
        assert words(board, "prompt") == f"3. Seat {record.moves[2][0]} ({HOSTILE}): {record.moves[2][1]}"
        press(board, "Last")
        cells = board.locator(".board [data-pick]:has(title)").evaluate_all(
            "all => all.map(g => g.dataset.pick)"
        )
        assert cells == list(record.views(1)[-1]["board"]) and re.search("wins|drawn", words(board, "prompt"))
        assert page.locator("img").count() == 0 and not complaints


def test_marimo_gets_the_board():
    cell = 'import ludix\n    ludix.play("symbolix", "greedy", seed=0)'
    Path("app.py").write_text(
        f"import marimo\napp = marimo.App()\n@app.cell\ndef _():\n    {cell}\n    return\n"
    )
    port, home = free_port(), str(Path.cwd())
    command = [
        sys.executable,
        "-m",
        "marimo",
        "run",
        "app.py",
        "--headless",
        "--host=127.0.0.1",
        f"--port={port}",
    ]
    private = {"MARIMO_SKIP_UPDATE_CHECK": "1", "XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}
    with (
        serving(command, port, env=os.environ | private),
        browser_page(address := f"http://127.0.0.1:{port}/") as page,
    ):
        page.goto(address)
        board = board_on(page)
        spot(board, "e4").focus()
        key(board, "Enter")
        assert focus_of(board) == "e5"
        key(board, "Space")
        assert "Seat 1 (greedy)" in words(board, "log")
