"""What the board says and marks."""

import re
from xml.etree import ElementTree

import pytest

import ludix
from boards import board, do, replay_board, screen_of
from helpers import CAPTURE, SOME_OPTIONS, random_game
from symbolix_env.display.tile_art import PAINT
from symbolix_env.engine.state import CARDS
from symbolix_env.text.explaining import CARD_EFFECTS
from tiny_games import Nim

pytestmark = pytest.mark.filterwarnings("ignore:.*not trained on")
TABLE = CAPTURE | {"hands": [["green-circle"], ["blue-star"]]}


def marked(svg):
    groups = ElementTree.fromstring(svg).iter()
    return {group.get("data-pick") for group in groups if any(each.get("class") == "mark" for each in group)}


@pytest.mark.parametrize(
    ("moves", "hidden", "words", "marks"),
    [
        ("e3xe5", "blue-moon", "captures the blue moon", {"e4", "blue-moon"}),
        ("e3xe5", "zorg", "captures a joker", {"e4", "zorg"}),
        ("e3xe5", "change", "captures a change, so", {"e4"}),
        ("e3xe5", "red-scientifix", "turns up the red Scientifix, which cannot be captured", {"e4"}),
        (
            "play swap_tiles, cell e3, cell e4",
            "blue-moon",
            "the red star on e3 and a hidden tile on e4",
            {"e3", "e4"},
        ),
        ("play return_tile, tile blue-star, cell i5", "blue-moon", "lays the blue star on i5", {"i5"}),
        ("play change_colour, colours 0 1", "blue-moon", "seat 0 now has blue", {"seat 0", "seat 1"}),
        (
            "play exchange_tiles, tile blue-star, tile green-circle",
            "blue-moon",
            "seat 0 gets the blue star",
            {"blue-star", "green-circle"},
        ),
    ],
)
def test_a_move_is_named_and_what_it_changed_is_marked(moves, hidden, words, marks):
    moves = moves.split(", ")
    cards = [[move[5:] for move in moves if move.startswith("play")], []]
    position = TABLE | {"board": TABLE["board"] | {"e4": f"?{hidden}"}, "cards": cards, "last_move": "e2-e3"}
    widget = board("symbolix", position, level="advanced")
    frame = [do(widget, "move", move) for move in moves][-1]
    assert words in frame["events"][len(moves) - 1] and marked(frame["svg"]) >= marks
    if cards[0]:
        assert (
            marked(frame["svg"]) == marks and "rotate(" not in frame["svg"] and "#f6dfae" not in frame["svg"]
        )


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)
def test_every_move_can_be_told_in_every_view_and_its_marks_are_drawn(name, options):
    record = [*random_game(name, options, 1)][-1].record()
    game = record.game
    assert len(game.rules_in_brief()) >= 5
    for viewer in ("public", 1, "all"):
        views = record.views(viewer)
        for before, (_, move), after in zip(views, record.moves, views[1:], strict=False):
            event = game.event(before, move, after)
            assert "?" not in event.words and (
                event.words or not re.match(r"..x|reveal|play|colours|blind", move)
            )
            assert not event.marks or marked(game.marked_svg(after, event.marks, 1)) == set(event.marks)


def test_a_secret_capture_is_named_only_to_its_holder():
    widget = board("symbolix", TABLE, variant="grand_secret")
    assert do(widget, "move", "e3xe5")["events"][0] == "captures the blue moon"
    replay = replay_board(screen_of(widget).session.record(), 1, "greedy")
    frame = do(replay, "go", 1)
    assert frame["events"] == ["captures a hidden tile"] and "moon" not in str(frame)


@pytest.mark.parametrize("players", range(2, 7))
def test_the_key_the_cards_and_ones_own_panel_are_explained_at_any_table(players):
    frame = board("symbolix", players=players, level="advanced").frame
    assert "joker: anyone" in frame["svg"] and re.findall(r"Seat \d \(you\)", frame["svg"]) == [
        "Seat 0 (you)"
    ]
    assert len(frame["legend"]) == 1 and tuple(CARD_EFFECTS) == CARDS


