"""The board's geometry, the planes and the symmetries, each against the engine."""

import itertools
import json

import numpy as np
import pytest
import torch
from pettingzoo.test import api_test

import ludix
import symbolix_env
from helpers import SOME_OPTIONS, is_over, random_game, transformed
from symbolix.plain_rules import BOARDS, progress
from symbolix_env import geometry
from symbolix_env.board import CELL_NAMED
from symbolix_env.tiles import COLOURS, SHAPES

OPTIONS = [options for name, options in SOME_OPTIONS if name == "symbolix"]
CELL_NAMES = list(CELL_NAMED)


def test_the_neighbours_are_where_the_actions_go():
    env = symbolix_env.env()
    for cell, name in enumerate(CELL_NAMES):
        position = {
            "board": {name: "red-star"},
            "colours": ["red", "blue"],
            "hands": [[], []],
            "cards": [[], []],
        }
        env.reset(options={"position": position | {"game": "symbolix", "to_move": 0}})
        assert env.legal_moves() == {
            f"{name}-{CELL_NAMES[neighbour]}": 61 * direction + cell
            for direction, neighbour in enumerate(geometry.NEIGHBOURS[cell])
            if neighbour != -1
        }


def test_on_the_grid_each_direction_is_one_offset_inside_a_kernel():
    assert len(np.unique(geometry.GRID, axis=0)) == 61 and set(geometry.GRID.ravel()) == set(range(9))
    assert geometry.GRID[:, 0].tolist() == ["abcdefghi".index(name[0]) for name in CELL_NAMES]
    for neighbours in geometry.NEIGHBOURS.T:
        [offset] = np.unique((geometry.GRID[neighbours] - geometry.GRID)[neighbours >= 0], axis=0)
        assert abs(offset).max() == 1


@pytest.mark.parametrize("options", [*OPTIONS[:4], OPTIONS[-2]], ids=str)
def test_the_symmetries_are_what_the_engine_gives_for_transformed_positions(options):
    twin, symmetries = symbolix_env.env(**options), symbolix_env.Symbolix().symmetries()
    assert len({each.observation.tobytes() for each in symmetries}) == len(symmetries) == 12
    assert all((indices == np.arange(len(indices))).all() for indices in symmetries[0])
    possible = {way: set(range(12)) for way in itertools.product(range(6), (False, True))}
    for env in itertools.islice(random_game("symbolix", options, 3), 1, 150, 7):
        for way in () if is_over(env) else possible:
            twin.reset(options={"position": json.loads(transformed(json.dumps(env.position()), *way))})
            (observation, mask), expected = env.last()[0].values(), twin.last()[0]
            possible[way] &= {
                index
                for index, each in enumerate(symmetries)
                if np.array_equal(observation[each.observation], expected["observation"])
                and np.array_equal(mask[each.action], expected["action_mask"])
            }
    assert sorted(index for found in possible.values() for index in found) == list(range(12))


def planes_of_view(view, observer, cells, needed):
    """The planes of the cells, from the names in a seat's view. It shares no code with `planes`."""
    image = {name: np.zeros((9, 9)) for name in geometry.PLANE_NAMES if not name.startswith("rest")}
    players = len(view["hands"])

    for name, square in zip(CELL_NAMES, map(tuple, geometry.GRID), strict=True):
        if name not in cells:
            continue
        tile = view["board"].get(name, "empty")
        words = ["face_down"] if tile[0] == "?" else ["joker"] if "zorg" in tile else tile.split("-")
        marks = {"selected": view.get("selected")}
        marks |= zip(("step_from", "step_to"), (view.get("previous_step") or "-").split("-"), strict=True)
        found = dict.fromkeys(["board", *words, *(mark for mark in marks if marks[mark] == name)], 1)
        for place in range(players):
            seat = (observer + place) % players
            hand = [each.lstrip("?") for each in view["hands"][seat] if each != "?"]
            before = progress(hand)
            after = progress([*hand, tile]) if words[-1] in (*SHAPES, "joker") else before
            values = {"shape_count": before[0], "colour_count": before[1]}
            values |= {"new_shape": after[0] > before[0], "new_colour": after[1] > before[1]}
            values["wins"] = any(new > old >= needed - 1 for new, old in zip(after, before, strict=True))
            values["owner"] = words[0] in COLOURS and view["colours"][seat].lstrip("?") == words[0]
            found |= {f"{role}_{place}": value for role, value in values.items()}
        for plane, value in found.items():
            image[plane][square] = value
    return np.stack(list(image.values()))


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_planes_show_what_their_names_say(options):
    used = False
    for env in itertools.islice(random_game("symbolix", options, 5, observation="planes"), 0, None, 9):
        for seat, agent in enumerate(env.possible_agents):
            seen, expected = (
                env.observe(agent),
                planes_of_view(env.view(seat), seat, *BOARDS[env.game.options.board]),
            )
            assert seen in env.observation_space(agent)
            assert np.array_equal(seen["observation"][: len(expected)], expected)
            used |= seen["observation"][env.observation_slices["new_shape_1"]].any()
    assert used


