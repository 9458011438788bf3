"""Intervals and p-values, against SciPy and against chance."""

import random

import numpy as np
import pytest
from scipy import stats
from support import spelling_files

from runtally.analysis.statistics.significance import Paired, add_significance, holm, mcnemar
from runtally.records.diffs import Delta
from runtally.records.metrics import Metric

NAMES = ["right", "gold", "system"]
COUNTS = {name: name for name in NAMES}
F1 = Metric("F1", COUNTS, {"right": 2}, {"gold": 1, "system": 1})
RECALL = Metric("recall", COUNTS, {"right": 1}, {"gold": 1})


def add_significanced(metric, before, after):
    def value(counts):
        return metric.value(dict(zip(NAMES, counts.sum(axis=0), strict=True)))

    delta = Delta(metric.name, "all", value(before), value(after), value(after) - value(before))
    kinds, times = np.unique(np.hstack([before, after]).astype(float), axis=0, return_counts=True)
    paired = {"all": Paired(kinds[:, :3], kinds[:, 3:], times)}
    return add_significance([delta], {metric.name: (metric, metric)}, NAMES, paired)[0]


def parses(chance, cases, *rates):
    gold = chance.integers(3, 30, cases)
    return [
        np.column_stack([chance.binomial(gold, rate), gold, gold + chance.integers(0, 3, cases)])
        for rate in rates
    ]


def verdicts(chance, cases, *rates):
    ones = np.ones(cases)
    return [np.column_stack([chance.random(cases) < rate, ones, ones]) for rate in rates]


@pytest.mark.parametrize(
    "split", [(0, 0), (1, 0), (0, 6), (3, 4), (12, 30), (500, 430), (500_000, 497_500), (0, 5000)]
)
def test_mcnemar_is_scipy_s_exact_binomial_test(split):
    expected = stats.binomtest(split[0], sum(split)).pvalue if sum(split) else 1
    assert mcnemar(*split) == pytest.approx(expected, rel=1e-6)


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])


@pytest.mark.parametrize(
    ("draw", "cases", "rates", "test"),
    [
        (parses, 60, (0.8, 0.83), "permutation"),
        (parses, 2500, (0.8, 0.805), "permutation"),
        (verdicts, 400, (0.7, 0.76), "mcnemar"),
    ],
)
def test_intervals_and_p_values_agree_with_scipy(draw, cases, rates, test):
    before, after = draw(np.random.default_rng(1), cases, *rates)
    metric = F1 if draw is parses else RECALL
    both = np.vstack([before, after])

    def change(old, new, axis):
        old, new = (both[rows.astype(int)].sum(axis=-2) for rows in (old, new))
        return 2 * (new[..., 0] / new[..., 1:].sum(-1) - old[..., 0] / old[..., 1:].sum(-1))

    rows = np.arange(cases), cases + np.arange(cases)
    shared = {"n_resamples": 4000, "batch": 200, "rng": 2}
    interval = stats.bootstrap(rows, change, paired=True, method="percentile", **shared)
    p = stats.permutation_test(rows, change, permutation_type="samples", **shared).pvalue
    ours = add_significanced(metric, before, after)
    low, high = interval.confidence_interval
    assert ours.test == test
    assert (ours.low, ours.high) == pytest.approx((low, high), abs=0.06 * (high - low))
    assert ours.p == pytest.approx(p, abs=0.01 + p / 5)
    assert ours == add_significanced(metric, before, after)


@pytest.mark.parametrize(
    ("draw", "metric", "cases"), [(parses, F1, 15), (verdicts, RECALL, 1500)], ids=["F1", "passes"]
)
def test_about_one_in_twenty_equal_pairs_comes_out_significant(draw, metric, cases):
    chance = np.random.default_rng(7)
    found = [add_significanced(metric, *draw(chance, cases, 0.7, 0.7)).verdict for _ in range(600)]
    assert 0.03 <= 1 - found.count(None) / len(found) <= 0.07


def test_a_few_cases_that_all_go_one_way_prove_nothing():
    before = np.tile([5, 10, 10], (1000, 1))
    after = before.copy()
    after[:4, 0] = 9
    assert add_significanced(F1, before, after).p == pytest.approx(2 / 2**4, abs=0.01)


