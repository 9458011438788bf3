"""Whether a difference is real: its p-value, its interval, and what could have been detected."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from runtally.analysis.statistics.estimates import Estimate, estimate, output_scores
from runtally.analysis.statistics.samples import Block, Numbers, Sample
from runtally.analysis.statistics.sign_flips import sign_flip_test
from runtally.analysis.statistics.variance import (
    Spread,
    Variance,
    merged_rows,
    satterthwaite,
    sole_unit,
    spread,
    unseen_share,
)
from runtally.records.cases import ALL
from runtally.records.diffs import ALPHA, FEWEST_CASES, POWER, Delta
from runtally.records.metrics import Metric

# With fewer differing cases than this, their variance is often too small by luck.
_MANY_DIFFERING = 30
# Five cases that all go one way have p = 0.0625.
_FEWEST_TO_DETECT = 6
# Counts that differ by less are the same but for rounding.
_ROUNDING = 1e-9


def compare(metrics: Sequence[Metric], sample: Sample, before: int, group: str = ALL) -> Delta:
    """Measure and test how a metric differs between two configurations.

    Args:
        metrics: The metric as each output's run defines it.
        sample: The outputs' counts: first the base's, then the other configuration's.
        before: How many outputs are the base's. Several on a side are its seeds.
        group: The group to score, or `all`.

    Returns:
        The difference of the sides' mean scores, without `p_adjusted` and `verdict`.
    """
    metric, blocks = metrics[-1], blocks_of(metrics[-1], sample, group)
    found = [estimate(metrics, sample, block, before) for block in blocks]
    estimates = [one for one in found if one]
    if not estimates or len(estimates) < len(found):
        scores = [output_scores(metrics, sample, block) for block in blocks]
        old = mean_score([value for values in scores for value in values[:before]])
        new = mean_score([value for values in scores for value in values[before:]])
        return Delta(metric.name, group, old, new, None)
    values = np.mean([one.values for one in estimates], axis=0)
    old, new = (math.fsum(side) / len(side) for side in (values[:before], values[before:]))
    delta = Delta(metric.name, group, old, new, new - old)
    return delta if metric.descriptive else _tested(delta, sample, estimates, before)


def verdict_of(metric: Metric, delta: Delta, p: float | None) -> Literal["better", "worse"] | None:
    """Say which way a change goes, if `p` (after any correction) puts it beyond chance."""
    if p is None or p >= ALPHA or not delta.delta:
        return None
    return "better" if (delta.delta > 0) == metric.higher_is_better else "worse"


def blocks_of(metric: Metric, sample: Sample, group: str) -> list[Block]:
    """List the blocks whose mean score is a metric in a group: one, but for a macro average."""
    if group != ALL:
        return [sample.groups[group]]
    if metric.overall == "mean":
        return [block for name, block in sample.groups.items() if metric.covers(name)]
    return [sample.whole]


def case_shifts(sample: Sample, estimates: Sequence[Estimate]) -> Numbers:
    """What one case of each of the sample's rows adds to the difference."""
    shifts = np.zeros(len(sample.times))
    for one in estimates:
        shifts[one.rows] += np.where(np.abs(one.shift) > one.step * _ROUNDING, one.shift, 0)
    return shifts / len(estimates)


