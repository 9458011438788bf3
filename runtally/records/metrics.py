"""Metrics are data: ratios of summed counts, recorded with each run."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from runtally.records.cases import ALL, Counts

Sums = Mapping[str, float | None]


@dataclass(frozen=True)
class Metric:
    """A weighted sum of counts over another. F1 is `{"correct": 2} / {"gold": 1, "system": 1}`.

    `counts` maps the names that the metric shows to the plan's count names. `overall` says whether
    `all` pools the groups' counts or averages their scores. `systems` and `groups` limit
    where it applies. With `classes`, it is the mean of that ratio over the counts `NAME.CLASS`.
    Tables leave a `minor` one out unless it is asked for, and print `about` beside any they show.
    A `descriptive` one judges nobody: it has no groups, and fails no gate by being undefined.
    One that `omits_errors` may flatter a system that has some, which then passes no gate.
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

    @property
    def is_proportion(self) -> bool:
        return not self.classes and [*self.numerator.values(), *self.denominator.values()] == [1, 1]

    def applies_to(self, system: str) -> bool:
        return self.systems is None or system in self.systems

    def covers(self, group: str) -> bool:
        return not self.groups or group in self.groups

    def value(self, sums: Sums) -> float | None:
        if not self.classes:
            return self._ratio(sums, "")
        ratios = [self._ratio(sums, f".{name}") for name in self.classes]
        # A class that neither side has says nothing.
        defined = [one for one in ratios if one is not None]
        return math.fsum(defined) / len(defined) if defined else None

    def _ratio(self, sums: Sums, suffix: str) -> float | None:
        top = self._weigh(self.numerator, sums, suffix)
        bottom = self._weigh(self.denominator, sums, suffix)
        return None if top is None or not bottom else top / bottom

    def _weigh(self, weights: Mapping[str, float], sums: Sums, suffix: str) -> float | None:
        terms = ((weight, sums[self.counts[name + suffix]]) for name, weight in weights.items())
        return add_up([None if count is None else weight * count for weight, count in terms])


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

    @property
    def value(self) -> float | None:
        """The proportion, or None if there is nothing to count."""
        return ratio(self.part, self.whole)

    def to_json(self) -> dict[str, float | None]:
        """The value and its interval."""
        return {"value": self.value, "low": self.low, "high": self.high}


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def add_up(values: Sequence[float | None]) -> float | None:
    """Whole numbers stay whole, and fractions give the same sum in any order."""
    try:
        total: float = sum(values)  # type: ignore[arg-type]
    except TypeError:
        return None
    return total if isinstance(total, int) else math.fsum(values)  # type: ignore[arg-type]


def add_counts(rows: Iterable[Counts]) -> list[float | None]:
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
