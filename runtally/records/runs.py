"""A recorded run and its parts: its layout, its provenance and its sums."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Protocol

from runtally.records.basis import COVERAGE, PROFILE, Basis, Coverage
from runtally.records.cases import ALL, CasePairing, Counts
from runtally.records.digests import short_digest
from runtally.records.errors import InputError, suggest
from runtally.records.metrics import Metric, Rate, Score, Sums, score

# The one option of a run that was read from another tool's results: that file's path.
IMPORTED = "imported from"
# The seal of a run that came from elsewhere. No key gives it.
FOREIGN = "foreign"

RunStatus = Literal["running", "finished", "interrupted", "failed"]


@dataclass(frozen=True)
class Input:
    """A file that the results depend on: its path, and the SHA-256 of its content."""

    path: str
    sha256: str


@dataclass(frozen=True)
class System:
    """One of the things that a run evaluates, such as a parser, a reasoner or a model.

    Attributes:
        name: Its unique name in the run.
        info: JSON values that identify it, such as its command, version or revision. The keys
            `coverage` and `profile` are shown beside its scores.
    """

    name: str
    info: Mapping[str, Any] = field(default_factory=dict)

    @property
    def coverage(self) -> Coverage | None:
        """The part of the data that it is scored on, if its evaluator has said."""
        given = self.info.get(COVERAGE)
        is_coverage = isinstance(given, dict) and given.keys() == Coverage.__annotations__.keys()
        return Coverage(**self.info[COVERAGE]) if is_coverage else None

    @property
    def profile(self) -> Mapping[str, str]:
        """What its evaluator has found out about it besides scores, as texts by their headings."""
        given = self.info.get(PROFILE)
        return {name: str(text) for name, text in given.items()} if isinstance(given, dict) else {}


@dataclass(frozen=True)
class GroupInfo:
    """How a group is shown in a matrix of scores, and the limit that it is held to.

    Attributes:
        title: Its name for display.
        row: The matrix's row that it counts in.
        column: The matrix's column that it counts in.
        limit: The worst value of the main metric that still passes the gate, if there is one.
        from_data: Whether its cases are rows of a data file, whose tags are the other columns.
    """

    title: str
    row: str
    column: str
    limit: float | None = None
    from_data: bool = False


@dataclass(frozen=True)
class Layout:
    """What a run measures, and on which systems. It is fixed before the run starts.

    Attributes:
        systems: The systems, in the order to show them.
        counts: The names of the numbers in each `Result.counts`.
        metrics: How scores are computed from sums of those counts.
        settings: All that must be equal for two runs' scores to be comparable.
        headline: The name of the main metric, if it is not the first.
        groups: If given, the run is shown as a matrix, and its main metric must be a proportion.
    """

    systems: Sequence[System]
    counts: Sequence[str]
    metrics: Sequence[Metric]
    settings: Mapping[str, str]
    headline: str = ""
    groups: Mapping[str, GroupInfo] = field(default_factory=dict)

    @property
    def main_metric(self) -> Metric:
        """The metric that `headline` names, or else the first."""
        return next((m for m in self.metrics if m.name == self.headline), self.metrics[0])

    @property
    def signature(self) -> str:
        """A short hash of `settings`. Comparing runs whose signatures differ gives a warning."""
        return short_digest(dict(self.settings))[:8]


@dataclass(frozen=True)
class Provenance:
    """Where a run was made, and with what.

    Attributes:
        host: The machine's name.
        folder: The folder where relative paths in the run's options start.
        config: The path of the configuration, if there was one.
        jobs: How many tasks ran at once.
        git_commit: The commit that was checked out in `folder`, if it is in a repository.
        git_dirty: Whether tracked files had changes that were not committed.
        versions: The versions of runtally, the evaluator's package, Python and the platform.
    """

    host: str
    folder: str
    config: str | None
    jobs: int
    git_commit: str | None
    git_dirty: bool | None
    versions: Mapping[str, str]


@dataclass(frozen=True)
class Tally:
    """The sums of one system's results in one group."""

    system: str
    group: str
    passed: int
    failed: int
    errors: int
    skipped: int
    steps: int | None
    seconds: float | None
    counts: Counts

    @property
    def cases(self) -> int:
        """The number of results that were added up."""
        return self.passed + self.failed + self.errors + self.skipped


@dataclass(frozen=True)
class Rates:
    """The main metric of a run that is shown as a matrix, with confidence intervals.

    Attributes:
        by_group: The rate for each system and group.
        by_cell: The rate for each system, row and column, pooled over the groups in that cell.
    """

    by_group: Mapping[tuple[str, str], Rate]
    by_cell: Mapping[tuple[str, str, str], Rate]


