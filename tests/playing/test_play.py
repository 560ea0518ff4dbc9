"""The terminal, and the widget as the browser drives it."""

import io
import json
import re
import sys
from pathlib import Path
from unittest import mock

import pytest

import ludix
from boards import board, do, replay_board, screen_of
from helpers import CAPTURE, DATA, SOME_OPTIONS, is_over, random_game


def test_a_typed_game(cli, monkeypatch):
    Path("start.json").write_text(json.dumps(CAPTURE))
    monkeypatch.setattr(
        "sys.stdin",
        io.StringIO("MOVES\ne4-e5\nundo\nE3 - e2\nundo\nhint\nvalues\n\nE3XE5\nsave copy.jsonl\n"),
    )
    status, output, _ = cli(
        "play", "symbolix", "--position", "start.json", "--record", "game.jsonl", "--opponent", "greedy"
    )
    assert status == 0 and "blue-moon" not in output.split("Seat 0 (you): e3xe5")[0]
    for expected in (
        "e3xe5, ",
        "face down",
        "nothing to undo",
        "Seat 1 (greedy)",
        "would play: e3xe5",
        "Seat 0 wins",
    ):
        assert expected in output
    record = ludix.load_record("game.jsonl")
    assert (record.moves, record.names) == (
        ((0, "e3xe5"),),
        ("you", "greedy"),
    ) and record == ludix.load_record("copy.jsonl")


def test_the_opponents_open_when_the_person_is_not_first(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("values\nquit\n"))
    output = cli("play", "hexrot", "--seat", 1, "--seed", 0, "--opponent", "perfect")[1]
    assert "Seat 0 (perfect)" in output and "solver: value +0.00" in output


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)
def test_every_legal_move_can_be_clicked_in_the_picture(name, options):
    for number, env in enumerate(random_game(name, options, 0)):
        if is_over(env) or (number % 10 and env.position().get("phase", "turn") in ("turn", "use_revealed")):
            continue
        view, moves = env.view(env.position()["to_move"]), env.legal_moves()
        clicks, drawn = (
            env.game.clicks(view, moves),
            set(re.findall('data-pick="(.*?)"', env.game.svg(view))),
        )
        assert set(clicks.spellings.values()) == set(moves) and set(clicks.clickable()) <= drawn | {"pass"}
        for picks, move in list(clicks.spellings.items())[:: 1 + len(moves) // 40]:
            clicks.picked = ()
            for pick in picks:
                assert clicks.move() is None and (pick in drawn | {"pass"} or name == "hexrot")
                clicks.pick(pick)
            assert clicks.move() == move


def test_clicks_undo_hint_new_game_and_save():
    widget = board("symbolix", CAPTURE)
    assert set(widget.frame["clickable"]) == {"e3", "e4", "a1"}
    assert do(widget, "hint")["hinted"] == ["e3"]
    assert "e5" in do(widget, "pick", "e3")["clickable"]
    assert do(widget, "pick", "e3")["picked"] == []
    do(widget, "pick", "e3")
    frame = do(widget, "pick", "e2")
    assert frame["log"][0] == "Seat 0 (you): e3-e2" and len(frame["lead_up"]) == len(frame["log"]) - 1 > 0
    assert do(widget, "undo")["log"] == [] and "nothing to undo" in do(widget, "undo")["notice"]
    do(widget, "pick", "e3")
    assert "game is over" in do(widget, "pick", "e5")["prompt"]
    assert do(widget, "save")["notice"] == "Saved as symbolix-game-1.jsonl."
    assert ludix.load_record("symbolix-game-1.jsonl").result == {"winner": 0}
    assert len(do(widget, "new")["clickable"]) == 60
    assert "unknown command" in do(widget, "_frame")["notice"]


def test_a_pass_has_a_button():
    widget = board("symbolix", CAPTURE | {"board": {}})
    button = widget.frame["buttons"][0]
    assert do(widget, button["do"], button["value"])["log"][0] == "Seat 0 (you): pass"


def test_hexrot_rotations_are_tried_before_they_count():
    widget = board("hexrot")
    start, card = (
        screen_of(widget).session.env.position(),
        screen_of(widget).session.env.position()["cards"][0][0],
    )
    pictures = {widget.frame["svg"], *(do(widget, "pick", "left")["svg"] for _ in range(card + 1))}
    assert (
        len(pictures) == card + 2
        and screen_of(widget).session.env.position() == start
        and not widget.frame["buttons"][0]["enabled"]
    )
    commit = do(widget, "back")["buttons"][0]
    assert commit["enabled"] and do(widget, commit["do"], commit["value"])["log"][0].endswith(
        " ".join(["left"] * card)
    )


def test_overlays_show_an_agent_or_the_solver():
    frame = do(board("symbolix", CAPTURE, advisor="pretrained"), "overlay", "agent")
    assert (
        frame["advice"]["moves"][0][0] == "e3xe5"
        and "value +" in frame["advice"]["heading"]
        and "%" in frame["badges"]["e3"]
    )
    widget = board("hexrot", max_card=3, copies=3)
    from hexrot_env.solver import Solver

    values = Solver(max_card=3, copies=3).action_values(screen_of(widget).session.env.position())
    assert all(
        float(shown) == round(values[move], 2)
        for move, shown in do(widget, "overlay", "solver")["advice"]["moves"]
    )
    assert "unknown overlay" in do(board("symbolix"), "overlay", "solver")["notice"]


@pytest.mark.filterwarnings("ignore:.*not trained on")
def test_nothing_hidden_is_sent_to_the_browser():
    options = {
        "level": "advanced",
        "variant": "grand_secret",
        "secret_colours": True,
        "advisor": "pretrained",
    }
    one = CAPTURE | {"hands": [[], ["?zorg"]], "cards": [["ban_steps"], ["swap_tiles"]]}
    other = one | {
        "board": {"e3": "red-star", "e4": "?change", "a1": "?red-scientifix"},
        "colours": ["red", "green"],
    }
    other |= {"hands": [[], ["?blue-moon"]], "cards": [["ban_steps"], ["return_tile"]]}
    sent = []
    for position in (one, other):
        widget = board("symbolix", position, **options)
        for action, value in (("overlay", "agent"), ("hint", None), ("pick", "ban_steps"), ("pick", "e3")):
            do(widget, action, value)
            state = {key: value for key, value in widget.get_state().items() if key != "layout"}
            sent.append((state, widget._repr_mimebundle_()[0]["image/svg+xml"]))
    assert sent[:4] == sent[4:]


def test_the_same_board_steps_through_a_record():
    record = ludix.load_record(DATA / "playthroughs" / "symbolix-advanced-grand_secret.jsonl")
    revealed = record.moves[19][1].split()[1:]
    widget = replay_board(record, "public", "tactician")
    assert do(widget, "go", 20)["svg"] == record.game.marked_svg(record.views("public")[20], revealed, None)
    assert do(widget, "view", 1)["svg"] == record.game.marked_svg(record.views(1)[20], revealed, None)
    assert do(widget, "overlay", "agent")["badges"] and "the step must be" in do(widget, "go", 999)["notice"]


def test_a_notebook_gets_lines_of_progress_between_checkpoints_and_not_as_errors(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "marimo", mock.Mock(running_in_notebook=lambda: True))
    monkeypatch.setattr("ludix.trainer.store._SECONDS_BETWEEN_LINES", -1)
    ludix.train("hexrot", steps=256, parallel_games=8, horizon=8, checkpoint_every=10**6, eval_games=0)
    output, errors = capsys.readouterr()
    assert output.count(" steps, ") == 5 and errors == ""
