"""`env.outcomes`, against counts from `resample` and `step`, against listing every deal, and the solver."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom

import ludix
from helpers import CAPTURE, SOME_OPTIONS, is_over, play, random_game, seen_by
from hexrot_env.solver import Solver
from ludix_core import Batch
from ludix_core.history import observe
from symbolix_env.chance import secret_hands
from symbolix_env.tiles import COLOURS, SHAPES
from tiny_games.nim import Nim

DRAWS = 20_000


def listed(env, action):
    """The probability of each observation that the mover may get, with the seats that gain."""
    mover, outcomes, found = env.position()["to_move"], env.outcomes(action, seed=0), Counter()
    for probability, after in outcomes:
        seen = after.observe(env.agent_selection)["observation"].astype(env.game.layout.dtype)
        found[bytes(seen), bytes(np.array([*after.rewards.values()]) > 0)] += probability
    assert len({str(each.env.view(mover)) for each in outcomes}) == len(outcomes)
    assert found.total() == pytest.approx(1)
    return found


def counted(env, action):
    """The same, from the engine's own chance."""
    forks = Batch(env.game, DRAWS, 0, autoreset=False)
    forks.restore(env.snapshot().repeat(DRAWS))
    forks.resample(movers := forks.seats.astype(np.int64))
    rewards, _ = forks.step(np.full(DRAWS, action))
    seen = observe(env.game, forks.snapshot(), movers)[0]
    return Counter(zip(map(bytes, seen), map(bytes, rewards > 0), strict=True))


def check_against_counts(env, action):
    exact, counts = listed(env, action), counted(env, action)
    assert counts.keys() <= exact.keys()
    for key, probability in exact.items():
        least, most = binom.interval(1 - 1e-8, DRAWS, min(probability, 1))
        assert least <= counts.get(key, 0) <= most
    return len(exact)


