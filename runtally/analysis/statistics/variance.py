"""The variance of a score or a difference, with the cases that belong together as its units."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from runtally.analysis.statistics.estimates import Estimate
from runtally.analysis.statistics.samples import UNTAGGED, Integers, Numbers, Sample
from runtally.records.metrics import Units

# With fewer values than this, a tag's variance is so uncertain that counting it costs most of the
# power. Such a tag is taken as part of the test's design.
FEWEST_VALUES = 5
# A tag with a value for each case gives the cases' own variance, but for rounding.
_LARGER = 1 + 1e-9
# The normal distribution's 97.5th percentile.
Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Variance:
    """A squared standard error, with the degrees of freedom of its estimate."""

    value: float
    freedom: float


@dataclass(frozen=True)
class Spread:
    """How much a score or a difference would vary from one test set to another.

    Attributes:
        variance: With every unit taken into account.
        is_clustered: Whether a tag made that larger than it is for independent cases.
        units: The tags that did, or else all that were tried, with their numbers of values.
        fewest_units: The number of equal units that the coarsest tag is worth, or the cases are.
        typical_shift: What one unit that differs typically adds to the difference; 0 if none does.
        fixed: The tags that would make the variance larger, but have too few values to count.
    """

    variance: Variance
    is_clustered: bool
    units: Units
    fewest_units: float
    typical_shift: float
    fixed: Units


@dataclass(frozen=True)
class _ByTag:
    """The variance with one tag's values as the units. A case without the tag is its own unit."""

    name: str
    # Each row's first value.
    codes: Integers
    values: int
    parts: Sequence[Variance]
    worth: float
    typical_shift: float

    @property
    def total(self) -> float:
        return sum(part.value for part in self.parts)


def spread(sample: Sample, estimates: Sequence[Estimate], contrast: Numbers) -> Spread:
    """Estimate the variance of a weighted sum of the outputs' scores.

    Tags may cross, as a template's adjectives and nouns do. Each tag that gives a larger variance
    than single cases adds its excess (multiway clustering).

    Args:
        sample: The cases.
        estimates: One for a pooled score, or one for each group of a mean over groups.
        contrast: Each output's weight, such as -1 and 1 for a difference.
    """
    units = _Units(sample, estimates, contrast)
    by_case = units.by_tag("", np.full((1, len(units.rows)), UNTAGGED))
    fewest = 2 if sample.is_unit_chosen else FEWEST_VALUES
    tried, too_few = list[_ByTag](), list[_ByTag]()
    for name, all_codes in sample.unit_codes.items():
        codes = all_codes[:, units.rows]
        values = len(np.unique(codes[codes != UNTAGGED]))
        if 1 < values < (units.times * (codes != UNTAGGED)).sum():
            (tried if values >= fewest else too_few).append(units.by_tag(name, codes))
    kept: list[_ByTag] = []
    for tag in sorted(tried, key=lambda tag: -tag.total):
        # Of two tags where one subdivides the other, the larger variance already holds the smaller.
        is_new = not any(_is_nested(tag, other) or _is_nested(other, tag) for other in kept)
        if tag.total > by_case.total * _LARGER and is_new:
            kept.append(tag)
    total = by_case.total + sum(tag.total - by_case.total for tag in kept)
    leading = kept or [by_case]
    return Spread(
        Variance(total, satterthwaite(total, (part for tag in leading for part in tag.parts))),
        bool(kept),
        {tag.name: tag.values for tag in kept or tried},
        min(tag.worth for tag in (by_case, *tried)),
        leading[0].typical_shift,
        {tag.name: tag.values for tag in too_few if tag.total > total * _LARGER},
    )


def unseen_share(units: float) -> float:
    """How common a kind of unit may be though none of so many was of it: Wilson's upper end."""
    return Z_95**2 / (units + Z_95**2)


def sole_unit(sample: Sample, rows: Integers) -> str | None:
    """Name a tag that the user chose as the unit, if all these rows have one value of it."""
    for name, codes in sample.unit_codes.items() if sample.is_unit_chosen else ():
        if len(found := np.unique(codes[:, rows])) == 1 and found[0] != UNTAGGED:
            return name
    return None


