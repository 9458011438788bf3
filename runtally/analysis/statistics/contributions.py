"""Where a metric changed: each group's and each tag's part of the change."""

from collections.abc import Iterator, Sequence

import numpy as np

from runtally.analysis.statistics.estimates import output_scores, terms_of
from runtally.analysis.statistics.samples import Block, Numbers, Sample
from runtally.analysis.statistics.significance import blocks_of, mean_score
from runtally.records.cases import ALL
from runtally.records.diffs import Contribution
from runtally.records.metrics import Metric

# A tag may have a value for every case, so only so many of the worst, and of the best, are kept.
_MOST_KEPT = 100
_ROUNDING = 1e-12


def contributions(metrics: Sequence[Metric], sample: Sample, before: int) -> list[Contribution]:
    """Divide a metric's change among the groups, and among the values of each tag.

    A group or a value that has every case, or adds nothing, is left out. The metric must be
    defined on the sample.

    Args:
        metrics: The metric as each output's run defines it.
        sample: The outputs' counts, with all their tags.
        before: How many outputs, from the first, are the base's.

    Returns:
        The worst first. Of two that add the same, the one with fewer cases comes first.
    """
    metric = metrics[-1]
    sign = 1 if metric.higher_is_better else -1
    found = [
        (round(sign * part / _ROUNDING), cases, tag, value, part, weight, block)
        for tag, value, (part, weight), block in _slices(metric, sample, before)
        if abs(part) > _ROUNDING
        and (cases := int(sample.times[block.rows].sum())) < sample.times.sum()
    ]
    found.sort(key=lambda one: one[:2])
    del found[_MOST_KEPT:-_MOST_KEPT]
    listed = []
    for _, cases, tag, value, part, weight, block in found:
        scores = output_scores(metrics, sample, block)
        old, new = mean_score(scores[:before]), mean_score(scores[before:])
        listed.append(Contribution(tag, value, float(part), float(weight), cases, old, new))
    return listed


def _slices(
    metric: Metric, sample: Sample, before: int
) -> Iterator[tuple[str | None, str, Numbers, Block]]:
    """Yield the tag, the value, the contribution and weight, and the block of each slice."""
    blocks = blocks_of(metric, sample, ALL)
    by_row = np.zeros((len(sample.times), 2))
    for block in blocks:
        by_row[block.rows] += _shares(metric, sample, before, block, block) / len(blocks)
    for group, block in sample.groups.items():
        if metric.covers(group):
            # A result may be divided among groups, so a group is not simply some of the rows.
            whole = block if metric.overall == "mean" else sample.whole
            shares = _shares(metric, sample, before, block, whole) / len(blocks)
            yield None, group, shares.sum(axis=0), block
    for name, tag in sample.tags.items():
        columns = (np.bincount(tag.codes, column[tag.rows]) for column in by_row.T)
        sums = np.column_stack(list(columns))
        order, rows = np.argsort(sums[:, 0]), list(tag.rows_by_value().values())
        for code in sorted({*order[:_MOST_KEPT], *order[-_MOST_KEPT:]}):
            yield name, tag.values[code], sums[code], sample.whole.among(rows[code])


def _shares(metric: Metric, sample: Sample, before: int, part: Block, whole: Block) -> Numbers:
    """For each row of `part`, what it adds to the change in `whole`, and its share of its size.

    A ratio `r = a / b` changes by exactly `(Δa - r̄ Δb) / b̄`, where a bar is the mean of the two
    sides. That is a sum over cases.
    """
    columns = [sample.names.index(name) for name in metric.counts_used]

    def sides(block: Block) -> Numbers:
        counts = np.nan_to_num(block.counts[:, :, columns]) * sample.times[block.rows, None]
        return np.array([counts[:before].mean(axis=0), counts[before:].mean(axis=0)])

    top, bottom = terms_of(metric, metric.counts_used)
    own = sides(part)
    sums = (own if part is whole else sides(whole)).sum(axis=1)
    defined = (sums @ bottom.T != 0).all(axis=0)
    if not defined.any():
        return np.zeros((len(part.rows), 2))
    top, bottom = top[defined], bottom[defined]
    below = sums @ bottom.T
    ratio, size = (sums @ top.T / below).mean(axis=0)[:, None], below.mean(axis=0)[:, None]
    change = (own[1] - own[0]) @ ((top - ratio * bottom) / size).mean(axis=0)
    return np.column_stack([change, own.mean(axis=0) @ (bottom / size).mean(axis=0)])
