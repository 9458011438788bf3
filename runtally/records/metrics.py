"""Metrics are data: ratios of summed counts, recorded with each run."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from runtally.records.cases import ALL, Counts

# Summed counts by name. None is a sum that was not measured.
Sums = Mapping[str, float | None]
Weights = Mapping[str, float]
# The tags that were taken as drawn by chance, each with its number of values. Empty for cases.
Units = Mapping[str, int]
# The unit that stands for independent cases.
BY_CASE = "case"


@dataclass(frozen=True)
class Metric:
    """A weighted sum of counts over another. F1 is `{"correct": 2} / {"gold": 1, "system": 1}`.

    Attributes:
        name: What commands call it.
        counts: Maps the names that the metric shows to the plan's count names.
        numerator: The weight of each count above the line, by the name that is shown.
        denominator: The same, below the line.
        higher_is_better: Which way is an improvement.
        overall: Whether `all` pools the groups' counts or averages their scores.
        systems: The only systems that it applies to, if given.
        minor: Whether tables leave it out unless it is asked for.
        about: A note that is printed beside it.
        descriptive: Whether it judges nobody. Such a metric has no groups, tests or gates.
        groups: The only groups that it applies to, if given.
        classes: Makes it the mean of that ratio over the counts `NAME.CLASS`.
        omits_errors: Whether it leaves out the cases that ended in `error`. That may flatter a
            system, which then passes no gate.
        is_share: Whether it is printed in percent, or as a plain number such as a mean error.
            If this is not given, `Run.is_share` judges by the scores.
        optional: Whether a sound output may leave it undefined. Losing it then fails only the
            gates that judge by it.
    """

    name: str
    counts: Mapping[str, str]
    numerator: Mapping[str, float]
    denominator: Mapping[str, float]
    higher_is_better: bool = True
    overall: Literal["pool", "mean"] = "pool"
    systems: Sequence[str] | None = None
    minor: bool = False
    about: str = ""
    descriptive: bool = False
    groups: Sequence[str] | None = None
    classes: Sequence[str] = ()
    omits_errors: bool = False
    is_share: bool | None = None
    optional: bool = False

    @property
    def is_proportion(self) -> bool:
        """Whether it is simply one count over another."""
        weights = [*self.numerator.values(), *self.denominator.values()]
        return weights == [1, 1] and len(self.counts_used) == 2

    @cached_property
    def fractions(self) -> list[tuple[Weights, Weights]]:
        """The weights above and below the line, by the plan's count names, for each class."""

        def named(weights: Weights, suffix: str) -> Weights:
            total: dict[str, float] = defaultdict(int)
            for name, weight in weights.items():
                total[self.counts[name + suffix]] += weight
            return dict(total)

        suffixes = [f".{name}" for name in self.classes] or [""]
        return [(named(self.numerator, end), named(self.denominator, end)) for end in suffixes]

    @cached_property
    def counts_used(self) -> list[str]:
        """The plan's names of the counts that its value depends on, the numerator's first."""
        return list(dict.fromkeys(n for pair in self.fractions for side in pair for n in side))

    def applies_to(self, system: str) -> bool:
        """Whether the system is scored by it."""
        return self.systems is None or system in self.systems

    def covers(self, group: str) -> bool:
        """Whether the group is scored by it."""
        return not self.groups or group in self.groups

    def value(self, sums: Sums) -> float | None:
        """Turn summed counts into a score. It is None where a count is, or the denominator is 0."""

        def weigh(weights: Weights) -> float | None:
            terms = ((weight, sums[name]) for name, weight in weights.items())
            return add_up([None if count is None else weight * count for weight, count in terms])

        weighed = ((weigh(top), weigh(bottom)) for top, bottom in self.fractions)
        # A class that neither side has says nothing.
        ratios = [top / bottom for top, bottom in weighed if top is not None and bottom]
        return math.fsum(ratios) / len(ratios) if ratios else None


@dataclass(frozen=True)
class Score:
    """A metric's value for one system and group: a fraction, or None where it is undefined."""

    system: str
    group: str
    name: str
    value: float | None
    counts: Sums


@dataclass(frozen=True)
class Rate:
    """A proportion, `part` of `whole`, with the ends of its 95% interval where it has one."""

    part: float
    whole: float
    low: float | None = None
    high: float | None = None
    units: Units = field(default_factory=dict)

    @property
    def value(self) -> float | None:
        """The proportion, or None if there is nothing to count."""
        return ratio(self.part, self.whole)

    def to_json(self) -> dict[str, object]:
        """The value, its interval, and what was taken as drawn by chance."""
        ends = {"low": self.low, "high": self.high}
        return {"value": self.value, **ends, "unit": unit_name(self.units)}


def unit_name(units: Units) -> str:
    """Name what was taken as drawn by chance, as `--unit` does: `adj, noun`, or `case`."""
    return ", ".join(units) or BY_CASE


def ratio(part: float, whole: float) -> float | None:
    """Divide, or give None where there is nothing to divide by."""
    return part / whole if whole else None


def add_up(values: Sequence[float | None]) -> float | None:
    """Add counts exactly: integers stay integers, and order changes no bit. None if any is."""
    try:
        total: float = sum(values)  # type: ignore[arg-type]
    except TypeError:
        return None
    return total if isinstance(total, int) else math.fsum(values)  # type: ignore[arg-type]


def add_counts(rows: Iterable[Counts]) -> list[float | None]:
    """Add several results' counts, column by column."""
    return [add_up(column) for column in zip(*rows, strict=True)]


def score(metric: Metric, system: str, sums_by_group: Mapping[str, Sums]) -> list[Score]:
    """Score each group. `sums_by_group` holds the pooled sums under `all`."""
    values = {group: metric.value(sums) for group, sums in sums_by_group.items()}
    if metric.overall == "mean" and ALL in values:
        parts = [value for group, value in values.items() if group != ALL and metric.covers(group)]
        total = add_up(parts)
        values[ALL] = None if total is None or not parts else total / len(parts)
    return [
        Score(
            system,
            group,
            metric.name,
            values[group],
            {shown: sums[stored] for shown, stored in metric.counts.items()},
        )
        for group, sums in sums_by_group.items()
        if group == ALL or (not metric.descriptive and metric.covers(group))
    ]
