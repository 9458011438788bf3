"""What a comparison of systems finds."""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True, eq=False)
class Side:
    """One system of one run. Sides in the same lane are compared with the lane's first."""

    run: Run
    system: str
    label: str
    lane: int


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
class Delta:
    """A metric on the cases that two systems share. Interval and p-value are None if unknown."""

    name: str
    group: str
    before: float | None
    after: float | None
    delta: float | None
    low: float | None = None
    high: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class Pair:
    base: Side
    other: Side
    summary: Summary
    deltas: Sequence[Delta]


@dataclass(frozen=True)
class Effort:
    """A system's steps and time on the cases that its whole lane passed: like for like."""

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
    """A case on which the systems of a lane differ, under the first rule that applies."""

    lane: int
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
