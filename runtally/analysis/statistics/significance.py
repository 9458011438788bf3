"""Whether a difference is real: paired intervals and tests on the stored counts, in NumPy."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from runtally.records.cases import ALL
from runtally.records.diffs import ALPHA, FEWEST_CASES, Delta
from runtally.records.metrics import Metric

Numbers = NDArray[np.float64]
# One metric as the first and as the second system's run defines it.
Definitions = tuple[Metric, Metric]

_SEED = 0
_MANY_RESAMPLES, _FEW_RESAMPLES, _MANY_KINDS = 10_000, 1_000, 2_000
_WEIGHTS_A_BLOCK = 1_000_000
# Sums in another order differ in their last bits, and a tie must count as one.
_TIE = 1e-12


@dataclass(frozen=True)
class Paired:
    """Two systems' counts on the same cases. A row stands for `times` cases that are alike."""

    before: Numbers
    after: Numbers
    times: NDArray[np.int64]

    @property
    def cases(self) -> int:
        return int(self.times.sum())

    def summed(self, counts: Numbers) -> Numbers:
        """Not a matrix product, which may round equal columns differently."""
        sums: Numbers = (counts * self.times[:, None]).sum(axis=0)
        return sums


def add_significance(
    deltas: Sequence[Delta],
    metrics: Mapping[str, Definitions],
    names: Sequence[str],
    by_group: Mapping[str, Paired],
) -> list[Delta]:
    """The deltas with their intervals, p-values and verdicts. `names` are the counts' columns."""
    if ALL not in by_group:
        return list(deltas)
    # Holm multiplies by the number of groups, so p must be able to fall that far.
    floor = math.ceil(2 * len(by_group) / ALPHA)
    large = len(by_group[ALL].times) > _MANY_KINDS
    size = max(_FEW_RESAMPLES if large else _MANY_RESAMPLES, floor)
    found = {(delta.name, delta.group): delta for delta in deltas}
    tested = {name: pair for name, pair in metrics.items() if not pair[1].descriptive}
    means = {name: _Mean() for name, pair in tested.items() if pair[1].overall == "mean"}
    # Groups are resampled apart, which for a mean is right only if no case is in two of them.
    total = sum(part.cases for part in by_group.values())
    apart = total <= 2 * by_group[ALL].cases
    for number, group in enumerate(sorted(by_group, key=lambda group: (group == ALL, group))):
        # Where one group is everything, `all` shares its draws and so its figures.
        if not (number == 1 and group == ALL and 2 * by_group[ALL].cases == total):
            sample = _Sample(by_group[group], names, size, number)
        for name, pair in tested.items():
            delta = found.get((name, group))
            if delta is None or delta.delta is None:
                continue
            if name in means and group == ALL:
                if apart:
                    found[name, group] = means[name].applied(replace(delta, cases=sample.cases))
                continue
            found[name, group] = sample.applied(delta, pair)
            if name in means:
                means[name].add(sample, pair)
    for name, (_, metric) in tested.items():
        mine = [delta for delta in found.values() if delta.name == name and delta.p is not None]
        for family in ([d for d in mine if d.group == ALL], [d for d in mine if d.group != ALL]):
            for delta, p in zip(family, holm([d.p or 0 for d in family]), strict=True):
                found[name, delta.group] = _concluded(delta, p, metric)
    return list(found.values())


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def mcnemar(gained: int, lost: int) -> float:
    """Exact and two-sided: the chance of so uneven a split from a fair coin."""
    total, fewer = gained + lost, min(gained, lost)
    if abs(gained - lost) <= 1:
        return 1.0
    ways = math.lgamma(total + 1) - math.lgamma(fewer + 1) - math.lgamma(total - fewer + 1)
    below = np.arange(fewer, 0, -1)
    tail = 1 + np.cumprod(below / (total - below + 1)).sum()
    return min(1.0, 2 * math.exp(ways - total * math.log(2)) * float(tail))


