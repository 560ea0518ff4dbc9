import json

import pytest

import symbolix_env

BASE = {
    "game": "symbolix",
    "board": {"e3": "red-star", "e4": "?blue-moon"},
    "colours": ["red", "blue"],
    "hands": [["green-star"], []],
    "cards": [[], []],
    "to_move": 0,
}
ADVANCED = {"level": "advanced"}
SIX_COLOURS = [f"{colour}-heart" for colour in ("red", "orange", "yellow", "green", "blue", "purple")]


@pytest.mark.parametrize(
    ("options", "change", "reason"),
    [
        ({}, {"board": {"e3": "red-stra"}}, "did you mean 'red-star'"),
        ({}, {"board": {"e10": "red-star"}}, "unknown cell 'e10'"),
        ({}, {"board": {"e3": "red-star", "E3": "red-moon"}}, "twice"),
        ({}, {"board": {"e3": "?"}}, "belongs to a view"),
        ({}, {"board": {"e3": "zorg"}}, "without special tiles"),
        (ADVANCED, {"board": {"e3": "red-drop"}}, "with special tiles"),
        ({}, {"board": {"e3": "green-star"}}, "2 copies of green-star"),
        (ADVANCED, {"board": {f"a{n}": "change" for n in range(1, 6)}}, "5 copies of change"),
        (ADVANCED, {"board": {"a1": "change"}, "changes_captured": 4}, "5 copies of change"),
        ({}, {"colours": ["red", "red"]}, "held twice"),
        ({}, {"colours": ["red", "bleu"]}, "did you mean 'blue'"),
        ({"players": 3}, {}, "2 seats, but the game has 3"),
        ({}, {"to_move": 2}, "to_move must be a whole number from 0 to 1"),
        ({}, {"to_move": True}, "to_move"),
        ({}, {"hands": [["red-scientifix"], []]}, "cannot be in a hand"),
        (ADVANCED, {"hands": [["change"], []]}, "cannot be in a hand"),
        ({}, {"hands": [[], SIX_COLOURS]}, "winning hand"),
        ({}, {"result": {"winner": 0}}, "does not win"),
        ({}, {"result": "draw"}, "quiet_limit"),
        ({}, {"quiet_turns": 100}, "from 0 to 99"),
        ({}, {"cards": [["ban_steps"], []]}, "only the advanced level"),
        (ADVANCED, {"cards": [["ban_steps", "swap_tiles"], []]}, "cards_per_player is 1"),
        (ADVANCED | {"cards_per_player": 2}, {"cards": [["ban_steps"] * 2, ["ban_steps"]]}, "the deck has 2"),
        (ADVANCED, {"cards": [["ban_steps"], ["ban_steps"]], "played": ["swap_tiles"]}, "the deal gives 2"),
        (ADVANCED, {"step_bans": [1]}, "ban_steps cards in played"),
        ({}, {"hands": [["?green-star"], []]}, "only grand_secret"),
        ({"variant": "strategy"}, {}, "hides nothing"),
        ({}, {"colour_known_to": [[0], [0, 1]]}, "without secret_colours"),
        ({}, {"previous_step": "e3xe5"}, "must be a step"),
        ({}, {"last_move": "a1-i5"}, "last_move"),
        ({}, {"phase": "use_revealed"}, "needs a value for 'selected'"),
        ({}, {"phase": "use_revealed", "selected": "e4"}, "face-up"),
        (ADVANCED, {"phase": "return_cell", "picked": "red-moon"}, "must be in a hand"),
        (ADVANCED, {"phase": "exchange_second", "picked": "green-star"}, "no legal action"),
        ({}, {"phase": "return_cell", "picked": "green-star"}, "follows an action card"),
        ({}, {"phase": "colours_by_capture"}, "needs special tiles"),
        ({}, {"hand": []}, "did you mean 'hands'"),
        ({}, {"game": "hexrot"}, "not of 'symbolix'"),
    ],
)
def test_a_bad_position_is_refused_with_its_reason_and_changes_nothing(options, change, reason):
    env = symbolix_env.env(**options)
    env.reset(seed=1)
    before = env.snapshot().tobytes()
    with pytest.raises(ValueError, match=reason):
        env.reset(seed=2, options={"position": BASE | change})
    assert env.snapshot().tobytes() == before


def test_a_missing_key_is_named():
    with pytest.raises(ValueError, match="lacks the key 'cards'"):
        symbolix_env.env().reset(options={"position": {key: BASE[key] for key in BASE if key != "cards"}})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_letter_case_spaces_and_encodings_make_no_difference(encoding, tmp_path):
    typed = BASE | {
        "game": "Symbolix",
        "board": {" E3": "Red-Star ", "e4": "? BLUE-moon"},
        "colours": ["RED", " blue"],
    }
    path = tmp_path / "début de partie.json"
    path.write_text(json.dumps(typed, indent=2) + "\n\n", encoding, newline="\r\n")
    game = symbolix_env.Symbolix()
    assert game.load_position(path) == game.position(game.restore(BASE)[0])


@pytest.mark.parametrize("typed", ["E3XE5", " e3 x e5 ", "e3xe5\r\n"])
def test_moves_can_be_typed_loosely(typed):
    env = symbolix_env.env()
    env.reset(options={"position": BASE})
    assert env.parse_move(typed) == env.legal_moves()["e3xe5"]


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("e4-e5", "face down"),
        ("a1-a2", "a1 is empty"),
        ("reveal e3", "no face-down"),
        ("pass", "can still"),
        ("play ban_steps", "not hold"),
        ("revael e4", "did you mean 'reveal e4'"),
    ],
)
def test_an_illegal_move_gets_its_cause(move, cause):
    env = symbolix_env.env()
    env.reset(options={"position": BASE})
    with pytest.raises(ValueError, match=cause):
        env.parse_move(move)
