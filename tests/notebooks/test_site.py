"""The manual that `make docs` has built, in Chromium."""

import re
import sys

import pytest
from playwright.sync_api import expect

from browsing import browser_page, free_port, serving
from documentation import referenced_names
from helpers import ROOT
from ludix.cli import COMMANDS
from notebooks.store import NOTEBOOKS

SITE = ROOT / "docs" / "_build" / "html"
PAGES = sorted(
    path.relative_to(SITE).as_posix() for path in SITE.rglob("*.html") if "_static" not in path.parts
)


def html_of(*patterns):
    return "".join(path.read_text(encoding="utf-8") for each in patterns for path in SITE.glob(each))


@pytest.fixture(scope="module")
def visit():
    port = free_port()
    command = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "--directory", SITE, str(port)]
    with serving(command, port), browser_page(home := f"http://127.0.0.1:{port}/") as page:
        yield lambda address: page.goto(home + address) and page


def test_the_reference_shows_every_name_with_its_types_and_every_command():
    reference = html_of("reference/api/*.html")
    assert [name for name in referenced_names() if f'id="{name}"' not in reference] == []
    assert "temperature: float = 0.0" in re.sub("<.*?>", "", reference)
    assert all(f'id="ludix-{name}"' in html_of("reference/commands.html") for name in COMMANDS)


def test_every_page_fits_a_phone_and_has_its_pictures(visit):
    assert len(PAGES) > 40
    for address in PAGES:
        page = visit(address)
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, address
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)"), address


def test_the_tutorials_show_their_output_and_their_code_can_be_copied(visit):
    for path in NOTEBOOKS:
        page = visit(f"tutorials/{path.stem}.html")
        assert page.locator(".cell_output").count() and page.locator(".cell_input .copybtn").count()


def test_search_finds_a_page(visit):
    expect(visit("search.html?q=afterstate").locator("#search-results")).to_contain_text("Glossary")
