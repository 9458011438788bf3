"""What a comparison of systems finds."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

from runtally.records.cases import ALL, Status
from runtally.records.metrics import Metric, Units, unit_name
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
# A change counts as detectable if it would be called real this often.
POWER = 0.8


@dataclass(frozen=True, eq=False)
class Side:
    """One system of one run, as a column of a diff.

    Attributes:
        run: The whole run.
        system: The system's name.
        label: What reports call it: `SYSTEM`, or `RUN:SYSTEM` if there are several runs.
        comparison_group: The number of the set of sides that it is listed with, case by case.
    """

    run: Run
    system: str
    label: str
    comparison_group: int

    @property
    def number(self) -> int:
        """The system's place in its run."""
        return self.run.systems.index(self.system)


@dataclass(frozen=True)
class Source:
    """One system's results in one run. An output has several if it was scored in several runs.

    Attributes:
        run: The whole run.
        system: The system's name.
        groups: Take only the cases of these groups, if given.
        zeroed: Counts that are read as 0, to stand in for a system that lacks these cases.
    """

    run: Run
    system: str
    groups: Sequence[str] | None = None
    zeroed: Collection[str] = ()


@dataclass(frozen=True, eq=False)
class Configuration:
    """What a verdict is about: one system, or the seeds of one.

    Attributes:
        label: What reports call it, such as `base` for `base/seed1` and `base/seed2`.
        outputs: Each seed's run and system. There is one if it has no seeds.
    """

    label: str
    outputs: Sequence[tuple[Run, str]]


@dataclass(frozen=True)
class Summary:
    """How the cases of two systems compare. Each case is counted under exactly one heading."""

    fixed: int = 0
    regressed: int = 0
    added: int = 0
    removed: int = 0
    edited: int = 0
    changed: int = 0
    same: int = 0

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(**{name: n + getattr(other, name) for name, n in asdict(self).items()})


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
    """How a metric differs between two configurations, on the cases that they share.

    Attributes:
        name: The metric.
        group: The group, or `all`.
        before: The base's score; with several seeds, their mean. None where it is undefined.
        after: The same for the other configuration.
        delta: `after - before`.
        low: The lower end of its 95% interval. There is none under ten cases.
        high: The upper end.
        p: The two-sided p-value.
        p_adjusted: `p`, for a group with Holm's correction across the metric's groups.
        test: The test that gave `p`.
        cases: How many cases it rests on.
        verdict: Set where `p_adjusted` is under 0.05.
        units: The tags whose values were taken as drawn by chance.
        fixed: The tags that the change depends on, but that have too few values to be taken so.
            The result holds for those values alone.
        detectable: The smallest true change that such a test set would show four times in five.
        is_share: Whether the figures are fractions that are printed in percent.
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
    test: Literal["mcnemar", "permutation", "clustered", "seeds"] | None = None
    cases: int | None = None
    verdict: Literal["better", "worse"] | None = None
    units: Units = field(default_factory=dict)
    fixed: Units = field(default_factory=dict)
    detectable: float | None = None
    is_share: bool = True

    def to_json(self) -> dict[str, Any]:
        """Return its entry in the `metrics` of `runtally diff --json`."""
        return vars(self) | {"unit": unit_name(self.units)}


@dataclass(frozen=True)
class Contribution:
    """What the cases of one group, or with one value of a tag, add to a metric's change.

    Attributes:
        tag: The tag, or None for a group.
        value: The tag's value, or the group's name.
        contribution: Their part of the change, in the metric's own unit. The parts of all groups
            add up to the change, and so do those of a tag of which each case has one value.
        weight: The share of the metric's denominator that they hold.
        cases: How many they are.
        before: The base's score on these cases alone.
        after: The other configuration's.
    """

    tag: str | None
    value: str
    contribution: float
    weight: float
    cases: int
    before: float | None
    after: float | None

    @property
    def name(self) -> str:
        """The group's name, or `TAG=VALUE`."""
        return self.value if self.tag is None else f"{self.tag}={self.value}"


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


@dataclass(frozen=True)
class Match:
    """Two systems compared case by case: a seed of the base, and its counterpart."""

    base: Side
    other: Side
    summary: Summary
    coverage: Coverage


@dataclass(frozen=True)
class Findings:
    """What a report says of a pair.

    Attributes:
        deltas: The major metrics over all cases, and the main one in each group too.
        losses: Where the main metric changed, the worst first.
    """

    deltas: Sequence[Delta]
    losses: Sequence[Contribution]


@dataclass(frozen=True, eq=False)
class Pair:
    """A configuration compared with its base. Its metrics are measured when first asked for.

    Attributes:
        base: What it is compared with.
        other: The configuration.
        matches: Their outputs, paired seed by seed. Without seeds there is one match.
        metrics: The metrics that both have, as `other` defines them. The main one is first.
        are_seeds: Whether the two are seeds of one configuration, and so get no verdict.
        find: Computes `findings`.
        measure: Computes `deltas`, given those that are known.
    """

    base: Configuration
    other: Configuration
    matches: Sequence[Match]
    metrics: Sequence[Metric]
    are_seeds: bool
    find: Callable[[], Findings] = field(repr=False)
    measure: Callable[[Sequence[Delta]], Sequence[Delta]] = field(repr=False)

    @property
    def summary(self) -> Summary:
        """The counts of its cases, added up over the seeds."""
        return sum((match.summary for match in self.matches), Summary())

    @cached_property
    def findings(self) -> Findings:
        """The part of the comparison that reports show, which is quick to compute."""
        return self.find()

    @cached_property
    def deltas(self) -> Sequence[Delta]:
        """Every metric, in each group and in all."""
        return self.measure(self.findings.deltas)

    @property
    def main_deltas(self) -> list[Delta]:
        """The main metric in each group, and last in all."""
        return [delta for delta in self.findings.deltas if delta.name == self.metrics[0].name]

    @property
    def overall(self) -> Delta | None:
        """The main metric over all cases, or None if the two share no metric."""
        return next((delta for delta in self.main_deltas if delta.group == ALL), None)

    @property
    def label(self) -> str:
        """`BASE → OTHER`."""
        return f"{self.base.label} → {self.other.label}"


@dataclass(frozen=True)
class Effort:
    """A system's steps and time on the cases that every side of its comparison group passed."""

    cases: int = 0
    steps: int | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Outcome:
    """One side's result on a case that differs.

    Attributes:
        grade: The main metric on this case alone, where it is defined.
        weight: The metric's denominator there.
    """

    side: Side
    status: Status
    steps: Sequence[int] | None
    seconds: float | None
    grade: float | None = None
    weight: float | None = None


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
        """Return its entry in the `differences` of `runtally diff --json`."""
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
