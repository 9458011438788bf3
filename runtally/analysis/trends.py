"""Metrics and cases over time. Only finished runs enter, in the order in which they began."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from runtally.records.cases import UNKNOWN_CONTENT, Status
from runtally.records.errors import InputError, suggest
from runtally.records.runs import Run
from runtally.store.database import Store, open_store
from runtally.store.history import case_history, finished_runs
from runtally.store.runs import read_runs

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


def read_trend(
    store_path: Path,
    metric: str,
    group: str,
    evaluator: str | None,
    systems: Sequence[str],
    last: int,
) -> Trend:
    """Without an evaluator, that of the newest run which has the metric."""
    with open_store(store_path) as store:
        runs = _runs_with(store, metric, group, evaluator, systems, last)
    points = []
    latest: dict[str, tuple[Run, Point]] = {}
    for run in runs:
        for system, value in _values(run, metric, group).items():
            if systems and system not in systems:
                continue
            point = Point(run.id, run.started_at, run.label, system, value, None, False)
            if system in latest:
                point = _against(store_path, *latest[system], run, point, metric, group)
            if metric not in EFFORTS:
                point = replace(point, unanswered=run.unanswered(system, run.metric(metric), group))
            if value is not None:
                latest[system] = run, point
            points.append(point)
    for system in systems:
        if not any(point.system == system for point in points):
            known = {name for run in runs for name in run.systems}
            raise InputError(f"no run of '{system}' has {metric}", hint=suggest(system, known))
    return Trend(runs[0].evaluator, metric, group, points)


def read_history(
    store: Store, key: str, evaluator: str | None, systems: Sequence[str], last: int
) -> list[History]:
    rows = case_history(store, key, evaluator)
    rows = [row for row in rows if not systems or row.system in systems]
    if not rows:
        hint = "'runtally cases RUN' lists the keys and systems."
        raise InputError(f"no finished run has a result for the case '{key}'", hint=hint)
    attempts = defaultdict(list)
    contents: dict[str, str] = {}
    for run_id, kind, system, status, content in rows:
        if kind == rows[-1].evaluator:
            known = status != "error" and content != UNKNOWN_CONTENT
            edited = known and contents.setdefault(system, content) != content
            if known:
                contents[system] = content
            attempts[system].append(Attempt(run_id, status, edited))
    return [
        History(key, name, made[-last:], _failing_since(made)) for name, made in attempts.items()
    ]


def _failing_since(attempts: Sequence[Attempt]) -> int | None:
    """The first of the failures that they end with."""
    since = None
    for attempt in attempts:
        if attempt.status != "skip":
            since = None if attempt.status == "pass" else since or attempt.run
    return since


def _runs_with(
    store: Store, metric: str, group: str, evaluator: str | None, systems: Sequence[str], last: int
) -> list[Run]:
    rows = finished_runs(store)
    if not rows:
        raise InputError("there is no finished run yet", hint="Try 'runtally demo'.")
    kinds = {row.evaluator for row in rows}
    if evaluator not in (None, *kinds):
        raise InputError(f"no {evaluator} run has finished", hint=suggest(evaluator or "", kinds))
    found: list[Run] = []
    names, groups, others = set(EFFORTS), set[str](), set[str]()
    for row in reversed(rows):
        if evaluator not in (None, row.evaluator) or len(found) == last:
            continue
        own = row.metric_names
        names |= own
        for run in read_runs(store, [row.id]) if metric in (*own, *EFFORTS) else ():
            groups.update(run.groups)
            having = _values(run, metric, group).keys()
            others |= having
            if having & set(systems or having):
                evaluator = run.evaluator
                found.append(run)
    if found:
        return found[::-1]
    if metric not in names:
        raise InputError(f"no run has the metric '{metric}'", hint=suggest(metric, names))
    if others:
        raise InputError(f"no run of '{systems[0]}' has {metric}", hint=suggest(systems[0], others))
    raise InputError(f"no run has {metric} in the group '{group}'", hint=suggest(group, groups))


def _values(run: Run, metric: str, group: str) -> dict[str, float | None]:
    if metric in EFFORTS:
        sums = {t.system: getattr(t, metric) for t in run.tallies if t.group == group}
        return {system: total for system, total in sums.items() if total is not None}
    scores = run.scored_by(run.metric(metric)).metrics
    return {score.system: score.value for score in scores if score.group == group}


def _against(
    store_path: Path, older: Run, before: Point, run: Run, point: Point, name: str, group: str
) -> Point:
    changed = older.layout.signature != run.layout.signature
    point = replace(point, previous=older.id, new_signature=changed)
    if name in EFFORTS or before.value is None or point.value is None:
        return point
    fell = (point.value - before.value) * (1 if run.metric(name).higher_is_better else -1) < 0
    # With other cases, a rise may hide a fall on those that the two runs share.
    if not (fell or changed):
        return point
    from runtally.analysis.diff.diff import Diff  # DuckDB is slow to import.

    sides = [(one.scored_by(one.metric(name)), point.system) for one in (older, run)]
    for delta in Diff(store_path, sides, 1).pairs[0].deltas:
        if delta.group == group:
            return replace(point, p=delta.p_adjusted, significant_drop=delta.verdict == "worse")
    return point
