"""Methods with several seeds: their rows, their comparison, their IQM and their tables."""

import csv
import io
import json

import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import ludix
from ludix.arena.statistics import compare_runs, interquartile_mean, probability_of_improvement

SMALL, MEDIUM = "symbolix-small-v0", "symbolix-medium-v0"
SEEDS = ["tactician", "greedy", "search:8"]


def test_a_mapping_gives_each_name_the_result_that_it_gets_alone(cli):
    results = ludix.benchmark(SMALL, {"mine": SEEDS, "bot": "greedy"}, games=40)
    assert list(results) == ["mine", "bot"] and results["bot"] == ludix.benchmark(SMALL, "greedy", games=40)
    assert results["mine"] == ludix.benchmark(SMALL, SEEDS, games=40)
    words = ["benchmark", SMALL, "--method", "mine", *SEEDS, "--games", 40, "--method", "bot", "greedy"]
    assert cli(*words)[1] == f"{results}\n" and "This is a trial" in str(results)
    for form in ("markdown", "latex", "csv"):
        assert cli(*words, f"--{form}")[1] == getattr(results, f"as_{form}")()
    assert json.loads(cli(*words, "--json")[1])["mine"]["score"] == results["mine"].score
    for mistaken in (
        [],
        ["greedy", "--method", "a", "greedy"],
        ["--method", "a", "greedy"] * 2,
        ["--method", "a"],
    ):
        assert cli("benchmark", SMALL, *mistaken)[0]


def test_several_tasks_give_the_iqm_and_the_array_that_rliable_reads(cli):
    methods = {"mine": {SMALL: SEEDS, MEDIUM: SEEDS[::-1]}, "bot": "greedy"}
    results = ludix.benchmark([SMALL, MEDIUM], methods, games=20)
    mine, scores = results["mine"], results.score_arrays()["mine"]
    assert (
        scores.shape == (3, 2)
        and scores[2, 1] == ludix.benchmark(MEDIUM, "tactician", games=20).runs[0].score
    )
    assert mine.iqm == pytest.approx(np.sort(scores, axis=None)[1:-1].mean())
    assert mine.iqm_interval[0] < mine.iqm < mine.iqm_interval[1] and results["bot"].iqm_interval is None
    assert "too narrow" in str(results) and "too narrow" not in str(
        ludix.benchmark(SMALL, {"a": SEEDS}, games=2)
    )
    assert "IQM" in cli("benchmark", f"{SMALL},{MEDIUM}", "greedy", "--games", 2)[1]
    assert f"at {MEDIUM}/0" in cli("benchmark", f"{MEDIUM},{SMALL}", "--method", "a", "{task}/0")[2]
    for wrong in ({"a": {SMALL: "greedy"}}, {"a": {SMALL: "greedy", MEDIUM: SEEDS}}):
        with pytest.raises(ValueError, match="same number of seeds"):
            ludix.benchmark([SMALL, MEDIUM], wrong)


def test_the_bootstrap_resamples_runs_within_each_task():
    assert interquartile_mean(np.tile([0.1, 0.4, 0.6, 0.9], (5, 1))) == (0.5, (0.5, 0.5))


def test_two_methods_are_compared_over_their_seeds():
    found = ludix.compare(SMALL, ["tactician", "expert", "search:8"], ["greedy", "random"], games=400)
    welch = stats.ttest_ind(*found.scores, equal_var=False)
    assert found.interval == pytest.approx(np.clip(welch.confidence_interval(), -1, 1))
    assert found.p_value == pytest.approx(welch.pvalue) and found.probability_of_improvement == 1
    assert found.difference == pytest.approx(np.mean(found.scores[0]) - np.mean(found.scores[1]))
    assert "probability of improvement is 1.00" in str(found) and json.dumps(found.as_dict())
    assert ludix.compare(SMALL, "greedy", "random", games=20).probability_of_improvement is None
    with pytest.raises(ValueError, match="cannot count as two seeds"):
        ludix.compare(SMALL, ["greedy", "greedy"], "random")


def test_seeds_that_agree_or_stand_alone_still_get_an_interval():
    deals = np.random.default_rng(0).integers(2, size=(3, 100)) * 1.0
    for ours, theirs in ((deals[[0, 0]], deals[[1, 1]]), (deals[:1], deals[1:]), (deals[[0, 0]], deals[1:])):
        mean, (low, high), p_value = compare_runs(ours, theirs)
        assert low + 0.05 < mean < high - 0.05 and 0 < p_value <= 1
    assert probability_of_improvement(np.array([1, 2]), np.array([2, 0])) == 2.5 / 4


def test_names_stay_text_in_every_table():
    name = "=a|b_c & <i>*d*</i> [e](f) $5% \\input{x}\n~"
    results, shown = ludix.benchmark(SMALL, {name: "greedy"}, games=2), name.replace("\n", "\\n")
    tokens = MarkdownIt().enable("table").parse(results.as_markdown())
    cells = [token.children for token in tokens if token.type == "inline"]
    assert [(part.type, part.content) for part in cells[8]] == [("text", shown)]
    [row] = csv.DictReader(io.StringIO(results.as_csv()))
    assert row["method"] == f"'{shown}" and float(row["score"]) == results[name].score
    assert results.as_latex().splitlines()[4].partition(" & 1 & ")[0] == (
        r"=a\textbar{}b\_c \& \textless{}i\textgreater{}{*}d{*}\textless{}/i\textgreater{} {[}e](f) \$5\% "
        r"\textbackslash{}input\{x\}\textbackslash{}n\textasciitilde{}"
    )
