"""What a paper needs: a report's tables, the paired test, and curves with bands."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import ludix
from helpers import ROOT
from ludix.arena.statistics import head_to_head, paired_test

SIMULATION = runpy.run_path(str(ROOT / "benchmarks" / "coverage.py"))


@pytest.mark.parametrize(("agents", "players"), [(2, 2), (3, 2), (2, 4), (3, 3)])
def test_a_reports_tables_are_those_of_its_recorded_games(agents, players):
    names = ["tactician", "greedy", "random"][:agents]
    report = ludix.evaluate("symbolix", names, games=24, players=players, record="games.jsonl")
    records = list(ludix.load_records("games.jsonl"))
    seated = np.array([[names.index(name) for name in record.names] for record in records])
    won = np.array(
        [np.greater(each.rewards, 0) if any(each.rewards) else [1 / players] * players for each in records]
    )
    deal, seat = np.indices(seated.shape)
    deal //= len(records) // report.deals
    for agent, own in enumerate(report.agents):
        by_deal = [won[(seated == agent) & (deal == each)].mean() for each in range(report.deals)]
        by_seat = [won[(seated == agent) & (seat == each)].mean() for each in range(players)]
        assert report.deal_scores[:, agent] == pytest.approx(by_deal)
        assert report.seat_scores[agent] == pytest.approx(by_seat)
        assert np.mean(by_deal) == pytest.approx(own.score)
    if players == 2:
        met = (seated < 2).all(axis=1)
        assert report.matrix[0, 1] == pytest.approx(won[met][seated[met] == 0].mean())
    assert report.matrix[0, 1] > 0.5 and report.matrix[0, 1] + report.matrix[1, 0] == pytest.approx(1)


def test_an_agent_in_three_seats_is_level_with_an_equal_one_and_strangers_have_no_score():
    seated = np.tile([0, 1, 1, 1], (4, 1, 1))
    assert head_to_head(seated, np.eye(4)[:, None]).tolist() == [[0.5, 0.5], [0.5, 0.5]]
    assert np.isnan(head_to_head(np.array([[[0, 1]], [[1, 2]]]), np.array([[[1, 0]], [[1, 0]]]))[0, 2])


def test_the_json_holds_the_tables_and_no_nan(cli):
    _, output, _ = cli("eval", "hexrot", *["greedy", "random"] * 4, "--games", 1, "--json")
    found = json.loads(output, parse_constant=pytest.fail)
    assert np.shape(found["deal_scores"]) == (found["deals"], 8) and np.shape(found["seat_scores"]) == (8, 2)
    assert np.shape(found["matrix"]) == (8, 8) and None in found["matrix"][0]


def test_on_many_deals_the_paired_test_is_students():
    differences = np.random.default_rng(0).choice([-1, -0.5, 0, 0.5, 1], 1000)
    students, (_, interval, p_value) = stats.ttest_1samp(differences, 0), paired_test(differences)
    assert p_value == pytest.approx(students.pvalue, rel=0.01)
    assert interval == pytest.approx(tuple(students.confidence_interval()), abs=1e-4)
    assert paired_test(np.zeros(50))[2] == 1 and paired_test(np.array([1.0]))[2] > 0.05


@pytest.mark.parametrize("case", SIMULATION["CASES"][:5], ids=lambda case: case.name)
def test_it_rejects_about_5_in_100_true_nulls(case):
    assert 0.03 <= SIMULATION["false_alarms"](case, 1000) <= 0.07


def test_it_does_so_in_real_games():
    assert 0.02 <= SIMULATION["false_alarms_in_games"]("hexrot", 300, games=100) <= 0.08


def test_a_comparison_finds_a_true_difference_on_shared_deals():
    found = ludix.compare("symbolix", "tactician", "greedy", against="greedy", games=600, seed=2, players=3)
    first, second = found.reports
    assert first == ludix.evaluate("symbolix", "tactician", "greedy", games=600, seed=2, players=3)
    assert found.difference == pytest.approx(first.agents[0].score - second.agents[0].score)
    assert 0 < found.interval[0] < found.difference < found.interval[1] and found.p_value < 0.001
    assert f"tactician {first.agents[0].score:.1%}, greedy" in str(found)

    def lowest(observations, masks):
        return np.eye(masks.shape[1])[masks.argmax(axis=1)]

    same = ludix.compare("hexrot", lowest, lowest, against=lowest, games=200)
    ours, theirs = (report.deal_scores for report in same.reports)
    assert np.array_equal(ours, theirs) and (same.difference, same.p_value) == (0, 1)
    assert np.array_equal(*(report.seat_scores for report in same.reports))


def run_with(name, rows):
    Path(name).mkdir()
    lines = (json.dumps({"steps": steps, "seconds": steps / 10, "score": score}) for steps, score in rows)
    Path(name, "metrics.jsonl").write_text("\n".join(lines))
    return name


def test_a_group_is_drawn_as_its_mean_in_a_band_over_the_range_that_all_cover():
    runs = [
        run_with("a", [(0, 0.0), (50, None), (100, 0.4), (300, 0.9)]),
        run_with("b", [(0, 0.2), (200, 0.8)]),
    ]
    [axes] = ludix.plot_runs({"$pair$ <b>": runs, "_one": "a"}, "curves.svg").axes
    assert axes.lines[0].get_xydata() == pytest.approx(np.array([[0, 0.1], [100, 0.45], [200, 0.725]]))
    band = {(x, round(y, 3)) for x, y in axes.collections[0].get_paths()[0].vertices}
    assert band == {(x, y) for x in (0, 100, 200) for y in (0, 1)}  # two runs say next to nothing
    close = [run_with(f"c{seed}", [(0, 0.5 + seed / 100), (10, 0.6 + seed / 100)]) for seed in range(3)]
    [ends] = ludix.plot_runs({"close": close}).axes[0].collections[0].get_paths()
    expected = stats.ttest_1samp([0.5, 0.51, 0.52], 0).confidence_interval()
    assert sorted({y for x, y in ends.vertices if x == 0}) == pytest.approx(expected)
    assert len(axes.collections) == 1  # one run has no band
    assert "$pair$ &lt;b&gt; (n = 2)" in (svg := Path("curves.svg").read_text()) and "_one (n = 1)" in svg
    assert ludix.plot_runs({"a": "a"}, x="seconds").axes[0].lines[0].get_xdata().tolist() == [0, 10, 30]


def test_a_plot_that_cannot_be_drawn_says_why(short_run):
    assert len(ludix.plot_runs({"run": short_run}, metric="entropy").axes[0].lines[0].get_xdata()) > 10
    for groups, settings, words in [
        ([short_run], {}, "must map names to runs"),
        ({"none": []}, {}, "has no runs"),
        ({"run": short_run}, {"metric": "entrpy"}, "entropy"),
        ({"run": short_run}, {"path": "curves.txt"}, "type of picture"),
        ({"run": run_with("unrated", [(0, None)])}, {}, "eval_games=0"),
    ]:
        with pytest.raises(ValueError, match=words):
            ludix.plot_runs(groups, **settings)
