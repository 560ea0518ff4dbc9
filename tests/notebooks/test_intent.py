"""The served board does only what the person meant, says what happened, and fits a phone."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import ludix
from browsing import (
    PATIENCE,
    board_on,
    button,
    choose,
    double_click,
    is_over,
    key,
    pick,
    picks,
    press,
    served_board,
    settle,
    spot,
    words,
)
from helpers import CAPTURE

PLAIN = "symbolix --seed 0 --opponent greedy --advisor greedy"


@pytest.fixture
def board():
    with served_board(f"{PLAIN} --record mine.jsonl") as (_, board):
        yield board


def from_position(position, flags=""):
    Path("start.json").write_text(json.dumps(position))
    return served_board(f"{PLAIN} --position start.json {flags}")


def test_every_tab_follows_and_an_outdated_one_is_refused(board):
    (page := board.page.context.new_page()).goto(board.page.url)
    other = board_on(page)
    pick(board, "a1")
    expect(other.locator(".log")).to_have_text(words(board, "log"), use_inner_text=True)

    page.route(
        "**/*",
        lambda route: route.fulfill(body="null") if "since" in route.request.post_data else route.fallback(),
    )
    page.wait_for_timeout(500)
    for act in (button(other, "Save").click, spot(other, "i5").click):
        press(board, "New game"), pick(board, picks(board, ".legal")[0])
        games, log = Path("mine.jsonl").read_text(), words(board, "log")
        settle(other, act)
        assert "nothing was done" in words(other, "notice") and words(other, "log") == log
        assert Path("mine.jsonl").read_text() == games
        expect(board).to_have_attribute("data-frame", other.get_attribute("data-frame"))
        assert words(board, "notice") == ""
    pick(other, picks(other, ".legal")[0])
    expect(board.locator(".log")).not_to_have_text(log, use_inner_text=True)


@pytest.mark.parametrize("is_slow", [False, True])
def test_a_double_click_is_one_action(board, is_slow):
    pick(board, "a1")
    log = words(board, "log")
    double_click(board, "New game", is_slow)
    assert words(board, "notice") == "Undo brings the last game back."
    press(board, "Undo")
    assert words(board, "log") == log
    for leaving in ("Back to the game", "Play on from here"):
        press(board, "Review")
        double_click(board, leaving, is_slow)
        assert "You are seat 0" in words(board, "prompt") and not board.locator(".failed").count()
        assert words(board, "log") == log and not picks(board, ".picked, .hinted")


def test_a_typed_move_is_played_or_refused_as_typed(board):
    field = board.locator("input[name=move]")
    for text, reason in (("reveal e5", "no face-down tile"), ("reveal e", "unknown"), ("e4-e5", "face down")):
        field.press_sequentially(text)
        key(board, "Enter")
        assert reason in words(board, "notice") and words(board, "log") == ""
    field.press_sequentially("Reveal  E4")
    key(board, "Enter")
    assert words(board, "log").startswith("Seat 0 (you): reveal e4 — turns up")
    assert board.locator("datalist option").all_text_contents() == ["e4-e5"]
    from_the_list = (
        "field => { field.value = 'e4-e5'; field.dispatchEvent(new Event('input', {bubbles: true})) }"
    )
    settle(board, lambda: field.evaluate(from_the_list))
    assert "Seat 0 (you): e4-e5" in words(board, "log")


def test_a_game_is_taken_up_after_a_restart_of_the_server():
    with served_board(f"{PLAIN} --record mine.jsonl --board small --seat 1") as (_, board):
        pick(board, picks(board, ".legal")[0])
        log = words(board, "log")
    with served_board(f"{PLAIN} --record mine.jsonl") as (_, board):
        expect(board.locator(".reminder")).to_contain_text("mine.jsonl holds an unfinished game")
    with served_board("symbolix --record mine.jsonl --resume") as (_, board):
        assert words(board, "log") == log and "game 1 of mine.jsonl" in words(board, "reminder")
        while words(board, "log") == log:
            pick(board, picks(board, ".legal")[0])
    [record] = ludix.load_records("mine.jsonl")
    assert record.names == ("greedy", "you") and len(record.moves) > log.count("\n") + 1


def test_an_ending_gives_its_cause_and_a_position_starts_again():
    hands = [[], [*CAPTURE["hands"][0]]]
    theirs = CAPTURE | {"hands": hands, "colours": ["blue", "red"], "to_move": 1}
    with from_position(theirs, "--variant grand_secret --opponent tactician") as (_, board):
        assert "Seat 1 wins with six shapes, counting its secret tile." in words(board, "prompt")
        assert "moon" not in board.inner_html()
        press(board, "New game")
        assert words(board, "prompt") == "You are seat 0. Click to reveal a tile or move a tile."
        press(board, "Start again")
        assert "You lose" in words(board, "prompt")


def test_the_opponents_reveal_stays_marked_under_a_highlight():
    walls = {"a2": "green-scientifix", "b1": "blue-scientifix", "b2": "red-scientifix"}
    table = {"board": {"a1": "?red-star"} | walls, "to_move": 1, "step_bans": [0], "played": ["ban_steps"]}
    position = CAPTURE | table | {"cards": [["swap_tiles"], []], "colours": ["red", "yellow"]}
    with from_position(position, "--level advanced --cards-per-player 2") as (_, board):
        assert words(board, "log").endswith("turns up the red star, which seat 1 cannot use")
        assert "a1" not in picks(board, ".legal") and picks(board, "g:has(> .mark)") == ["a1"]
        settle(board, spot(board, "swap_tiles").click), press(board, "Undo")
        assert picks(board, "g:has(> .mark)") == ["a1"]
    position["board"]["b2"] = "green-star"  # which red can jump
    with from_position(position, "--level advanced --cards-per-player 2") as (_, board):
        expect(board.locator('.legal[data-pick="a1"] > .mark')).to_be_visible()


@pytest.mark.parametrize("game", ["symbolix", "hexrot"])
def test_a_whole_game_ends_with_its_cause(game):
    # `--seed` does not reach the advisor, and on `tactician`'s random hints seat 0 sometimes loses.
    advisor = "pretrained" if game == "symbolix" else "perfect"
    with served_board(f"{game} --seed 1 --opponent greedy --advisor {advisor}") as (_, board):
        while not is_over(board):
            press(board, "Hint")
            while hinted := picks(board, ".legal.hinted"):
                pick(board, hinted[0])
            if game == "hexrot":
                press(board, "Commit")
        assert re.search(r"Seat 0 wins with (six \w+|its target).* You win!", words(board, "prompt"))


def test_a_reviews_line_has_its_seats_colour(board):
    pick(board, "a1"), press(board, "Review")
    paint = board.locator('[data-pick="seat 0"] > rect').nth(1).get_attribute("fill")
    assert board.locator(".graph polyline").last.get_attribute("stroke") == paint


def test_a_slow_answer_is_no_failure(board):
    held = []
    board.page.clock.install()
    board.page.route(
        "**/*", lambda route: held.append(route) if "hint" in route.request.post_data else route.fallback()
    )
    button(board, "Hint").click()
    board.page.clock.run_for(600_000)
    expect(board.locator(".waiting")).to_be_visible()
    assert words(board, "notice") == "" and not re.search("kernel|run the cell", board.page.content(), re.I)
    held[0].fallback()
    expect(board.locator(".notice")).to_contain_text("would play", timeout=PATIENCE)


def test_a_phone_shows_each_answer_and_has_room_for_a_finger(board):
    board.page.set_viewport_size({"width": 390, "height": 700})
    board.get_by_text("Options", exact=True).click()
    board.locator("input[name='your seat']").fill("5")
    press(board, "Start")
    expect(board.locator(".notice.failed")).to_be_in_viewport(ratio=0.9)
    board.locator("input[name='your seat']").fill("1")
    press(board, "Start")
    expect(board.locator(".board")).to_be_in_viewport(ratio=0.99)
    heights = "all => all.map(each => each.getBoundingClientRect().height)"
    assert min(board.locator("button, select, input, summary").evaluate_all(heights)) >= 44
    tops = [board.locator(part).bounding_box()["y"] for part in (".board", ".prompt", ".log", ".panels")]
    assert tops == sorted(tops)
    assert board.page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("seat", [0, 3])
def test_a_phone_shows_ones_own_colour_and_cards_with_the_board(seat):
    with served_board(f"{PLAIN} --players 4 --level advanced --seat {seat}") as (_, board):
        board.page.set_viewport_size({"width": 390, "height": 700})
        for part in (board.locator(".board"), spot(board, f"seat {seat}"), board.locator(".prompt")):
            expect(part).to_be_in_viewport(ratio=0.99)


def test_a_failed_save_is_announced_plainly(board):
    Path("mine.jsonl").write_text("my notes\n")
    pick(board, "a1")
    expect(board.get_by_role("alert")).to_contain_text("The game is not saved")
    expect(board.get_by_role("alert")).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("width", [390, 1280])
def test_no_menu_cuts_its_words_short(board, width):
    board.page.set_viewport_size({"width": width, "height": 700})
    board.get_by_text("Options", exact=True).click()
    choose(board, "opponent", "pretrained")
    shortfalls = """menus => menus.map(menu => {
        const width = menu.offsetWidth;
        Object.assign(menu.style, { width: "max-content", minWidth: "max-content" });
        return menu.offsetWidth - width;
    })"""
    assert max(board.locator("select").evaluate_all(shortfalls)) <= 0