class RunAnalysis(Protocol):
    """Works out the parts of a run that are conclusions, not stored data."""

    def rates(self, run: "Run") -> Rates:
        """Compute `Run.rates`."""

    def breaches(self, run: "Run") -> Mapping[tuple[str, str], str]:
        """Compute `Run.breaches`."""

    def holds_together(self, tag: str, group: str) -> bool:
        """Answer `Run.holds_together`."""

    def pairing(self) -> CasePairing | None:
        """Answer `Run.pairing`."""

    def basis(self, metric: Metric) -> Basis:
        """Answer `Run.basis`."""


@dataclass(frozen=True)
class Run:
    """A recorded run with its scores. Its results are read separately, by `Workbench.cases`.

    Attributes:
        id: Its number in this store.
        uuid: Its identity in every store that it is copied to.
        evaluator: The evaluator's name.
        status: `interrupted` also covers a run whose process died.
        label: A name by which commands find it, or empty.
        note: The user's words about it.
        started_at: When it began. All times are ISO 8601 in UTC.
        finished_at: When it finished, if it has.
        seen_at: When its process last wrote to the store.
        done: The number of results that are stored.
        total: The number of results that it will have, if known.
        error: Why it failed, or empty.
        warnings: The warnings that were stored with it. See also `caveats`.
        options: The evaluator's options, with secrets hidden.
        layout: Its systems, counts and metrics.
        provenance: Where it was made, and with what.
        tallies: The sums for each system and group, from which its scores are computed.
        baseline: Whether the name `baseline` means this run, for its evaluator.
    """

    id: int
    uuid: str
    evaluator: str
    status: RunStatus
    label: str
    note: str
    started_at: str
    finished_at: str | None
    seen_at: str
    done: int
    total: int | None
    error: str
    warnings: Sequence[str]
    options: Mapping[str, Any] = field(repr=False)
    layout: Layout = field(repr=False)
    provenance: Provenance = field(repr=False)
    tallies: Sequence[Tally] = field(repr=False)
    baseline: bool = False
    # The exported store that it is read from, if it is not in the user's own.
    source: Path | None = None
    # Made with the key of whoever began it. See runner/seals.py.
    seal: str | None = field(default=None, repr=False)
    # Given by the workbench, since records and the store know nothing of statistics or gates.
    analysis: RunAnalysis | None = field(default=None, repr=False, compare=False)

    @property
    def name(self) -> str:
        """What messages call it: its id, or the path of the exported store that it is in."""
        return os.path.relpath(self.source) if self.source else str(self.id)

    @property
    def systems(self) -> list[str]:
        """The names of its systems, in order."""
        return [system.name for system in self.layout.systems]

    @cached_property
    def groups(self) -> list[str]:
        """The names of its groups, in the order of their first cases, without `all`."""
        return list(dict.fromkeys(tally.group for tally in self.tallies if tally.group != ALL))

    @cached_property
    def metrics(self) -> list[Score]:
        """The score of every metric for every system and group, `all` included."""
        sums: dict[str, dict[str, Sums]] = {name: {} for name in self.systems}
        for tally in self.tallies:
            sums[tally.system][tally.group] = dict(
                zip(self.layout.counts, tally.counts, strict=True)
            )
        return [
            scored
            for system, by_group in sums.items()
            for metric in self.layout.metrics
            if metric.applies_to(system)
            for scored in score(metric, system, by_group)
        ]

    @cached_property
    def rates(self) -> Rates:
        """The main metric with its intervals, for a run whose groups lie in a matrix."""
        return self._analysed().rates(self)

    @cached_property
    def breaches(self) -> Mapping[tuple[str, str], str]:
        """Why a system fails a limit that the run sets for a group, by system and group."""
        return self._analysed().breaches(self)

    def holds_together(self, tag: str, group: str) -> bool:
        """Whether a group's cases that share a value of this tag are one unit in statistics."""
        return self._analysed().holds_together(tag, group)

    @property
    def pairing(self) -> CasePairing | None:
        """How its cases are found in another version of their file, if not by key."""
        return self._analysed().pairing()

    def basis(self, metric: Metric | None = None) -> Basis:
        """Say what the scores by a metric, the main one by default, rest on as of now."""
        return self._analysed().basis(metric or self.layout.main_metric)

    def coverage(self, system: str) -> Coverage | None:
        """Return the part of the data that a system is scored on, if its evaluator has said."""
        return self.layout.systems[self.systems.index(system)].coverage

    def is_share(self, metric: Metric) -> bool:
        """Whether a metric is printed in percent, and not as a plain number such as a mean error.

        If the metric does not say, it is a share unless a score lies outside 0 to 1, or lower is
        better and what it adds up is measured rather than counted.
        """
        if metric.is_share is not None:
            return metric.is_share
        above = [self.layout.counts.index(name) for top, _ in metric.fractions for name in top]
        for tally in self.tallies:
            if tally.group == ALL:
                value = metric.value(dict(zip(self.layout.counts, tally.counts, strict=True)))
                is_measured = any(isinstance(tally.counts[number], float) for number in above)
                if not 0 <= (value or 0) <= 1 or (is_measured and not metric.higher_is_better):
                    return False
        return True

    def _analysed(self) -> RunAnalysis:
        if self.analysis is None:
            raise RuntimeError("only a run that comes from a Workbench has been analysed")
        return self.analysis

    @property
    def gate_failures(self) -> list[str]:
        """A sentence for each of `breaches`. Empty if the run keeps its own limits."""
        return [f"on {group}, {system} {why}" for (system, group), why in self.breaches.items()]

    def metric(self, name: str) -> Metric:
        """Return the definition of the metric with this name, or raise `InputError`."""
        known = {metric.name: metric for metric in self.layout.metrics}
        if name not in known:
            raise InputError(f"run {self.name} has no metric '{name}'", hint=suggest(name, known))
        return known[name]

    def unanswered(self, system: str, metric: Metric, group: str = ALL) -> int:
        """Count the cases that a metric leaves out because the system gave no answer to them."""
        tallies = (t for t in self.tallies if (t.system, t.group) == (system, group))
        return sum(tally.errors for tally in tallies) if metric.omits_errors else 0

    def unjudged_groups(self, system: str, metric: Metric) -> frozenset[str]:
        """Find the groups that a metric leaves out because none of their cases got a verdict."""
        tallies = (t for t in self.tallies if t.system == system and t.group != ALL)
        unjudged = (t.group for t in tallies if t.cases and not t.passed + t.failed)
        return frozenset(filter(metric.covers, unjudged) if metric.omits_errors else ())

    def scored_by(self, metric: Metric) -> "Run":
        """Return a copy of the run that has only this metric."""
        return replace(self, layout=replace(self.layout, metrics=[metric]))

    def narrowed(self, system: str | None) -> "Run":
        """Return a copy with only this system, or the run itself if `system` is None.

        The copy is only for showing. Do not read results with it: the store knows systems by their
        index in the whole run.
        """
        if system is None:
            return self
        systems = [known for known in self.layout.systems if known.name == system]
        tallies = [tally for tally in self.tallies if tally.system == system]
        return replace(self, layout=replace(self.layout, systems=systems), tallies=tallies)

    def require_group(self, group: str | None) -> None:
        """Raise `InputError` unless `group` is None, `all` or one of the run's groups."""
        if group not in (None, ALL, *self.groups):
            hint = suggest(group or "", self.groups)
            raise InputError(f"run {self.name} has no group '{group}'", hint=hint)

    @property
    def has_errors(self) -> bool:
        """Whether any of its results has the status `error`."""
        return any(tally.errors for tally in self.tallies)

    @property
    def progress(self) -> str:
        """The results that are stored, as `DONE/TOTAL`, or as `DONE` if the total is not known."""
        return str(self.done) if self.total is None else f"{self.done}/{self.total}"

    @property
    def partial_warnings(self) -> list[str]:
        """A warning that the scores are partial, if the run is not finished; else nothing."""
        if self.status == "finished":
            return []
        state = {"running": "is still running", "interrupted": "was interrupted"}
        return [
            f"run {self.name} {state.get(self.status, 'failed')}: "
            f"its scores cover only the {self.progress} results stored"
        ]

    @property
    def caveats(self) -> list[str]:
        """All the warnings to show with its scores: `partial_warnings`, then the stored ones."""
        return [*self.partial_warnings, *self.warnings]

    def to_json(self) -> dict[str, Any]:
        """Return the object that `runtally runs --json` prints for it."""
        return {
            "run": self.id,
            "uuid": self.uuid,
            "evaluator": self.evaluator,
            "status": self.status,
            "label": self.label,
            "note": self.note,
            "baseline": self.baseline,
            "started_at": self.started_at,
            "finished_at": self.finished_at,
            "done": self.done,
            "total": self.total,
            "error": self.error,
            "warnings": self.caveats,
            "signature": self.layout.signature,
            "settings": self.layout.settings,
            "basis": self.basis().to_json(),
            "options": self.options,
            "provenance": asdict(self.provenance),
            "systems": [asdict(system) for system in self.layout.systems],
            # `asdict` copies deeply, which is slow for the many scores of a large run.
            "metrics": [vars(one) | {"counts": dict(one.counts)} for one in self.metrics],
            "groups": {group: asdict(info) for group, info in self.layout.groups.items()},
            "matrix": [
                dict(zip(("system", "row", "column"), place, strict=True)) | rate.to_json()
                for place, rate in self.rates.by_cell.items()
            ],
            "gate_failures": self.gate_failures,
            "tallies": [
                {name: value for name, value in asdict(tally).items() if name != "counts"}
                for tally in self.tallies
            ],
        }
