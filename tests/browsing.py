"""Driving the board in Chromium. `CHROMIUM` names the browser if it is not on the path."""

import contextlib
import os
import shutil
import socket
import subprocess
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
    """A page of 1280 × 800 that can reach only addresses under `home`, and must ask for no other."""
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "install Chromium, or name it in CHROMIUM"
    outside = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(PATIENCE)
        page.route(
            lambda url: not url.startswith(home),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield page
    assert not outside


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
    return page.locator(".ludix[data-frame]").first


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
