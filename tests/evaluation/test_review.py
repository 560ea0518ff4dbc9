import copy
import dataclasses
import json
import math
from xml.etree import ElementTree

import numpy as np
import pytest

import ludix
from helpers import CAPTURE, DATA, play, random_game
from hexrot_env.solver import Solver

pytestmark = pytest.mark.filterwarnings("ignore:.*not trained on")
QUICK = "search:100:expert"


def record_of(position, *moves, **options):
    env = ludix.make_env("symbolix", **options)
    env.reset(seed=0, options={"position": position})
    play(env, *moves)
    return env.record()


def dealt(face_up, **changes):
    """A whole deal, with these tiles face up or out of the way, and none on e5."""
    env = ludix.make_env("symbolix")
    env.reset(seed=0)
    hand = CAPTURE["hands"][0]
    rest = [
        tile
        for tile in env.position()["board"].values()
        if tile[1:] not in (*hand, *(each.lstrip("?") for each in face_up.values()))
    ]
    cells = [cell for cell in env.position()["board"] if cell not in face_up]
    return CAPTURE | {"board": dict(zip(cells, rest, strict=False)) | face_up} | changes


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("agent", ["master", "pretrained"])
def test_a_missed_win_is_bad_play_and_no_luck(agent, players):
    position = dealt({"e3": "red-star", "e4": "blue-moon"})
    for key, more in (("colours", ["green", "yellow"]), ("hands", [[], []]), ("cards", [[], []])):
        position[key] = position[key] + more[: players - 2]
    [missed] = review = ludix.review(record_of(position, "e4-e5", players=players), agent)
    assert (missed.number, missed.seat, missed.move, missed.best) == (1, 0, "e4-e5", "e3xe5")
    assert (missed.best_value, missed.luck) == (1, 0) and missed.loss == pytest.approx(1 - missed.value)
    assert missed.loss > 0.02 and review.values.shape == (2, players) and review.values[0, 0] > 0.9


def test_the_same_gamble_is_the_same_play_and_opposite_luck():
    won, lost = (
        ludix.review(record_of(dealt({"e3": "red-star", "e4": hidden}), "e3xe5"))[0]
        for hidden in ("?blue-moon", "?green-scientifix")
    )
    assert won[:-1] == lost[:-1] and won.value < 1
    assert won.luck == pytest.approx(1 - won.value) and lost.luck < 0


def test_hexrot_is_judged_by_the_solver_and_its_accounts_add_up():
    solver, has_luck = Solver(max_card=3, copies=3), False
    for seed in range(12):
        record = [*random_game("hexrot", {"max_card": 3, "copies": 3}, seed)][-1].record()
        review = ludix.review(record)
        for move, position in zip(review, record.views("all"), strict=False):
            values = solver.action_values(position)
            assert move.value == values[move.move] and move.best_value == pytest.approx(max(values.values()))
            assert values[move.best] == move.best_value
            has_luck |= abs(move.luck) > 0.01
        # All that separates the result from the deal's value is somebody's loss or somebody's luck.
        change = sum((move.luck - move.loss) * (-1) ** move.seat for move in review)
        assert review.values[0, 0] + change == pytest.approx(record.rewards[0]) == review.values[-1, 0]
    assert has_luck and review.judge == "the solver" and ludix.review(record, "master").judge == "master"


def test_a_review_keeps_to_its_view():
    options = {"level": "advanced", "variant": "grand_secret"}
    position = CAPTURE | {"hands": [[], []], "cards": [[], ["ban_steps"]]}
    twin = position | {
        "cards": [[], ["return_tile"]],
        "board": position["board"] | {"e4": "?zorg", "a1": "?change"},
    }
    records = [record_of(each, "e3-e2", "e2-d2", "d2-d3", **options) for each in (position, twin)]
    for view in (0, "public"):
        one, other = (ludix.review(record, QUICK, view=view) for record in records)
        assert one.moves == other.moves and [move.seat for move in one] == [0, 0] and one.svg() == other.svg()
        assert np.array_equal(one.values, other.values, equal_nan=True) and np.isnan(one.values[:, 1]).all()
    one, other = (ludix.review(record, QUICK) for record in records)
    assert len(one) == 3 and one[1] != other[1] and one[0] == other[0]
    secret_capture = record_of(position, "e3xe5", **options)
    assert math.isnan(ludix.review(secret_capture, QUICK, view=1)[0].luck)


def test_a_review_is_seeded_and_draws_its_turning_points():
    record = ludix.load_record(DATA / "playthroughs" / "symbolix-basic.jsonl")
    review = ludix.review(record, QUICK)
    assert review.moves == ludix.review(record, QUICK).moves != ludix.review(record, QUICK, seed=1).moves
    assert not np.array_equal(review.values, ludix.review(record, QUICK, seed=1).values)
    assert review.moves == ludix.review(dataclasses.replace(record, chance=7), QUICK).moves
    assert tuple(review.values[-1]) == record.rewards and len(review) == len(record.moves)
    assert all(move.luck == 0 for move in review if "-" in move.move)
    assert review.mistakes(1)[0].loss == max(move.loss for move in review)
    marked = [
        each.get("data-step")
        for each in ElementTree.fromstring(review.svg(3)).iter()
        if each.get("class") == "mistake"
    ]
    assert marked == [str(move.number - 1) for move in review.mistakes()] != []


def test_a_game_with_no_moves_or_a_forfeit_can_be_reviewed():
    env = ludix.make_env("symbolix", on_illegal="lose")
    env.reset(seed=0)
    unplayed = copy.copy(env).record()
    env.step(510)
    assert ludix.review(unplayed, QUICK).svg() and ludix.review(env.record(), QUICK).values.tolist() == [
        [-1, 1]
    ]


def test_bad_input_is_refused():
    record = record_of(CAPTURE, "e3xe5")
    for call, words in (
        (lambda: ludix.review(3), "expected a Record"),
        (lambda: ludix.review(record, "greedy"), "needs a network"),
        (lambda: ludix.review(record, "perfect"), "exact solver"),
        (lambda: ludix.review(record, view=2), "seat"),
        (lambda: ludix.review(dataclasses.replace(record, moves=record.moves * 5001)), "takes 5,000"),
    ):
        with pytest.raises(ValueError, match=words):
            call()
    agent = ludix.load_agent(QUICK, "symbolix")
    for question in (
        (2, -1),
        (0, 510),
        (0, 511),
        (1, record.game.parse_move(next(record.states())[0], "e3xe5")),
    ):
        with pytest.raises(ValueError, match="cannot answer"):
            agent.search(record.game, next(record.states()), question=np.array([question]).T)


def test_the_command_prints_the_review_of_any_game_of_a_file_as_a_table(cli):
    ludix.evaluate("hexrot", {"[bold]mine": "random", "other": "greedy"}, games=4, record="games.jsonl")
    review = ludix.review(ludix.load_record("games.jsonl", 3))
    status, output, _ = cli("review", "games.jsonl", "--number", 3)
    assert status == 0 and output == f"{review}\n" and "([bold]mine)" in output
    rows = output.splitlines()[2 : 2 + len(review)]
    assert all(move.move in row for move, row in zip(review, rows, strict=True))
    marked = [int(row.split()[0]) for row in rows if row.endswith("mistake")]
    assert marked == sorted(move.number for move in review.mistakes(len(review))) != []
    as_json = json.loads(cli("review", "games.jsonl", "--number", 3, "--json")[1])
    assert as_json["moves"] == [move._asdict() for move in review]
