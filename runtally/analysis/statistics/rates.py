"""The interval of one system's score."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from runtally.analysis.statistics.estimates import Estimate, estimate
from runtally.analysis.statistics.samples import Block, Sample
from runtally.analysis.statistics.significance import blocks_of
from runtally.analysis.statistics.variance import Z_95, spread, unseen_share
from runtally.records.cases import ALL
from runtally.records.diffs import ALPHA, FEWEST_CASES
from runtally.records.metrics import Metric, Rate, Units

# The lower and upper ends, and the tags that were taken as drawn by chance.
_Interval = tuple[float | None, float | None, Units]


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
        return Rate(rate.part, rate.whole, *wilson_interval(rate.value, rate.whole))
    if rate.value is None or not (scored := estimate([metric], sample, block)):
        return rate
    most = rate.whole if is_share and is_counted else None
    low, high, units = _interval(sample, [scored], most, is_exact=wholes.max() <= 1)
    return replace(rate, low=low, high=high, units=units)


def score_interval(metric: Metric, sample: Sample, group: str, *, is_share: bool) -> _Interval:
    """Give any metric of the sample's one output a 95% interval, and say what its units were.

    The ends are None where the metric is undefined, or there are too few cases.
    """
    blocks = blocks_of(metric, sample, group) if group in (ALL, *sample.groups) else []
    if metric.is_proportion and len(blocks) == 1:
        rate = rate_of(metric, sample, blocks[0], is_share=is_share)
        return rate.low, rate.high, rate.units
    estimates = [one for block in blocks if (one := estimate([metric], sample, block))]
    if not estimates or len(estimates) < len(blocks):
        return None, None, {}
    # A share is worth at most as many independent cases as it has counts.
    most = len(estimates) ** 2 / sum(one.step for one in estimates) if is_share else None
    return _interval(sample, estimates, most, is_exact=False)


def _interval(
    sample: Sample, estimates: Sequence[Estimate], most: float | None, *, is_exact: bool
) -> _Interval:
    """Give Wilson's interval for `most` independent cases or fewer; without `most`, Student's.

    With `is_exact` each case is one trial, so only a tag can make the cases worth less.
    """
    from scipy.special import stdtrit

    found = spread(sample, estimates, np.ones(1))
    variance, value = found.variance.value, float(np.mean([one.values for one in estimates]))
    quantile = float(stdtrit(found.variance.freedom, 1 - ALPHA / 2))
    if most is None or not 0 <= value <= 1:
        if min(sample.times[one.rows].sum() for one in estimates) < FEWEST_CASES:
            return None, None, found.units
        margin = quantile * math.sqrt(variance)
        return value - margin, value + margin, found.units
    if variance and (found.is_clustered or not is_exact):
        most = min(most, value * (1 - value) / variance * (Z_95 / quantile) ** 2)
    low, high = wilson_interval(value, max(most, 1))
    if found.units or not is_exact:
        # Ten adjectives that all pass leave room for one in four that would fail, however many
        # cases each of them is in.
        unseen = unseen_share(found.fewest_units)
        low, high = min(low, 1 - unseen), max(high, unseen)
    return low, high, found.units


def wilson_interval(share: float, cases: float) -> tuple[float, float]:
    """Wilson's 95% interval for a proportion, which holds for few cases and for 0 of n."""
    centre = share * cases + Z_95**2 / 2
    margin = Z_95 * math.sqrt(cases * share * (1 - share) + Z_95**2 / 4)
    low, high = (centre - margin) / (cases + Z_95**2), (centre + margin) / (cases + Z_95**2)
    return low if share else 0.0, high if share < 1 else 1.0
