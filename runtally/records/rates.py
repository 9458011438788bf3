"""Proportions with their intervals, and a run's groups pooled into a matrix."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from runtally.records.metrics import Metric, Score

_Z = 1.959963984540054


@dataclass(frozen=True)
class Rate:
    part: float
    whole: float

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.whole else None

    @property
    def interval(self) -> tuple[float, float] | tuple[None, None]:
        """Wilson's, at 95%: unlike the textbook one, it holds for few cases and for 0 of n."""
        if not self.whole:
            return None, None
        centre = self.part + _Z**2 / 2
        spread = _Z * math.sqrt(self.part * (self.whole - self.part) / self.whole + _Z**2 / 4)
        scale = self.whole + _Z**2
        low, high = (centre - spread) / scale, (centre + spread) / scale
        return low if self.part else 0.0, high if self.part < self.whole else 1.0

    def to_json(self) -> dict[str, float | None]:
        low, high = self.interval
        return {"value": self.value, "low": low, "high": high}


def pooled_rate(metric: Metric, scores: Iterable[Score]) -> Rate:
    """For a metric that `is_proportion`."""
    (part,), (whole,) = metric.numerator, metric.denominator
    listed = list(scores)
    return Rate(*(sum(score.counts[name] or 0 for score in listed) for name in (part, whole)))
