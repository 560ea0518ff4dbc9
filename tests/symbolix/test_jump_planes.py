"""The jump planes, against the plain rules."""

import collections
import copy
import itertools
import pickle

import numpy as np
import pytest
import torch

import ludix
import symbolix_env
from helpers import CAPTURE, SOME_OPTIONS, random_game
from symbolix.plain_rules import BOARDS, CELLS, JOKERS, LINES, PlainGame, progress, wins
from symbolix_env import geometry
from symbolix_env.geometry import JUMP_PLANE_NAMES, jump_planes

OPTIONS = [options for name, options in SOME_OPTIONS if name == "symbolix"]
PICTURES = [name for name in JUMP_PLANE_NAMES if not name.startswith("rest")]
SQUARE = dict(zip(CELLS, map(tuple, geometry.GRID), strict=True))


def worth(tile, hand, needed):
    """The kinds of victim that `tile` is for `hand`."""
    if tile[0] == "?":
        return ["face_down"]
    if tile == "change" or tile.endswith("scientifix"):
        return []
    before, after = progress(hand), progress([*hand, tile])
    kinds = {"new": after != before, "nearer": max(after) > max(before)}
    kinds["wins"] = any(new > old >= needed - 1 for new, old in zip(after, before, strict=True))
    return [kind for kind, holds in kinds.items() if holds]


def planes_of(env, observer):
    """From a seat's view and the plain rules' lines. Only the list of unseen tiles needs the position."""
    view, whole, options = env.view(observer), env.position(), env.game.options
    (cells, needed), board = BOARDS[options.board], view["board"]
    secrets = [hand for seat, hand in enumerate(whole["hands"]) if seat != observer]
    unseen = [tile[1:] for tile in itertools.chain(whole["board"].values(), *secrets) if tile[0] == "?"]
    empty, found = cells - set(board), collections.Counter()
    marks = zip(("step_from", "step_to"), (view["previous_step"] or "-").split("-"), strict=True)
    found.update((name, cell) for name, cell in (*marks, ("selected", view["selected"])) if cell)
    for cell in cells:
        tile = board.get(cell, "empty")
        found["board", cell] = 1
        found["face_down" if tile[0] == "?" else "joker" if tile in JOKERS else tile.split("-")[-1], cell] = 1
        found["exits", cell] = sum(near in empty for near, _ in LINES[cell])
        found["clock", cell] = min(8, max(0, 9 - (options.quiet_limit - view["quiet_turns"])))

    for place in range(options.players):
        seat = (observer + place) % options.players
        hand, own = [tile.lstrip("?") for tile in view["hands"][seat] if tile != "?"], collections.Counter()
        prefixes = (*JOKERS, view["colours"][seat].lstrip("?") + "-")
        jumpers = {cell for cell, tile in board.items() if tile.startswith(prefixes)}
        own.update(("jumper", cell) for cell in jumpers)
        own.update((kind, cell) for cell, tile in board.items() for kind in worth(tile, hand, needed))
        for start in cells:
            own["shape_count", start], own["colour_count", start] = progress(hand)
            for middle, end in LINES[start]:
                own["jumpers_near", start] += middle in jumpers
                own["over", middle] += start in jumpers and end in empty
                for kind in worth(board[middle], hand, needed) if middle in board and end in cells else ():
                    own[f"from_{kind}", start] += end in empty
                    own[f"to_{kind}", end] += start in jumpers
        chances = {
            "jumper_chance": sum(tile.startswith(prefixes) for tile in unseen),
            "nearer_chance": sum("nearer" in worth(tile, hand, needed) for tile in unseen),
        }
        for (name, count), cell in itertools.product(chances.items(), board):
            own[name, cell] = 16 * count // len(unseen) if board[cell][0] == "?" else 0
        found.update({(f"{name}_{place}", cell): count for (name, cell), count in own.items()})

    image = np.zeros((len(PICTURES), 9, 9))
    for (name, cell), count in found.items():
        if name in PICTURES:
            image[PICTURES.index(name)][SQUARE[cell]] = count
    return image


def midgame(size, **options):
    batch = symbolix_env.batch(size, seed=0, **options)
    bot = ludix.load_agent("greedy", batch, seed=0)
    for step in range(90):
        batch.step(bot.act(batch) if step % 2 else batch.random_actions())
    return batch


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_they_show_what_their_names_say(options):
    used = np.zeros(len(PICTURES), bool)
    for env in itertools.islice(random_game("symbolix", options, 5, observation="jumps"), 0, None, 11):
        for seat, agent in enumerate(env.possible_agents):
            seen, expected = env.observe(agent), planes_of(env, seat)
            assert seen in env.observation_space(agent)
            differing = (seen["observation"][: len(PICTURES)] != expected).any((1, 2))
            assert not [name for name, differs in zip(PICTURES, differing, strict=True) if differs]
            used |= expected.any((1, 2))
    assert used[[PICTURES.index(name) for name in ("from_nearer_1", "to_new_0", "over_0")]].all()


