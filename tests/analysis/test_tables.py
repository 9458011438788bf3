"""Rankings: who is called worse, and how runs, labels and metrics become rows and columns."""

import csv
import json

import pytest
from scipy import stats
from support import cli, spelling_files

from runtally import InputError


def run(bench, sizes, label=None, **wrong):
    """Each system is given as its number of mistakes by group, or None where it has no answers."""
    gold = {f"{group}{n}": f"{group} word" for group, size in sizes.items() for n in range(size)}
    systems = {
        name: {
            f"{group}{n}": "!absent" if count is None else "wxyz"
            for group, count in mistakes.items()
            for n in range(sizes[group] if count is None else count)
        }
        for name, mistakes in wrong.items()
    }
    return bench.run("spelling", label=label, **spelling_files(gold, **systems))


def rows(ranking):
    return [(row.rank, row.label, row.value and round(row.value, 6)) for row in ranking.standings]


def test_the_best_is_marked_and_so_are_those_not_significantly_worse(bench):
    run(bench, {"a": 90, "b": 10}, poor={"a": 30}, best={"b": 1}, close={"a": 4}, mid={"a": 9})
    board = bench.table(1)
    assert [(row.system, row.value, row.verdict) for row in board.standings] == [
        ("best", 0.99, "best"),
        ("close", 0.96, "tied"),
        ("mid", 0.91, "tied"),
        ("poor", 0.7, "worse"),
    ]
    # Four systems are six pairs. Corrected over three tests alone, `mid` would have p = 0.043.
    assert board.standings[3].p == pytest.approx(6 * stats.binomtest(1, 31).pvalue)
    assert board.standings[2].p == pytest.approx(5 * stats.binomtest(1, 10).pvalue)
    first = bench.table(1, average="macro").standings[0]
    assert (first.system, first.value) == ("close", pytest.approx((86 / 90 + 1) / 2))


def test_many_systems_put_no_floor_under_p(bench):
    gold = {f"k{n}": "g abcd" for n in range(40)}
    bad = {f"bad{s}": {f"k{n}": "abc"[: 1 + (n + s) % 3] for n in range(40)} for s in range(52)}
    bench.run("spelling", **spelling_files(gold, good={}, **bad))
    _, *others = bench.table(1, metric="likeness").standings
    assert {row.verdict for row in others} == {"worse"}


def test_a_system_scored_treebank_by_treebank_is_one_row(bench):
    run(bench, {"aa": 40}, mine={"aa": 30}, theirs={"aa": 30})
    run(bench, {"bb": 20}, mine={}, theirs={"bb": 15})
    run(bench, {"aa": 40, "bb": 20}, mine={"aa": 30}, theirs={"aa": 30, "bb": 15})
    for average in ("micro", "macro"):
        joined, whole = bench.table(1, 2, average=average), bench.table(3, average=average)
        assert [(r.label, r.value, r.values, r.p) for r in joined.standings] == [
            (r.label, r.value, r.values, r.p) for r in whole.standings
        ]
    assert (rows(joined), joined.warnings) == ([(1, "mine", 0.625), (2, "theirs", 0.25)], [])
    assert len(bench.table(1, 2, join=False).standings) == 4
    assert [row.label for row in bench.table(1, 3).standings if row.rank] == ["3:mine", "3:theirs"]
    with pytest.raises(InputError, match="runs 1 and 3 both score mine on aa"):
        bench.table(1, 3, join=True)


def test_runs_with_other_labels_are_joined_only_on_request(bench):
    run(bench, {"aa": 4}, "Irish", mine={"aa": 3})
    run(bench, {"bb": 4}, "Welsh", mine={})
    assert rows(bench.table(1, 2)) == [(None, "Welsh", 1), (None, "Irish", 0.25)]
    assert rows(bench.table(1, 2, join=True)) == [(1, "mine", 0.625)]


def test_a_missing_group_costs_the_rank_or_counts_as_zero(bench):
    run(bench, {"aa": 30}, full={"aa": 6}, part={})
    run(bench, {"bb": 30}, full={"bb": 6})
    run(bench, {"aa": 30, "bb": 30}, full={"aa": 6, "bb": 6}, part={"bb": None})
    run(bench, {"aa": 30, "bb": 30}, full={"aa": 6, "bb": 6}, part={"bb": 30})
    all_wrong = bench.table(4, average="macro").standings[1]
    for runs in ((1, 2), (3,)):
        usual, zeroed = bench.table(*runs), bench.table(*runs, missing="zero")
        assert rows(usual) == [(1, "full", 0.8), (None, "part", None)]
        assert "part has no rank, having no score in bb; --missing zero" in usual.warnings[-1]
        assert rows(zeroed) == [(1, "full", 0.8), (2, "part", 0.5)]
        part = zeroed.standings[1]
        assert (part.values, part.verdict, part.p) == (all_wrong.values, "worse", all_wrong.p)
    assert cli("table", 3, "--missing", "zero", "--average", "micro").returncode == 2


def test_a_row_takes_its_run_s_label(bench):
    run(bench, {"a": 4}, "big", model={})
    run(bench, {"a": 4}, model={"a": 1})
    run(bench, {"a": 4}, "old", model={"a": 2}, rules={"a": 3})
    assert [row.label for row in bench.table(1, 2, 3).standings] == [
        "big",
        "model",
        "old:model",
        "old:rules",
    ]


def test_several_metrics_are_columns_of_one_table(bench):
    run(bench, {"a": 20}, one={"a": 4}, two={"a": 16})
    metrics = ("--metric", "accuracy", "--metric", "likeness")
    lines = [line.split() for line in cli("table", 1, *metrics).stdout.splitlines()]
    assert lines[0] == ["Rank", "System", "accuracy", "(micro)", "likeness", "(macro)"]
    assert lines[2:4] == [["1", "one", "80.00*", "85.00*"], ["2", "two", "20.00", "40.00"]]
    assert cli("table", 1, *metrics, "--format", "latex").stdout.count("begin{tabular}") == 1
    _, row = csv.DictReader(cli("table", 1, *metrics, "--format", "csv").stdout.splitlines())
    assert (row["likeness (macro)"], row["accuracy verdict"]) == ("0.4", "worse")
    assert len(json.loads(cli("table", 1, *metrics, "--json").stdout)["tables"]) == 2


def test_a_run_s_systems_are_ranked_with_their_own_intervals(bench):
    run(bench, {"a": 40, "b": 10}, poor={"a": 20}, good={"b": 2}, same={"a": 2}, lost={"b": None})
    found = bench.scores(1)
    assert [(s.rank, s.system) for s in found] == [
        (1, "good"),
        (1, "same"),
        (3, "poor"),
        (None, "lost"),
    ]
    expected = stats.binomtest(30, 50).proportion_ci(method="wilson")
    assert (found[2].low, found[2].high) == pytest.approx(tuple(expected))
    (in_group,) = bench.scores("1:poor", "likeness", "a")
    assert in_group.low < in_group.value == 0.625 < in_group.high


def test_leaving_out_the_hard_treebank_wins_nothing(bench):
    run(bench, {"aa": 10, "bb": 10}, whole={"aa": 1, "bb": 8})
    run(bench, {"aa": 10}, part={"aa": 2})
    assert rows(bench.table(1, 2, average="macro")) == [(1, "whole", 0.55), (None, "part", None)]
