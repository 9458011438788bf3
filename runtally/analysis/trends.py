"""Metrics and cases over time. Only finished runs enter, in the order in which they began."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from runtally.analysis.seeds import picked_systems, seed_of
from runtally.analysis.statistics.corrections import holm
from runtally.records.cases import UNKNOWN_CONTENT, Status
from runtally.records.diffs import ALPHA, Configuration, Delta
from runtally.records.errors import InputError, suggest
from runtally.records.metrics import Units
from runtally.records.runs import Run
from runtally.records.seeds import split_seed
from runtally.store.database import Store, open_store
from runtally.store.history import case_history, finished_runs
from runtally.store.runs import read_runs

# Not metrics, but sums that every tally has.
EFFORTS = ("steps", "seconds")
# From one run's id to a later one's, for a system or a configuration.
_Step = tuple[int, int, str]


@dataclass(frozen=True)
class Point:
    """One system's value in one run.

    Attributes:
        run: The run's id.
        started_at: When it began.
        label: Its label.
        system: The system's name.
        value: The metric, or None where it is undefined.
        previous: The last run in which this system had a value.
        new_signature: Whether the run's settings differ from those of `previous`.
        p: That of the change since `previous`, if it may be a fall.
        p_adjusted: `p`, with Holm's correction across all the steps of the trend.
        significant_drop: Whether it fell, and `p_adjusted` is under 0.05.
        unanswered: How many cases the metric leaves out because they ended in an error.
        fixed: The tags that the change depends on, but that have too few values to be units.
    """

    run: int
    started_at: str
    label: str
    system: str
    value: float | None
    previous: int | None
    new_signature: bool
    p: float | None = None
    p_adjusted: float | None = None
    significant_drop: bool = False
    unanswered: int = 0
    fixed: Units = field(default_factory=dict)


@dataclass(frozen=True)
class Trend:
    """A metric in one group over an evaluator's runs. `is_share` says if it is shown in percent."""

    evaluator: str
    metric: str
    group: str
    is_share: bool
    points: Sequence[Point]

    @property
    def systems(self) -> list[str]:
        """The names of the systems that have points."""
        return list(dict.fromkeys(point.system for point in self.points))

    def to_json(self) -> dict[str, Any]:
        """Return what `runtally trend --json` prints."""
        return asdict(self)


@dataclass(frozen=True)
class Attempt:
    """A system's status on a case in one run. `edited` says that the case's content was new."""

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
        """How often it changed between passing and not passing, on the same content."""
        count, passed = 0, None
        for attempt in self.attempts:
            passed = None if attempt.edited else passed
            if attempt.status != "skip":
                count += passed == (attempt.status != "pass")
                passed = attempt.status == "pass"
        return count

    def to_json(self) -> dict[str, Any]:
        """Return its entry in what `runtally trend --case --json` prints."""
        return asdict(self) | {"flips": self.flips}


def read_trend(
    store_path: Path,
    metric: str,
    group: str,
    evaluator: str | None,
    systems: Sequence[str],
    last: int,
    analysed: Callable[[Run], Run],
) -> Trend:
    """Follow a metric over the newest finished runs, and mark the falls that are beyond chance.

    Args:
        store_path: The user's store.
        metric: A metric's name, `steps` or `seconds`.
        group: The group, or `all`.
        evaluator: Whose runs. By default, that of the newest run which has the metric.
        systems: Only these systems or configurations, if any are given.
        last: How many runs.
        analysed: Gives a run its analysis, which knows the cases that belong together.

    Raises:
        InputError: If no run has that metric, group or system.
    """
    with open_store(store_path) as store:
        runs = list(map(analysed, _runs_with(store, metric, group, evaluator, systems, last)))
    points: list[Point] = []
    latest: dict[str, Run] = {}
    steps: dict[_Step, list[int]] = defaultdict(list)
    for run in runs:
        for system, value in _values(run, metric, group).items():
            if not _is_wanted(system, systems):
                continue
            older = latest.get(system)
            is_new = older is not None and older.layout.signature != run.layout.signature
            previous = older.id if older else None
            point = Point(run.id, run.started_at, run.label, system, value, previous, is_new)
            if metric not in EFFORTS:
                point = replace(point, unanswered=run.unanswered(system, run.metric(metric), group))
                if older and value is not None and not _is_other_seed(system, older, run):
                    name = _configuration_name(system, older, run)
                    steps[older.id, run.id, name].append(len(points))
            if value is not None:
                latest[system] = run
            points.append(point)
    for system in systems:
        if not any(_is_wanted(point.system, [system]) for point in points):
            known = {name for run in runs for name in run.systems}
            raise InputError(f"no run of '{system}' has {metric}", hint=suggest(system, known))
    _mark_drops(store_path, {run.id: run for run in runs}, metric, group, steps, points)
    is_share = metric not in EFFORTS and all(run.is_share(run.metric(metric)) for run in runs)
    return Trend(runs[0].evaluator, metric, group, is_share, points)


