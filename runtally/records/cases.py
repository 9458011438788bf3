"""The table of systems x cases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from runtally.records.digests import digest

Status = Literal["pass", "fail", "error", "skip"]
STATUSES: tuple[Status, ...] = ("pass", "fail", "error", "skip")

# The group that stands for a whole run.
ALL = "all"
# The group of a case that counts towards `all` alone.
NO_GROUP = ""
# The fingerprint of a case whose content is not known. Diff takes it for any other.
UNKNOWN_CONTENT = ""
# How the name of a `rule_record` begins.
RULE_RECORD = "judged by:"

# In the order of the plan's count names. None is "not measured": any sum it enters is undefined.
Counts = Sequence[float | None]


@dataclass(slots=True)
class Case:
    """One row of the table. Key and position are each unique in a run; positions may have gaps."""

    key: str
    group: str
    position: int
    fingerprint: str
    name: str = ""
    tags: Mapping[str, str | Sequence[str]] | None = None
    detail: Any = None


@dataclass(slots=True)
class Result:
    """One cell of the table.

    `counts` go to the case's group, unless `group_counts` divides them among several groups.
    A system that lacks the case's input altogether has `counts=None`. `answer` is a hash of the
    output, by which diff tells two wrong answers with equal counts apart. Failures with a higher
    `severity` are listed first, where the worst are asked for.
    """

    system: str
    case: Case
    status: Status
    counts: Counts | None
    group_counts: Mapping[str, Counts] | None = None
    steps: Sequence[int] | None = None
    seconds: float | None = None
    message: str = ""
    detail: Any = None
    logs: Mapping[str, str] | None = None
    answer: str = ""
    severity: float | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "system": self.system,
            "group": self.case.group,
            "case": self.case.key,
            "name": self.case.name,
            "tags": self.case.tags or {},
            "status": self.status,
            "steps": self.steps,
            "seconds": self.seconds,
            "severity": self.severity,
            "message": self.message,
            "detail": self.detail,
        }


class Text:
    """Bytes for the store to keep. Details name them by `digest`."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.digest = digest(data)


@dataclass(frozen=True)
class Batch:
    """Results that are committed together, with the texts that their details name by digest.

    `records` are JSON values that belong to the run as a whole, each under a name of its own.
    `cached` holds JSON values by owner and key, which any later run may look up.
    """

    results: Sequence[Result]
    texts: Sequence[Text] = ()
    warnings: Sequence[str] = ()
    records: Mapping[str, Any] | None = None
    cached: Mapping[str, Mapping[str, Any]] | None = None


def rule_record(system: str, group: str, rule: str) -> dict[str, Any]:
    """Make an entry of `Batch.records` that says by which rule a system was judged in a group.

    It is needed only where the rule depends on the system. A diff does not compare two systems in
    a group for which both have such an entry and the rules differ.

    Args:
        rule: Words that follow "was judged", such as "with a tolerance".
    """
    return {f"{RULE_RECORD}{group}:{system}": {"group": group, "rule": rule}}


class Cache(Protocol):
    """What earlier batches stored."""

    def look_up(self, owner: str, keys: Sequence[str]) -> dict[str, Any]:
        """Those of the keys that an earlier `Batch.cached` stored."""


@dataclass(frozen=True)
class CaseView:
    """One stored case with its results, and a reader for the texts that they name by digest."""

    case: Case
    results: Sequence[Result]
    read_text: Callable[[str], bytes]


@dataclass(frozen=True)
class CaseFilter:
    """Which results to list. An empty field lets everything through."""

    systems: Sequence[str] = ()
    statuses: Sequence[str] = ()
    group: str | None = None
    key: str | None = None
    tag: tuple[str, str] | None = None
    search: str = ""
    worst_first: bool = False