def test_the_result_is_told_to_the_person():
    assert do(board("symbolix", CAPTURE), "move", "e3xe5")["prompt"].endswith("You win!")
    theirs = CAPTURE | {"hands": CAPTURE["hands"][::-1], "colours": ["blue", "red"], "to_move": 1}
    assert board("symbolix", theirs).frame["prompt"].endswith("six shapes. You lose.")
    assert do(board("symbolix", CAPTURE, quiet_limit=1), "move", "e3-e2")["prompt"].endswith(
        "is drawn after 1 turn with no reveal or capture."
    )


@pytest.mark.parametrize("clicks", [["e4", "e5"], ["e4", "e4", "e5"], ["e4", "a1", "e5"]])
def test_a_revealed_tile_stays_selected(clicks):
    widget = board("symbolix")
    frames = [do(widget, "pick", pick) for pick in clicks]
    assert frames[-2]["picked"] == ["e4"] and frames[-1]["log"][1] == "Seat 0 (you): e4-e5"


def test_a_tried_sequence_has_its_exact_value_and_is_committed_once():
    widget = board("hexrot")
    values = screen_of(widget).session.game.solver().action_values(screen_of(widget).session.env.position())
    worst = min(values, key=values.get)
    prompt = [do(widget, "pick", pick) for pick in worst.split()][-1]["prompt"]
    assert f"value is {values[worst]:+.2f}, and the best is" in prompt
    assert "value" not in do(widget, "overlay", "none")["prompt"]
    assert do(widget, "commit")["log"] == do(widget, "commit")["log"] != []


def test_overlays_tell_search_from_the_networks_first_thought():
    for advisor in ("expert", "master"):
        widget = board("symbolix", advisor=advisor)
        thought, found = (do(widget, "overlay", name)["advice"] for name in ("agent", "search"))
        assert thought["moves"] != found["moves"] and do(widget, "show")["advice"] == found
    assert (
        do(board("symbolix", CAPTURE), "overlay", "search")["advice"]["heading"]
        != do(board("symbolix", CAPTURE), "overlay", "agent")["advice"]["heading"]
    )


def test_the_menu_of_opponents_names_no_other_agent():
    widget = board("symbolix", opponent="search:10")
    names = [name for _, name in widget.frame["menus"][2]["choices"]]
    assert names == ["random", "greedy", "tactician", "search", "pretrained", "expert", "master", "search:10"]
    do(widget, "opponent", 6)
    assert do(widget, "move", "reveal a1")["log"][-1].startswith("Seat 1 (master)")
    assert (
        do(widget, "opponent", "os:getcwd")["failed"] and screen_of(widget).session.opponent.name == "master"
    )


def test_an_advisor_that_fails_leaves_the_board_usable():
    widget = board("symbolix", advisor=lambda observations, masks: 1 / 0)
    for command in (("hint",), ("overlay", "agent")):
        assert (
            do(widget, *command)["notice"].startswith("ZeroDivisionError")
            and screen_of(widget).overlay.name == "none"
        )
    assert do(widget, "pick", "a1")["log"] and not widget.frame["failed"]


def test_ones_own_review_keeps_to_ones_seat_and_leads_back():
    widget = board("symbolix", level="advanced")
    log = do(widget, "move", "reveal a1")["log"]
    assert "not judged" in do(widget, "review")["review"]["summary"][-1]
    assert do(widget, "view", "all")["failed"] and "?" not in widget.frame["svg"]
    assert do(widget, "leave")["log"] == log


def test_a_game_with_no_pictures_or_networks_of_its_own_is_played_and_saved():
    widget = board(Nim(), opponent="random", advisor="random")
    assert "master" not in str(widget.frame["menus"]) and widget.frame["setup"]
    assert do(widget, "move", next(iter(screen_of(widget).session.env.legal_moves())))["log"]
    assert "no pretrained agent" in do(widget, "review")["notice"] and not do(widget, "undo")["failed"]