def read_history(
    store: Store, key: str, evaluator: str | None, systems: Sequence[str], last: int
) -> list[History]:
    """Read each system's results on one case over the newest `last` finished runs that have it.

    Raises:
        InputError: If no finished run has the case.
    """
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
    """The run in which the failures that the attempts end with began, if they end so."""
    since = None
    for attempt in attempts:
        if attempt.status != "skip":
            since = None if attempt.status == "pass" else since or attempt.run
    return since


def _runs_with(
    store: Store, metric: str, group: str, evaluator: str | None, systems: Sequence[str], last: int
) -> list[Run]:
    """Find the newest runs that have the metric in the group, and list them oldest first."""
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
            if any(_is_wanted(system, systems) for system in having):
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


def _is_wanted(system: str, names: Sequence[str]) -> bool:
    return not names or system in names or split_seed(system)[0] in names


def _is_other_seed(system: str, older: Run, newer: Run) -> bool:
    """Whether two runs' labels say that they are seeds of one configuration."""
    (old, old_seed), (new, new_seed) = (seed_of(run, system, None) for run in (older, newer))
    return old == new and None not in (old_seed, new_seed) and old_seed != new_seed


def _configuration_name(system: str, *runs: Run) -> str:
    """What a system is tested as: its configuration, so that a seed's bad luck is no drop."""
    name = split_seed(system)[0]
    return system if any(name in run.systems for run in runs) else name


def _mark_drops(
    store_path: Path,
    runs: Mapping[int, Run],
    metric: str,
    group: str,
    steps: Mapping[_Step, Sequence[int]],
    points: list[Point],
) -> None:
    """Test the steps that may be falls, and give their `points` (by index) the result."""
    suspects = [step for step in steps if _may_have_fallen(runs, step, metric, group)]
    if not suspects:
        return
    # DuckDB and NumPy are slow to import.
    from runtally.analysis.diff.deltas import MetricComparison
    from runtally.analysis.duckdb.samples import SampleReader
    from runtally.analysis.duckdb.session import Session
    from runtally.analysis.duckdb.versions import pair_versions

    session = Session(store_path)
    reader, tested = SampleReader(session), dict[_Step, Delta]()
    for step in suspects:
        pair_versions(session, [runs[number] for number in step[:2]])
        older, newer = (_configuration(runs[number], step[2], metric) for number in step[:2])
        delta = MetricComparison(reader, older, newer, [metric]).in_group(group)
        if delta and delta.p is not None:
            tested[step] = delta
    # Every step could have been a fall, so all of them count in the correction.
    adjusted = holm([delta.p or 0 for delta in tested.values()], len(steps))
    for (step, delta), p in zip(tested.items(), adjusted, strict=True):
        is_drop = p < ALPHA and delta.verdict == "worse"
        for index in steps[step]:
            points[index] = replace(
                points[index], p=delta.p, p_adjusted=p, significant_drop=is_drop, fixed=delta.fixed
            )


def _configuration(run: Run, name: str, metric: str) -> Configuration:
    systems = picked_systems(run, name, None)
    return Configuration(name, [(run, s) for s in systems if run.metric(metric).applies_to(s)])


def _may_have_fallen(runs: Mapping[int, Run], step: _Step, metric: str, group: str) -> bool:
    older, newer = runs[step[0]], runs[step[1]]
    # With other cases, a rise may hide a fall on those that the two runs share.
    if older.layout.signature != newer.layout.signature:
        return True

    def mean(run: Run) -> float:
        values = _values(run, metric, group)
        return fmean(values.get(system) or 0 for system in picked_systems(run, step[2], None))

    return (mean(newer) - mean(older)) * (1 if newer.metric(metric).higher_is_better else -1) < 0
