"""Taking a game up again, starting one again, and commands that come too late."""

import dataclasses
import io
from pathlib import Path

import numpy as np
import pytest

import ludix
from boards import board, do, replay_board
from helpers import CAPTURE, random_game
from ludix.playing.resuming import to_resume
from ludix.playing.session import Session


@pytest.fixture
def typing(monkeypatch):
    def play(lines, *arguments, **settings):
        monkeypatch.setattr("sys.stdin", io.StringIO(lines))
        return ludix.play(*arguments, advisor="random", record="mine.jsonl", **settings)

    return play


def test_the_last_unfinished_game_goes_on(typing, capsys):
    earlier = typing("reveal a1", "symbolix", "greedy", seed=0)
    left = typing("reveal c3", "symbolix", "tactician", seed=0, board="small", players=3, seat=0)
    assert "holds an unfinished game" in capsys.readouterr().out
    finished = typing("e3xe5", "symbolix", "greedy", position=CAPTURE)
    other = typing("save", "hexrot", "greedy", seat=1, seed=0)
    typing("", "symbolix", "greedy", seat=1)  # only looked at
    capsys.readouterr()
    assert typing("", "symbolix", resume=True) == left and "was game 2 of" in capsys.readouterr().out
    assert typing("", "hexrot", resume=True) == other
    move = next(iter(left.game.legal_moves([*left.states()][-1][0])))
    longer = typing(move, "symbolix", resume=True, players=3)
    assert longer.moves[len(left.moves)] == (0, move) and longer.names == ("you", "tactician", "tactician")
    assert ludix.load_records("mine.jsonl") == [earlier, finished, other, longer]


@pytest.mark.parametrize("seed", range(12))
def test_after_any_commands_resuming_opens_what_was_on_screen(seed):
    """The file is read as a kill would leave it. A deal that was only looked at is not in it."""
    random, game = np.random.default_rng(seed), ludix.make_game("symbolix", board="small")
    mine = Session(game, "greedy", seed % 2, seed, path="mine.jsonl")
    touched, expected, saved = [], None, []

    def deal_of(record):
        return record.start, record.chance

    for command in random.choice(
        ["move"] * 5 + ["undo"] * 4 + ["new", "save", "opponent", "on", "resume"], 60
    ):
        if command == "move" and not mine.is_over:
            mine.play(random.choice(list(mine.env.legal_moves())).item())
        elif command == "undo" and mine.can_undo:
            mine.undo()
        elif command == "new":
            mine.new_game(int(random.integers(2**32)), seat=int(random.integers(2)))
        elif command == "save":
            mine.save(), saved.append(mine.record())
        elif command == "opponent":
            mine.choose_opponent(random.choice(["random", "greedy", "tactician"]).item())
        elif command == "on" and mine.story:
            mine.play_on(mine.record(), int(random.integers(len(mine.story))), mine.seat)
        elif command == "resume" and expected:
            found = to_resume("mine.jsonl", "symbolix", {}, None)
            mine = Session(game, found.opponent(), found.seat, seed, path="mine.jsonl", resumed=found)
            assert (mine.env.position(), mine.seat, mine.opponent.name) == expected
        if command == "save" or any(told.seat == mine.seat for told in mine.story):
            touched.append(deal_of(mine.record()))
        is_resumable = deal_of(mine.record()) in touched and not mine.is_over
        expected = is_resumable and (mine.env.position(), mine.seat, mine.opponent.name)
        if expected:
            found = to_resume("mine.jsonl", "symbolix", {}, None)
            assert (game.position([*found.record.states()][-1][0]), found.seat, found.opponent()) == expected
    held = ludix.load_records("mine.jsonl")
    for record in saved:
        alike = [each for each in held if deal_of(each) == deal_of(record)]
        assert any(each.moves[: len(record.moves)] == record.moves for each in alike)


def test_a_cancelled_deal_leaves_nothing_in_the_file(typing):
    real = typing("reveal a1\nnew\nreveal b1\nundo\nundo", "symbolix", "greedy", seed=0)
    assert ludix.load_records("mine.jsonl") == [real] and real.moves[0] == (0, "reveal a1")


def test_undo_reaches_into_a_resumed_game_and_loses_nothing(typing):
    left = typing("reveal a1\nreveal i5", "symbolix", "greedy", seed=0)
    Path("mine.jsonl").write_bytes(Path("mine.jsonl").read_text().replace("\n", " \r\n\r\n").encode("utf-16"))
    turned = typing("undo\nundo\nreveal a5", "symbolix", "random", resume=True)
    assert turned.moves[0] == (0, "reveal a5") and ludix.load_records("mine.jsonl") == [left, turned]


