"""Cases and results: the rows and the cells of a run's table of cases by systems."""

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
# The tag for the id that a case has in its own file, such as a `sent_id`. A case is found and
# paired by it, but it is no category, so scores are never split by it.
ID_TAG = "@id"
# How the name of a `rule_record` begins.
RULE_RECORD = "judged by:"

# In the order of the plan's count names. None is "not measured": any sum it enters is undefined.
Counts = Sequence[float | None]


@dataclass(slots=True)
class Case:
    """One thing that every system is tested on, such as a sentence or a NAL test.

    Attributes:
        key: Its unique name in the run, by which a diff finds it in another run.
        group: The group that it is scored in, such as a genre, or `NO_GROUP`.
        position: A unique number that orders the run's cases. There may be gaps.
        fingerprint: A hash of its content, by which a diff sees that the case itself has changed.
        name: Words to show beside the key.
        tags: Values to filter and slice by. A tag may have several.
        detail: Any JSON value that the evaluator needs to show the case later.
    """

    key: str
    group: str
    position: int
    fingerprint: str
    name: str = ""
    tags: Mapping[str, str | Sequence[str]] | None = None
    detail: Any = None


@dataclass(frozen=True)
class CasePairing:
    """Says how to find a case again in another version of its file, whatever that is called.

    Runs with different signatures then pair their cases by `ID_TAG` or by content, not by key.

    Attributes:
        content: DuckDB SQL on a case's `key`, `name` and `grp`, for what the systems were given,
            such as its text. Unlike the fingerprint, it stays if the right answer is corrected.
        keys_shift: Whether a case's key can change within a group of the same name, as its number
            in a file does. If not, only the cases of renamed groups need to be paired anew.
    """

    content: str
    keys_shift: bool = False


@dataclass(slots=True)
class Result:
    """How one system did on one case.

    Attributes:
        system: The system's name.
        case: The case.
        status: `pass` or `fail`; `error` if there was no usable answer; `skip` if it was not tried.
        counts: The numbers that metrics are computed from, in the order of `Layout.counts`.
            None if the system has no input for this case at all.
        group_counts: The counts divided among several groups, which replace the case's own group.
        steps: The work that it took, such as a reasoner's cycles for each expectation.
        seconds: The time that it took.
        message: One line on what went wrong.
        detail: Any JSON value that the evaluator needs to show the result later.
        logs: Long texts by name, such as what the system printed. They are read only on request.
        answer: A hash of the output, by which a diff tells apart two answers with equal counts.
        severity: How bad a failure is. `--worst` lists the highest first.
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
        """Return the object that `runtally cases --json` prints."""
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
    """Bytes for the store to keep, once however many runs use them.

    Put it in `Batch.texts` and its `digest` in a detail. A view's `read_text` gives it back.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.digest = digest(data)


@dataclass(frozen=True)
class Batch:
    """Results that a task yields together. The store keeps all of a batch or none of it.

    Attributes:
        results: The results.
        texts: The texts that their details name by digest.
        warnings: Warnings about the run. Repeats are dropped.
        records: JSON values that belong to the whole run, by name. A name's first value stays.
        cached: JSON values by owner (such as a model) and key, for any later run's `Cache`.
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
    """Values that are slow to compute, such as a model's answers, kept for later runs."""

    def look_up(self, owner: str, keys: Sequence[str]) -> dict[str, Any]:
        """Return the values that any run stored in `Batch.cached`, for the keys that have one."""


@dataclass(frozen=True)
class CaseView:
    """One stored case, as `Evaluator.render` gets it.

    Attributes:
        case: The case.
        results: A result for each system that is to be shown.
        read_text: Returns the bytes of a stored `Text`, given its digest.
    """

    case: Case
    results: Sequence[Result]
    read_text: Callable[[str], bytes]


@dataclass(frozen=True)
class CaseFilter:
    """Which results to list. An empty field lets everything through.

    Attributes:
        systems: Only these systems' results.
        statuses: Only results with one of these statuses.
        group: Only results that count in this group.
        key: Only the case with this key.
        tag: Only cases with this tag and value.
        search: Words that must all occur in the key, id, name, group, status or message.
        worst_first: Order the cases by their highest severity, instead of by position.
    """

    systems: Sequence[str] = ()
    statuses: Sequence[str] = ()
    group: str | None = None
    key: str | None = None
    tag: tuple[str, str] | None = None
    search: str = ""
    worst_first: bool = False
