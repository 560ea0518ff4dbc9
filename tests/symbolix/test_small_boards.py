"""What is particular to the small and the medium board. The tests of every option cover the rest."""

import re

import numpy as np
import pytest
import torch

import ludix
import symbolix_env
from helpers import is_over, play
from ludix.networks import build_network
from symbolix_env.board import CELL_NAMED

ROWS = {
    "small": {"c": (3, 5), "d": (3, 6), "e": (3, 7), "f": (3, 6), "g": (3, 5)},
    "medium": {"b": (2, 5), "c": (2, 6), "d": (2, 7), "e": (2, 8), "f": (2, 7), "g": (2, 6), "h": (2, 5)},
}
CELLS = {
    board: [f"{row}{number}" for row, (first, last) in rows.items() for number in range(first, last + 1)]
    for board, rows in ROWS.items()
}
each_board = pytest.mark.parametrize("board", CELLS)


def table(size="small", **position):
    env = symbolix_env.env(board=size)
    blank = {"game": "symbolix", "colours": ["red", "orange"], "hands": [[], []], "cards": [[], []]}
    env.reset(seed=0, options={"position": blank | {"board": {"e5": "red-star"}, "to_move": 0} | position})
    return env


@pytest.mark.parametrize(
    ("board", "colours", "shapes"),
    [
        ("small", "red orange yellow", "circle square triangle diamond star"),
        ("medium", "red orange yellow green", "circle square triangle diamond star heart cross moon"),
    ],
)
def test_the_deal_fills_all_but_the_centre_with_the_first_colours_and_shapes(board, colours, shapes):
    env, held = symbolix_env.env(board=board), set()
    tiles = {f"?{colour}-{kind}" for colour in colours.split() for kind in (*shapes.split(), "scientifix")}
    for seed in range(20):
        env.reset(seed=seed)
        position = env.position()
        assert list(position["board"]) == [cell for cell in CELLS[board] if cell != "e5"]
        assert set(position["board"].values()) == tiles
        held |= set(position["colours"])
    assert held == set(colours.split())


@each_board
def test_the_spaces_are_the_full_boards_and_other_cells_are_neither_empty_nor_occupied(board):
    env, full = symbolix_env.env(board=board), symbolix_env.env()
    assert env.observation_space("player_0") == full.observation_space("player_0")
    assert env.action_space("player_0") == full.action_space("player_0")
    env.reset(seed=0)
    parts = env.game.layout.split(env.last()[0]["observation"])
    assert (parts["empty"] + parts["face_down"]).tolist() == [name in CELLS[board] for name in CELL_NAMED]


def test_nothing_steps_or_lands_beyond_the_edge():
    env = table(board={"e4": "red-star", "e3": "orange-star"})
    assert {move for move in env.legal_moves() if move.startswith("e3")} == {"e3-d3", "e3-f3"}
    for move, reason in (
        ("e4xe2", "would leave the board"),
        ("e3-e2", "would leave the board"),
        ("a1-a2", "a1 is not on this board"),
        ("reveal a1", "not on this board"),
    ):
        with pytest.raises(ValueError, match=reason):
            env.parse_move(move)


@pytest.mark.parametrize(
    ("board", "hand", "wins"),
    [
        ("small", ["red-circle", "red-square"], True),
        ("small", ["red-star", "orange-star"], True),
        ("small", ["yellow-circle", "red-star"], False),
        ("medium", ["red-circle", "red-square"], False),
        ("medium", ["red-circle", "red-square", "red-moon"], True),
        ("medium", ["red-star", "orange-star", "green-star"], True),
    ],
)
def test_a_hand_wins_with_fewer_shapes_or_colours(board, hand, wins):
    env = table(board, board={"e3": "red-diamond", "e4": "yellow-star"}, hands=[hand, []])
    play(env, "e3xe5")
    assert is_over(env) == wins