def test_a_game_is_not_resumed_against_another_opponent_unasked(typing):
    left = typing("reveal a1", "symbolix", "pretrained", seed=0, temperature=2)
    with pytest.raises(ValueError, match="against 'pretrained at temperature 2'"):
        typing("", "symbolix", resume=True)
    dataclasses.replace(left, names=("you", "os:abort")).save("mine.jsonl")
    with pytest.raises(ValueError, match="against 'os:abort', which a name in a file cannot load"):
        typing("", "symbolix", resume=True)
    assert typing("", "symbolix", "greedy", resume=True).names == ("you", "os:abort then greedy")
    assert typing("reveal i1", "symbolix", resume=True).names == ("you", "os:abort then greedy")


def test_what_cannot_be_resumed_is_refused_and_the_file_is_kept(typing, cli):
    with pytest.raises(ValueError, match="no unfinished game of symbolix"):
        typing("", "symbolix", resume=True)
    typing("reveal a1", "symbolix", "greedy", seed=0)
    before = Path("mine.jsonl").read_bytes()
    for game, settings, cause in [
        ("symbolix", {"players": 3}, "has players=2, not 3"),
        ("symbolix-small-v0", {}, "has board=full, not small"),
        ("symbolix", {"seat": 1}, "has seat=0, not 1"),
        ("symbolix", {"position": CAPTURE}, "no position"),
        ("symbolix", {"player": 2}, "unknown option"),
        ("hexrot", {}, "no unfinished game of hexrot"),
    ]:
        with pytest.raises(ValueError, match=cause):
            typing("", game, resume=True, **settings)
    with pytest.raises(ValueError, match="needs record"):
        ludix.play("symbolix", resume=True)
    assert cli("play", "symbolix", "--resume")[0] == 2 and Path("mine.jsonl").read_bytes() == before


def test_a_position_can_be_started_again_under_its_own_options(typing):
    widget = board("symbolix", CAPTURE)
    first = widget.frame["svg"]
    do(widget, "move", "e3xe5"), do(widget, "new", {"your seat": 2, "players": 3})
    assert do(widget, "again")["svg"] == first and "seat 2" in do(widget, "undo")["prompt"]
    assert "Start again" not in str(board("symbolix").frame) and do(board("symbolix"), "again")["failed"]
    assert typing("e3xe5\nagain\ne3-e2", "symbolix", "random", position=CAPTURE).moves[0] == (0, "e3-e2")


def send(widget, tab, seen, action, value=None):
    widget.handle({"do": action, "value": value, "id": f"{tab}:1", "seen": seen})
    return not widget.frame["failed"]


def test_a_command_counts_only_if_its_tab_saw_what_others_did_and_this_game():
    widget = board("symbolix")
    assert send(widget, "a", 1, "pick", "e4") and send(widget, "a", 1, "pick", "e5")
    log = widget.frame["log"]
    assert not send(widget, "b", 2, "undo") and widget.frame["log"] == log
    assert send(widget, "a", 1, "hint")  # a refusal is no change
    seen = widget.frame["number"]
    for change, late in (("new", "new"), ("undo", "undo"), ("review", "leave"), ("play_on", "undo")):
        assert send(widget, "b", seen, change) and not send(widget, "b", seen, late)
        assert "nothing was done" in widget.frame["notice"]
        seen = widget.frame["number"]


def test_playing_on_from_a_replay_loses_neither_it_nor_the_game():
    widget = replay_board([*random_game("hexrot", {}, 0)][-1].record(), "public", "perfect")
    review = do(widget, "review")["review"]
    move = do(widget, "play_on")["menus"][1]["suggestions"][0]
    log = do(widget, "move", move)["log"]
    assert do(widget, "leave")["review"] == review and do(widget, "leave")["log"] == log
    do(widget, "leave"), do(widget, "play_on")
    assert do(widget, "undo")["log"] == log
    assert do(widget, "undo")["log"] == [] and do(widget, "undo")["review"] == review


def test_playing_on_from_a_review_loses_neither_it_nor_the_new_game():
    widget = board("hexrot")
    while moves := widget.frame["menus"][1]["suggestions"]:
        do(widget, "move", moves[0])
    do(widget, "review")
    review = do(widget, "go", 0)["review"]
    log = do(widget, "move", do(widget, "play_on")["menus"][1]["suggestions"][-1])["log"]
    assert "Back to the review" in str(widget.frame["buttons"])
    assert do(widget, "return")["review"] == review and do(widget, "leave")["log"] == log


def test_the_default_opponent_and_advisor_know_the_board():
    widget = board("symbolix", opponent=None, advisor=None)
    assert do(widget, "hint")["notice"].startswith("pretrained would")
    do(widget, "new", {"your seat": 1, "board": "small"})
    frame = do(widget, "hint")
    assert frame["notice"].startswith("expert would") and "(expert)" in frame["log"][0] and not frame["notes"]


def test_a_game_without_jokers_never_mentions_them():
    for options, has_jokers in (({}, False), ({"level": "normal"}, True)):
        widget = board("symbolix", CAPTURE | {"colours": ["blue", "red"]}, **options)
        assert ("joker" in str(do(widget, "move", "e3xe5") | {"setup": None})) == has_jokers
        assert "jumps only with blue tiles" in widget.frame["notice"]