def run_with_mistakes(bench, sizes, **wrong):
    """Each system is given as the numbers of the cases that it fails, by group."""
    gold = {f"{group}{n}": f"{group} word" for group, size in sizes.items() for n in range(size)}
    systems = {
        name: {f"{group}{n}": "wxyz" for group, numbers in mistakes.items() for n in numbers}
        for name, mistakes in wrong.items()
    }
    return bench.run("spelling", **spelling_files(gold, **systems))


def test_a_diff_tests_each_group_with_holm_and_says_where(bench):
    new = {"neg": range(20), "rest": range(1, 8), "few": [0]}
    run_with_mistakes(bench, {"neg": 30, "rest": 100, "few": 9}, old={"rest": [0]}, new=new)
    diff = bench.diff(1)
    deltas = {delta.group: delta for delta in diff.pairs[0].main_deltas}
    raw = {"all": (1, 29), "neg": (0, 20), "rest": (1, 8), "few": (0, 1)}
    for group, factor in {"all": 1, "neg": 3, "rest": 2, "few": 1}.items():
        p = stats.binomtest(*raw[group]).pvalue
        assert (deltas[group].p, deltas[group].p_adjusted) == pytest.approx((p, p * factor))
    assert [group for group, delta in deltas.items() if delta.verdict] == ["neg", "all"]
    assert deltas["all"].low < deltas["all"].delta < deltas["all"].high < 0
    assert (deltas["few"].cases, deltas["few"].low, deltas["few"].high) == (9, None, None)
    spot = diff.pairs[0].hotspots[0]
    assert (spot.name, spot.count, spot.total, spot.cases, spot.compared) == (
        "neg",
        20,
        28,
        30,
        139,
    )
    diff.select(1, group="neg")
    assert {difference.group for difference in diff.differences()} == {"neg"}
    diff.select(1, tag=("letters", "w"))
    assert diff.listed == 29
    diff.select(1, tag=("letters", "q"))
    assert diff.listed == 0


def test_a_mean_of_groups_is_resampled_group_by_group(bench):
    chance = random.Random(3)
    sizes = {"big": 200, "small": 12}
    old, new = (
        {group: chance.sample(range(size), size // part) for group, size in sizes.items()}
        for part in (4, 2)
    )
    run_with_mistakes(bench, sizes, old=old, new=new)
    ours = next(
        d for d in bench.diff(1).pairs[0].deltas if (d.name, d.group) == ("likeness", "all")
    )
    gaps = [
        [0.75 * ((n in old[group]) - (n in new[group])) for n in range(size)]
        for group, size in sizes.items()
    ]
    expected = stats.bootstrap(
        gaps, lambda a, b, axis: (a.mean(axis) + b.mean(axis)) / 2, method="percentile", rng=1
    )
    assert (ours.low, ours.high) == pytest.approx(tuple(expected.confidence_interval), abs=0.015)


def test_a_case_in_two_groups_is_one_case(bench):
    run_with_mistakes(bench, {"g+h": 12}, old={}, new={"g+h": range(5)})
    deltas = {(d.name, d.group): d for d in bench.diff(1).pairs[0].deltas}
    whole = deltas["accuracy", "all"]
    assert (whole.cases, whole.p, deltas["accuracy", "h"].cases) == (12, pytest.approx(2 / 32), 12)
    assert deltas["likeness", "all"].p is None


def test_the_table_marks_the_best_and_those_not_significantly_worse(bench):
    wrong = {"poor": {"a": range(30)}, "best": {"b": [0]}, "close": {"a": range(4)}}
    run_with_mistakes(bench, {"a": 90, "b": 10}, **wrong)
    board = bench.table(1)
    assert [(row.rank, row.system, row.value, row.verdict) for row in board.standings] == [
        (1, "best", 0.99, "best"),
        (2, "close", 0.96, "tied"),
        (3, "poor", 0.7, "worse"),
    ]
    assert board.standings[2].p == pytest.approx(2 * stats.binomtest(1, 31).pvalue)
    first = bench.table(1, average="macro").standings[0]
    assert (first.system, first.value) == ("close", pytest.approx((86 / 90 + 1) / 2))
