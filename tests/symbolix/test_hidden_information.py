"""A seat's observation holds all that it sees, and nothing else."""

import copy
import itertools
import random
from collections import Counter

import pytest
from scipy.stats import chisquare

import ludix
import symbolix_env
from helpers import SOME_OPTIONS, is_over, play, random_game, seen_by
from symbolix_env.engine.state import CARDS
from symbolix_env.tiles import COLOURS

OPTIONS = [options for name, options in SOME_OPTIONS if name == "symbolix"]
HIDING = [options for options in OPTIONS if options.get("variant") != "strategy"]


def shuffled(position, seat, chance, colours=COLOURS):
    """With all that `seat` cannot know shuffled. It shares no code with `resample`."""
    position, others = copy.deepcopy(position), [s for s in range(len(position["hands"])) if s != seat]
    slots = [(position["board"], cell) for cell, tile in position["board"].items() if tile[0] == "?"]
    slots += [
        (position["hands"][s], i)
        for s in others
        for i, tile in enumerate(position["hands"][s])
        if tile[0] == "?"
    ]
    for _ in range(3 * len(slots)):
        (first, i), (second, j) = chance.choice(slots), chance.choice(slots)
        holdable = not any(word in first[i] + second[j] for word in ("scientifix", "change"))
        if holdable or first is second:
            first[i], second[j] = second[j], first[i]
    deck = list((Counter(CARDS * 2) - Counter(position["played"] + position["cards"][seat])).elements())
    unknown = [s for s in others if seat not in position["colour_known_to"][s]]
    free = [c for c in colours if c not in position["colours"] or position["colours"].index(c) in unknown]
    chance.shuffle(deck), chance.shuffle(free)
    for s in others:
        position["cards"][s] = [deck.pop() for _ in position["cards"][s]]
    for s in unknown:
        position["colours"][s] = free.pop()
    return position


def twins(options, every, seed=0, **settings):
    """An environment, a seat, and another environment that the seat cannot tell from it."""
    chance, twin = random.Random(seed), symbolix_env.env(**options, **settings)
    colours = COLOURS[: twin.game.options.size.colours]
    for env in itertools.islice(random_game("symbolix", options, seed, **settings), 0, None, every):
        for seat in range(env.game.players):
            try:
                twin.reset(options={"position": shuffled(env.position(), seat, chance, colours)})
            except ValueError as error:  # the seat knows that nobody else has won, and that the mover can act
                assert "win" in str(error) or "no legal action" in str(error)
                continue
            yield env, seat, twin


@pytest.mark.parametrize("options", HIDING, ids=str)
def test_nothing_hidden_reaches_a_seat(options):
    differing = 0
    for number, (env, seat, twin) in enumerate(twins(options, every=2)):
        differing += env.position() != twin.position()
        assert seen_by(env, seat) == seen_by(twin, seat)
        assert env.view(seat) == twin.view(seat) and env.view("public") == twin.view("public")
        assert env.infos == twin.infos
        if number % 20 == 0:
            assert env.svg(seat) == twin.svg(seat) and env.svg() == twin.svg()
            if seat == env.position()["to_move"]:
                states = env.snapshot()[0], twin.snapshot()[0]
                assert all(
                    len({env.game.refusal(state, action) for state in states}) == 1 for action in range(511)
                )
    assert differing > 20


@pytest.mark.parametrize("options", HIDING, ids=str)
@pytest.mark.parametrize("observation", ["planes", "jumps"])
def test_nothing_hidden_reaches_the_planes(options, observation):
    differing = 0
    for env, seat, twin in twins(options, every=5, observation=observation):
        differing += env.position() != twin.position()
        assert seen_by(env, seat) == seen_by(twin, seat)
    assert differing > 10 and env.observe("player_0")["observation"].ndim == 3


@pytest.mark.parametrize("options", HIDING, ids=str)
def test_resampling_keeps_what_a_seat_knows_and_depends_on_nothing_else(options):
    changed = 0
    for env, seat, twin in twins(options, every=7):
        before, imagined = env.position(), env.resample(seat, seed=5)
        assert env.position() == before and imagined.position() == twin.resample(seat, seed=5).position()
        assert imagined.view(seat) == env.view(seat) and seen_by(imagined, seat) == seen_by(env, seat)
        twin.reset(options={"position": imagined.position()})  # so it is a valid position
        changed += imagined.position() != before
    assert changed > 5