def satterthwaite(total: float, parts: Iterable[Variance]) -> float:
    """The degrees of freedom of a variance that was put together from independent parts."""
    uncertainty = sum(part.value**2 / part.freedom for part in parts if part.value)
    return max(total**2 / uncertainty, 1) if uncertainty else math.inf


class _Units:
    """Adds up the influences of the cases of some estimates, unit by unit."""

    def __init__(self, sample: Sample, estimates: Sequence[Estimate], contrast: Numbers) -> None:
        self.rows, self._places = merged_rows(estimates)
        self.times = sample.times[self.rows]
        self._estimates = estimates
        self._influences = [contrast @ one.influence / len(estimates) for one in estimates]

    def by_tag(self, name: str, codes: Integers) -> _ByTag:
        """Find the jackknife variance: how the score moves as each unit is left out in turn.

        `codes` is an entry of `Sample.unit_codes`, for this object's rows.
        """
        has_value, alone = codes != UNTAGGED, codes[0] == UNTAGGED
        values, numbers = np.unique(codes[has_value], return_inverse=True)
        # The tag's values come first. After them, each other row is `copies` units of one case.
        unit = np.zeros(codes.shape, dtype=np.int64)
        unit[has_value], unit[0, alone] = numbers, len(values) + np.arange(alone.sum())
        copies = np.concatenate([np.ones(len(values)), self.times[alone]])
        cases, memberships = has_value * self.times, np.maximum(has_value.sum(axis=0), 1)
        cases[0, alone] = 1
        moves, weights, shifts = np.zeros((3, len(copies)))
        repeated = 0.0
        for one, places, influence in zip(
            self._estimates, self._places, self._influences, strict=True
        ):
            own_units, own_cases = unit[:, places].ravel(), cases[:, places]
            pull, weight, shift = (
                np.bincount(own_units, (column * own_cases).ravel(), len(copies))
                for column in (influence, one.weight, one.shift)
            )
            # A unit that is the whole block has nothing to be compared with.
            is_part = weight < 1 / _LARGER
            moves += np.divide(pull, 1 - weight, out=np.zeros(len(pull)), where=is_part)
            weights += weight / len(self._estimates)
            shifts += np.abs(shift) / len(self._estimates)
            # A case with two values is in two units, but its own variance must count once.
            repeated += (self.times[places] * (memberships[places] - 1)) @ influence**2
        count = copies @ (weights > 0)
        squares = copies * moves**2 * (count - 1) / count
        if repeated and (of_values := squares[: len(values)].sum()):
            squares[: len(values)] *= max(1 - repeated / of_values, 0)
        parts = [
            Variance(float(squares[own].sum()), max(_worth(weights[own], copies[own]) - 1, 1))
            for own in (slice(len(values)), slice(len(values), None))
        ]
        typical = float(copies @ shifts**2 / (copies @ shifts)) if shifts.any() else 0.0
        return _ByTag(name, codes[0], len(values), parts, _worth(weights, copies), typical)


def merged_rows(estimates: Sequence[Estimate]) -> tuple[Integers, list[Integers]]:
    """List the rows of several estimates once, and say where in that list each one's rows are."""
    if len(estimates) == 1:
        return estimates[0].rows, [np.arange(len(estimates[0].rows))]
    rows = np.unique(np.concatenate([one.rows for one in estimates]))
    return rows, [np.searchsorted(rows, one.rows) for one in estimates]


def _worth(weights: Numbers, copies: Numbers) -> float:
    """Kish's effective number: how many equal units these unequal ones are worth."""
    return float((copies @ weights) ** 2 / (copies @ weights**2)) if weights.any() else 0.0


def _is_nested(inner: _ByTag, outer: _ByTag) -> bool:
    """Whether the cases with one value of `inner` always have one value of `outer`."""
    tagged = inner.codes != UNTAGGED
    own, theirs = inner.codes[tagged], outer.codes[tagged]
    partner = np.empty(own.max() + 1, dtype=np.int64)
    partner[own] = theirs
    return bool((theirs != UNTAGGED).all() and (partner[own] == theirs).all())
