import pytest

import ludix
import symbolix_env

FIVE_SHAPES = ["green-circle", "green-square", "green-triangle", "green-diamond", "green-heart"]


def choices(name, board, hands, cards=([], []), turn=1, **options):
    """The moves that an agent makes over many seeds, `turn` actions at a time."""
    env, found = symbolix_env.env(**options), set()
    position = {
        "game": "symbolix",
        "board": board,
        "colours": ["red", "blue"],
        "hands": hands,
        "cards": cards,
        "to_move": 0,
    }
    for seed in range(30):
        env.reset(options={"position": position})
        agent = ludix.load_agent(name, env, seed=seed)
        for _ in range(turn):
            env.step(agent.act(env))
        found.add(", ".join(move for _, move in env.record().moves))
    return found


@pytest.mark.parametrize("name", ["greedy", "tactician", "search:200", "pretrained"])
def test_a_certain_win_is_taken(name):
    board = {"e3": "red-star", "e4": "yellow-moon", "d3": "?yellow-star", "f3": "yellow-circle"}
    assert choices(name, board, [FIVE_SHAPES, []]) == {"e3xe5"}


def test_greedy_takes_the_capture_that_helps_most_and_otherwise_plays_at_random():
    board = {"e3": "red-star", "e4": "green-moon", "d3": "yellow-star"}
    assert choices("greedy", board, [["green-circle"], []]) == {"e3xc3"}
    assert choices("greedy", {"a1": "green-star"}, [[], []]) == {"a1-a2", "a1-b1", "a1-b2"}


def test_tactician_stops_the_next_seat_from_winning_rather_than_capture():
    board = {"a1": "red-star", "a2": "yellow-star", "e3": "blue-circle", "e4": "yellow-moon"}
    assert {move[:3] for move in choices("tactician", board, [[], FIVE_SHAPES])} <= {"e3-", "e4-"}


def test_tactician_makes_a_threat():
    assert choices("tactician", {"a1": "red-star", "a3": "yellow-star"}, [[], []]) == {"a1-a2", "a3-a2"}


def test_tactician_wins_with_a_card():
    hands, cards = [[*FIVE_SHAPES, "red-circle"], ["blue-moon"]], [["exchange_tiles"], []]
    for turn in choices("tactician", {"a1": "red-star"}, hands, cards, 3, level="advanced"):
        assert turn.startswith("play exchange_tiles") and "blue-moon" in turn and "circle" in turn


@pytest.mark.parametrize(
    "options", [{}, {"level": "advanced", "players": 3, "variant": "grand_secret"}], ids=str
)
@pytest.mark.parametrize(("stronger", "weaker"), [("greedy", "random"), ("tactician", "greedy")])
def test_each_bot_beats_the_one_before(stronger, weaker, options):
    result = ludix.evaluate("symbolix", stronger, weaker, games=120, **options).agents[0]
    assert result.score_interval[0] > 1.5 / options.get("players", 2)  # half as much again as an equal share
