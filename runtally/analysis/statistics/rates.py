"""The interval of one system's score."""

import math
from dataclasses import replace

import numpy as np

from runtally.analysis.statistics.estimates import estimate
from runtally.analysis.statistics.samples import Block, Sample
from runtally.analysis.statistics.variance import spread
from runtally.records.diffs import ALPHA, FEWEST_CASES
from runtally.records.metrics import Metric, Rate

# The normal distribution's 97.5th percentile.
_Z = 1.959963984540054


def rate_of(metric: Metric, sample: Sample, block: Block, *, is_share: bool = True) -> Rate:
    """Score the sample's one output on a block, with a 95% interval.

    A count out of a count gets Wilson's interval, for as many independent cases as the block is
    worth (Korn and Graubard). Any other ratio, such as a mean error, gets Student's.

    Args:
        metric: One count over another, as `Metric.is_proportion` says.
        sample: One output's counts.
        block: The cases to score.
        is_share: False for a plain number, even if its counts look like those of a share.
    """
    times = sample.times[block.rows]
    parts, wholes = (block.counts[0, :, sample.names.index(name)] for name in metric.counts_used)
    rate = Rate(float(times @ np.nan_to_num(parts)), float(times @ np.nan_to_num(wholes)))
    is_counted = ((parts % 1 == 0) & (parts >= 0) & (parts <= wholes)).all()
    is_independent = not sample.unit_tags or times.sum() <= 2
    if rate.value is not None and is_share and is_counted and is_independent and wholes.max() <= 1:
        # A short cut, since a breakdown may have thousands of slices.
        low, high = wilson_interval(rate.value, rate.whole)
        return replace(rate, low=low, high=high)
    scored = estimate([metric], sample, block)
    if scored is None or rate.value is None:
        return rate
    from scipy.special import stdtrit

    found = spread(sample, [scored], np.ones(1))
    variance, value = found.variance.value, rate.value
    quantile = float(stdtrit(found.variance.freedom, 1 - ALPHA / 2))
    rate = replace(rate, units=found.units)
    if not (is_share and is_counted):
        if times.sum() < FEWEST_CASES:
            return rate
        margin = quantile * math.sqrt(variance)
        return replace(rate, low=value - margin, high=value + margin)
    worth = rate.whole
    if variance and (found.is_clustered or wholes.max() > 1):
        worth = min(worth, value * (1 - value) / variance * (_Z / quantile) ** 2)
    low, high = wilson_interval(value, worth)
    if found.units:
        # Ten adjectives that all pass leave room for one in four that would fail, however many
        # cases each of them is in.
        unseen = wilson_interval(0, found.fewest_units)[1]
        low, high = min(low, 1 - unseen), max(high, unseen)
    return replace(rate, low=low, high=high)


def wilson_interval(share: float, cases: float) -> tuple[float, float]:
    """Wilson's 95% interval for a proportion, which holds for few cases and for 0 of n."""
    centre = share * cases + _Z**2 / 2
    margin = _Z * math.sqrt(cases * share * (1 - share) + _Z**2 / 4)
    low, high = (centre - margin) / (cases + _Z**2), (centre + margin) / (cases + _Z**2)
    return low if share else 0.0, high if share < 1 else 1.0
