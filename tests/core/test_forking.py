"""A batch's `restore`, `resample` and `state`."""

import numpy as np
import pytest

import ludix
import tiny_games  # noqa: F401
from helpers import SOME_OPTIONS, every_option
from ludix_core import Batch
from symbolix_env.tiles import COLOURS

each_game = pytest.mark.parametrize(("name", "options"), [*SOME_OPTIONS, ("nim", {})])
each_real_game = pytest.mark.parametrize(("name", "options"), SOME_OPTIONS)


def batch_of(name, options, size=16, seed=0, steps=0, **settings):
    batch = Batch(ludix.make_game(name, **options), size, seed, **settings)
    for _ in range(steps):
        batch.step(batch.random_actions())
    return batch


def varied_states(name, options):
    """States from all through some random games, their ends included."""
    batch, found = batch_of(name, options, 24, autoreset=False), []
    for _ in range(250):
        found.append(batch.snapshot())
        batch.reset(games=batch.finished)
        batch.step(batch.random_actions())
    return np.concatenate(found, dtype=found[0].dtype)


def positions(batch):
    return [batch.position(game) for game in range(len(batch))]


@each_game
def test_a_restored_game_goes_on_as_the_first_did_chance_included(name, options):
    first, second = batch_of(name, options, steps=30), batch_of(name, options, seed=1, steps=3)
    second.restore(first.snapshot())
    for _ in range(150):
        assert np.array_equal(first.observations, second.observations)
        assert np.array_equal(first.masks, second.masks) and np.array_equal(first.seats, second.seats)
        actions = first.random_actions()
        assert np.array_equal(first.step(actions)[0], second.step(actions)[0])
    assert positions(first) == positions(second)


def test_one_game_forks_into_some_rows_and_shares_nothing_with_its_snapshot():
    batch = batch_of("symbolix", {}, 4, steps=9)
    before, forks = positions(batch), batch.snapshot([0]).repeat(2)
    batch.restore(forks, [3, 1])
    forks["tiles"] = 99
    assert positions(batch) == [before[0], before[0], before[2], before[0]]


@each_real_game
def test_every_state_that_play_reaches_is_accepted_and_so_is_its_resampling(name, options):
    states = varied_states(name, options)
    batch = batch_of(name, options, len(states), autoreset=False)
    batch.restore(states)
    assert np.array_equal(batch.finished, states["over"])
    batch.resample(batch.game.players - 1)
    batch.restore(batch.snapshot())


@pytest.mark.parametrize("name", ["symbolix", "hexrot"])
def test_that_holds_under_every_option_and_after_a_forfeit(name):
    for options in list(every_option(name))[::7]:
        batch = batch_of(name, options, 8, steps=40, autoreset=True)
        other = batch_of(name, options, 8, autoreset=False, on_illegal="lose")
        other.restore(batch.snapshot())
        other.step(np.full(8, 10**6))
        other.restore(other.snapshot())
        assert other.finished.all()


@each_real_game
def test_a_changed_snapshot_is_refused_unless_it_is_still_a_position_that_plays_the_same(name, options):
    states, random = varied_states(name, options), np.random.default_rng(0)
    batch, outcomes = batch_of(name, options, 1, autoreset=False), set()
    for _ in range(1000):
        changed = states.take([random.integers(len(states))])
        field = random.choice([name for name in states.dtype.names if name != "stream"])
        kind, offset = states.dtype.fields[field]
        place = offset + random.integers(kind.itemsize)
        changed.view(np.uint8)[place] ^= random.choice([1, 1, 2, 4, 8, 128, 255]).astype(np.uint8)
        before = batch.position(0)
        try:
            batch.restore(changed)
        except ValueError:
            assert batch.position(0) == before
            outcomes.add("refused")
            continue
        outcomes.add("accepted")
        twin = batch.env(0)  # which reads it as a position, and derives all the rest afresh
        for _ in range(3):
            seen = twin.observe(twin.possible_agents[batch.seats[0]])
            assert np.array_equal(seen["observation"], batch.observations[0]), field
            assert np.array_equal(seen["action_mask"], batch.masks[0]), field
            assert np.array_equal(twin.state(), batch.state()[0]), field
            if not batch.finished[0]:
                actions = batch.random_actions()
                batch.step(actions), twin.step(actions[0])
    assert outcomes == {"accepted", "refused"}


def test_a_bad_snapshot_names_its_fault_and_changes_no_game():
    batch = batch_of("symbolix", {}, 3, steps=5)
    before, others = positions(batch), batch_of("symbolix", {}, 3, seed=1).snapshot()
    no_such_seat, stale = others.copy(), others.copy()
    no_such_seat["to_move"][2], stale["legal"][1] = 5, 0
    over = batch_of("symbolix", {}, 3, autoreset=False, on_illegal="lose")
    over.step([10**6] * 3)
    for snapshot, words in [
        (no_such_seat, "row 2 of the snapshot: .*to_move"),
        (stale, "row 1 of the snapshot was changed"),
        (others[:2], r"shape \(3,\)"),
        (batch_of("symbolix", {"players": 3}, 3).snapshot(), "other options: its players"),
        (batch_of("hexrot", {}, 3).snapshot(), "expected a snapshot of symbolix"),
        (before, "expected a snapshot of symbolix"),
        (over.snapshot(), "finished game"),
    ]:
        with pytest.raises(ValueError, match=words):
            batch.restore(snapshot)
    assert positions(batch) == before


def test_a_game_with_no_check_of_its_own_is_checked_as_positions_are():
    batch = batch_of("nim", {}, 2)
    snapshot = batch.snapshot()
    snapshot["sticks"][1] = 99
    with pytest.raises(ValueError, match=r"row 1 .*sticks"):
        batch.restore(snapshot)


@each_game
def test_resampling_and_the_state_are_those_of_the_environment(name, options):
    batch = batch_of(name, options, 6, steps=25)
    envs, seats = [batch.env(game) for game in range(6)], np.arange(6) % batch.game.players
    assert np.array_equal(batch.state(), [env.state() for env in envs])
    assert np.array_equal(batch.state([4, 1]), batch.state()[[4, 1]])
    assert all(envs[0].state_space.contains(row) for row in batch.state())
    seen = batch.observe(seats)
    batch.resample(seats, seeds=range(10, 16))
    assert positions(batch) == [env.resample(seats[i], 10 + i).position() for i, env in enumerate(envs)]
    assert all(map(np.array_equal, batch.observe(seats), seen))


def test_copies_of_one_game_are_resampled_apart_and_the_batchs_seed_repeats_it():
    def forks():
        batch = batch_of("symbolix", {}, 8, steps=10)
        batch.restore(batch.snapshot([0]).repeat(8))
        for _ in range(2):
            batch.resample(0, games=range(1, 8))
            yield from map(str, positions(batch))

    assert list(forks()) == list(forks()) and len(set(forks())) == 15


def test_the_slices_name_the_hidden_part():
    batch = batch_of("hexrot", {"max_card": 4}, 1, steps=2)
    shoe = batch.position(0)["shoe"]
    assert (4 * batch.state()[0, batch.state_slices["shoe_order"]]).tolist() == shoe + [0] * (80 - len(shoe))
    batch = batch_of("symbolix", {"secret_colours": True, "players": 3}, 1)
    colours = batch.state()[0, batch.state_slices["true_colours"]].reshape(6, 6)
    assert [COLOURS[row.argmax()] for row in colours[:3]] == batch.position(0)["colours"]
    assert batch.env(0).state_slices == batch.state_slices
    assert max(each.stop for each in batch.state_slices.values()) == batch.state().shape[1]
