import copy
import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import hexrot_env
from helpers import is_over, play, seen_by
from hexrot_env import piece
from hexrot_env.display import geometry


def position(cards=((1,), (1,)), max_card=2, copies=10, **changes):
    rest = Counter(dict.fromkeys(range(1, max_card + 1), copies)) - Counter(
        itertools.chain(*cards, changes.get("shoe", ()))
    )
    shoe, used = (
        (changes["shoe"], sorted(rest.elements())) if "shoe" in changes else (sorted(rest.elements()), [])
    )
    start = {
        "game": "hexrot",
        "resting": 0,
        "heading": 0,
        "targets": [19, 19],
        "turns_played": 0,
        "to_move": 0,
    }
    return start | {"cards": list(map(list, cards)), "shoe": shoe, "used": used} | changes


def table(cards=((1,), (1,)), max_card=2, seed=0, **changes):
    start = position(cards, max_card, **changes)
    env = hexrot_env.env(
        max_card=max_card, visible_cards=len(cards[0]), separate_targets=len(set(start["targets"])) > 1
    )
    env.reset(seed=seed, options={"position": start})
    return env


def orientation(after):
    return after["resting"], after["heading"]


def test_five_basic_moves_depend_on_the_heading():
    assert list(table().legal_moves()) == ["roll0", "roll2", "roll4", "left", "right"]
    assert list(table(heading=3).legal_moves()) == ["roll1", "roll3", "roll5", "left", "right"]


@pytest.mark.parametrize(
    ("start", "move", "end"),
    [
        ((0, 0), "roll0", (1, 3)),
        ((0, 0), "roll2", (2, 5)),
        ((0, 1), "roll5", (3, 2)),
        ((5, 0), "roll4", (6, 5)),
        ((0, 5), "left", (0, 0)),
        ((0, 0), "right", (0, 5)),
    ],
)
def test_a_basic_move(start, move, end):
    assert orientation(play(table(resting=start[0], heading=start[1]), move)) == end


@pytest.mark.parametrize(
    ("card", "sequences", "legal", "ends", "winning"),
    [(1, 5, 5, 5, 15), (2, 25, 20, 14, 27), (3, 125, 125, 30, 45), (4, 625, 568, 47, 54)],
)
def test_the_figures_of_each_card(card, sequences, legal, ends, winning):
    assert piece.FIRST_ACTION[card + 1] - piece.FIRST_ACTION[card] == sequences
    batch, can_win = hexrot_env.batch(legal, seed=0, max_card=4, autoreset=False), 0
    for resting, heading in itertools.product(range(20), range(6)):
        env = table([[card], [1]], 4, resting=resting, heading=heading, targets=[7, 7])
        actions = env.last()[0]["action_mask"].nonzero()[0]
        assert len(actions) == legal
        batch._states[:] = env.snapshot()
        rewards, _ = batch.step(actions)
        assert len(set(batch.snapshot()["orientation"])) == ends
        can_win += rewards[:, 0].max() == 1 and piece.IN_SLOT[6 * resting + heading] != 7
    assert can_win == winning


def test_the_distances_to_the_slot():
    layer, seen, counts = set(np.flatnonzero(piece.IN_SLOT == 7)), set(), []
    while layer:
        counts.append(len(layer))
        seen |= layer
        layer = set(piece.AFTER_MOVE[list(layer)].ravel()) - seen
    assert counts == [3, 15, 27, 30, 27, 15, 3]
    assert ((piece.IN_SLOT >= 0) == (np.arange(120) % 2 == 0)).all()


def test_a_sequence_may_pass_through_its_start_but_not_end_there():
    assert not {"left right", "roll0 roll3"} & table([[2], [1]]).legal_moves().keys()
    assert "left right left" in table([[3], [1]], 3).legal_moves()
    with pytest.raises(ValueError, match="where it began"):
        table([[2], [1]]).parse_move("Left,  RIGHT")


def test_the_first_card_is_used_and_the_top_of_the_shoe_ends_the_row():
    env = table([[1, 2, 2], [1, 1, 1]], shoe=[1, 2])
    used = env.position()["used"]
    after = play(env, "left")
    assert (after["cards"], after["shoe"], after["used"]) == ([[2, 2, 1], [1, 1, 1]], [2], sorted([*used, 1]))
    assert (after["to_move"], after["turns_played"]) == (1, 1)


def test_an_empty_shoe_is_refilled_with_all_used_cards_only_when_a_card_must_be_drawn():
    assert play(table(shoe=[2]), "left")["shoe"] == []
    ends = [play(table(shoe=[], seed=seed), "left") for seed in range(20)]
    assert all(len(end["shoe"]) == 18 and end["used"] == [] for end in ends)
    assert len({tuple(end["shoe"]) for end in ends}) > 15


