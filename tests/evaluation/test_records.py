import hashlib
import json
from pathlib import Path

import pytest
from PIL import Image

import ludix
from helpers import DATA, SOME_OPTIONS, random_game, seen_by
from ludix_core import GameEnv

PLAYTHROUGHS = sorted((DATA / "playthroughs").glob("*.jsonl"))


def sights(record):
    """For each step and seat: what is written, and a digest of the observation, the mask and the view."""
    env, lines = GameEnv(record.game), []
    for states, caption in zip(record.states(), ["start", *(move for _, move in record.moves)], strict=True):
        env.start_from(states)
        seen = [
            b"".join(seen_by(env, s)) + json.dumps(env.view(s)).encode() for s in range(record.game.players)
        ]
        lines.append(" ".join([*(hashlib.sha256(each).hexdigest()[:8] for each in seen), caption]))
    middle = [
        f"\nSeat {seat}, halfway:\n{record.game.text(record.views(seat)[len(lines) // 2])}"
        for seat in range(record.game.players)
    ]
    return "\n".join(lines + middle) + "\n"


def test_there_is_a_playthrough_of_each_level_and_variant():
    games = [ludix.load_record(path).game for path in PLAYTHROUGHS]
    assert len({(g.options.level, g.options.variant) for g in games if g.name == "symbolix"}) == 9
    assert {g.options.max_card for g in games if g.name == "hexrot"} == {2, 3, 4}


@pytest.mark.parametrize("path", PLAYTHROUGHS, ids=lambda path: path.stem)
def test_a_stored_game_replays_and_each_seat_sees_what_it_saw(path):
    record = ludix.load_record(path)
    assert record.result is not None and sights(record) == path.with_suffix(".txt").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)
def test_a_game_replays_exactly_from_its_start_or_its_middle(name, options):
    positions = [env.position() for env in random_game(name, options, 5)]
    *_, env = random_game(name, options, 5)
    env.record().save("game.jsonl")
    assert ludix.load_record("game.jsonl").views("all") == positions
    env.reset(seed=1, options={"position": positions[len(positions) // 2]})
    env.step(next(iter(env.legal_moves().values())))
    env.record().save("game.jsonl")
    assert ludix.load_record("game.jsonl").views("all")[-1] == env.position()


def test_a_game_lost_by_an_illegal_action_replays():
    env = ludix.make_env("symbolix", on_illegal="lose")
    env.reset(seed=0)
    env.step(366), env.step(0)
    env.record().save("game.jsonl")
    record = ludix.load_record("game.jsonl")
    assert (record.result, record.rewards, record.views("all")[-1]) == (
        {"offender": 1},
        (1, -1),
        env.position(),
    )


@pytest.fixture
def lines():
    return (DATA / "playthroughs" / "symbolix-basic.jsonl").read_text().splitlines()


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda lines: [], "line 1: the file is empty"),
        (lambda lines: lines[1:], "line 1: expected the header"),
        (lambda lines: lines[:9], "line 9: the record stops"),
        (lambda lines: [*lines[:4], lines[4][:9]], "line 5: not valid JSON"),
        (
            lambda lines: [*lines[:3], "", '{"seat": 1, "move": "pass"}'.replace("1", lines[3][9])],
            "line 5: 'pass' is illegal",
        ),
        (lambda lines: [lines[0], '{"seat": 1, "move": "reveal a1"}'], "line 2: seat 0 is to act"),
        (lambda lines: [*lines[:5], lines[-1]], "line 6: the result is given as"),
        (lambda lines: [*lines[:-1], lines[-1].replace("1.0", "2.0")], "the rewards are given as"),
        (lambda lines: [*lines[:-1], *lines[-2:]], "the game is over"),
        (lambda lines: [*lines[:3], *lines], "line 4: a new game starts"),
        (
            lambda lines: [lines[0].replace('"version": 1', '"version": 2')],
            "line 1: format version 2 is newer",
        ),
        (lambda lines: [lines[0].replace("red-star", "red-moon")], "line 1: there are 2 copies"),
        (lambda lines: [lines[0], "[" * 5000], "line 2: JSON nested deeper"),
        (lambda lines: [lines[0], "0" * 100_000], "line 2: the line is longer"),
    ],
)
def test_a_damaged_record_gives_the_line_and_the_reason(cli, lines, damage, reason):
    Path("game.jsonl").write_text("\n".join(damage(lines)))
    status, _, errors = cli("replay", "game.jsonl")
    assert status == 1 and reason in errors and errors.count("\n") == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_as_people_save_it(lines, encoding):
    loose = [lines[0], *(f"  {line.upper()} \n" for line in lines[1:-1]), lines[-1], ""]
    Path("partie n°1.jsonl").write_text("\n".join(loose), encoding, newline="\r\n")
    assert ludix.load_record("partie n°1.jsonl") == ludix.load_record(
        DATA / "playthroughs" / "symbolix-basic.jsonl"
    )


def test_replay_shows_one_seats_view_or_everything(cli):
    path = DATA / "playthroughs" / "symbolix-advanced-grand_secret.jsonl"
    record = ludix.load_record(path)
    for view in (1, "all", "public"):
        output = cli("replay", path, "--view", view)[1]
        assert all(record.game.text(seen) in output for seen in record.views(view)) and (
            "###   " in output
        ) == (view != "all")
    assert "no game 2" in cli("replay", path, "--number", 2)[2]


def test_replay_steps_back_and_forth_in_a_terminal(cli, monkeypatch):
    answers = iter(["", "5", "b", "q"])
    monkeypatch.setattr("ludix.playing.terminal._is_interactive", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    output = cli("replay", DATA / "playthroughs" / "symbolix-basic.jsonl")[1]
    assert [line[:3] for line in output.splitlines() if ". Seat " in line] == ["1. ", "5. ", "4. "]


def test_a_gif_has_a_frame_for_each_move(cli):
    *_, env = random_game("hexrot", {"copies": 3, "shoe_passes": 1}, 0)
    env.record().save("game.jsonl")
    assert cli("replay", "game.jsonl", "--gif", "game.gif")[0] == 0
    with Image.open("game.gif") as animation:
        assert animation.n_frames == len(env.record().moves) + 1