@pytest.mark.parametrize(
    "name",
    ["greedy", "tactician", "search:60", "pretrained", "expert", "search:30:expert", "search:30:pretrained"],
)
@pytest.mark.parametrize(("options", "every"), [(HIDING[3], 11), (HIDING[-2], 1)], ids=["full", "small"])
@pytest.mark.filterwarnings("ignore::ludix.agents.OtherOptionsWarning")
def test_agents_do_not_depend_on_what_is_hidden(name, options, every):
    compared = 0
    agent = ludix.load_agent(name, symbolix_env.env(**options))
    for env, seat, twin in twins(options, every):
        if seat == env.position()["to_move"] and not is_over(env):
            choices = {agent.seed(3) or agent.act(game) for game in (env, twin)}
            assert len(choices) == 1
            compared += env.position() != twin.position()
    assert compared > 5


def table(options, **position):
    env = symbolix_env.env(**options)
    blank = {
        "game": "symbolix",
        "board": {},
        "colours": ["red", "blue"],
        "hands": [[], []],
        "cards": [[], []],
        "to_move": 0,
    }
    env.reset(seed=0, options={"position": blank | position})
    return env


def test_resampling_is_uniform_over_what_is_possible():
    five = ["green-circle", "green-square", "green-triangle", "green-diamond", "green-heart"]
    env = table(
        {"variant": "grand_secret", "level": "advanced", "secret_colours": True},
        board={"a1": "?red-star"},
        hands=[[], [*five, "?red-circle"]],
        cards=[["ban_steps"], ["swap_tiles"]],
    )
    drawn = [env.resample(0, seed).position() for seed in range(2200)]
    # Seat 1 has not won, so its secret tile repeats a shape: 5 shapes in 5 other colours.
    for found, kinds in (
        (Counter(p["hands"][1][0] for p in drawn), 25),
        (Counter(p["colours"][1] for p in drawn), 5),
    ):
        assert len(found) == kinds and chisquare(list(found.values())).pvalue > 1e-3
    cards = Counter(p["cards"][1][0] for p in drawn)
    assert (
        chisquare(
            [cards[card] for card in CARDS], [200 if card == "ban_steps" else 400 for card in CARDS]
        ).pvalue
        > 1e-3
    )
    assert len({p["board"]["a1"] for p in drawn}) == 52  # tiles that appear nowhere are unseen too


def test_resampling_copes_with_the_largest_secret_hand():
    hand = [
        f"?{colour}-{shape}"
        for colour in COLOURS[:5]
        for shape in ("circle", "square", "star", "moon", "heart")
    ]
    env = table({"variant": "grand_secret", "level": "normal"}, hands=[[], hand])
    hands = {tuple(env.resample(0, seed).position()["hands"][1]) for seed in range(5)}
    assert len(hands) > 1
    for drawn in hands:
        assert len(table(env.game.options.as_dict(), hands=[[], list(drawn)]).position()["hands"][1]) == 25


def test_resampling_draws_the_chance_to_come_again():
    env = table(
        {"variant": "grand_secret", "level": "advanced"},
        hands=[[], ["?red-star", "?red-moon"]],
        cards=[["return_tile"], []],
    )
    play(env, "play return_tile")
    assert {play(env.resample(1, seed), "blind 1")["picked"] for seed in range(20)} == {
        "red-star",
        "red-moon",
    }


