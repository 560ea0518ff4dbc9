"""Both games: the example games, invariants, and the batch against the single environment."""

import copy
import json
import pickle

import numpy as np
import pytest

import ludix
from helpers import DATA, SOME_OPTIONS, every_option, is_over, random_game, seen_by
from ludix_core import Batch
from soak import play_checked

# Played by a separate implementation of the rules.
EXAMPLES = [
    json.loads(line)
    for path in sorted(DATA.glob("examples/*.jsonl"))
    for line in path.read_text().splitlines()
]
each_option = pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)


@pytest.mark.parametrize(
    "example", EXAMPLES, ids=lambda example: f"{example['start']['game']} {example['options']}"
)
def test_an_example_game_replays(example):
    env = ludix.make_env(example["start"]["game"], **example["options"])
    env.reset(options={"position": example["start"]})
    for seat, legal, move in example["moves"]:
        moves = env.legal_moves()
        assert (env.agent_selection, len(moves)) == (f"player_{seat}", legal)
        env.step(moves[move])
    end = env.position()
    for key, expected in example["end"].items():
        assert end[key] == (list(map(sorted, expected)) if key == "cards" else expected)
    assert is_over(env) and list(env.rewards.values()) == pytest.approx(example["rewards"])


@pytest.mark.parametrize(("name", "stride"), [("symbolix", 23), ("hexrot", 1)])
def test_invariants_hold_under_every_option(name, stride):
    mixes = list(every_option(name))[::stride]
    assert sum(play_checked(name, options, 6, seed) for seed, options in enumerate(mixes)) > 10_000


@each_option
def test_every_action_outside_the_mask_is_refused(name, options):
    for number, env in enumerate(random_game(name, options, 1)):
        if not is_over(env) and (
            number % 40 == 0 or env.position().get("phase", "turn") not in ("turn", "use_revealed")
        ):
            before, mask = env.snapshot().tobytes(), env.last()[0]["action_mask"]
            assert sorted(env.legal_moves().values()) == mask.nonzero()[0].tolist()
            for action in [-1, len(mask), *np.flatnonzero(mask == 0)]:
                with pytest.raises(ValueError, match=f"action {action} "):
                    env.step(action)
            assert env.snapshot().tobytes() == before


@each_option
def test_a_position_restores_the_game_exactly(name, options):
    twin = ludix.make_env(name, **options)
    for number, env in enumerate(random_game(name, options, 2)):
        position = env.position()
        if number:  # the twin takes the action that was just played, with the same chance
            twin.step(env._actions[-1])
            assert twin.position() == position
        twin.reset(
            seed=int(env.snapshot()["stream"][0]), options={"position": json.loads(json.dumps(position))}
        )
        assert (
            twin.position() == position
            and twin.rewards == env.rewards
            and twin.terminations == env.terminations
        )
        assert all(seen_by(twin, seat) == seen_by(env, seat) for seat in range(env.game.players))
        assert twin.state().tolist() == env.state().tolist()


@each_option
def test_the_batch_agrees_with_the_single_environment(name, options):
    batch = Batch(ludix.make_game(name, **options), 3, seed=0)
    batch.reset([5, 6, 7])
    envs, ended = [ludix.make_env(name, **options) for _ in range(3)], 0
    for seed, env in enumerate(envs, 5):
        env.reset(seed=seed)
    while ended < 4:
        actions = batch.random_actions()
        for row, env in enumerate(envs):
            seen = env.last()[0]
            assert env.agent_selection == f"player_{batch.seats[row]}"
            assert np.array_equal(seen["observation"], batch.observations[row])
            assert np.array_equal(seen["action_mask"], batch.masks[row])
            env.step(actions[row])
        rewards, done = batch.step(actions)
        for row, env in enumerate(envs):
            assert done[row] == is_over(env) and np.allclose(rewards[row], list(env.rewards.values()))
            if done[row]:
                env.reset()
                ended += 1


@each_option
@pytest.mark.parametrize(
    "clone",
    [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))],
    ids=["copy", "deepcopy", "pickle"],
)
def test_a_copy_plays_on_alike_and_apart(name, options, clone):
    twins = []
    for number, env in enumerate(random_game(name, options, 3)):
        for twin in twins:
            twin.step(env._actions[-1])
        if number % 50 == 1 or is_over(env):
            twins.append(clone(env))
    assert all(twin.record() == env.record() and twin.position() == env.position() for twin in twins)
    twins[-1].step(None)
    assert len(env.agents) == env.game.players == len(twins[-1].agents) + 1


def test_seeds_give_the_same_games_on_every_machine():
    symbolix, hexrot = ludix.make_env("symbolix", level="advanced"), ludix.make_env("hexrot")
    symbolix.reset(seed=0), hexrot.reset(seed=0)
    assert [*list(symbolix.position()["board"].values())[:3], symbolix.position()["cards"]] == [
        "?red-triangle",
        "?yellow-circle",
        "?red-moon",
        [["swap_tiles"], ["exchange_tiles"]],
    ]
    assert [hexrot.position()[key] for key in ("resting", "heading", "targets", "shoe")] == [
        17,
        3,
        [8, 8],
        [1, 1, 1, 2, 1, 2, 1, 1, 2, 2, 1, 2, 2, 1, 2, 1, 2, 2],
    ]