def _tested(delta: Delta, sample: Sample, estimates: Sequence[Estimate], before: int) -> Delta:
    """Give a difference its p-value, its interval and the change that could have been detected."""
    from scipy.special import stdtr, stdtrit

    change, after = delta.delta or 0, len(estimates[0].values) - before
    rows = merged_rows(estimates)[0]
    cases = int(sample.times[rows].sum())
    if tag := sole_unit(sample, rows):
        return replace(delta, p=1.0, test="clustered", cases=cases, units={tag: 1})
    shifts = case_shifts(sample, estimates)
    differing = np.flatnonzero(shifts)
    p, test = sign_flip_test(shifts[differing], sample.times[differing])
    delta = replace(delta, p=p, test=test, cases=cases)

    over_cases = spread(sample, estimates, np.repeat([-1 / before, 1 / after], [before, after]))
    variance, has_seeds = over_cases.variance, before + after > 2
    if has_seeds:
        variance = _with_seeds(variance, sample, estimates, before)
    if (over_cases.is_clustered or has_seeds) and variance.value:
        score = abs(change) / math.sqrt(variance.value)
        # Never below the test on single cases, which is exact where the data are few.
        p = max(p, 2 * float(stdtr(variance.freedom, -score)))
        delta = replace(delta, p=p, test="seeds" if has_seeds else "clustered")

    # With no variance at all, the units still are only so many.
    freedom = variance.freedom if variance.value else max(over_cases.fewest_units - 1, 1)
    quantile, power = map(float, stdtrit(freedom, [1 - ALPHA / 2, POWER]))
    step = _typical_step(over_cases, estimates)
    detectable = _detectable(variance.value, step, over_cases.fewest_units, quantile + power)
    delta = replace(delta, units=over_cases.units, fixed=over_cases.fixed)
    delta = replace(delta, detectable=detectable) if cases >= _FEWEST_TO_DETECT else delta
    if min(sample.times[one.rows].sum() for one in estimates) < FEWEST_CASES:
        return delta
    # As if one more unit differed, after Agresti and Min: an interval must not shrink to a point.
    is_thin = sample.times[differing].sum() < _MANY_DIFFERING or variance.value < step**2
    margin = quantile * math.sqrt(variance.value + (step**2 if is_thin else 0))
    margin = max(margin, abs(change)) if p >= ALPHA else margin
    # Ten adjectives that all moved alike leave room for one in four that would not have.
    unmoved = change * (1 - unseen_share(over_cases.fewest_units)) if over_cases.units else change
    return replace(delta, low=min(change - margin, unmoved), high=max(change + margin, unmoved))


def _with_seeds(
    over_cases: Variance, sample: Sample, estimates: Sequence[Estimate], before: int
) -> Variance:
    """Add the variance from seed to seed to that from test set to test set.

    Both hold the noise of a seed on a case, which is therefore counted once.
    """
    values = np.mean([one.values for one in estimates], axis=0)
    sides = [side for side in (slice(before), slice(before, None)) if len(values[side]) > 1]
    parts, residual = [], 0.0
    for side in sides:
        seeds = len(values[side])
        # A side with one output would vary with its seed too: take it to vary as the other does.
        share = 1 / seeds + (len(sides) == 1)
        parts.append(Variance(float(values[side].var(ddof=1)) * share, seeds - 1))
        for one in estimates:
            noise = sample.times[one.rows] @ one.influence[side].var(axis=0, ddof=1)
            residual += float(noise) / seeds / len(estimates) ** 2
    over_seeds = sum(part.value for part in parts)
    total = max(over_seeds, residual) + max(over_cases.value - residual, 0)
    rest = Variance(total - over_seeds, over_cases.freedom)
    return Variance(total, satterthwaite(total, [*parts, rest]))


def _typical_step(over_cases: Spread, estimates: Sequence[Estimate]) -> float:
    """How far one more differing unit would move the difference."""
    if over_cases.typical_shift:
        return over_cases.typical_shift
    if over_cases.units:
        return 1 / over_cases.fewest_units
    return sum(one.step for one in estimates) / len(estimates) ** 2


def _detectable(variance: float, step: float, units: float, errors: float) -> float:
    """The change that lies `errors` standard errors from zero.

    A change brings variance of its own, since it is made of units that differ, each by `step`.
    If they are all new, that is `change * step - change^2 / units`, which outputs that hardly
    differ must allow for. Where many differ already, some only change sides: we take half as new.
    """
    shrinking = 1 + errors**2 / units
    all_new = errors**2 * step / shrinking
    return max(all_new, all_new / 4 + math.sqrt(all_new**2 / 16 + errors**2 * variance))


def mean_score(values: Sequence[float | None]) -> float | None:
    """Average the seeds' scores. The mean is undefined if any of them is."""
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known and len(known) == len(values) else None
