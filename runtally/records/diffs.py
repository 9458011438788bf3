"""What a comparison of systems finds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from runtally.records.cases import Status
from runtally.records.runs import Run

Change = Literal[
    "regressed",
    "fixed",
    "partial",
    "added",
    "removed",
    "edited",
    "steps",
    "score",
    "output",
    "status",
    "time",
]

# Times count as different only past both bounds; docs/benchmarks.md measures the noise.
NOISE_RATIO = 2.0
NOISE_SECONDS = 0.05
# The level of every test and interval, and the fewest cases that are given an interval.
ALPHA = 0.05
FEWEST_CASES = 10


@dataclass(frozen=True, eq=False)
class Side:
    """One system of one run. Each side of a comparison group is compared with the group's first."""

    run: Run
    system: str
    label: str
    comparison_group: int

    @property
    def number(self) -> int:
        """The system's place in its run."""
        return self.run.systems.index(self.system)


@dataclass(frozen=True)
class Summary:
    """Each case of a pair of systems falls under exactly one of these."""

    fixed: int = 0
    regressed: int = 0
    added: int = 0
    removed: int = 0
    edited: int = 0
    changed: int = 0
    same: int = 0


@dataclass(frozen=True)
class Coverage:
    """What a system lacks of its base's results.

    Attributes:
        missing: How many of the base's cases it does not have.
        skipped: How many cases it skipped that the base passed.
        lost_groups: The groups in which no verdict of the base has a counterpart.
    """

    missing: int
    skipped: int
    lost_groups: Sequence[str]


@dataclass(frozen=True)
class Delta:
    """A metric on the cases that two systems share. Interval and p-value are None if unknown.

    `p_adjusted` has Holm's correction for a group, and `verdict` is set where it is under 0.05.
    """

    name: str
    group: str
    before: float | None
    after: float | None
    delta: float | None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    test: Literal["mcnemar", "permutation"] | None = None
    cases: int | None = None
    verdict: Literal["better", "worse"] | None = None


@dataclass(frozen=True)
class Hotspot:
    """A group (if `tag` is None) or a tag's value that holds `count` of the `total` changes.

    It has `cases` of the `compared` cases.
    """

    change: Literal["regressed", "fixed"]
    tag: str | None
    value: str
    count: int
    total: int
    cases: int
    compared: int

    @property
    def stands_out(self) -> bool:
        """Two standard deviations above what as many cases drawn by lot would hold."""
        share = self.cases / self.compared
        spread = self.total * share * (1 - share) * (1 - self.total / self.compared)
        return self.count > 2 and self.count - self.total * share > 2 * math.sqrt(spread)

    @property
    def name(self) -> str:
        return self.value if self.tag is None else f"{self.tag}={self.value}"


@dataclass(frozen=True)
class Pair:
    base: Side
    other: Side
    summary: Summary
    coverage: Coverage
    hotspots: Sequence[Hotspot]
    measure: Callable[[], Sequence[Delta]] = field(repr=False, compare=False)

    @cached_property
    def deltas(self) -> Sequence[Delta]:
        return self.measure()

    @property
    def main_deltas(self) -> list[Delta]:
        """The main metric in each group, and last in all."""
        name = self.other.run.layout.main_metric.name
        return [delta for delta in self.deltas if delta.name == name]


@dataclass(frozen=True)
class Effort:
    """A system's steps and time on the cases that every side of its comparison group passed."""

    cases: int = 0
    steps: int | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Outcome:
    side: Side
    status: Status
    steps: Sequence[int] | None
    seconds: float | None


@dataclass(frozen=True)
class Difference:
    """A case on which a comparison group's sides differ, under the first rule that applies."""

    comparison_group: int
    case: str
    name: str
    group: str
    level: int
    change: Change
    time_ratio: float | None
    outcomes: Sequence[Outcome]

    def to_json(self) -> dict[str, Any]:
        return {
            "case": self.case,
            "name": self.name,
            "group": self.group,
            "level": self.level,
            "change": self.change,
            "time_ratio": self.time_ratio,
            "results": [
                {
                    "run": outcome.side.run.id,
                    "system": outcome.side.system,
                    "status": outcome.status,
                    "steps": outcome.steps,
                    "seconds": outcome.seconds,
                }
                for outcome in self.outcomes
            ],
        }
