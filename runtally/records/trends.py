"""A metric, or one case, over the finished runs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from runtally.records.cases import Status

# Not metrics, but sums that every tally has.
EFFORTS = ("steps", "seconds")


@dataclass(frozen=True)
class Point:
    """`previous` is the last run in which this system had a value. A fall from it has a `p`."""

    run: int
    started_at: str
    label: str
    system: str
    value: float | None
    previous: int | None
    new_signature: bool
    p: float | None = None
    significant_drop: bool = False
    unanswered: int = 0


@dataclass(frozen=True)
class Trend:
    evaluator: str
    metric: str
    group: str
    points: Sequence[Point]

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(point.system for point in self.points))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Attempt:
    """`edited` says that the case's content differs from the time before."""

    run: int
    status: Status
    edited: bool


@dataclass(frozen=True)
class History:
    """One system's results on one case, oldest first. It may be `failing_since` before them."""

    case: str
    system: str
    attempts: Sequence[Attempt]
    failing_since: int | None

    @property
    def flips(self) -> int:
        """Between passing and not, on the same content."""
        count, passed = 0, None
        for attempt in self.attempts:
            passed = None if attempt.edited else passed
            if attempt.status != "skip":
                count += passed == (attempt.status != "pass")
                passed = attempt.status == "pass"
        return count

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"flips": self.flips}
