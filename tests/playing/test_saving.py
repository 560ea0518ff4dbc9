"""No game is lost: not by saving, by a new game, or by an opponent that fails."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ludix
from boards import board_of, do
from helpers import DATA
from ludix.playing.session import Session
from ludix_core.records.updating import game_texts


def session(opponent="greedy", **settings):
    return Session(ludix.make_game("symbolix"), opponent, seed=0, **settings)


def openings(path):
    return [record.moves[0][1] for record in ludix.load_records(path)]


def test_a_save_replaces_only_what_it_goes_on_from():
    mine = session(path="mine.jsonl")
    mine.play("reveal a1"), mine.save(), mine.play("reveal a2")
    assert mine.save() == "Saved as mine.jsonl" and ludix.load_records("mine.jsonl") == [mine.record()]
    mine.undo(), mine.undo(), mine.play("reveal b1")
    assert mine.save() == "Saved as game 2 of mine.jsonl"
    mine.new_game(), mine.play("reveal c1"), mine.save(), mine.save()
    again = session(path="mine.jsonl")
    again.play("reveal d1"), again.save(), again.new_game()
    assert again.leave() == "" and openings("mine.jsonl") == [f"reveal {row}1" for row in "abcd"]


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-16", "\r\n"), ("utf-8-sig", "\n\n")])
def test_a_game_is_added_to_a_file_as_an_editor_left_it(encoding, line_end):
    mine = session()
    mine.play("reveal a1")
    Path("mine.jsonl").write_bytes(mine.record().dumps().strip().replace("\n", line_end).encode(encoding))
    mine.undo(), mine.play("reveal b1"), mine.save("mine.jsonl")
    assert openings("mine.jsonl") == ["reveal a1", "reveal b1"]


def test_a_file_that_cannot_take_a_game_is_refused_before_it_and_kept():
    for text, words in (
        ("my notes\n", "line 1 is not the header"),
        (session().record().dumps().splitlines()[0], "stops"),
    ):
        Path("mine.jsonl").write_text(text)
        with pytest.raises(ValueError, match=words):
            session(path="mine.jsonl")
        with pytest.raises(ValueError, match=words):
            session().save("mine.jsonl")
        assert Path("mine.jsonl").read_text() == text


def test_undo_brings_back_a_game_with_its_options_and_its_own_undos():
    mine = session()
    mine.play("reveal a1")
    before = mine.record()
    mine.new_game(game=ludix.make_game("symbolix", players=3), seat=2)
    assert mine.env.view() == mine.env.view(2) and mine.opponent.game.players == 3
    mine.undo()
    assert (mine.record(), mine.seat, mine.opponent.game) == (before, 0, before.game)
    with pytest.raises(ValueError, match="seat"):
        mine.new_game(seat=2)
    mine.undo()
    assert mine.story == [] and not mine.can_undo


def failing(observations, masks):
    raise RuntimeError("out of ideas")


def test_an_opponent_that_fails_to_open_leaves_the_last_game():
    mine = session()
    mine.play("reveal a1"), mine.choose_opponent(failing)
    before = mine.record()
    with pytest.raises(RuntimeError):
        mine.new_game(seat=1)
    assert (mine.record(), mine.seat, mine.env.viewer) == (before, 0, 0)
    mine.choose_opponent("random"), mine.play("reveal i5")
    assert mine.record().names == ("you", "greedy then random")


def test_the_terminal_outlives_an_opponents_error(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("reveal a1\nreveal e4\n"))
    assert ludix.play("symbolix", failing, seed=0).moves == ((0, "reveal e4"),)
    assert "RuntimeError: out of ideas" in capsys.readouterr().out


def test_with_a_record_every_game_is_on_disk_as_it_is_played_once():
    mine = session(path="mine.jsonl")
    for _ in range(2):
        while not mine.is_over:
            mine.play(next(iter(mine.env.legal_moves())))
            assert list(game_texts("mine.jsonl"))[-1] == mine.record().dumps()
        mine.new_game(seed=0)
    mine.play("reveal b1"), mine.undo(), mine.play("reveal c1")
    assert openings("mine.jsonl") == ["reveal a1", "reveal a1", "reveal c1"]


def test_boards_that_share_a_file_keep_all_their_games_even_if_they_are_alike():
    def play_ten(_):
        mine = session(path="shared.jsonl")
        for _ in range(10):
            mine.new_game(seed=0), mine.play("reveal a1"), mine.save()

    with ThreadPoolExecutor(4) as boards:
        list(boards.map(play_ten, range(4)))
    assert len(ludix.load_records("shared.jsonl")) == 40 and len(list(Path().iterdir())) == 1


@pytest.mark.parametrize("content", ["", "1\nsome-other-machine\n"])
def test_a_lock_that_was_left_behind_never_blocks_a_save(content, monkeypatch):
    monkeypatch.setattr("ludix_core.files._SECONDS_FOR_WRITERS", 0)
    Path(".mine.jsonl.lock").write_text(content)
    session(path="mine.jsonl").play("reveal a1")
    assert list(Path().iterdir()) == [Path("mine.jsonl")]


def test_without_a_record_each_game_has_one_file():
    mine = session()
    mine.play("reveal a1"), mine.save(), mine.save(), mine.play("reveal a2")
    assert mine.save() == "Saved as symbolix-game-1.jsonl" and len(list(Path().iterdir())) == 1
    assert ludix.load_records("symbolix-game-1.jsonl") == [mine.record()]
    mine.new_game()
    assert mine.save() == "Saved as symbolix-game-2.jsonl"


def test_a_failed_save_is_shown_until_one_succeeds():
    Path("games").mkdir()
    widget = board_of(session(path="games/mine.jsonl"))
    Path("games").rename("gone"), Path("games").touch()
    do(widget, "move", "reveal a1")
    assert do(widget, "hint")["alert"].startswith("The game is not saved")
    Path("games").unlink(), Path("games").mkdir()
    assert do(widget, "save")["alert"] == "" and openings("games/mine.jsonl") == ["reveal a1"]


def test_a_link_stays_a_link_and_a_private_file_private():
    Path("real.jsonl").touch(0o600)
    Path("link.jsonl").symlink_to("real.jsonl")
    session(path="link.jsonl").play("reveal a1")
    assert Path("link.jsonl").is_symlink() and Path("real.jsonl").stat().st_mode & 0o777 == 0o600
    assert openings("real.jsonl") == ["reveal a1"]


def test_an_evaluation_replaces_only_an_evaluations_file():
    shutil.copy(DATA / "releases" / "0.2.0" / "evaluation.jsonl", "games.jsonl")
    ludix.evaluate("symbolix", "greedy", "random", games=4, record="games.jsonl")
    session(path="games.jsonl").play("reveal a1")
    with pytest.raises(ValueError, match="only an evaluation's file"):
        ludix.evaluate("symbolix", "greedy", "random", games=2, record="games.jsonl")
    assert len(ludix.load_records("games.jsonl")) == 5
