"""Tests and intervals, beside SciPy's and statsmodels' own."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from runtally.analysis.statistics.corrections import against_the_best, holm
from runtally.analysis.statistics.estimates import estimate
from runtally.analysis.statistics.rates import rate_of
from runtally.analysis.statistics.samples import Sample, Tag
from runtally.analysis.statistics.sign_flips import mcnemar
from runtally.analysis.statistics.significance import compare
from runtally.analysis.statistics.variance import spread
from runtally.records.metrics import Metric

NAMES = ["right", "gold", "system"]
COUNTS = {name: name for name in NAMES}
F1 = Metric("F1", COUNTS, {"right": 2}, {"gold": 1, "system": 1})
RECALL = Metric("recall", COUNTS, {"right": 1}, {"gold": 1})


def sample_of(*outputs, **tags):
    rows = np.arange(len(outputs[0]))
    units = {name: Tag(rows, codes, []) for name, codes in tags.items()}
    return Sample(NAMES, np.ones(len(rows), int), np.array(outputs, float), unit_tags=units)


def compared(metric, before, after, **tags):
    return compare([metric] * 2, sample_of(before, after, **tags), 1)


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


def test_holm_is_statsmodels():
    p_values = [0.01, 0.04, 0.03, 0.005, 0.6]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
    # Six systems have 15 pairs; the ten that were not tested could have had any p.
    padded = multipletests([*p_values, *[1] * 10], method="holm")[1]
    assert against_the_best(p_values) == pytest.approx(padded[:5])


@pytest.mark.parametrize(
    ("draw", "cases", "rates", "test"),
    [
        (parses, 14, (0.7, 0.8), "permutation"),
        (parses, 80, (0.8, 0.83), "permutation"),
        (parses, 1500, (0.8, 0.806), "permutation"),
        (verdicts, 400, (0.7, 0.76), "mcnemar"),
    ],
)
def test_independent_cases_agree_with_scipy_s_resampling(draw, cases, rates, test):
    before, after = draw(np.random.default_rng(1), cases, *rates)
    both = np.vstack([before, after])

    def change(old, new, axis):
        old, new = (both[rows.astype(int)].sum(axis=-2) for rows in (old, new))
        return 2 * (new[..., 0] / new[..., 1:].sum(-1) - old[..., 0] / old[..., 1:].sum(-1))

    rows = np.arange(cases), cases + np.arange(cases)
    shared = {"n_resamples": 4000, "batch": 200, "rng": 2}
    ours = compared(F1, before, after)
    p = stats.permutation_test(rows, change, permutation_type="samples", **shared).pvalue
    assert (ours.test, ours.p) == (test, pytest.approx(p, abs=0.01 + p / 5))
    if cases > 30:  # With fewer, the bootstrap's interval is too narrow.
        found = stats.bootstrap(rows, change, paired=True, method="percentile", **shared)
        low, high = found.confidence_interval
        assert (ours.low, ours.high) == pytest.approx((low, high), abs=0.06 * (high - low))


def test_a_few_cases_that_all_go_one_way_prove_nothing():
    before = np.tile([5, 10, 10], (1000, 1))
    after = before.copy()
    after[:4, 0] = 9
    assert compared(F1, before, after).p == pytest.approx(2 / 2**4)


def template(chance, adjectives=20, nouns=12):
    adjective, noun = np.indices((adjectives, nouns)).reshape(2, -1)
    rates = [
        (chance.uniform(0, 0.5, adjectives)[adjective] + chance.uniform(0, 0.5, nouns)[noun])
        for _ in range(2)
    ]
    return verdicts(chance, len(noun), *rates), adjective, noun


def regression(before, after, groups, **options):
    gaps = after[:, 0] - before[:, 0]
    model = sm.OLS(gaps, np.ones(len(gaps)))
    return model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True, **options)


@pytest.mark.parametrize("seed", range(5))
def test_one_tag_gives_statsmodels_cluster_robust_test(seed):
    (before, after), adjective, _ = template(np.random.default_rng(seed))
    ours, theirs = (
        compared(RECALL, before, after, adj=adjective),
        regression(before, after, adjective),
    )
    assert (ours.test, ours.units) == ("clustered", {"adj": 20})
    by_case = compared(RECALL, before, after).p
    assert ours.p == pytest.approx(max(theirs.pvalues[0], by_case))
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.conf_int()[0]))


@pytest.mark.parametrize("seed", range(3))
def test_two_tags_give_statsmodels_two_way_error(seed):
    (before, after), adjective, noun = template(np.random.default_rng(seed))
    sample = sample_of(before, after, adj=adjective, noun=noun)
    ours = spread(sample, [estimate([RECALL] * 2, sample, sample.whole, 1)], np.array([-1, 1]))
    theirs = regression(before, after, np.column_stack([adjective, noun]))
    assert ours.units == {"adj": 20, "noun": 12}
    assert ours.variance.value == pytest.approx(theirs.bse[0] ** 2)


def test_unequal_clusters_give_the_jackknife_s_error():
    chance = np.random.default_rng(3)
    document = np.repeat(np.arange(15), chance.integers(2, 60, 15))
    luck = [chance.uniform(0.3, 0.9, 15)[document] for _ in range(2)]
    before, after = verdicts(chance, len(document), *luck)
    sample, gaps = sample_of(before, after, document=document), after[:, 0] - before[:, 0]
    ours = spread(sample, [estimate([RECALL] * 2, sample, sample.whole, 1)], np.array([-1, 1]))
    moves = [gaps[document != left_out].mean() - gaps.mean() for left_out in range(15)]
    assert ours.variance.value == pytest.approx(14 / 15 * np.square(moves).sum())
    assert ours.variance.value > regression(before, after, document).bse[0] ** 2


@pytest.mark.parametrize("seeds", [(3, 3), (5, 5), (2, 6)])
def test_seeds_on_a_huge_test_set_give_welch_s_test(seeds):
    chance = np.random.default_rng(sum(seeds))
    old, new = chance.normal(0.70, 0.01, seeds[0]), chance.normal(0.72, 0.02, seeds[1])
    outputs = parses(chance, 40, *[0.5] * sum(seeds))
    for counts, rate in zip(outputs, [*old, *new], strict=True):
        counts[:, 1] *= 10**7
        counts[:, 0] = chance.binomial(counts[:, 1], rate)
    ours = compare([RECALL] * sum(seeds), sample_of(*outputs), seeds[0])
    welch = stats.ttest_ind(new, old, equal_var=False)
    assert (ours.test, ours.p) == ("seeds", pytest.approx(welch.pvalue, rel=0.01))
    assert (ours.low, ours.high) == pytest.approx(tuple(welch.confidence_interval()), abs=2e-4)


@pytest.mark.parametrize(("passed", "cases"), [(0, 12), (3, 9), (170, 200), (40, 40)])
def test_a_rate_of_independent_cases_has_wilson_s_interval(passed, cases):
    sample = sample_of(np.column_stack([np.arange(cases) < passed, *np.ones((2, cases))]))
    ours = rate_of(RECALL, sample, sample.whole)
    assert (ours.low, ours.high) == pytest.approx(
        proportion_confint(passed, cases, method="wilson")
    )


def test_a_mean_error_has_student_s_interval():
    errors = np.random.default_rng(5).exponential(3, 25)
    sample = sample_of(np.column_stack([errors, *np.ones((2, 25))]))
    ours = rate_of(RECALL, sample, sample.whole, is_share=False)
    assert (ours.low, ours.high) == pytest.approx(
        tuple(stats.ttest_1samp(errors, 0).confidence_interval())
    )