def test_the_flat_observation_can_be_read_back_from_the_planes():
    batch = symbolix_env.batch(64, seed=0, **OPTIONS[3])
    for _ in range(80):
        batch.step(batch.random_actions())
    images = geometry.planes(batch.observations)
    names = ["empty", "face_down", "owner_0", *COLOURS, *SHAPES, "scientifix", "joker", "change"]
    names += ["selected", "step_from", "step_to"]
    by_cell = images[:, [geometry.PLANE_NAMES.index(name) for name in names]][..., *geometry.GRID.T]
    rest = images[:, geometry.PLANE_NAMES.index("rest_0") :]
    assert np.array_equal(np.hstack([by_cell.reshape(64, -1), rest.reshape(64, -1)]), batch.observations)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_compiled_code_draws_what_the_array_libraries_draw(options):
    batch = symbolix_env.batch(200, seed=0, **options)
    bot = ludix.load_agent("greedy", batch, seed=0)
    while not geometry.planes(batch.observations.astype(float))[
        :, geometry.PLANE_NAMES.index("wins_0")
    ].any():
        for _ in range(40):
            batch.step(bot.act(batch))
    compact = geometry.compact_planes(batch.observations[::-1])
    assert compact.dtype == np.uint8
    assert np.array_equal(compact[::-1], geometry.planes(batch.observations.astype(np.float32)))
    for wrong in (batch.observations.astype(np.float32), batch.observations[:, 1:], [0] * 2112):
        with pytest.raises(ValueError, match="observations"):
            geometry.compact_planes(wrong)


def test_planes_take_numpy_and_torch_of_any_shape():
    batch = symbolix_env.batch(6, seed=0, level="advanced")
    for _ in range(60):
        batch.step(batch.random_actions())
    expected, stacked = geometry.planes(batch.observations), batch.observations.reshape(2, 3, -1)
    assert expected.dtype == np.float32 and expected.shape == (6, len(geometry.PLANE_NAMES), 9, 9)
    assert np.array_equal(geometry.planes(stacked)[1, 2], expected[5])
    assert np.array_equal(geometry.planes(stacked[0, 1]), expected[1])
    assert torch.equal(geometry.planes(torch.tensor(stacked)).flatten(0, 1), torch.tensor(expected))
    with_gradients = torch.tensor(stacked).float().requires_grad_()  # which compiled code cannot draw
    assert torch.equal(geometry.planes(with_gradients).flatten(0, 1), torch.tensor(expected))
    assert geometry.planes(torch.tensor(stacked).bfloat16()).dtype == torch.bfloat16
    assert geometry.planes(expected) is expected and geometry.planes(stacked[:0]).shape[:2] == (0, 3)
    for wrong in (np.zeros(128), [0] * 2112):
        with pytest.raises(ValueError, match="observations"):
            geometry.planes(wrong)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_aec_environment_gives_planes_and_keeps_its_flat_state():
    env, flat = symbolix_env.env(players=3, observation="planes"), symbolix_env.env(players=3)
    api_test(env, 50)
    env.reset(seed=0), flat.reset(seed=0)
    assert np.array_equal(env.state(), flat.state()) and env.state() in env.state_space
    assert len({ludix.load_agent("tactician", each, seed=0).act(each) for each in (env, flat)}) == 1
    with pytest.raises(ValueError, match="hexrot has no planes"):
        ludix.make_env("hexrot", observation="planes")
