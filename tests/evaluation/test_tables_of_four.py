"""What a report says of the order round the table, and of how much it rests on."""

import json

import numpy as np
import pytest

import ludix
from ludix.arena.evaluation import MOST_RECORDED_GAMES, deals_for, default_games
from ludix.arena.seating import games_in_a_deal

THREE = {"a": "tactician", "b": "greedy", "c": "random"}


def test_scores_after_and_lengths_are_what_the_records_show():
    options = {"players": 3, "board": "small", "games": 60}
    report = ludix.evaluate("symbolix", THREE, record="games.jsonl", **options)
    records, found = ludix.load_records("games.jsonl"), {}
    for record in records:
        for seat, name in enumerate(record.names):
            share = record.rewards[seat] > 0 if any(record.rewards) else 1 / 3
            found.setdefault((name, record.names[seat - 1]), []).append(share)
    expected = [[np.mean(found.get((own, before), np.nan)) for before in THREE] for own in THREE]
    assert len(found) == 6 and report.scores_after == pytest.approx(np.array(expected), nan_ok=True)
    unrecorded = ludix.evaluate("symbolix", THREE, **options)
    assert report.lengths.tolist() == unrecorded.lengths.tolist() == [len(each.moves) for each in records]


def test_lengths_are_counted_in_every_batch(monkeypatch):
    monkeypatch.setattr("ludix.arena.matches.GAMES_AT_ONCE", 8)
    report = ludix.evaluate("hexrot", "perfect", "perfect", games=20)
    assert report.lengths.tolist() == [40] * 20


def test_the_seat_after_a_weak_player_wins_and_the_report_prints_it():
    report = ludix.evaluate("symbolix", "greedy", "tactician", players=4, games=200)
    (_, _), (after_greedy, after_itself) = report.scores_after
    assert after_greedy > 0.7 and after_itself < 0.15
    assert all(words in str(report) for words in ("after greedy", f"{after_greedy:.1%}", "One rating cannot"))
    of_two = str(ludix.evaluate("symbolix", "greedy", "tactician", games=2))
    assert "after" not in of_two and "actions" in of_two


def test_a_given_order_is_kept_in_every_rotation(cli):
    words = "eval symbolix tactician greedy random --players 3 --games 12 --order given --json"
    report = json.loads(cli(*words.split(), "--record", "games.jsonl")[1])
    tables = {"".join(name[0] for name in record.names) for record in ludix.load_records("games.jsonl")}
    assert tables == {"tgr", "grt", "rtg"} and report["order"] == "given"
    met = [[score is not None for score in row] for row in report["scores_after"]]
    assert met == [[False, False, True], [True, False, False], [False, True, False]]
    with pytest.raises(ValueError, match="unknown order"):
        ludix.evaluate("symbolix", "greedy", "random", order="fixed")


def test_by_default_a_tournament_rests_on_enough_deals():
    five = ["random"] * 5
    assert ludix.evaluate("symbolix", five, players=4, board="medium").deals == 100
    assert ludix.evaluate("symbolix", five, players=4, board="medium", games=200).deals == 13
    assert ludix.evaluate("hexrot", "random", "random").games == 1000
    recorded = deals_for(default_games(200, 28, 4, True), 28, 4, True)
    assert 0.98 < recorded * games_in_a_deal(28, 4) / MOST_RECORDED_GAMES <= 1
