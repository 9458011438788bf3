"""Scores as sums over cases, by linearisation.

A metric is a ratio of sums, so no case has a score of its own. But near the observed sums the
metric is almost linear in them, which gives each case an influence: how far it pulls the score.
The variance of a score is then that of a sum, and needs no resampling.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runtally.analysis.statistics.samples import Block, Integers, Numbers, Sample
from runtally.records.metrics import Metric


@dataclass(frozen=True)
class Estimate:
    """A metric on one block of a sample. A mean over groups is a list of these.

    Attributes:
        rows: The block's rows in the sample.
        values: Each output's score.
        influence: How far one case of each row pulls each output's score. It sums to zero.
        weight: The share of the metric's denominator that one case of each row holds.
        shift: What one case of each row adds to the change from the first outputs to the others.
        step: How far the score moves when its numerator gains one count.
    """

    rows: Integers
    values: Numbers
    influence: Numbers
    weight: Numbers
    shift: Numbers
    step: float


def estimate(
    metrics: Sequence[Metric], sample: Sample, block: Block, before: int = 0
) -> Estimate | None:
    """Score each output on a block, and linearise the scores.

    Args:
        metrics: The metric as each output's run defines it.
        sample: The sample that the block is part of.
        block: The cases to score.
        before: How many of the outputs, from the first, are the base of a comparison.

    Returns:
        None if the metric is undefined for any output.
    """
    values = output_scores(metrics, sample, block)
    if None in values:
        return None
    names = list(dict.fromkeys(name for metric in metrics for name in metric.counts_used))
    counts = np.nan_to_num(block.counts[:, :, [sample.names.index(name) for name in names]])
    times = sample.times[block.rows]
    sums = times @ counts
    terms = [terms_of(metric, names) for metric in metrics]
    influence = [
        own @ _gradient(*pair, total) for own, pair, total in zip(counts, terms, sums, strict=True)
    ]
    top, bottom = terms[-1]
    weight = counts.mean(axis=0) @ np.abs(bottom).sum(axis=0)
    shift = np.zeros(len(times))
    if before:
        # Midway between the sides, which stays put when a case's two results change places.
        midway = (sums[:before].mean(axis=0) + sums[before:].mean(axis=0)) / 2
        gaps = counts[before:].mean(axis=0) - counts[:before].mean(axis=0)
        shift = gaps @ _gradient(top, bottom, midway)
    total = times @ weight
    step = float(np.abs(top).max() / total)
    return Estimate(block.rows, np.array(values), np.array(influence), weight / total, shift, step)


def output_scores(metrics: Sequence[Metric], sample: Sample, block: Block) -> list[float | None]:
    """Score each output on a block. `metrics` is as for `estimate`."""
    times, values = sample.times[block.rows], []
    for metric, counts in zip(metrics, block.counts, strict=True):
        # Not a matrix product, which may round equal columns differently.
        sums = {n: (counts[:, sample.names.index(n)] * times).sum() for n in metric.counts_used}
        values.append(metric.value({n: None if np.isnan(s) else float(s) for n, s in sums.items()}))
    return values


def terms_of(metric: Metric, names: Sequence[str]) -> tuple[Numbers, Numbers]:
    """The weights of the counts above and below the line, with a row for each class."""
    top, bottom = np.array(
        [[[side.get(name, 0) for name in names] for side in pair] for pair in metric.fractions],
        dtype=float,
    ).swapaxes(0, 1)
    return top, bottom


def _gradient(top: Numbers, bottom: Numbers, sums: Numbers) -> Numbers:
    """How the mean of the defined ratios changes with each sum."""
    defined = bottom @ sums != 0
    top, bottom = top[defined], bottom[defined]
    above, below = (top @ sums)[:, None], (bottom @ sums)[:, None]
    gradient: Numbers = ((top - bottom * above / below) / below).mean(axis=0)
    return gradient