def test_ending_with_the_target_in_the_slot_wins():
    env = table(heading=1, targets=[1, 1], to_move=1)
    assert play(env, "right")["result"] == {"winner": 1} and list(env.rewards.values()) == [-1, 1]


def test_passing_through_the_slot_does_not_count():
    assert play(table([[2], [1]], heading=1, targets=[1, 1]), "right right")["result"] is None


def test_bringing_the_other_seats_target_has_no_effect():
    assert play(table(heading=1, targets=[19, 1]), "right")["result"] is None


def test_the_turn_limit_draws_unless_the_last_turn_wins():
    env = table(turns_played=38)
    assert play(env, "left")["result"] is None and play(env, "left")["result"] == "draw"
    assert is_over(env) and not any(env.truncations.values()) and not any(env.rewards.values())
    assert play(table(heading=1, targets=[1, 1], turns_played=39), "right")["result"] == {"winner": 0}


@pytest.mark.parametrize(
    "options", [{}, {"max_card": 4, "visible_cards": 2, "copies": 5, "separate_targets": True}], ids=str
)
def test_the_deal(options):
    batch = hexrot_env.batch(4000, seed=0, **options)
    starts = [batch.position(game) for game in range(len(batch))]
    found = Counter(map(orientation, starts))
    assert len(found) == 120 and chisquare(list(found.values())).pvalue > 1e-3
    for start in starts:
        assert piece.IN_SLOT[6 * start["resting"] + start["heading"]] not in start["targets"]
        assert len(set(start["targets"])) == 1 + bool(options) and start["to_move"] == 0
    assert any(start["used"] for start in starts)
    for env in map(batch.env, range(100)):
        assert all(play(copy.copy(env), move)["result"] is None for move in list(env.legal_moves())[:30])
    assert not batch.step(batch.random_actions())[1].any()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"resting": 20}, "resting"),
        ({"heading": -1}, "heading"),
        ({"targets": [1, 2]}, "be the same"),
        ({"targets": [20, 20]}, "target"),
        ({"cards": [[1, 1], []]}, "must hold 1"),
        ({"cards": [[3], [1]]}, "from 1 to 2"),
        ({"used": [1]}, "11 cards numbered 1"),
        ({"turns_played": 40}, "from 0 to 39"),
        ({"result": {"winner": 0}}, "not in the slot"),
        ({"shoes": []}, "did you mean 'shoe'"),
    ],
)
def test_a_bad_position_is_refused_with_its_reason(change, reason):
    with pytest.raises(ValueError, match=reason):
        hexrot_env.env().reset(options={"position": position() | change})


def test_the_order_of_the_shoe_is_hidden():
    first, second = table(shoe=[1, 1, 2, 2]), table(shoe=[2, 1, 2, 1])
    assert all(seen_by(first, s) == seen_by(second, s) and first.svg(s) == second.svg(s) for s in (0, 1))
    assert first.view(0) == second.view(0) and first.view("all") != second.view("all")
    assert first.resample(0, 1).position() == second.resample(0, 1).position()
    assert len({tuple(first.resample(0, seed).position()["shoe"]) for seed in range(100)}) == 6
    assert first.state().tolist() != second.state().tolist()


def test_every_visible_change_reaches_the_observation():
    envs = [
        table(),
        table([[2], [1]]),
        table([[1], [2]]),
        table(to_move=1),
        table(max_card=3),
        table([[1, 1], [1, 1]]),
        table([[1, 2], [1, 1]]),
    ]
    envs += [table(shoe=shoe) for shoe in ([], [1], [2], [1, 1], [1, 2])]
    envs += [table(turns_played=turns) for turns in range(1, 40)]
    envs += [table(targets=[19, target]) for target in range(19)]
    assert len({seen_by(env, 0)[0] for env in envs}) == len(envs)


def test_a_place_is_all_that_matters_about_a_target():
    places = piece.PLACE
    assert np.bincount(places.ravel()).tolist() == [60] * 40
    assert (places[piece.END] == piece.PLACE_AFTER[places].transpose(0, 2, 1)).all()
    assert ((places == piece.SLOT_PLACE) == (piece.IN_SLOT[:, None] == np.arange(20))).all()


@pytest.mark.parametrize("start", [0, 47, 118])
def test_the_drawn_solid_is_a_truncated_icosahedron_with_the_rules_neighbours(start):
    faces = geometry.faces(start)
    assert Counter(len(face.corners) for face in faces) == {6: 20, 5: 12}
    edges = np.concatenate([np.linalg.norm(f.corners - np.roll(f.corners, 1, axis=0), axis=1) for f in faces])
    assert np.allclose(edges, edges[0])
    centres = np.array(
        [face.corners.mean(axis=0) for face in sorted(faces[:20], key=lambda face: face.number)]
    )
    assert centres[:, 2].argmin() == start // 6
    assert [set(np.argsort(-centres @ centre)[1:4]) for centre in centres] == list(map(set, piece.TOUCHES))
