"""`collect`, and a record's transitions."""

import numpy as np
import pytest

import ludix
from helpers import SOME_OPTIONS, random_game


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS)
def test_a_records_transitions_are_what_each_mover_saw_did_and_got(name, options):
    *_, played = random_game(name, options, 5)
    played.record().save("game.jsonl")
    record, env = ludix.load_record("game.jsonl"), ludix.make_env(name, **options)
    arrays = record.transitions()
    env.start_from(record)
    for row, (seat, move) in enumerate(record.moves):
        seen, action = env.last()[0], env.parse_move(move)
        assert np.array_equal(arrays["observations"][row], seen["observation"])
        assert np.array_equal(arrays["masks"][row], seen["action_mask"])
        assert (arrays["actions"][row], arrays["seats"][row]) == (action, seat)
        assert arrays["returns"][row] == pytest.approx(played.rewards[f"player_{seat}"])
        env.step(action)
    assert env.position() == played.position() and {len(array) for array in arrays.values()} == {row + 1}


def test_a_record_with_no_moves_gives_empty_arrays_and_one_of_other_options_is_refused():
    record = next(random_game("hexrot", {}, 0)).record()
    assert record.transitions()["observations"].shape == (0, 128)
    with pytest.raises(ValueError, match="the record is of"):
        ludix.make_env("hexrot", max_card=3).start_from(record)


@pytest.mark.parametrize(("name", "players"), [("hexrot", 2), ("symbolix", 2), ("symbolix", 5)])
def test_a_data_set_holds_whole_games_and_can_be_stored(name, players):
    options = {"players": players} if name == "symbolix" else {}
    found = ludix.collect(name, "greedy", "random", games=41, seed=3, **options)
    np.savez("games.npz", **found)
    again = ludix.collect(name, "greedy", "random", games=41, seed=3, **options)
    with np.load("games.npz", allow_pickle=False) as stored:
        assert all(np.array_equal(stored[key], again[key]) for key in found)
    games, seats, agents, returns = (found[key] for key in ("games", "seats", "agents", "returns"))
    assert np.unique(games).tolist() == list(range(41)) and (np.diff(games) >= 0).all()
    assert found["masks"][np.arange(len(games)), found["actions"]].all()
    assert set(seats[agents == 0]) == set(range(players))
    assert returns[agents == 0].mean() > 0.2 > 0 > returns[agents == 1].mean()
    for game in range(41):
        each_seats = set(zip(seats[games == game], returns[games == game], strict=True))
        assert len(each_seats) == len(set(seats[games == game]))
        assert len(each_seats) < players or sum(own for _, own in each_seats) == pytest.approx(0, abs=1e-6)
    other = ludix.collect(name, "greedy", "random", games=41, seed=4, **options)
    assert not np.array_equal(other["actions"], found["actions"])


def test_one_agent_can_fill_every_seat():
    found = ludix.collect("symbolix", "greedy", games=3, players=3)
    assert set(found["seats"]) == {0, 1, 2} and not found["agents"].any()


def test_too_large_a_set_is_refused_before_the_agent_plays_and_the_advice_fits(monkeypatch):
    def never(observations, masks):
        pytest.fail("it played")

    monkeypatch.setattr("ludix.tools.collecting.memory_limit", lambda: 2e8)
    with pytest.raises(ValueError, match=r"take about [\d,.]+ GB, and the limit here is 0.1 GB"):
        ludix.collect("symbolix", never, games=1_000_000)
    with pytest.raises(ValueError, match="collect up to") as refusal:
        ludix.collect("symbolix", "greedy", games=10_000)
    advised = int(str(refusal.value).split("up to ")[1].split()[0].replace(",", ""))
    assert (
        5e7 < sum(each.nbytes for each in ludix.collect("symbolix", "greedy", games=advised).values()) < 1e8
    )