class _Sample:
    """One group's resamples, drawn once and scored by every metric."""

    def __init__(self, paired: Paired, names: Sequence[str], size: int, number: int) -> None:
        self._paired, self._size, self._number = paired, size, number
        self._columns = {name: index for index, name in enumerate(names)}
        self.cases = paired.cases

    def applied(self, delta: Delta, pair: Definitions) -> Delta:
        delta = replace(delta, cases=self.cases)
        if self.cases >= FEWEST_CASES:
            delta = _with_interval(delta, self.redrawn(pair))
        if (split := self._flips(pair)) is not None:
            return replace(delta, p=mcnemar(*split), test="mcnemar")
        return _with_permutation_test(delta, self.swapped(pair))

    def redrawn(self, pair: Definitions) -> Numbers:
        """The delta on each draw of as many cases, with replacement."""
        return self._differences(pair, *np.hsplit(self._redrawn_sums, 2))

    def swapped(self, pair: Definitions) -> Numbers:
        """The delta when each case's two results change places at random."""
        return self._differences(pair, *self._swapped_sums)

    @cached_property
    def _redrawn_sums(self) -> Numbers:
        paired, chance = self._paired, np.random.default_rng([_SEED, self._number, 0])
        kinds = len(paired.times)
        rows = np.repeat(np.arange(kinds), paired.times) if self.cases < 8 * kinds else None

        def weights(draws: int) -> NDArray[np.int64]:
            if rows is None:
                return chance.multinomial(self.cases, paired.times / self.cases, draws)
            picks = rows[chance.integers(self.cases, size=(draws, self.cases))]
            picks += kinds * np.arange(draws)[:, None]
            return np.bincount(picks.ravel(), minlength=draws * kinds).reshape(draws, kinds)

        return self._sums(weights, np.hstack([paired.before, paired.after]))

    @cached_property
    def _swapped_sums(self) -> tuple[Numbers, Numbers]:
        paired, chance = self._paired, np.random.default_rng([_SEED, self._number, 1])
        gaps = paired.after - paired.before
        differing = np.nan_to_num(gaps).any(axis=1)
        times = paired.times[differing]
        several = times > 1

        def weights(draws: int) -> NDArray[np.int64]:
            drawn = chance.integers(2, size=(draws, len(times)))
            drawn[:, several] = chance.binomial(times[several], 0.5, (draws, several.sum()))
            return drawn

        moved = self._sums(weights, gaps[differing])
        return paired.summed(paired.before) + moved, paired.summed(paired.after) - moved

    def _sums(self, weights: Callable[[int], NDArray[np.int64]], counts: Numbers) -> Numbers:
        block = max(1, _WEIGHTS_A_BLOCK // max(1, len(counts)))
        sizes = (min(block, self._size - start) for start in range(0, self._size, block))
        # NumPy multiplies whole numbers fifty times slower.
        return np.vstack([weights(size).astype(np.float64) @ counts for size in sizes])

    def _differences(self, pair: Definitions, before: Numbers, after: Numbers) -> Numbers:
        return self._values(pair[1], after) - self._values(pair[0], before)

    def _values(self, metric: Metric, sums: Numbers) -> Numbers:
        """`Metric.value` for each row, with NaN for undefined."""
        fractions = self._fractions(metric, sums)
        ratios = np.array([_divided(top, bottom) for top, bottom in fractions])
        return _divided(np.nansum(ratios, axis=0), np.isfinite(ratios).sum(axis=0, dtype=float))

    def _fractions(self, metric: Metric, sums: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
        def weigh(weights: Mapping[str, float], suffix: str) -> Numbers:
            columns = [self._columns[metric.counts[name + suffix]] for name in weights]
            weighed: Numbers = sums[:, columns] @ np.array([*weights.values()], dtype=float)
            return weighed

        for suffix in [f".{name}" for name in metric.classes] or [""]:
            yield weigh(metric.numerator, suffix), weigh(metric.denominator, suffix)

    def _flips(self, pair: Definitions) -> tuple[int, int] | None:
        """Cases gained and lost, if each counts as 0 or 1 out of the same total for both."""
        if pair[0].classes or pair[1].classes:
            return None
        ((old, old_total),) = self._fractions(pair[0], self._paired.before)
        ((new, new_total),) = self._fractions(pair[1], self._paired.after)
        if not (np.array_equal(old_total, new_total) and np.isin([old, new], (0, 1)).all()):
            return None
        return int(self._paired.times[new > old].sum()), int(self._paired.times[new < old].sum())


class _Mean:
    """The resamples of a metric whose `all` averages its groups."""

    def __init__(self) -> None:
        self._redrawn: Numbers | float = 0.0
        self._swapped: Numbers | float = 0.0
        self._sizes: list[int] = []

    def add(self, sample: _Sample, pair: Definitions) -> None:
        self._redrawn += sample.redrawn(pair)
        self._swapped += sample.swapped(pair)
        self._sizes.append(sample.cases)

    def applied(self, delta: Delta) -> Delta:
        if not self._sizes:
            return delta
        if min(self._sizes) >= FEWEST_CASES:
            delta = _with_interval(delta, np.asarray(self._redrawn) / len(self._sizes))
        return _with_permutation_test(delta, np.asarray(self._swapped) / len(self._sizes))


def _divided(top: Numbers, bottom: Numbers) -> Numbers:
    ratio: Numbers = np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom != 0)
    return ratio


def _with_interval(delta: Delta, redrawn: Numbers) -> Delta:
    defined = redrawn[np.isfinite(redrawn)]
    # The metric rests on so few of the cases that many draws miss them all.
    if len(defined) < (1 - ALPHA / 10) * len(redrawn):
        return delta
    low, high = np.quantile(defined, [ALPHA / 2, 1 - ALPHA / 2])
    return replace(delta, low=float(low), high=float(high))


def _with_permutation_test(delta: Delta, swapped: Numbers) -> Delta:
    # An undefined draw counts as extreme, which can only raise p.
    milder = int((np.abs(swapped) < abs(delta.delta or 0) - _TIE).sum())
    return replace(delta, p=(len(swapped) - milder + 1) / (len(swapped) + 1), test="permutation")


def _concluded(delta: Delta, p: float, metric: Metric) -> Delta:
    if p >= ALPHA:
        return replace(delta, p_adjusted=p)
    improved = ((delta.delta or 0) > 0) == metric.higher_is_better
    return replace(delta, p_adjusted=p, verdict="better" if improved else "worse")