def test_a_replay_is_reviewed_and_played_on_in_the_seat_to_act():
    record = [*random_game("hexrot", {"max_card": 3, "copies": 3}, 3)][-1].record()
    widget, worst = (
        replay_board(record, "public", "perfect"),
        ludix.review(record).mistakes()[0],
    )
    first = do(widget, "review")["review"]["buttons"][0]
    frame = do(widget, first["do"], first["value"])
    assert (
        f"Better was {worst.best}" in frame["review"]["verdict"] and frame["hinted"] == worst.best.split()[:1]
    )
    assert do(widget, "play_on")["prompt"].startswith(f"You are seat {worst.seat}")
    assert do(widget, "move", worst.best)["log"][worst.number - 1] == f"Seat {worst.seat} (you): {worst.best}"


def ended(hand, **options):
    env = ludix.make_env("symbolix", **options)
    table = {"board": {}, "colours": ["red", "orange"], "hands": [hand, []], "result": {"winner": 0}}
    env.reset(options={"position": CAPTURE | table})
    return [env.game.ending(env.view(viewer)).removeprefix("Seat 0 wins with ") for viewer in (0, 1)]


def test_an_ending_gives_as_much_of_its_cause_as_the_view_knows():
    greens = CAPTURE["hands"][0]
    stars = [f"{colour}-star" for colour in ("red", "orange", "yellow", "green", "blue")]
    mixed = ["red-circle", "orange-square", "yellow-triangle", "green-diamond"]
    assert ended([*greens, "green-moon"]) == ["six shapes."] * 2
    assert ended([*stars, "zorg"], level="normal") == ["six colours."] * 2
    assert ended(mixed[:3], board="small") == ["three shapes and three colours."] * 2
    assert (
        ended([*greens, "?green-moon"], variant="grand_secret")
        == ["six shapes, counting its secret tile."] * 2
    )
    assert ended([*greens, "green-moon", "?red-moon"], variant="grand_secret") == ["six shapes."] * 2
    assert ended([*mixed, "?red-star", "?red-moon"], variant="grand_secret") == [
        "six shapes, counting its 2 secret tiles.",
        "six shapes or six colours, counting its 2 secret tiles.",
    ]


def test_hexrot_gives_the_cause_of_its_endings_too():
    games = ([*random_game("hexrot", {"copies": 3, "shoe_passes": 1}, seed)][-1] for seed in range(40))
    endings = {re.sub(r"face \d+|Seat \d", "_", env.game.text(env.view()).splitlines()[-1]) for env in games}
    assert endings == {
        "_ wins with its target, _, in the slot.",
        "The game is drawn, since all 6 turns have been played.",
    }


@pytest.mark.parametrize(
    ("tiles", "card", "prompt"),
    [
        (TABLE["board"], "swap_tiles", "Click to play a card, reveal a tile or move a tile."),
        ({"e3": "red-star"}, "swap_tiles", "Click to move a tile."),
        ({"e3": "?red-star"}, "ban_steps", "Click to play a card or reveal a tile."),
        ({}, "ban_steps", "You cannot move a tile. Click to play a card, or press Pass."),
        ({}, "swap_tiles", "You cannot move a tile. Press Pass."),
    ],
)
def test_a_prompt_offers_only_what_can_be_done(tiles, card, prompt):
    frame = board("symbolix", TABLE | {"board": tiles, "cards": [[card], []]}, level="advanced").frame
    assert frame["prompt"] == f"You are seat 0. {prompt}" and "reveal a tile" not in frame["svg"]


def test_a_review_that_secrets_leave_empty_offers_everything():
    env = ludix.make_env("symbolix", board="small", secret_colours=True)
    env.reset(seed=0)
    env.step(env.parse_move("reveal c3"))
    widget = replay_board(env.record(), "public", "greedy")
    review = do(widget, "review")["review"]
    [offer] = review["buttons"]
    assert "Secrets hide" in review["svg"] and not any(paint in review["svg"] for paint in PAINT.values())
    review = do(widget, offer["do"], offer["value"])["review"]
    assert "Secrets hide" not in review["svg"] and offer not in review["buttons"]
    assert all(PAINT[colour] in review["svg"] for colour in env.position()["colours"])