@pytest.mark.parametrize("name", ["greedy", "tactician", "search:100", "expert"])
def test_agents_know_which_capture_wins(name):
    board = {"e5": "red-diamond", "e4": "yellow-circle", "e6": "orange-square"}
    env = table(board=board, hands=[["red-circle", "orange-circle"], []])
    chosen = {ludix.load_agent(name, env, seed=seed).act(env) for seed in range(10)}
    assert chosen == {env.parse_move("e5xe3")}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"board": "small", "players": 4}, "small board seats up to 3"),
        ({"board": "medium", "players": 5}, "medium board seats up to 4"),
        ({"board": "small", "level": "normal"}, "not the normal level"),
        ({"board": "medium", "level": "advanced", "special_tiles": False}, "not the advanced level"),
        ({"board": "small", "special_tiles": True}, "not special_tiles"),
        ({"board": "tiny"}, "unknown board"),
    ],
)
def test_options_that_a_board_has_no_room_for_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        symbolix_env.env(**options)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"board": {"b2": "red-star"}}, "cell b2 is not on the small board"),
        ({"previous_step": "e2-e3"}, "cell e2 is not on the small board"),
        ({"board": {"e5": "?green-star"}}, "green-star is not in the game on the small board"),
        ({"hands": [["red-heart"], []]}, "red-heart is not in the game on the small board"),
        ({"colours": ["red", "green"]}, "colour green is not in the game on the small board"),
        ({"hands": [["red-circle", "red-square", "red-diamond"], []]}, "has a winning hand"),
    ],
)
def test_a_position_of_a_larger_board_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        table(**change)


def test_a_snapshot_keeps_to_its_board():
    small, full = symbolix_env.batch(1, 0, board="small"), symbolix_env.batch(1, 0)
    with pytest.raises(ValueError, match="its board"):
        small.restore(full.snapshot())
    full.set_positions([table().position() | {"board": {"a1": "red-star"}}])
    moved = full.snapshot()
    moved["board"] = small.snapshot()["board"]
    with pytest.raises(ValueError, match="a1 is not on the small board"):
        small.restore(moved)


@each_board
def test_pictures_and_text_show_only_the_cells_in_play(board):
    env = table(board)
    assert re.findall(r'data-pick="([a-i]\d)"', env.svg()) == CELLS[board]
    text, needed = env.game.text(env.view("public")), {"small": 3, "medium": 4}[board]
    ends = [f"{row}{number}" for row, numbers in ROWS[board].items() for number in numbers]
    assert re.findall(r"[a-i]\d", text) == ends and f"0/{needed} shapes" in text and "Purple" not in text


@each_board
@pytest.mark.parametrize("settings", [{}, {"algorithm": "td"}, {"network": "cnn"}], ids=str)
def test_each_learner_trains_on_it(board, settings):
    run = ludix.train(
        "symbolix", board=board, steps=1, parallel_games=8, eval_games=0, quiet=True, **settings
    )
    assert ludix.read_checkpoint(run).game.options.board == board
    assert np.isfinite(ludix.evaluate("symbolix", run, "random", games=4).agents[0].score)


@each_board
def test_cnn_gives_each_cell_in_play_its_own_logits_and_refuses_a_larger_board(board):
    torch.manual_seed(0)
    batch, larger = symbolix_env.batch(1, 0, board=board), symbolix_env.batch(1, 0)
    cropping, whole = (build_network(each, kind="cnn") for each in (batch, larger))
    with torch.no_grad():  # with no biases, the squares off the board add nothing
        for name, weights in whole.named_parameters():
            weights *= "bias" not in name
        for layer in (whole.patterns[0], whole.surroundings):  # nor does anything spread onto them
            layer.weight[..., ::2, :] = layer.weight[..., ::2] = 0
    cropping.load_state_dict(whole.state_dict())
    seen, masks = torch.from_numpy(batch.observations), torch.from_numpy(batch.masks).bool()
    logits, expected = (each(seen, masks)[0][masks] for each in (cropping, whole))
    assert torch.allclose(logits, expected, atol=1e-6) and expected.std() > 1e-3
    with pytest.raises(ValueError, match="smaller board"):
        cropping(torch.from_numpy(larger.observations), masks)