def kind_of(move):
    return "jump" if move[2] == "x" else "step" if move[2] == "-" else move.split()[0]


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS)
def test_probabilities_are_those_of_resample_and_step(name, options):
    widths, tried = [], set()
    for moves, env in enumerate(random_game(name, options, seed=1)):
        for move, action in env.legal_moves().items():
            kind = (kind_of(move), env.position()["phase"]) if name == "symbolix" else None
            if (case := (kind, moves // (150 if kind else 4))) not in tried and len(tried) < 14:
                tried.add(case)
                widths.append(check_against_counts(env, action))
    assert max(widths) > 1 or (options["variant"] == "strategy" and len(widths) > 3)


def env_at(position, **options):
    env = ludix.make_env("symbolix", **options)
    env.reset(seed=0, options={"position": position})
    return env


def near_wins(card):
    """Each rival would win with many of the tiles that it may hold."""
    hands = [
        ["green-circle", "?green-square", "blue-moon"],
        ["red-circle", "orange-square", "yellow-triangle", "red-diamond", "?red-square", "?orange-circle"],
        ["blue-circle", "purple-star", "green-heart", "?blue-star", "?purple-heart", "?green-star"],
    ]
    board = {"e3": "red-star", "e4": "?blue-cross", "a1": "?yellow-heart"}
    position = CAPTURE | {"board": board, "colours": list(COLOURS[:3]), "hands": hands}
    return env_at(position | {"cards": [[card], [], []]}, players=3, level="advanced", variant="grand_secret")


@pytest.mark.parametrize(
    ("card", "moves", "fewest"),
    [
        ("return_tile", ["reveal a1"], 40),
        ("return_tile", ["e3xe5"], 40),
        ("return_tile", ["play return_tile", "blind 1"], 30),
        ("exchange_tiles", ["play exchange_tiles", "tile blue-moon", "blind 2"], 45),
        ("exchange_tiles", ["play exchange_tiles", "tile purple-star", "blind 1"], 80),
        ("exchange_tiles", ["play exchange_tiles", "tile purple-star", "tile red-circle"], 3),
    ],
)
def test_secret_hands_that_have_not_won_change_the_odds(card, moves, fewest):
    env = near_wins(card)
    play(env, *moves[:-1])
    action = env.parse_move(moves[-1])
    assert check_against_counts(env, action) >= fewest
    assert len({round(each.probability, 9) for each in env.outcomes(action)}) > 2
    for each in env.outcomes(action):
        env.game.restore(each.env.position())  # it is a position that the rules allow


def test_probabilities_are_exact_where_every_deal_can_be_listed():
    hands = [
        ["red-circle"],
        ["orange-star", "?orange-circle", "?yellow-circle"],
        ["?red-star", "?red-square", "?yellow-star"],
    ]
    position = CAPTURE | {"board": {"e4": "?red-diamond"}, "colours": list(COLOURS[:3]), "hands": hands}
    env = env_at(position | {"cards": [[]] * 3}, board="small", players=3, variant="grand_secret")
    unseen = set(itertools.product(COLOURS[:3], SHAPES[:5])) - {("red", "circle"), ("orange", "star")}

    def has_won(hand):
        return any(len(set(side)) >= 3 for side in zip(*hand, strict=True))

    ways = Counter()
    for first in itertools.combinations(unseen, 2):
        for second in itertools.combinations(unseen - {*first}, 3):
            if not has_won([*first, ("orange", "star")]) and not has_won(second):
                ways.update(map("-".join, unseen - {*first, *second}))
                ways.update(f"{colour}-scientifix" for colour in COLOURS[:3])
    found = {
        each.env.view(0)["board"]["e4"]: each.probability
        for each in env.outcomes(env.parse_move("reveal e4"))
    }
    assert found == pytest.approx({tile: count / ways.total() for tile, count in ways.items()}, rel=1e-12)


def test_a_mover_may_get_any_colour_that_it_has_not_seen():
    position = CAPTURE | {
        "colours": list(COLOURS[:3]),
        "hands": [[]] * 3,
        "cards": [["change_colour"], [], []],
    }
    env = env_at(position, players=3, level="advanced", secret_colours=True)
    play(env, "play change_colour")
    found = {
        each.env.view(0)["colours"][0]: each.probability
        for each in env.outcomes(env.parse_move("colours 0 2"))
    }
    assert found == pytest.approx(dict.fromkeys(COLOURS[1:], 1 / 5))
    assert len(env.outcomes(env.parse_move("colours 1 2"))) == 1  # it sees neither card


@pytest.mark.parametrize("options", [{}, {"max_card": 3, "copies": 3, "shoe_passes": 3}])
def test_a_one_move_expectation_gives_the_solvers_values(options):
    solver, reshuffles, values = Solver(**options), 0, set()
    for seed in range(4):
        for env in random_game("hexrot", options, seed):
            reshuffles += not is_over(env) and not env.position()["shoe"]
            for move, action in list(env.legal_moves().items())[::5]:
                expected = sum(
                    -each.probability * solver.value(each.env.position()) for each in env.outcomes(action)
                )
                assert expected == pytest.approx(solver.action_values(env.position())[move], abs=1e-12)
                values.add(round(expected, 6))
    assert reshuffles and len(values) > (2 if options else 1)


def test_outcomes_depend_on_nothing_that_the_mover_cannot_see():
    options = {"players": 3, "level": "advanced", "variant": "grand_secret", "secret_colours": True}
    for env in itertools.islice(random_game("symbolix", options, seed=2), 0, 120, 6):
        mover, before = env.position()["to_move"], env.snapshot()
        twin = env.resample(mover, seed=5)
        assert twin.position() != env.position()
        for action in list(env.legal_moves().values())[::9]:
            ours, theirs = (
                [
                    (each.probability, each.env.position(), each.env.snapshot()["stream"])
                    for each in source.outcomes(action, seed=3)
                ]
                for source in (env, twin)
            )
            assert ours == theirs
        assert env.snapshot() == before


def test_an_action_with_no_chance_has_one_outcome_like_a_step():
    for env in itertools.islice(random_game("symbolix", {"variant": "strategy"}, seed=0), 20):
        action = min(env.legal_moves().values())
        [(probability, after)], stepped = env.outcomes(action), env.resample(0)
        stepped.step(action)
        assert (probability, after.position()) == (1, stepped.position())


def test_an_outcome_that_ends_the_game_is_left_as_a_step_leaves_it():
    env = env_at(CAPTURE)
    won = [each for each in env.outcomes(env.parse_move("e3xe5")) if is_over(each.env)]
    # Of the 54 unseen tiles, 23 have a sixth shape.
    assert math.fsum(each.probability for each in won) == pytest.approx(23 / 54)
    assert won[0].env.last()[1:3] == (1, True) and seen_by(won[0].env, 0) != seen_by(env, 0)
    for env in random_game("hexrot", {}, seed=0):
        for action in env.legal_moves().values():
            for each in env.outcomes(action):
                assert (each.env.agent_selection == env.agent_selection) == is_over(each.env)


def test_bad_requests_are_refused(monkeypatch):
    env = env_at(CAPTURE)
    for action, cause in [
        (0, "illegal"),
        (511, "does not exist"),
        (-1, "does not exist"),
        ("e3xe5", "whole"),
    ]:
        with pytest.raises(ValueError, match=cause):
            env.outcomes(action)
    play(env, "e3xe5")
    with pytest.raises(ValueError, match="the game is over"):
        env.outcomes(0)
    with pytest.raises(RuntimeError, match="reset"):
        ludix.make_env("hexrot").outcomes(0)
    (nim := ludix.make_env(Nim())).reset()
    with pytest.raises(ValueError, match="no chance_type"):
        nim.outcomes(0)
    monkeypatch.setattr(secret_hands, "MOST_STATES", 10)
    with pytest.raises(ValueError, match="so many secret tiles"):
        (env := near_wins("return_tile")).outcomes(env.parse_move("reveal a1"))
