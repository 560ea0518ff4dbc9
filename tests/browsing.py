"""Driving the board in Chromium. `CHROMIUM` names the browser if it is not on the path."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time

from playwright.sync_api import expect, sync_playwright

PATIENCE = 240_000  # milliseconds: a first hint compiles
QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextlib.contextmanager
def browser_page(home):
    """A page of 1280 × 800 that can reach only addresses under `home`, and must ask for no other.

    So can any other page of its `context`.
    """
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "install Chromium, or name it in CHROMIUM"
    outside = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        context = browser.new_context(viewport={"width": 1280, "height": 800})
        context.set_default_timeout(PATIENCE)
        context.route(
            lambda url: not url.startswith(home),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield context.new_page()
    assert not outside


@contextlib.contextmanager
def served_board(flags):
    """The process of `ludix play --web` with these flags, and its board."""
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "ludix",
        "play",
        *flags.split(),
        "--web",
        "--no-browser",
        f"--port={port}",
    ]
    with (
        serving(command, port, stdout=subprocess.PIPE, text=True) as server,
        browser_page(f"http://127.0.0.1:{port}/") as page,
    ):
        page.goto(server.stdout.readline().split()[-1])
        yield server, board_on(page)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.contextmanager
def serving(command, port, **settings):
    server = subprocess.Popen(command, **settings)
    try:
        for _ in range(1200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0 or server.poll() is not None:
                    break
            time.sleep(0.1)
        yield server
    finally:
        server.terminate()
        server.wait(60)


def board_on(page):
    """The page's board, once it is drawn: a page loads before its first frame comes."""
    board = page.locator(".ludix[data-frame]").first
    board.wait_for(state="attached")
    return board


def settle(board, act):
    """Do something, and wait until all of it has been answered."""
    before = board.get_attribute("data-frame")
    act()
    expect(board).not_to_have_attribute("data-frame", before, timeout=PATIENCE)
    expect(board).to_have_class("ludix", timeout=PATIENCE)


def spot(board, name):
    return board.locator(f'[data-pick="{name}"]').first


def pick(board, name):
    settle(board, board.locator(f'.legal[data-pick="{name}"]').first.click)


def button(board, label):
    return board.get_by_role("button", name=label, exact=True)


def press(board, label):
    settle(board, button(board, label).click)


def double_click(board, label, is_slow=False):
    """If it `is_slow`, the first click is answered before the second."""
    mouse, before = board.page.mouse, int(board.get_attribute("data-frame"))
    button(board, label).hover()
    for count in (1, 2):
        mouse.down(click_count=count), mouse.up(click_count=count)
        if is_slow and count == 1:
            expect(board).not_to_have_attribute("data-frame", str(before), timeout=PATIENCE)
    expect(board).not_to_have_attribute("data-frame", str(before), timeout=PATIENCE)
    board.page.wait_for_timeout(300)
    expect(board).to_have_class("ludix", timeout=PATIENCE)


def choose(board, menu, label):
    settle(board, lambda: board.locator(f"select[name={menu}]").select_option(label=label))


def key(board, name):
    settle(board, lambda: board.page.keyboard.press(name))


def picks(board, selector):
    return board.locator(selector).evaluate_all("groups => groups.map(group => group.dataset.pick)")


def words(board, part):
    return board.locator(f".{part}").inner_text()


def is_over(board):
    return "game is over" in words(board, "prompt")


def focus_of(board):
    """The pick, menu or label that has the focus, or None if the focus is outside the board."""
    return board.evaluate(
        """root => {
            const focused = root.getRootNode().activeElement;
            if (!root.contains(focused)) return null;
            return focused.dataset.pick ?? (focused.name || focused.ariaLabel || focused.textContent);
        }"""
    )


def tab_to(board, is_there, with_key="Tab"):
    for _ in range(80):
        if is_there(focus_of(board)):
            return
        board.page.keyboard.press(with_key)
        assert focus_of(board) is not None, "the focus left the board"
    raise AssertionError(f"{with_key} never got there")