@pytest.mark.parametrize("options", [OPTIONS[0], OPTIONS[-1]], ids=str)
def test_the_open_jumps_are_the_legal_ones(options):
    winning = 0
    for env in itertools.chain(*(random_game("symbolix", options, seed) for seed in range(3))):
        plain = PlainGame(env.game.options, env.position())
        if plain.result or plain.phase != "turn":
            continue
        victims = [
            plain.board[middle]
            for move in plain.legal()
            for middle, end in LINES.get(move[:2], ())
            if move == f"{move[:2]}x{end}"
        ]
        won = sum(
            tile[0] != "?" and wins([*plain.hands[plain.to_move], tile], plain.needed) for tile in victims
        )
        names = ["empty", "to_face_down_0", "to_wins_0", "jumper_0", "from_wins_0", "wins_0", "over_0"]
        empty, blind, ending, jumper, starting, victim, over = jump_planes(
            env.last()[0]["observation"], names
        )
        assert (empty * blind).sum() == sum(tile[0] == "?" for tile in victims)
        assert (empty * ending).sum() == (jumper * starting).sum() == (victim * over).sum() == won
        winning += won
    assert winning


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_compiled_code_draws_what_arithmetic_draws(options):
    observations = midgame(100, **options).observations
    expected = jump_planes(observations)
    assert expected.dtype == np.float32 and expected.shape == (100, len(JUMP_PLANE_NAMES), 9, 9)
    assert np.array_equal(jump_planes(observations.astype(np.float32)), expected)
    for tensor in (torch.tensor(observations), torch.tensor(observations).float().requires_grad_()):
        assert torch.equal(jump_planes(tensor), torch.tensor(expected))


@pytest.mark.parametrize("options", [OPTIONS[0], OPTIONS[3], OPTIONS[-2]], ids=str)
def test_they_turn_with_the_board(options):
    batch = midgame(30, **options)
    images = jump_planes(batch.observations)
    for symmetry in batch.game.symmetries():
        cells, turned = symmetry.observation[:61], jump_planes(batch.observations[:, symmetry.observation])
        expected = images.copy()
        expected[:, : len(PICTURES), *geometry.GRID.T] = images[:, : len(PICTURES), *geometry.GRID[cells].T]
        assert np.array_equal(turned, expected)


def test_they_end_with_all_that_is_not_about_a_cell():
    batch = midgame(30, **OPTIONS[2])
    rest = jump_planes(batch.observations)[:, len(PICTURES) :].reshape(30, -1)
    assert np.array_equal(rest, batch.observations[:, batch.game.layout.slices["hands"].start :])


def test_the_clock_counts_the_last_turns_before_a_draw():
    env = symbolix_env.env(observation="jumps")
    for quiet_turns, expected in {0: 0, 91: 0, 92: 1, 99: 8}.items():
        env.reset(options={"position": CAPTURE | {"quiet_turns": quiet_turns}})
        assert env.last()[0]["observation"][env.observation_slices["clock"]].max() == expected


def test_names_pick_planes_from_any_input():
    observations, names = midgame(6).observations, ["over_1", "empty", "over_1"]
    whole, floats = jump_planes(observations), torch.tensor(observations).float()
    expected = whole[:, [JUMP_PLANE_NAMES.index(name) for name in names]]
    for given in (observations, observations.astype(float), whole, floats, floats.half()):
        assert np.array_equal(jump_planes(given, names), expected)
    assert np.array_equal(torch.vmap(lambda row: jump_planes(row, names))(floats), expected)
    assert jump_planes(floats.view(2, 3, -1), names).shape == (2, 3, 3, 9, 9)
    assert jump_planes(floats.to("meta")).device.type == "meta" and len(jump_planes(floats[:0])) == 0
    assert jump_planes(floats / 2, ["empty"]).max() == 0.5  # a fraction is not cut to a byte
    for wrong, cause in {("ovr_1",): "did you mean 'over_1'", "over_1": "a list of names"}.items():
        with pytest.raises(ValueError, match=cause):
            jump_planes(observations, wrong)
    with pytest.raises(ValueError, match="expected observations"):
        jump_planes(geometry.planes(observations))


def test_an_environment_with_them_can_be_copied_and_pickled():
    env = ludix.make_env("symbolix", observation="jumps")
    env.reset(seed=0)
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert np.array_equal(twin.last()[0]["observation"], env.last()[0]["observation"])
    with pytest.raises(ValueError, match="hexrot has no planes"):
        ludix.make_env("hexrot", observation="jumps")