@pytest.mark.parametrize("observation", ["flat", "planes"])
def test_every_visible_change_reaches_the_observation(observation):
    options = {
        "observation": observation,
        "players": 3,
        "level": "advanced",
        "variant": "grand_secret",
        "cards_per_player": 2,
        "secret_colours": True,
    }
    base = {
        "board": {"e3": "red-star", "e4": "?blue-moon"},
        "colours": ["red", "blue", "green"],
        "colour_known_to": [[0], [0, 1], [2]],
        "hands": [["green-star"], ["?red-moon", "blue-star"], []],
        "cards": [["swap_tiles"], ["return_tile"], []],
        "played": ["ban_steps", "ban_captures"],
    }
    tiles = ["red-heart", "yellow-star", "red-scientifix", "blue-scientifix", "zorg", "change", "?red-star"]
    changes = [
        {},
        *({"board": {"e3": tile, "e4": "?blue-moon"}} for tile in tiles),
        *({"board": {cell: "red-star", "e4": "?blue-moon"}} for cell in ("a1", "i5")),
        {"board": {"e3": "red-star"}},
        *({"colours": colours} for colours in (["yellow", "blue", "green"], ["red", "yellow", "green"])),
        *(
            {"colour_known_to": known}
            for known in ([[0, 1], [0, 1], [2]], [[0], [0, 1], [1, 2]], [[0], [1], [2]])
        ),
        {"hands": [["?green-star"], ["?red-moon", "blue-star"], []]},
        {"hands": [["green-star"], ["blue-star"], []]},
        {"hands": [["green-star"], ["?red-moon"], ["blue-star"]]},
        {"hands": [["green-star"], ["blue-star"], ["?red-moon"]]},
        {"hands": [["green-star"], ["?red-moon", "blue-heart"], []]},
        {"cards": [["change_colour"], ["return_tile"], []]},
        {"cards": [["swap_tiles"] * 2, ["return_tile"], []]},
        {"cards": [["swap_tiles"], [], ["return_tile"]]},
        {"played": ["ban_steps", "ban_steps"]},
        *({key: [seat]} for key in ("step_bans", "capture_bans") for seat in (1, 2)),
        *({"previous_step": step} for step in ("e2-e3", "d2-e3", "e3-e2")),
        *({"quiet_turns": turns} for turns in (1, 99)),
        *({"to_move": seat} for seat in (1, 2)),
        {"changes_captured": 1},
        *(
            {"phase": phase}
            for phase in (
                "move",
                "colours_by_card",
                "colours_by_capture",
                "swap_first",
                "return_tile",
                "exchange_first",
            )
        ),
        *(
            {"phase": phase, "selected": "e3"}
            for phase in ("use_revealed", "colours_by_reveal", "swap_second")
        ),
        {"phase": "swap_second", "selected": "e4"},
        *({"phase": "return_cell", "picked": tile} for tile in ("green-star", "blue-star")),
    ]
    envs = [table(options, **base | change) for change in changes]
    others = ({"step_back": True}, {"special_tiles": False}, {"quiet_limit": 10_000})
    envs += [table(options | other, **base) for other in others]
    envs += [table(options | {"quiet_limit": 101}, **base | {"quiet_turns": 1})]
    assert len({seen_by(env, 0)[0] for env in envs}) == len(envs)


def test_strategy_shows_the_others_cards():
    options = {"level": "advanced", "variant": "strategy"}
    assert len({seen_by(table(options, cards=[[], [card]]), 0) for card in CARDS}) == 6


def test_observations_and_actions_are_relative_to_the_seat():
    options = {"players": 3, "level": "advanced", "variant": "grand_secret"}
    for env in itertools.islice(random_game("symbolix", options, 2), 0, 150, 3):
        position, twin = env.position(), symbolix_env.env(**options)
        turned = {key: position[key][-1:] + position[key][:-1] for key in ("colours", "hands", "cards")}
        turned |= {key: [(seat + 1) % 3 for seat in position[key]] for key in ("step_bans", "capture_bans")}
        twin.reset(options={"position": position | turned | {"to_move": (position["to_move"] + 1) % 3}})
        assert all(seen_by(env, seat) == seen_by(twin, (seat + 1) % 3) for seat in range(3))


def test_planes_take_the_cells_in_reading_order():
    env = table({}, board={"a2": "red-star", "i5": "?blue-moon"}, hands=[[], ["orange-square"]])
    parts = env.game.layout.split(env.observe("player_0")["observation"])
    ones = {name: list(zip(*parts[name].nonzero(), strict=True)) for name in parts}
    assert (ones["own_colour"], ones["face_down"], ones["tile_colours"]) == ([(1,)], [(60,)], [(0, 1)])
    assert (ones["tile_kinds"], ones["hands"], ones["colours"]) == ([(4, 1)], [(1, 10)], [(0, 0), (1, 4)])
    assert env.legal_moves() == {"a2-a3": 1, "a2-a1": 184, "a2-b2": 245, "a2-b3": 306, "reveal i5": 426}
